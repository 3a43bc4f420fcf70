import datetime
import gzip
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest

from hlda.readers import read

TEXTS = ["The parcel arrived two days late", "Nobody answered my refund request", "The app crashes"]
ROWS = "".join(f"R_{k},7,{text}\n" for k, text in enumerate(TEXTS))
IMPORT_IDS = ",".join(['"{""ImportId"":""QID""}"'] * 3) + "\n"


@pytest.mark.parametrize(
    "header",
    [
        "ResponseId,Q1,Q2\nResponse ID,Rate us,What could we do better?\n" + IMPORT_IDS,
        "ResponseId,Q1,Q2\nResponse ID,Rate us,What could we do better?\n",
        "ResponseId,Q1,Q2\nAntwort-ID,Note,Was können wir besser machen?\n",
        "V1,Q1,Q2\nResponseID,Rate us,What could we do better?\n",
        "Key,Q1,Q2\nKey,Rate us,Why?\n{'ImportId': 'a'},{'ImportId': 'b'},{'ImportId': 'c'}\n",
        "Respondent,Rate us,Why?\n,Response,Open-Ended Response\n",
        "Who are you?,How likely are you to come back?,What could we do better next time?\n",
        "kind,,remarks\n",
        "ResponseId,Q1,Q2\n",
    ],
)
def test_a_header_loses_and_adds_no_row(write, header):
    assert read(write("a.csv", header + ROWS)).documents == TEXTS


def test_a_first_row_that_may_be_data_is_named(write):
    path = write("a.csv", "\n".join(["Too slow", *TEXTS]))
    assert "line 1 is taken as the header, but may be data" in read(path).notes[0]
    assert read(path, header_line=0).documents == ["Too slow", *TEXTS]
    assert not any("may be data" in note for note in read(path, header_line=1).notes)


def test_a_quote_that_swallows_rows_is_named(write):
    stray = read(write("a.csv", 'id,text\n1,"Late\n2,No reply\n3,It is 10"\n4,Crashes\n'))
    assert any("quote on line 2 takes in the next 2" in note for note in stray.notes)
    letter = read(write("a.csv", 'id,text\n1,"Hello,\nIt is late, again\nThanks, Ann"\n2,b\n'))
    assert letter.notes == ("text from 'text', ids from 'id'",)


def test_a_quoted_line_break_in_a_tsv(write):
    path = write("a.tsv", 'id\ttext\n1\t"one\ntwo"\n2\tthree\n')
    assert read(path).documents == ["one\ntwo", "three"]


def test_lines_that_may_be_a_table_are_named(write):
    assert "--format table" in read(write("a.txt", "spam\tWin now\nham\tSee you\n")).notes[0]
    assert read(write("a.txt", "Win\tnow\nSee you\n")).notes == ()


def test_the_other_columns_are_kept(write):
    corpus = read(write("a.csv", "id,date,text,n,n\na,2024-01-02,one,1,2\nb,,two,3,4\n"))
    assert corpus.columns == {"date": ["2024-01-02", ""], "n (4)": ["1", "3"], "n (5)": ["2", "4"]}
    assert corpus.text_columns == ("text",)


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Cover"
    book.active.append(["Exported today"])
    hidden = book.create_sheet("Old")
    hidden.sheet_state = "hidden"
    hidden.append(["text"])
    hidden.append([" ".join(TEXTS)])
    sheet = book.create_sheet("Tickets")
    for row in (["Survey"], [], ["id", "day", "paid", "text"]):
        sheet.append(row)
    for k, text in enumerate([*TEXTS, None, "one_x000D_\ntwo"]):
        sheet.append([10**10 + k, datetime.datetime(2024, 1, k + 1), k / 2, text])
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


@pytest.mark.parametrize("sheet", [None, "tickets", 3, "3"])
def test_a_workbook(workbook, sheet):
    corpus = read(workbook, sheet=sheet)
    assert corpus.documents == [*TEXTS, "", "one\ntwo"]
    assert corpus.ids[:2] == ["10000000000", "10000000001"]
    assert corpus.columns["day"][:2] == ["2024-01-01", "2024-01-02"]
    assert corpus.columns["paid"][:3] == ["0", "0.5", "1"]
    assert corpus.notes[0].startswith("sheet 'Tickets'")


def test_a_sheet_is_chosen_by_name(workbook):
    assert read(workbook, sheet="Old").documents == [" ".join(TEXTS)]
    with pytest.raises(ValueError, match=r"no sheet 'New'\. The sheets are 'Cover', 'Old'"):
        read(workbook, sheet="New")


@pytest.fixture
def frame():
    days = pd.to_datetime(["2024-01-02 00:00", "2024-01-03 10:30", None])
    return pd.DataFrame({"day": days, "post": [{"body": t} for t in TEXTS]}, index=list("abc"))


def test_parquet(tmp_path, frame):
    frame.to_parquet(tmp_path / "a.parquet")
    corpus = read(tmp_path / "a.parquet")
    assert (corpus.ids, corpus.documents) == (list("abc"), TEXTS)
    assert corpus.columns == {"day": ["2024-01-02", "2024-01-03T10:30:00", ""]}


def test_a_folder_of_parquet_parts(tmp_path, write, frame):
    write("_SUCCESS", "")
    frame[:2].to_parquet(tmp_path / "part-0.parquet", index=False)
    frame[2:].to_parquet(tmp_path / "part-1.parquet", index=False)
    for options in ({}, {"text_column": "post.body"}):
        corpus = read(tmp_path, **options)
        assert (corpus.ids, corpus.documents) == (["1", "2", "3"], TEXTS)


def test_parquet_names_its_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match="'parquet' extra"):
        read(write("a.parquet", b"PAR1\x15"))


def test_what_unpacks_past_the_limit_is_refused(tmp_path, write, workbook, monkeypatch):
    monkeypatch.setattr("hlda.readers._file.FREELY_UNPACKED_BYTES", 2**20)
    assert len(read(workbook)) == 5
    filler = b"a" * 2**22
    with zipfile.ZipFile(workbook, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("filler", filler)
    pd.DataFrame({"text": ["a" * 1000] * 5000}).to_parquet(tmp_path / "a.parquet")
    for path in (workbook, tmp_path / "a.parquet", write("a.txt.gz", gzip.compress(filler))):
        with pytest.raises(ValueError, match="unpacks to over 1 MiB and over 200 times"):
            read(path)
