"""No command loses a model, a label, an input or a good output."""

import argparse
import errno
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import FAST, in_new_process, make_texts, rows_of, write_text

import hlda
from hlda.cli import _console, _inputs, _make_parser
from hlda.cli._options import Source, Target
from hlda.serving import Model

FIT = ["fit", "news.csv", "-o", "m.hlda", *FAST]


@pytest.fixture
def interrupted(run, monkeypatch):
    def interrupted(*arguments, sweep=3):
        def interrupt(self, progress):
            if progress.n_iter == sweep:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(_console.ProgressLog, "__call__", interrupt)
            return run(*arguments, status=130).err

    return interrupted


def label(path="m.hlda"):
    model = hlda.load(path)
    sport, money = model.predict(make_texts()[:2]).tolist()
    model.set_labels({sport: "Sport", money: "Money"}).save(path)


def assert_labelled(run):
    rows = rows_of(run("assign", "m.hlda", "news.csv").out)
    assert [row["label"] for row in rows[:2]] == ["Sport", "Money"]


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_same_fit(path, model):
    resumed = hlda.load(path)
    np.testing.assert_array_equal(resumed.history_["log_joint"], model.history_["log_joint"])
    np.testing.assert_array_equal(resumed.components_, model.components_)


def test_ctrl_c_saves_a_model_that_resumes(run, model, interrupted):
    assert "--resume" in interrupted("fit", "news.csv", "-o", "b.hlda", *FAST)
    assert hlda.load("b.hlda").n_iter_ == 3
    assert "Sweep 4" in run("fit", "news.csv", "-o", "b.hlda", "--resume", *FAST).err
    assert_same_fit("b.hlda", model)


def test_ctrl_c_leaves_a_finished_model_alone(run, model, interrupted):
    label()
    finished = Path("m.hlda").read_bytes()
    assert "m.hlda.partial" in interrupted(*FIT)
    assert "after 5 sweeps" in interrupted(*FIT, "--resume", sweep=5)
    assert Path("m.hlda").read_bytes() == finished
    assert "Sweep 6" in run(*FIT, "--resume").err
    assert_same_fit("m.hlda", model)
    assert_labelled(run)
    assert sorted(os.listdir()) == ["m.hlda", "m.old-1.hlda", "news.csv"]


@pytest.mark.parametrize("how", ["--resume", "--checkpoint ./m.hlda --checkpoint-interval 0"])
def test_ctrl_c_leaves_a_continued_model_alone(run, model, interrupted, how):
    finished, longer = Path("m.hlda").read_bytes(), [*FIT, *how.split(), "--max-iter", "12"]
    interrupted(*longer, sweep=10)
    assert Path("m.hlda").read_bytes() == finished
    assert "Sweep 11" in run(*longer).err


def test_a_killed_fit_resumes_from_its_checkpoint(run, model):
    arguments = ["fit", "news.csv", "-o", "b.hlda", "--checkpoint", "c", *FAST]
    script = (
        "import os, sys; from hlda.cli import main, _console; "
        "_console.ProgressLog.__call__ = lambda _, p: p.n_iter == 4 and os.kill(os.getpid(), 9); "
        "main(sys.argv[1:])"
    )
    assert in_new_process("-c", script, *arguments, "--checkpoint-interval", "0").returncode != 0
    assert not os.path.exists("b.hlda")
    assert "Sweep 5" in run(*arguments).err
    assert_same_fit("b.hlda", model)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("", "--resume"),
        ("", "--resume --max-iter 12"),
        ("--checkpoint c", "--checkpoint c"),
        ("--checkpoint c", "--checkpoint c --resume --max-iter 12"),
        ("--checkpoint c --small", "--checkpoint c --small --max-iter 12"),
        ("--checkpoint c --max-leaves 2", "--checkpoint c --max-leaves 2"),
    ],
)
def test_a_continued_fit_keeps_the_labels(run, first, second):
    run(*FIT, *first.split())
    label()
    run(*FIT, *second.split())
    assert_labelled(run)


