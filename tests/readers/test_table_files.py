import datetime
import gzip
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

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
    assert read(path).text_columns == ()
    assert read(path, header_line=1).text_columns == ("Too slow",)
    assert read(path, header_line=0).documents == ["Too slow", *TEXTS]
    assert not any("may be data" in note for note in read(path, header_line=1).notes)


def test_a_quote_that_swallows_rows_is_named(write):
    stray = read(write("a.csv", 'id,text\n1,"Late\n2,No reply\n3,It is 10"\n4,Crashes\n'))
    assert any("quote on line 2 takes in the next 2" in note for note in stray.notes)
    dated = read(write("a.csv", 'id,text\n1,"Meet us\n2/23/15, at five"\n2,b\n'))
    assert not any("quote" in note for note in dated.notes)
    letter = read(write("a.csv", 'id,text\n1,"Hello,\nIt is late, again\nThanks, Ann"\n2,b\n'))
    assert letter.notes == ("text from 'text', ids from 'id'",)


def test_a_quoted_line_break_in_a_tsv(write):
    path = write("a.tsv", 'id\ttext\n1\t"one\ntwo"\n2\tthree\n')
    assert read(path).documents == ["one\ntwo", "three"]


def test_lines_that_may_be_a_table_are_named(write):
    assert "--format table" in read(write("a.txt", "spam\tWin now\nham\tSee you\n")).notes[0]
    assert read(write("a.txt", "Win\tnow\nSee you\n")).notes == ()


def test_the_other_columns_are_kept(write):
    path = write("a.csv", "id,date,text,n,n\na,2024-01-02,one,1,2\nb,,two,3,4\n")
    assert read(path).columns == {"date": ["2024-01-02", ""], "n": ["1; 2", "3; 4"]}
    corpus = read(path, join_columns=False)
    assert corpus.columns == {"date": ["2024-01-02", ""], "n (4)": ["1", "3"], "n (5)": ["2", "4"]}
    assert corpus.text_columns == ("text",)


TITLES = ["Late parcel", "No refund yet", "Crash on upload"]
BOTH = [f"{title}\n\n{text}" for title, text in zip(TITLES, TEXTS, strict=True)]


def saved(write, **columns):
    return write("a.csv", pd.DataFrame(columns).to_csv(index=False))


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Summary", "Description"),
        ("title", "summary"),
        ("Ticket Subject", "Ticket Description"),
        ("review_headline", "review_body"),
        ("summary", "reviewText"),
        ("Betreff", "Beschreibung"),
        ("标题", "正文"),
    ],
)
def test_a_title_is_read_with_its_body(write, title, body):
    path = saved(write, **{body: [*TEXTS[:2], ""], "product_title": TITLES[::-1], title: TITLES})
    corpus = read(path)
    assert corpus.documents == [*BOTH[:2], TITLES[2]]
    assert corpus.notes[-1] == f"text from {title!r} and {body!r}"
    assert corpus.columns[title] == TITLES
    assert read(path, text_column=corpus.text_columns) == corpus


@pytest.mark.parametrize("cells", [["news", "world news", "news"] * 3, [f"S{k}" for k in range(9)]])
def test_a_subject_that_is_a_category_or_a_code_is_not_text(write, cells):
    assert read(saved(write, subject=cells, text=TEXTS * 3)).documents == TEXTS * 3


def test_a_title_can_be_left_out(write):
    path = saved(write, title=TITLES, text=TEXTS)
    for options in ({"preferred": {"join_columns": False}}, {"id_column": "title"}):
        assert read(path, **options).documents == TEXTS


def test_tickets_with_no_body_are_read_by_their_subjects(write):
    path = saved(write, Requester=["Ann Marie Lee"] * 3, Subject=TEXTS)
    assert read(path).documents == TEXTS


def test_a_wide_export_of_jira(write):
    said = "We have looked at this again and again, and have found nothing at all so far"
    rows = [
        f'{title},{k},a,{"b" * k},{text},"02/Jan/24 9:13 AM;5b10:a2;{said}",3/Jan/24 10:00;ann;Done'
        for k, (title, text) in enumerate(zip(TITLES, TEXTS, strict=True))
    ]
    header = "Summary,Issue id,Labels,Labels,Description,Comment,Comment"
    path = write("a.csv", "\n".join([header, *rows]))
    corpus = read(path)
    assert (corpus.ids, corpus.documents) == (["0", "1", "2"], BOTH)
    assert corpus.columns["Labels"] == ["a", "a; b", "a; bb"]
    assert read(path, text_column="comment").documents == [f"{said}\n\nDone"] * 3


