from pathlib import Path

import pytest
from command_line import FAST, make_texts, write_table

import hlda
from hlda.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_table("news.csv", [(f"n{k}", text) for k, text in enumerate(make_texts())])

    def run(*arguments, status=0):
        try:
            result = main(list(arguments))
        except SystemExit as stop:
            result = stop.code
        captured = capsys.readouterr()
        assert result == status, captured.err
        return captured

    return run


@pytest.fixture(scope="session")
def _model_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    write_table(folder / "news.csv", enumerate(make_texts()))
    assert main(["fit", str(folder / "news.csv"), "-o", str(folder / "m.hlda"), "-q", *FAST]) == 0
    return (folder / "m.hlda").read_bytes()


@pytest.fixture
def model(run, _model_file):
    """What ``hlda fit news.csv -o m.hlda`` gives."""
    Path("m.hlda").write_bytes(_model_file)
    return hlda.load("m.hlda")
