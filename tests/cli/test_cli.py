import json
import os
import sys
from pathlib import Path

import pytest
from command_line import FAST, in_new_process, make_texts, rows_of, write_table, write_text
from sklearn.feature_extraction.text import CountVectorizer

import hlda
from hlda.outlines import parse_outline


def test_fit_reports_on_standard_error_and_matches_python(run):
    printed = run("fit", "news.csv", "-o", "m.hlda", "--seed", "3", *FAST)
    assert printed.out == ""
    assert "Read 40 documents (text from 'text', ids from 'id')" in printed.err
    assert "Sweep 1" in printed.err
    expected = hlda.HierarchicalLDA(2, max_iter=8, tol=0, random_state=3).fit(make_texts())
    assert run("show", "m.hlda").out == f"{expected.tree_}\n"
    assert f"\n{expected.tree_}\n" in printed.err
    assert run("fit", "news.csv", "-o", "m.hlda", "--quiet", *FAST).err == ""


def test_other_can_be_switched_off(run):
    write_text("new.txt", "A jazz concert by the orchestra, all evening, at a fair price")
    for options, status in ([], "other"), (["--other", "0"], "placed"):
        run("fit", "news.csv", "-o", "m.hlda", *FAST, *options)
        assert rows_of(run("assign", "m.hlda", "new.txt").out)[0]["status"] == status


def test_the_size_of_the_tree(run):
    run("fit", "news.csv", "-o", "m.hlda", "--depth", "auto", "--resolution", "0.5")
    model = hlda.load("m.hlda")
    assert (model.depth, model.resolution) == ("auto", 0.5)
    assert f"level_{model.tree_.depth - 1}" in run("assign", "m.hlda", "news.csv").out


def test_assign_reads_the_columns_that_the_fit_was_told_to(run):
    rows = [f"t{k},{text},{'filler words here ' * 40}" for k, text in enumerate(make_texts())]
    write_text("t.csv", "\n".join(["Ticket,Headline,Story", *rows]))
    run("fit", "t.csv", "-o", "m.hlda", "--text-column", "Headline", "--id-column", "Ticket", *FAST)
    first = rows_of(run("assign", "m.hlda", "t.csv").out)[0]
    assert (first["id"], first["n_words"]) == ("t0", "30")
    assert rows_of(run("assign", "m.hlda", "t.csv", "--text-column", "Story").out)[0]["id"] == "t0"
    assert "'Headline'" in run("assign", "m.hlda", "news.csv", status=1).err
    named = run("assign", "m.hlda", "news.csv", "--text-column", "text")
    assert rows_of(named.out)[0]["id"] == "n0"


def test_a_column_that_the_fit_chose_is_remembered(run):
    write_text("t.csv", "\n".join(["asked,said", *(f"why,{text}" for text in make_texts())]))
    run("fit", "t.csv", "-o", "m.hlda", *FAST)
    write_text("new.csv", "\n".join(["asked,said", *(f"{text},goal" for text in make_texts())]))
    assert rows_of(run("assign", "m.hlda", "new.csv").out)[0]["n_words"] == "1"


def test_show_formats(run, model):
    assert run("show", "m.hlda", "--format", "dot").out.startswith("digraph")
    assert json.loads(run("show", "m.hlda", "--format", "json").out) == json.loads(
        model.tree_.to_json()
    )
    assert run("show", "m.hlda", "--topic", "1", "--words", "2").out == (
        model.tree_.to_text(2, root=1) + "\n"
    )


def test_show_prints_an_outline_that_reads_back(run, model):
    assert parse_outline(run("show", "m.hlda", "--format", "outline").out) == model.to_outline()


def test_assign_keeps_ids_and_empty_documents(run, model):
    texts = [make_texts()[0], "", make_texts()[1], "unheard"]
    write_table("new.csv", zip(["007", "b", "c", "d"], texts, strict=True))
    printed = run("assign", "m.hlda", "new.csv")
    rows = rows_of(printed.out)
    assert [row["id"] for row in rows] == ["007", "b", "c", "d"]
    assert [int(row["leaf"]) for row in rows] == model.predict(texts).tolist()
    assert rows[0]["leaf"] != rows[2]["leaf"]
    assert [row["n_words"] for row in rows] == ["30", "0", "30", "0"]
    assert [row["status"] for row in rows] == ["placed", "empty", "placed", "other"]


