import csv
import gzip
import io
import json
import random

import numpy as np
import pytest
import scipy.io
from scipy import sparse

from hlda.readers import read

TEXTS = [
    "The café raised its prices, and the customers didn’t mind.",
    'She said "hello" to the manager;\nhe left',
    "A new phone costs £600 in the shops",
]
CHINESE = ["中国队在昨天的比赛中战胜了对手，球迷非常高兴。", "股票市场今天大幅上涨，银行板块领涨。"]
IDS = ["007", "b", "c"]
COUNTS = [[2, 0, 1, 0], [0, 0, 0, 0], [0, 5, 0, 1]]
TERMS = ["café", "bank", "rate", "goal"]
LDAC = "2 2:1 0:2\n0\n2 1:5 3:1\n"
UCI = "3\n4\n4\n1 1 2\n1 3 1\n3 2 5\n3 4 1\n"
MTX = "%%MatrixMarket matrix coordinate real general\n% note\n3 4 4\n1 1 2.0\n1 3 1\n3 2 5\n3 4 1\n"


def table(delimiter=",", texts=TEXTS, header=("id", "year", "text")):
    output = io.StringIO()
    rows = [(id_, 2020 + k, text) for k, (id_, text) in enumerate(zip(IDS, texts, strict=False))]
    csv.writer(output, delimiter=delimiter, lineterminator="\n").writerows([header, *rows])
    return output.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_table_however_it_is_saved(write, encoding, delimiter, line_end):
    corpus = read(write("a.csv", table(delimiter).replace("\n", line_end), encoding))
    assert (corpus.ids, corpus.documents) == (IDS, TEXTS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_chinese_tables(write, encoding):
    corpus = read(write("a.csv", table(",", CHINESE, ("编号", "年份", "正文")), encoding))
    assert (corpus.ids, corpus.documents) == (IDS[:2], CHINESE)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Ruë Väré-Meçdâfä is one of the documents", "utf-8"),
        ("The bank raised the rate again and the market fell. " * 60 + "It’s late.", "cp1252"),
        (
            "The bank’s rate rose again, and then the market fell for the rest of a week. " * 99,
            "cp1252",
        ),
    ],
    ids=["accents", "one apostrophe", "many apostrophes"],
)
def test_western_text_that_is_also_valid_gb18030(write, text, encoding):
    assert read(write("a.txt", text, encoding)).documents == [text.strip()]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Die Bun\xaddes\xadre\xadgie\xadrung plant neue För\xadder\xadmit\xadtel", "utf-8"),
        ("Die Lieferung kam zu spät, und die Größe war falsch", "mac-roman"),
        ("Посылка пришла на два дня позже срока", "cp1251"),
        ("荷物が二日遅れて届きました", "cp932"),
        ("包裹遲到了兩天，客服沒有回覆", "big5"),
        ("배송이 너무 늦었어요", "cp949"),
    ],
)
def test_other_encodings_are_found_and_named(write, text, encoding):
    corpus = read(write("a.txt", text, encoding))
    assert corpus.documents == [text]
    assert any("decoded as" in note for note in corpus.notes) == (encoding != "utf-8")


@pytest.mark.parametrize("text", [CHINESE[0], "The café was shut\n" + "and dark\n" * 98 + "Sorry"])
def test_a_stray_byte_in_utf_8_is_named_with_its_line(write, text):
    with pytest.raises(ValueError, match=f"line {len(text.splitlines()) + 1}: not valid utf-8"):
        read(write("a.txt", text.encode() + b"\ndon\x92t\n"))


def test_a_named_encoding_is_obeyed(write):
    path = write("a.txt", "first\nПривет, мир", "koi8-r")
    assert read(path, encoding="koi8-r").documents == ["first", "Привет, мир"]
    with pytest.raises(ValueError, match=r"a\.txt, line 2: not valid utf-8"):
        read(path, encoding="utf-8")
    with pytest.raises(ValueError, match="Unknown encoding"):
        read(path, encoding="klingon")


@pytest.mark.parametrize("name", ["text", "remarks"])
@pytest.mark.parametrize(
    "title",
    ["Survey\n", "Survey,,\n,,\n", "Survey, second wave\n\n", "Exported:,2024-01-05,\n", "sep=,\n"],
)
def test_titles_and_empty_rows_are_skipped(write, title, name):
    content = title + table(header=("id", "year", name)).replace("\nb,", "\n\n,,\nb,") + "\n\n"
    corpus = read(write("a.csv", content))
    assert (corpus.ids, corpus.documents) == (IDS, TEXTS)


