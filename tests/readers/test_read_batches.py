import gzip
import io
import itertools
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

from hlda._utils.progress import showing_progress
from hlda.readers import input_files, read, read_batches, read_text

TEXT_FILES = ["a.csv", "a.tsv", "a.jsonl", "a.json", "a.txt", "a.ris", "a.parquet", "folder"]
COUNT_FILES = ["a.ldac", "a.uci", "a.mtx"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Small files then cross many blocks and pieces."""
    monkeypatch.setattr("hlda.readers._file.BLOCK_BYTES", 1024)
    monkeypatch.setattr("hlda.readers._corpus.PIECE_ROWS", 16)


def make(path, n):
    """Write `n` documents, and return them."""
    if path.name in COUNT_FILES:
        counts = np.random.default_rng(0).poisson(0.5, (n, 8))
        counts[0], counts[-1] = 1, 0
        cells = sparse.coo_array(counts)
        if path.suffix == ".mtx":
            scipy.io.mmwrite(path, cells)
        elif path.suffix == ".uci":
            entries = np.column_stack([cells.row + 1, cells.col + 1, cells.data])
            np.savetxt(path, entries, "%d", header=f"{n}\n8\n{cells.nnz}", comments="")
        else:
            bags = [[f"{k}:{count}" for k, count in enumerate(row) if count] for row in counts]
            path.write_text("".join(f"{len(bag)} {' '.join(bag)}\n" for bag in bags))
        return counts.tolist()
    gap = "\n" if path.suffix not in (".txt", ".ris") else " "
    texts = [f'Text {k}, "quoted"{gap}{"café 中文" if k > 50 else "plain"}' for k in range(n)]
    frame = pd.DataFrame({"id": [f"d{k}" for k in range(n)], "year": range(n), "text": texts})
    if path.suffix == ".parquet":
        frame.to_parquet(path, row_group_size=70)
    elif path.name == "folder":
        path.mkdir()
        for k, text in enumerate(texts):
            (path / f"{k:04}.txt").write_text(text, "utf-8")
    else:
        contents = {
            ".csv": frame.to_csv(index=False),
            ".tsv": frame.to_csv(index=False, sep="\t"),
            ".jsonl": frame.to_json(orient="records", lines=True, force_ascii=False),
            ".json": frame.to_json(orient="records", indent=1),
            ".txt": "\n\n".join(texts),
            ".ris": "".join(f"TY  - JOUR\nTI  - {text}\nER  - \n" for text in texts),
        }
        path.write_bytes(contents[path.suffix].replace("\n", "\r\n").encode())
    return texts


def rows(corpus):
    is_text = isinstance(corpus.documents, list)
    return corpus.documents if is_text else corpus.documents.toarray().tolist()


@pytest.mark.parametrize("name", TEXT_FILES + COUNT_FILES)
def test_batches_hold_what_read_gives(tmp_path, name):
    path = tmp_path / name
    documents = make(path, 300)
    whole = read(path)
    assert rows(whole) == documents
    for size, sizes in [(7, [7] * 42 + [6]), (100, [100] * 3), (1000, [300])]:
        batches = list(read_batches(path, batch_size=size))
        assert list(map(len, batches)) == sizes
        assert [row for batch in batches for row in rows(batch)] == documents
        assert [id_ for batch in batches for id_ in batch.ids] == whole.ids
        for column, cells in whole.columns.items():
            assert [cell for batch in batches for cell in batch.columns[column]] == cells
        assert batches[-1].notes == whole.notes


@pytest.mark.parametrize("name", TEXT_FILES[:-2] + COUNT_FILES)
def test_memory_does_not_grow_with_the_file(tmp_path, name):
    def peak(n_documents):
        make(tmp_path / name, n_documents)
        read(tmp_path / name)  # loads the modules
        tracemalloc.start()
        try:
            assert sum(map(len, read_batches(tmp_path / name, batch_size=50))) == n_documents
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(3000) < 1.5 * peak(500)


def test_entries_out_of_order_are_read_whole_or_refused(tmp_path):
    counts = np.ones((20, 40), int)
    scipy.io.mmwrite(tmp_path / "a.mtx", sparse.csc_array(counts))
    assert rows(next(read_batches(tmp_path / "a.mtx"))) == counts.tolist()
    scipy.io.mmwrite(tmp_path / "a.mtx", sparse.csc_array(np.ones((900, 2), int)))
    assert len(read(tmp_path / "a.mtx")) == 900
    with pytest.raises(ValueError, match="not in order of document"):
        list(read_batches(tmp_path / "a.mtx"))


def test_a_batch_comes_before_a_pipe_ends(monkeypatch):
    class Endless(io.RawIOBase):
        data = itertools.cycle(b'{"text": "again"}\n')

        def read(self, size):
            return bytes(itertools.islice(self.data, size))

    monkeypatch.setattr(sys, "stdin", type("Input", (), {"buffer": Endless()}))
    assert next(read_batches("-", batch_size=3)).documents == ["again"] * 3


def test_a_fault_in_a_late_block_has_its_line(write):
    path = write("a.csv.gz", gzip.compress(b"id,text\n" + b'1,"a\nb"\n' * 500 + b"2,c,d\n"))
    with pytest.raises(ValueError, match="line 1002: expected 2"):
        read(path)


def test_progress_shows_when_asked(write, capsys):
    path = write("a.txt", "one\ntwo\n")
    read(path)
    assert capsys.readouterr().err == ""
    with showing_progress(1):
        read(path)
    assert "Reading" in capsys.readouterr().err


def test_reading_text_loads_no_heavy_library(write):
    path = write("a.csv", "id,text\n1,one\n")
    code = "import sys, hlda.readers; hlda.readers.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert not {"numpy", "sklearn", "pandas", "openpyxl", "pyarrow"} & set(loaded)


def test_preferred_options_apply_only_where_they_fit(write):
    preferred = {"text_column": "title", "id_column": "key", "delimiter": ";", "sheet": "Old"}
    path = write("a.csv", "key;title;text\nk;Short;The long text\n")
    corpus = read(path, preferred=preferred)
    assert (corpus.ids, corpus.documents) == (["k"], ["Short"])
    assert read(path, text_column="text", preferred=preferred).documents == ["The long text"]
    assert read(write("b.csv", "id,title\n1,one\n"), preferred=preferred).documents == ["one"]
    assert read(write("b.json", ["one", "two"]), preferred=preferred).documents == ["one", "two"]
    with pytest.raises(ValueError, match="no columns are named 'title'"):
        read(write("b.csv", "id,text\n1,one\n"), preferred=preferred)
    assert read(write("c.txt", "one\ntwo\n"), preferred=preferred).documents == ["one", "two"]


@pytest.mark.parametrize("encoding", ["koi8-r", "utf-8", "utf-16"])
def test_a_preferred_encoding_yields_to_unicode(write, encoding):
    path = write("a.txt", "да", encoding)
    assert read(path, preferred={"encoding": "koi8-r"}).documents == ["да"]


def test_the_files_that_a_read_opens(write, tmp_path):
    counts, terms = write("a.ldac", "1 0:1\n"), write("vocab.txt", "goal\n")
    text = write("b.txt", "one\n")
    assert input_files(counts) == [counts, terms]
    assert input_files(counts, vocabulary=text) == [counts, text]
    assert input_files(text) == [text]
    assert input_files(tmp_path) == [text, terms]
    assert input_files("-") == []


def test_a_small_file_is_read_whole(write):
    path = write("a.txt.gz", gzip.compress("café\r\n\r\n  bar".encode("utf-16")))
    assert read_text(path) == "café\n\n  bar"
    with pytest.raises(ValueError, match=r"a\.txt\.gz: .* at most 5 characters"):
        read_text(path, max_characters=5)