@pytest.mark.parametrize("edit", ["--rename 1 Mine", "--merge 1 2"])
@pytest.mark.parametrize(
    "command", ["fit news.csv", "assign m.hlda news.csv", "report m.hlda", "edit m.hlda --drop 1"]
)
def test_no_output_erases_an_edited_model(run, model, edit, command):
    write_text("mine.old-1.hlda", "taken")
    run("edit", "m.hlda", *edit.split(), "-o", "mine.hlda")
    before = contents()
    assert "now mine.old-2.hlda" in run(*command.split(), "-o", "mine.hlda", "--quiet").err
    assert Path("mine.old-2.hlda").read_bytes() == before[Path("mine.hlda")]
    assert Path("mine.old-1.hlda").read_text() == "taken"


def test_no_copy_is_left_where_nothing_is_lost(run, model):
    write_text("outline.txt", "Sport: goal\nMoney: bank")
    for seed in "01":
        run("edit", "m.hlda", "--rename", "1", "Mine", "-o", "mine.hlda")
        run("fit", "news.csv", "-o", "o.hlda", "--outline", "outline.txt", "--seed", seed, *FAST)
    run("fit", "missing.csv", "-o", "mine.hlda", status=1)
    assert not list(Path().glob("*.old-*"))
    assert "now o.old-1.hlda" in run("fit", "news.csv", "-o", "o.hlda", *FAST).err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
def test_sigterm_acts_as_ctrl_c(run, model):
    script = (
        "import os, sys; from hlda.cli import main; "
        "os.fsync = lambda file: os.kill(os.getpid(), 15); sys.exit(main())"
    )
    before = contents()
    result = in_new_process("-c", script, "assign", "m.hlda", "news.csv", "-o", "out.xlsx")
    assert result.returncode == 128 + signal.SIGTERM
    assert b"interrupted" in result.stderr
    assert contents() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--checkpoint c --seed 1", "checkpoint c is of a fit with another random_state. Delete"),
        ("--resume --depth 3", "checkpoint m.hlda is of a fit with depth=2. Give the same"),
    ],
)
def test_the_checkpoint_of_another_fit_is_an_error(run, options, message):
    run(*FIT, "--checkpoint", "c")
    before = contents()
    (line,) = run(*FIT, *options.split(), status=1).err.splitlines()
    assert message in line
    assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        "fit news.csv --stop-words words.txt -o words.txt",
        "fit news.csv --extra-stop-words words.txt -o ./words.txt",
        "fit news.csv --extra-stop-words words.txt -o x --checkpoint words.txt",
        "fit news.csv -o twin.csv",
        "fit x.partial -o x",
        "edit m.hlda words.txt -o words.txt",
        "edit m.hlda --drop 1 --documents folder -o folder/a.txt",
        "fit a.ldac -o a.vocab",
        "fit a.ldac --vocabulary words.txt -o words.txt",
        "fit folder -o folder/inner/b.txt",
        "assign m.hlda folder -o folder/inner/b.txt",
        "assign m.hlda a.ldac -o a.vocab",
        "trends m.hlda news.csv --by id -o news.csv",
        "trends m.hlda news.csv --by id --plot m.hlda",
        "report m.hlda -o m.hlda",
        "report m.hlda --documents folder -o folder/inner/b.txt",
    ],
)
def test_no_output_replaces_an_input(run, model, command):
    os.makedirs("folder/inner")
    os.link("news.csv", "twin.csv")
    write_text("a.ldac", "2 0:9 1:9\n")
    for name in ("words.txt", "x.partial", "a.vocab", "folder/a.txt", "folder/inner/b.txt"):
        write_text(name, "goal\nteam\n")
    before = contents()
    assert "also an input" in run(*command.split(), status=1).err
    assert contents() == before


def test_a_model_may_lie_in_the_folder_of_its_documents(run):
    for k, text in enumerate(make_texts()):
        write_text(f"{k}.txt", text)
    os.remove("news.csv")
    for _ in range(2):
        run("fit", ".", "-o", "m.hlda", *FAST)