@pytest.mark.parametrize(
    ("name", "content", "ids", "documents"),
    [
        ("a.csv", ",text\n5,one\n6,two\n", ["5", "6"], ["one", "two"]),
        ("a.csv", "text\none, two\nthree, four\n", ["1", "2"], ["one, two", "three, four"]),
        ("a.csv", "ID, Text\nx,\ny, two\nID, Text\n", ["x", "y"], ["", "two"]),
        ("a.csv", "user_id,post_id,body\n1,8,one\n1,9,two\n", ["8", "9"], ["one", "two"]),
        ("a.csv", "kind,words\nnews,a b c d\nreview,e f g h i j\n", ["1", "2"], None),
        ("a.tsv", 'id\ttext\nx\t"one\ny\ttwo"\n', ["x", "y"], ['"one', 'two"']),
        ("a.txt", "id\ttext\nx\tone\ny\ttwo\n", ["x", "y"], ["one", "two"]),
        ("a.txt", "one, two\n\nthree\x0cfour\n", ["1", "3"], ["one, two", "three\x0cfour"]),
        ("a.txt", '{"text": "one"}\n\n{"text": null}', ["1", "2"], ["one", ""]),
        ("a.json", '[{"id": 1.10, "body": "one"}]', ["1.10"], ["one"]),
        ("a.jsonl", '"one"\n"cut \\ud83d"\n', ["1", "2"], ["one", "cut \ufffd"]),
        ("a.jsonl", '{"tokens": ["a", "b"]}\n{"tokens": null}', ["1", "2"], [["a", "b"], []]),
    ],
)
def test_layouts(write, name, content, ids, documents):
    corpus = read(write(name, content))
    assert corpus.ids == ids
    assert corpus.documents == (documents or ["a b c d", "e f g h i j"])


def test_a_very_long_field(write):
    limit, text = csv.field_size_limit(), "word, " * 200_000 + "end"
    assert read(write("a.csv", table(texts=[text, "b"]))).documents == [text, "b"]
    assert csv.field_size_limit() == limit


def test_rival_text_columns_are_listed_and_can_be_joined(write):
    path = write("a.csv", "key,question,answer\nk,why is the sky blue,air scatters blue light\n")
    with pytest.raises(ValueError, match="'key', 'question', 'answer'"):
        read(path)
    corpus = read(path, text_column=["Question", "answer"], id_column="key")
    assert corpus.ids == ["k"]
    assert corpus.documents == ["why is the sky blue\n\nair scatters blue light"]
    with pytest.raises(ValueError, match="no columns are named 'body'"):
        read(path, text_column="body")


def test_a_first_document_is_not_mistaken_for_a_header(write):
    path = write("a.csv", "x,the bank raised its rates again\ny,the team won the cup final\n")
    with pytest.raises(ValueError, match=r"line 1: .*--header-line"):
        read(path)
    corpus = read(path, header_line=0, id_column="1")
    assert (corpus.ids, corpus.documents[1]) == (["x", "y"], "the team won the cup final")


def test_a_folder(write, tmp_path):
    write("b.txt", TEXTS[0], "utf-16")
    write("sub/a.txt.gz", gzip.compress(TEXTS[1].encode()))
    write("empty.txt", "")
    write(".hidden.txt", "no")
    write("notes.log", "a log")
    corpus = read(tmp_path)
    assert corpus.ids == ["b.txt", "empty.txt", "sub/a.txt.gz"]
    assert corpus.documents == [TEXTS[0], "", TEXTS[1]]
    assert "1 file(s) of other kinds skipped" in corpus.notes
    assert read(tmp_path, pattern="*.log").documents == ["a log"]


@pytest.mark.parametrize(
    ("name", "content", "vocabulary"),
    [
        ("a.dat", LDAC, "vocab.txt"),
        ("a.dat", LDAC, "a-voc.dat"),
        ("docword.a.txt", UCI, "vocab.a.txt"),
        ("a.mm", MTX, "a.mm.vocab"),
        ("counts", MTX, "vocab.txt"),
    ],
)
@pytest.mark.parametrize("zipped", [False, True])
def test_counts_and_the_vocabulary_beside_them(write, name, content, vocabulary, zipped):
    write(vocabulary, "\r\n".join(TERMS))
    data = (content + "\n").replace("\n", " \r\n").encode()
    corpus = read(write(f"{name}.gz", gzip.compress(data)) if zipped else write(name, data))
    assert corpus.documents.toarray().tolist() == COUNTS
    assert (corpus.ids, corpus.vocabulary) == (["1", "2", "3"], TERMS)


@pytest.mark.parametrize("matrix", [COUNTS, [[1, 2], [2, 0]]])
@pytest.mark.parametrize("kind", [np.array, sparse.coo_array])
def test_what_scipy_writes(tmp_path, matrix, kind):
    scipy.io.mmwrite(tmp_path / "a.mtx", kind(np.array(matrix)))
    assert read(tmp_path / "a.mtx").documents.toarray().tolist() == matrix
    assert read(tmp_path / "a.mtx", transpose=True).documents.T.toarray().tolist() == matrix