@pytest.mark.parametrize("kind", ["Open-Ended Response", "Offene Antwort"])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_question_spread_over_columns_is_one(tmp_path, kind, suffix):
    rows = [
        ["Respondent ID", "Plan", "", "", "Rate:", "", "Why?"],
        ["", "Free", "Paid", "Other (please specify)", "Speed", "Comment", kind],
        ["11", "Free", "", "", "Good", "Poor", TEXTS[0]],
        ["12", "Free", "PAID", "", "Poor", "Poor", TEXTS[1]],
        ["13", "", "", "Trial", "", "Good", TEXTS[2]],
    ]
    frame, path = pd.DataFrame(rows), tmp_path / f"a{suffix}"
    (frame.to_csv if suffix == ".csv" else frame.to_excel)(path, header=False, index=False)
    corpus = read(path)
    assert (corpus.ids, corpus.documents) == (["11", "12", "13"], TEXTS)
    assert corpus.columns == {
        "Plan": ["Free", "Free; PAID", ""],
        "Plan - Other (please specify)": ["", "", "Trial"],
        "Rate: - Speed": ["Good", "Poor", ""],
        "Rate: - Comment": ["Poor", "Poor", "Good"],
    }


@pytest.mark.parametrize(
    "marks", [",Response,Open-Ended Response", IMPORT_IDS.replace('QID""}"\n', 'QID2_TEXT""}"')]
)
def test_the_text_of_a_survey_is_its_open_question(write, marks):
    rows = [f"{k},I agree with all of that,{title}" for k, title in enumerate(TITLES)]
    assert read(write("a.csv", "\n".join(["Key,Q1,Q2", marks, *rows]))).documents == TITLES


def test_blank_answers_keep_their_rows(write, tmp_path):
    answers = ["", "one\n\ntwo", "", "", "three"]
    pd.DataFrame({"text": answers}).to_excel(tmp_path / "a.xlsx", index=False)
    for path in (tmp_path / "a.xlsx", write("a.csv", 'text\n\n"one\n\ntwo"\n""\n\nthree\n\n')):
        corpus = read(path)
        assert (corpus.ids, corpus.documents) == (list("12345"), answers)


@pytest.mark.parametrize("top", ["Report\n\nanswer", "sep=,\nQ1", "# Source: a shop\nQ1"])
def test_a_title_above_one_column(write, top):
    assert read(write("a.csv", "\n".join([top, *TEXTS]))).documents == TEXTS