def test_assignments_stay_text_in_a_spreadsheet(run, model):
    model.set_labels(dict.fromkeys(model.tree_.leaves.tolist(), '=SUM("新",1)')).save("m.hlda")
    ids = ["=1+1", "+x(1)", "-2+3", "@a|b!", "\t=1", "-5", '</script> "$x$"', "-Ab_3", "@ann"]
    write_text("new.jsonl", "\n".join(json.dumps({"id": k, "text": make_texts()[0]}) for k in ids))
    run("assign", "m.hlda", "new.jsonl", "-o", "out.csv")
    with open("out.csv", encoding="utf-8") as file:
        assert file.read(1) == "\ufeff"
        rows = rows_of(file.read())
    assert [row["id"] for row in rows] == ["'=1+1", "'+x(1)", "'-2+3", "'@a|b!", "'=1", *ids[5:]]
    assert {row["label"] for row in rows} == {'\'=SUM("新",1)'}


def test_a_csv_file_keeps_numbers_and_quotes_semicolons(run, model):
    write_text("new.csv", "text,note\ngoal,-1e-5\ngoal,x;=1+1\ngoal,-x\n")
    printed = run("assign", "m.hlda", "new.csv", "--keep-column", "note").out
    assert printed.startswith("id,")
    assert [line.split(",")[-1] for line in printed.splitlines()[1:]] == [
        "-1e-5",
        '"x;=1+1"',
        "'-x",
    ]
    assert run("assign", "m.hlda", "new.csv", "--bom").out.startswith("\ufeffid,")


def test_the_model_remembers_its_tokenising(run):
    write_text("stop.txt", "goal\nbank, rate")
    run("fit", "news.csv", "-o", "m.hlda", "--ngrams", "2", "--stop-words", "stop.txt", *FAST)
    write_text("new.txt", "Team goal coach")
    assert rows_of(run("assign", "m.hlda", "new.txt").out)[0]["n_words"] == "3"
    terms = set(hlda.load("m.hlda").tree_.vocabulary)
    assert "team coach" in terms
    assert not {"goal", "bank", "rate"} & terms


@pytest.mark.parametrize(
    ("options", "present", "absent"),
    [
        (["--stop-words", "German"], {"the"}, {"und"}),
        (["--language", "de, english"], {"team"}, {"und", "the"}),
        (["--language", "en", "--keep-words", "the,top up"], {"the", "top up"}, {"teams"}),
        (["--language", "en", "--keep-words", "keep"], {"the", "top up"}, {"teams"}),
        (["--language", "en", "--no-lemmas", "--keep-case"], {"team", "teams", "Bank"}, set()),
    ],
)
def test_options_for_words(run, options, present, absent):
    write_text("keep", "the\ntop up\n")
    write_table("t.csv", enumerate(f"the teams und Bank {t} top up" for t in make_texts()))
    run("fit", "t.csv", "-o", "m.hlda", *options, *FAST)
    assert set(hlda.load("m.hlda").tree_.vocabulary) & (present | absent) == present


def test_counts_are_matched_by_term(run):
    write_text("a.ldac", "2 0:9 1:9\n2 2:9 3:9\n" * 10)
    write_text("a.vocab", "goal\nteam\nbank\nbond\n")
    run("fit", "a.ldac", "-o", "m.hlda", *FAST)
    first, second = (row["leaf"] for row in rows_of(run("assign", "m.hlda", "a.ldac").out)[:2])
    assert first != second
    write_text("b.ldac", "2 0:9 1:9\n1 2:9\n")
    write_text("b.vocab", "other\nbank\ngoal\n")
    assert [row["leaf"] for row in rows_of(run("assign", "m.hlda", "b.ldac").out)] == [
        second,
        first,
    ]
    write_text("narrow.ldac", "1 0:9\n")
    assert rows_of(run("assign", "m.hlda", "narrow.ldac").out)[0]["leaf"] == first
    assert "fitted on counts" in run("assign", "m.hlda", "news.csv", status=1).err


def test_chinese_from_raw_text(run, monkeypatch):
    subjects = [["球队", "比赛", "教练", "我们的"], ["银行", "股票", "利率", "已经"]]
    with open("zh.txt", "w", encoding="gb18030") as file:
        file.write("\n".join(make_texts(subjects, joiner="")))
    run("fit", "zh.txt", "-o", "m.hlda", *FAST)
    tree = run("show", "m.hlda").out
    assert "银行" in tree
    assert "我们" not in tree
    monkeypatch.setitem(sys.modules, "rjieba", None)
    (message,) = run("fit", "zh.txt", "-o", "m.hlda", status=1).err.splitlines()
    assert "[chinese]" in message


def test_a_report_holds_documents_only_on_request(run, model):
    write_table("new.csv", [("secret-id", "goal team coach confidential")])
    for options, is_quoted in (([], False), (["--documents", "new.csv"], True)):
        run("report", "m.hlda", "-o", "page.html", *options)
        with open("page.html", encoding="utf-8") as file:
            page = file.read()
        assert "striker" in page
        assert ("confidential" in page) == ("secret-id" in page) == is_quoted