def test_what_gensim_writes(tmp_path):
    from gensim import corpora

    bags = [[(k, n) for k, n in enumerate(row) if n] for row in COUNTS]
    for writer in (corpora.BleiCorpus, corpora.UciCorpus, corpora.MmCorpus):
        path = tmp_path / writer.__name__
        writer.serialize(str(path), bags, dict(enumerate(TERMS)))
        assert read(path).documents.toarray().tolist() == COUNTS


def test_unsigned_counts_from_scipy(tmp_path):
    scipy.io.mmwrite(tmp_path / "a.mtx", sparse.coo_array(np.array(COUNTS, np.uint32)))
    assert read(tmp_path / "a.mtx").documents.toarray().tolist() == COUNTS


@pytest.mark.parametrize("writer", ["BleiCorpus", "UciCorpus", "MmCorpus"])
def test_gensim_s_large_counts_and_vocabularies(tmp_path, writer):
    from gensim import corpora

    dictionary = corpora.Dictionary([["zebra"], ["new york", "apple"], ["2020"]])
    bags = [[(0, 10**6), (2, 3)], [(1, 1), (3, 2)]]
    path, saved = tmp_path / "counts", tmp_path / "dictionary"
    getattr(corpora, writer).serialize(str(path), bags, dictionary)
    dictionary.save_as_text(str(saved))
    for vocabulary in [saved] if writer == "MmCorpus" else [saved, None]:
        corpus = read(path, vocabulary=vocabulary)
        assert corpus.vocabulary == ["zebra", "apple", "new york", "2020"]
        assert corpus.documents.toarray().tolist() == [[10**6, 0, 3, 0], [0, 1, 0, 2]]


def test_a_vocabulary_of_the_wrong_length(write):
    with pytest.warns(UserWarning, match="first 4 are used"):
        corpus = read(write("a.uci", UCI), vocabulary=write("long", "a\nb\nc\nd\ne"))
    assert corpus.vocabulary == list("abcd")
    short = write("short", "a\nb\nc")
    with pytest.raises(ValueError, match="--transpose"):
        read(write("a.mtx", MTX), vocabulary=short)
    with pytest.raises(ValueError, match="line 3: term 3 is past the vocabulary"):
        read(write("a.ldac", LDAC), vocabulary=short)
    with pytest.raises(ValueError, match=r"gap, line 2: .*blank"):
        read(write("a.ldac", LDAC), vocabulary=write("gap", "a\n\nb\nc\nd"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'id,text\n1,"a\nb"\n2,c,d\n3,e\n', "line 4: expected 2 field"),
        ("a.csv", "id,text\n1,a\nb\n3,e\n4,f\n", "line 3: expected 2 field"),
        ("a.csv", "id,text\n1,a, b\n2,c, d\n", "line 2: expected 2 field"),
        ("a.csv", "id,text\n1,a\n2,b\nTotal: 2 rows\n", "line 4: .* a footer, delete it"),
        ("a.csv", 'id,text\n1,a\n2,"b\n3,c\n', "line 3: a quote is unclosed"),
        ("a.csv", "id,text\n", "no rows"),
        pytest.param("a.csv", "text" + ",x" * 20_000 + "\na,b", "16,384 columns", id="wide"),
        ("a.csv", b"PK\x03\x04", "save it as CSV"),
        ("a.txt", "\n \n", "no documents"),
        ("a.pdf", "%PDF-1.7\n", "a PDF"),
        ("a.js", "const texts = load();\n", "JavaScript"),
        ("a.txt", '"""Say who we are."""\n\nimport os\n', "a script"),
        ("a.txt", "function f() {\n  return 1;\n}\n", "source code"),
        ("run", "#!/bin/sh\necho one\n", "a script"),
        ("a.txt", "BEGIN:VCALENDAR\nVERSION:2.0\n", "a calendar"),
        ("a.pst", b"!BDN\0\0", "Outlook"),
        ("a.eml", "Dear Ann,\n\nIt is late.", "not mail"),
        ("a.srt", "Dear Ann,\n\nIt is late.", "no cues"),
        ("a.bib", "% Saved\n@article{a,\n  title = {Soil}\n}", "BibTeX.*--format lines"),
        ("a.xls", "<html><table>\n<tr><td>Title</td></tr></table></html>", "a web page"),
        ("a.txt", "1. Notes. 2020.\n\nSoil.\n\nDry springs.\n\nPMID: 10\n", "PubMed's abstracts"),
        ("a.jsonl", '{"id": 1}\n{"id": 2}', "not clear which column"),
        ("a.parquet", b"PAR1\x15cut", "cannot be read as Parquet"),
        ("a.txt.gz", gzip.compress(b"some text", mtime=0)[:-5], "cut short"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b"\n{"text": "c"}', "line 2: not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n{"text": ["b"]}', "record 2: .* lists of tokens"),
        pytest.param("a.jsonl", "[" * 100_000, "nested too deeply", id="deep"),
        ("a.dat", "1 0:1\n2 0:1\n", "line 2: the line promises 2"),
        ("a.dat", "1 0:1\n1 0:-1\n", "line 2: expected"),
        ("a.dat", "1 0:1\n1 99999999999:1\n", "line 2: term 99999999999 is past"),
        ("a.dat", "1 0:99999999999\n", "line 1: the count"),
        ("a.uci", UCI.replace("3 2 5", "3 9 5"), "line 6: documents must run"),
        ("a.uci", UCI.replace("3 2 5", "3 2"), "line 6: expected"),
        ("a.uci", UCI[:-6], "promises 4 entries, but there are 3"),
        ("a.uci", "2000000000\n4\n1\n1 1 1\n", "empty ones"),
        ("a.mtx", MTX.replace("2.0", "2,5"), "line 4: expected"),
        ("a.mtx", MTX.replace("3 2 5", "9 2 5"), "line 6: rows must run from 1 to 3"),
        ("a.mtx", MTX.replace("3 4 4", "3 4 99999999999"), "promises 99,999,999,999 entries"),
    ],
)
def test_a_malformed_file_is_named_with_its_line(write, name, content, message):
    path = write(name, content)
    with pytest.raises(ValueError, match=message) as raised:
        read(path)
    assert str(raised.value).startswith(str(path))