def test_redirected_streams_count_as_files(run, model, monkeypatch):
    with open("news.csv") as source, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", source)
        assert "also an input" in run("assign", "m.hlda", "-", "-o", "news.csv", status=1).err
    with open("news.csv", "a") as target, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", target)
        assert "goes to an input" in run("assign", "m.hlda", "news.csv", status=1).err


def test_every_argument_that_names_a_file_says_so():
    (commands,) = (a for a in _make_parser()._actions if isinstance(a, argparse._SubParsersAction))
    for name, command in commands.choices.items():
        for action in command._actions:
            if action.metavar in ("FILE", "MODEL", "INPUT", "PAGE", "EDITS", "NEW"):
                assert action.type in (Source, Target), (name, action.dest)


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.xlsx", "out.parquet"])
@pytest.mark.parametrize(("fault", "status"), [(OSError, 1), (KeyboardInterrupt, 130)])
def test_a_failure_midway_leaves_the_old_output(run, model, monkeypatch, name, fault, status):
    run("assign", "m.hlda", "news.csv", "-o", name)
    before, place, calls = contents(), Model.place, iter(range(99))

    def failing(*documents, **options):
        if next(calls) == 3:
            raise fault
        return place(*documents, **options)

    monkeypatch.setattr(_inputs, "_BATCH_ROWS", 5)
    monkeypatch.setattr(Model, "place", failing)
    run("assign", "m.hlda", "news.csv", "-o", name, status=status)
    assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        "report m.hlda -o old.png",
        "trends m.hlda few.csv --by id -o old.png",
        "trends m.hlda few.csv --by id --plot old.png",
        "fit news.csv -o old.png --max-iter 2 --tol 0",
    ],
)
def test_a_full_disk_leaves_the_old_output(run, model, monkeypatch, command):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_text("old.png", "good")
    write_text("few.csv", "id,text\na,goal\nb,bank")
    before = contents()
    monkeypatch.setattr(os, "fsync", full)
    assert "old.png: No space" in run(*command.split(), status=1).err
    assert contents() == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's device that is always full")
def test_a_failure_of_standard_output_is_named(run, model, monkeypatch):
    with open("/dev/full", "w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert "standard output: No space" in run("show", "m.hlda", status=1).err


def test_a_damaged_reading_option_is_named(run, model):
    model.save("m.hlda", reading={"delimiter": 5})
    assert "5 as its delimiter" in run("assign", "m.hlda", "news.csv", status=1).err


def test_commands_need_no_standard_error(run, model, monkeypatch):
    expected = run("assign", "m.hlda", "news.csv").out
    for command, out in ((FIT, ""), (["assign", "m.hlda", "news.csv"], expected)):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", None)  # as Python starts under 2>&-
            assert run(*command).out == out
            sys.stderr.close()


def test_a_fit_outlives_the_reader_of_its_messages(run, model):
    reader, writer = os.pipe()
    os.close(reader)
    result = in_new_process("-m", "hlda", "fit", "news.csv", "-o", "b.hlda", *FAST, stderr=writer)
    os.close(writer)
    assert result.returncode == 0
    assert_same_fit("b.hlda", model)


@pytest.mark.parametrize(
    ("name", "top", "separator", "options"),
    [
        ("t.csv", "", ",", "--header-line 0 --id-column 1"),
        ("t.csv", "a,b\nc,d\nkey,words\n", ",", "--header-line 3 --id-column key"),
        ("t.txt", "id~text\n", "~", "--delimiter ~"),
        ("t.csv", "id,text\n", ",", "--encoding cp850"),
    ],
)
def test_a_model_remembers_how_its_input_was_read(run, name, top, separator, options):
    rows = "".join(f"t{k}{separator}{text}\n" for k, text in enumerate(make_texts()))
    Path(name).write_text(top + rows, "cp850" if "cp850" in options else "utf-8")
    run("fit", name, "-o", "m.hlda", *options.split(), *FAST)
    for source, prefix in ((name, "t"), ("news.csv --text-column text", "n")):  # another kind
        rows = rows_of(run("assign", "m.hlda", *source.split()).out)
        assert [(row["id"], row["n_words"]) for row in rows] == [
            (f"{prefix}{k}", "30") for k in range(40)
        ]