def test_a_report_carries_columns_and_keeps_to_its_budget(run, model):
    write_text("t.csv", "text,day,owner\ngoal team confidential,03/04/2024,Ann-Marie\n")

    def page(*options):
        arguments = ["--documents", "t.csv", "--text-column", "text", *options]
        return run("report", "m.hlda", "-o", "p.html", *arguments).err, Path("p.html").read_text(
            "utf-8"
        )

    assert "Ann-Marie" not in page()[1] + page("--keep-column", "day")[1]
    messages, source = page("--keep-columns", "--day-first")
    assert "warning" not in messages
    assert all(value in source for value in ("Ann-Marie", "2024-04-03"))
    assert "confidential" not in page("--max-text-mb", "0")[1]
    assert page("--tags")[1] == page()[1] != page("--no-tags")[1]


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("", 2, "COMMAND"),
        ("fit news.csv", 2, "--output"),
        ("fit news.csv -o x --eta lots", 2, "--eta"),
        ("fit missing.csv -o x", 1, "missing.csv: No such file"),
        ("fit news.csv -o nowhere/x", 1, "No such folder"),
        ("fit news.csv -o news.csv", 1, "also an input"),
        ("fit news.csv -o x --depth 0", 1, "depth"),
        ("fit news.csv -o x --min-df 99", 1, "min_df"),
        ("fit news.csv -o x --text-column body", 1, "'id', 'text'"),
        ("fit news.csv -o x --format excel", 1, "format must be"),
        ("fit news.csv -o x --resume", 1, "nothing to resume"),
        ("fit news.csv -o x --checkpoint news.csv", 1, "news.csv"),
        ("fit news.csv -o x --stop-words klingon", 1, "a language or a file"),
        ("fit news.csv -o x --keep-words keep.txt", 1, "keep.txt: No such file"),
        ("fit news.csv -o x --language klingon", 1, "german"),
        ("assign m.hlda news.csv --min-probability 80", 2, "from 0 to 1"),
        ("assign m.hlda news.csv --level 1", 1, "--mix"),
        ("show news.csv", 1, "news.csv"),
        ("show m.hlda --topic 999", 1, "999"),
        ("assign m.hlda news.csv -o m.hlda", 1, "also an input"),
    ],
)
def test_a_failure_is_one_line(run, model, command, status, message):
    printed = run(*command.split(), status=status)
    (line,) = printed.err.splitlines()
    assert line.startswith("hlda: error: ")
    assert message in line
    assert printed.out == ""
    assert sorted(os.listdir()) == ["m.hlda", "news.csv"]


def test_a_pipeline_speaks_utf8_in_any_locale(run, model):
    record = '{"id": "新闻", "text": "café goal"}'.encode()
    result = in_new_process("-m", "hlda", "assign", "m.hlda", "-", input=record)
    (row,) = rows_of(result.stdout.decode())
    assert (row["id"], row["n_words"]) == ("新闻", "2")


def test_the_quick_commands_do_without_slow_imports(run, model):
    write_table("few.csv", enumerate(make_texts()[:4]))
    script = (
        "import sys; from hlda.cli import main; "
        "assert not any(main(command.split()) for command in sys.argv[1:]); "
        "sys.exit(' '.join({'sklearn', 'pandas', 'matplotlib'} & {*sys.modules}) or 0)"
    )
    commands = "show m.hlda", "assign m.hlda news.csv --details", "trends m.hlda few.csv --by id"
    result = in_new_process("-c", script, *commands)
    assert result.returncode == 0, result.stderr


def test_a_model_with_the_users_vectorizer_assigns(run):
    model = hlda.HierarchicalLDA(2, vectorizer=CountVectorizer(ngram_range=(1, 2)), random_state=0)
    model.fit(make_texts()).save("m.hlda")
    assert {row["n_words"] for row in rows_of(run("assign", "m.hlda", "news.csv").out)} == {"59"}


def test_help_and_version(run):
    assert run("--version").out == f"hlda {hlda.__version__}\n"
    for command in ("fit", "show", "assign", "trends", "report", "edit", "update", "demo"):
        assert command in run("--help").out
        assert run(command, "--help").out.startswith(f"usage: hlda {command}")


def test_help_starts_with_the_options_that_most_people_need(run):
    first = run("fit", "--help").out.split("reading INPUT")[0]
    assert all(option in first for option in ("--text-column", "--resolution", "--outline"))
    assert "--gamma" not in first


def test_demo(run):
    tree = run("demo", "-o", "demo.hlda").out
    assert all(word in tree for word in ("filter", "matrix", "distribution"))
    assert tree == f"{hlda.load('demo.hlda').tree_}\n"