def test_an_option_of_another_format_is_refused(write):
    with pytest.raises(ValueError, match="text_column does not apply"):
        read(write("a.ldac", LDAC), text_column="text")


SEEDS = {
    "a.csv": "Title\n" + table(),
    "a.tsv": table("\t", header=("", "year", "remarks")),
    "a.jsonl": "\n".join(json.dumps({"id": k, "text": text}) for k, text in enumerate(TEXTS)),
    "a.ldac": LDAC,
    "a.uci": UCI,
    "a.mtx": MTX,
    "dense.mtx": "%%MatrixMarket matrix array integer symmetric\n2 2\n1\n2\n3\n",
    "a.txt": LDAC,
    "a.json": json.dumps({"n": 3, "data": [{"id": {"$oid": 1}, "a": {"body": TEXTS[0]}}, None]}),
    "frame.json": json.dumps({"columns": ["text"], "index": [0, 1], "data": [["a"], ["b"]]}),
    "a.mbox": "From a 9:00\nFrom: A <a@b>\nDate: 2 Jan 2024 09:00\n\nHi\nOn 2024, B wrote:\n> x\n",
    "a.vtt": "WEBVTT\n\n1\n00:01.000 --> 00:02.000\n<v A>Hi\n\n00:02.0 --> 00:03.0\nB: - Yes\n",
    "chat.txt": "1/2/24, 9:00 PM - A: Hi\nthere\n[13/2/24, 09:00:01] B: <Media omitted>\n",
    "2024-01-02.json": json.dumps([{"type": "message", "ts": "9.1", "user": "U", "text": "Hi"}]),
    "a.ris": "TY  - JOUR\nTI  - Soil\nKW  - a\nb\nER  - \n\nTY  - JOUR\nAB  - Heat\nER  - \n",
}
PIECES = [*(bytes([byte]) for byte in b'\0\n\r\t ,;:"-.%e09{}[]\\\xff\x0c'), b"9" * 17, b"9" * 30]
PIECES += [b"1e999", b"null", b"text", "٣\u2028".encode()]


def mutate(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        start, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        piece = rng.choice([b"", rng.choice(PIECES), data[other : other + 12]])
        data[start : start + rng.choice([0, 0, 1, 1, 3, 1000])] = piece
    return bytes(data)


def fuzz(path, rounds, seed):
    """Each damaged file gives a sound corpus or an error that names it. Returns how many read."""
    rng, n_read = random.Random(seed), 0
    for _ in range(rounds):
        data = mutate(SEEDS[path.name].encode(), rng)
        path.write_bytes(data)
        try:
            corpus = read(path, encoding=rng.choice([None, "utf-8", "latin-1"]))
        except ValueError as error:
            assert str(error).startswith(str(path)), data
            continue
        n_read += 1
        if sparse.issparse(corpus.documents):
            corpus.documents.check_format(full_check=True)
            assert corpus.documents.shape[0] == len(corpus) > 0, data
            assert np.all(np.isfinite(corpus.documents.data) & (corpus.documents.data > 0)), data
        else:
            assert len(corpus.documents) == len(corpus) > 0, data
    return n_read


@pytest.mark.parametrize("name", SEEDS)
def test_fuzz(tmp_path, name):
    assert 0 < fuzz(tmp_path / name, rounds=200, seed=0) < 200
