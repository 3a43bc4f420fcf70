"""`hlda name`."""

import json
import sys
from pathlib import Path

import pytest
from chat_server import completion, error, naming
from command_line import write_table

import hlda
from hlda.cli import main


@pytest.fixture
def name(model, tickets, server, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_table("tickets.csv", enumerate(tickets))
    model.save("m.hlda")

    def name(*arguments, status=0):
        given = "m.hlda", "--documents", "tickets.csv", "--server", server.url, "--llm", "small"
        result, said = main(["name", *given, *arguments]), capsys.readouterr()
        assert result == status, said.err
        return said

    return name


def test_it_says_what_goes_where_and_writes_the_model_and_the_proposals(name, server):
    server.answer = lambda request: naming(request, same_as_neighbour=len(server.requests) == 1)
    said = name("-o", "new.hlda").err
    assert f"Sending 32 excerpts, and the phrases of 7 topics, to {server.host}" in said
    assert "named 7 of 7" in said and "hlda edit new.hlda new.proposals.json" in said
    tree = hlda.load("new.hlda").tree_
    assert len(tree) == len(tree.custom_labels) == len(tree.descriptions) == 7
    assert main(["edit", "new.hlda", "new.proposals.json", "-o", "final.hlda"]) == 0
    assert len(hlda.load("final.hlda").tree_.leaves) == 3

    proposed = Path("new.proposals.json").read_text()
    Path("new.proposals.json").write_text("[]")  # reviewed
    name("-o", "new.hlda")
    assert len(server.requests) == 7 and Path("new.proposals.json").read_text() == "[]"
    assert Path("new.proposals2.json").read_text() == proposed


def test_proposals_go_where_they_are_asked_to_even_if_there_are_none(name):
    name("-o", "new.hlda", "--proposals", "review.json")
    assert json.loads(Path("review.json").read_text())["edits"] == []


def test_a_dry_run_prints_the_prompts_and_needs_no_client(name, server, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    said = name("--dry-run", "-o", "new.hlda", "--language", "fr", "--excerpts", "2")
    assert said.out.count("--- Topic ") == said.out.count("in French.") == 7
    assert "Would send 8 excerpts" in said.err
    assert "'naming' extra" in name("-o", "new.hlda", status=1).err
    assert not server.requests and not Path("new.hlda").exists()


def test_a_failed_topic_is_reported_even_when_quiet(name, server):
    server.answer = lambda request: len(server.requests) == 1 and completion("", "content_filter")
    assert "since the language model refused" in name("-o", "new.hlda", "--quiet").err
    assert len(hlda.load("new.hlda").tree_.custom_labels) == 6


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(completion("", "content_filter"), "No topic got a name"), (error(401), "was sent no key")],
)
def test_nothing_is_written_when_nothing_was_named(name, server, reply, cause):
    server.answer = lambda request: reply
    assert cause in name("-o", "new.hlda", status=1).err.splitlines()[-1]
    assert not Path("new.hlda").exists()


def test_nothing_is_sent_when_the_result_has_nowhere_to_go(name, server):
    assert "Give -o" in name(status=1).err
    assert "also an input" in name("-o", "m.hlda", status=1).err
    assert "both" in name("-o", "new", "--proposals", "new", status=1).err
    name("-o", "missing/new.hlda", status=1)
    assert not server.requests