def test_a_sheet_may_add_a_column_but_not_be_a_copy(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name, columns in {
            "Jan": {"shop": "a", "text": TEXTS[:2]},
            "Feb": {"SHOP": "b", "Text": TEXTS[2:], "new": "x"},
            "Coded": {"shop": "a", "text": TEXTS[:2], "code": "y"},
        }.items():
            pd.DataFrame(columns).to_excel(book, sheet_name=name, index=False)
    corpus = read(tmp_path / "a.xlsx")
    assert (corpus.documents, corpus.columns["shop"]) == (TEXTS, ["a", "a", "b"])


def test_a_folder_of_tables_is_read_by_the_first_one_s_columns(write, tmp_path):
    write("1.csv", f"id,note,remarks\n1,x,{TEXTS[0]}\n")
    write("2.csv", f"id;note;remarks\n2;{TEXTS[1]};Fine\n")
    corpus = read(tmp_path)
    assert (corpus.documents, corpus.columns["file"]) == ([TEXTS[0], "Fine"], ["1.csv", "2.csv"])


def test_sheets_under_one_header_are_all_read(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name, texts in {"Jan": TEXTS[:1], "Feb": TEXTS[1:] * 5, "Mar": []}.items():
            pd.DataFrame({"n": 1, "text": texts}).to_excel(book, sheet_name=name, index=False)
        pd.DataFrame({"code": 1, "text": TEXTS}).to_excel(book, sheet_name="Codes", index=False)
    corpus = read(tmp_path / "a.xlsx")
    assert corpus.documents == TEXTS[:1] + TEXTS[1:] * 5
    assert corpus.columns["sheet"] == ["Jan"] + ["Feb"] * 10
    assert corpus.ids[-1] == "11"
    assert read(tmp_path / "a.xlsx", sheet="Jan").documents == TEXTS[:1]


def test_merged_cells_hidden_columns_and_escapes(tmp_path):
    texts = ["The field_x0041_ is wrong", "So is x005F_ here", "one\rtwo"]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:E1", "Report")
        sheet.write_row("A2", ["month", "shop", "secret", "salary", "text"])
        sheet.merge_range("A3:A4", "May")
        sheet.merge_range("A5:B5", "unknown")
        for column in "CDE":
            sheet.write_column(f"{column}3", texts)
        sheet.set_column("C:D", options={"hidden": True})
    corpus = read(tmp_path / "a.xlsx")
    assert corpus.documents == [*texts[:2], "one\ntwo"]
    assert corpus.columns == {"month": ["May", "May", "unknown"], "shop": ["", "", "unknown"]}
    assert "hidden columns left out: 'secret', 'salary'" in corpus.notes
    assert read(tmp_path / "a.xlsx", text_column="secret").documents == corpus.documents


def test_numbers_are_as_the_sheet_shows_them(tmp_path):
    cases = [
        (1, "00000", "00001"),
        (123456, "000", "123456"),
        (42, '"INV-"0000', "INV-0042"),
        (5551234, "000\\-0000", "555-1234"),
        (0.125, "0%", "13%"),
        (0.5, "0.0#", "0.5"),
        (0.5, "#.00", ".50"),
        (0, "0", "0"),
        (-1234.5, "#,##0.00", "-1,234.50"),
        (-5, "$#,##0_);[Red]($#,##0)", "($5)"),
        (7, "#,##0.00\\ [$€-407]", "7.00 €"),
        (2500, '0.0,"k"', "2.5k"),
        (0.25, "# ?/?", "0.25"),
        (datetime.date(2024, 5, 1), "d/m/yy", "2024-05-01"),
    ]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "n"])
        for row, (value, code, _) in enumerate(cases, 1):
            sheet.write(row, 0, "a")
            sheet.write(row, 1, value, book.add_format({"num_format": code}))
    assert read(tmp_path / "a.xlsx").columns["n"] == [shown for *_, shown in cases]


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


def test_qualtrics_options_are_one_column_unless_they_are_numbers(write):
    option = '"{{""ImportId"":""QID3"",""choiceId"":""{}""}}"'
    header = (
        "ResponseId,Q3_1,Q3_2,Q4\nResponse ID,Plan - Free,Plan - Paid 1,Why?\n"
        f'"{{""ImportId"":""_recordId""}}",{option.format(1)},{option.format(2)},'
        '"{""ImportId"":""QID4_TEXT""}"\n'
    )
    rows = "R_1,{0},,{2}\nR_2,{0},{1},{3}\nR_3,,,{4}\n"
    words = write("a.csv", header + rows.format("Free", "Paid 1", *TEXTS))
    assert read(words).columns == {"Q3": ["Free", "Free; Paid 1", ""]}
    assert list(read(words, join_columns=False).columns) == ["Q3_1", "Q3_2"]
    numbers = read(write("b.csv", header + rows.format(1, 1, *TEXTS)))
    assert numbers.columns == {"Q3_1": ["1", "1", ""], "Q3_2": ["", "1", ""]}


def test_a_report_s_footer_is_left_out_and_named(write):
    table, footer = "id,rank,text\n" + ROWS, '"My cases"\n"Generated By: Ann, 1/2/2024"\n'
    corpus = read(write("a.csv", f"{table}\n\n{footer}"))
    assert corpus.documents == TEXTS
    assert "footer from line 7 left out" in corpus.notes
    for cut in (f"{table}\n{footer}{ROWS}", f'{table}R_3,7,"a\n\nb"\nrest\n'):
        with pytest.raises(ValueError, match="expected 3 field"):
            read(write("b.csv", cut))


def test_a_developer_s_replies_are_not_the_text(write):
    reply = "Thank you for writing to us about this and please send our team a message today"
    rows = "".join(f"5,,{text},{reply}\n" for text in TEXTS)
    path = write("a.csv", "Star Rating,Review Title,Review Text,Developer Reply Text\n" + rows)
    assert read(path).documents == TEXTS
