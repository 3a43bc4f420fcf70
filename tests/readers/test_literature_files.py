import pytest

from hlda.readers import read

TEXT = "Soil and wheat\n\nDry springs lowered the yield.\n\nsoil; drought"
ROW = "Soil and wheat,Dry springs lowered the yield.,soil; drought,2020,Field Notes"
REFERENCES = "Author A. A long title of another paper. " * 20
WEB_OF_SCIENCE = (
    "PT J\nAU Author, A\n   Writer, B\nTI Soil and\n   wheat\nSO Field Notes\nDE soil; drought\n"
    "AB Dry springs lowered\n   the yield.\nPY 2020\nER\n\n"
)
REFWORKS = (
    "RT Journal Article\nSR 1\nA1 Author\nT1 Soil and wheat\nJF Field Notes\nYR 2020\nvo 3\n"
    "K1 soil; drought\nAB Dry springs lowered\nthe yield.\nDS CNKI\n\n"
)
# What stands above the records, and one record.
EXPORTS = {
    "RIS": (
        "Provider: A library\n\n",
        "TY  - JOUR\nT1  - Soil and wheat\nJO  - Field Notes\nPY  - 2020/03/01/\nKW  - soil\n"
        "drought\nAB  - Dry springs lowered the yield.\nN2  - Dry springs lowered the yield.\n"
        "ER  -\n\nLink to the full text\n",
    ),
    "PubMed": (
        "\n",
        "PMID- 10\nDP  - 2020 Mar\nTI  - Soil and wheat\nAB  - Dry springs lowered\n"
        "      the yield.\nJT  - Field Notes\nOT  - soil\nOT  - drought\n\n",
    ),
    "Web of Science": ("FN Clarivate Analytics Web of Science\nVR 1.0\n", WEB_OF_SCIENCE),
    "Web of Science with a stray null": ("null", WEB_OF_SCIENCE),
    "Web of Science with tabs": (
        "",
        "".join(line[:2] + line[2:].replace(" ", "\t", 1) for line in WEB_OF_SCIENCE.splitlines(1)),
    ),
    "Web of Science, tab-delimited": (
        "PT\tTI\tAB\tDE\tPY\tSO\tCR\n",
        "J\t" + ROW.replace(",", "\t") + f"\t{REFERENCES}\t\n",
    ),
    "Web of Science's spreadsheet": (
        "Article Title,Abstract,Author Keywords,Publication Year,Source Title,Cited References,"
        "UT (Unique WOS ID)\n",
        f"{ROW},{REFERENCES},WOS:1\n",
    ),
    "Scopus": (
        "Title,Abstract,Author Keywords,Year,Source title,References,EID\n",
        f"{ROW},{REFERENCES},2-s2.0-1\n",
    ),
    "CNKI's spreadsheet": (
        "Title-题名,Summary-摘要,Keyword-关键词,Year-年,Source-文献来源\n",
        ROW + "\n",
    ),
    "RefWorks": ("", REFWORKS),
    "RefWorks from a web page": ("", REFWORKS.replace("T Journal A", "T\xa0Journal\xa0A")),
    "EndNote": (
        "",
        "%0 Journal Article\n%T Soil and wheat\n%J Field Notes\n%D 2020\n%K soil\ndrought\n"
        "%X Dry springs lowered the yield.\n\n",
    ),
}


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\n"), ("utf-16", "\r\n")])
def test_a_record_is_a_document(write, export, encoding, line_end):
    top, record = EXPORTS[export]
    corpus = read(write("a.txt", (top + record * 3).replace("\n", line_end), encoding))
    assert corpus.documents == [TEXT] * 3
    assert corpus.columns["year"] == ["2020"] * 3
    assert corpus.columns["journal"] == ["Field Notes"] * 3


def test_the_fields_can_be_chosen(write):
    path = write("a.txt", WEB_OF_SCIENCE.replace("ER", "UT WOS:1\nER"))
    corpus = read(path, text_column="AB")
    assert (corpus.ids, corpus.documents) == (["WOS:1"], ["Dry springs lowered the yield."])
    assert corpus.columns["AU"] == ["Author, A; Writer, B"]


def test_a_folder_of_exports_is_one_corpus(write, tmp_path):
    write("savedrecs(1).txt", WEB_OF_SCIENCE * 2)
    write("savedrecs(2).txt", WEB_OF_SCIENCE)
    write("todo.txt", "Read them")
    corpus = read(tmp_path)
    assert (corpus.ids, corpus.documents) == (["1", "2", "3"], [TEXT] * 3)
    assert "1 file(s) of other kinds skipped" in corpus.notes


def test_damaged_records_are_named(write):
    content = WEB_OF_SCIENCE + WEB_OF_SCIENCE.removeprefix("PT J\n") + "PT J\nTI Cut"
    notes = "\n".join(read(write("a.txt", content)).notes)
    assert "line 15 is skipped" in notes
    assert "line 24 has no end" in notes


def test_tweets_are_not_refworks(write):
    tweets = ["RT great game", "SO good", "AB scored again", *["what a goal"] * 20]
    assert read(write("a.txt", "\n".join(tweets))).documents == tweets


def test_ris_with_mostly_untagged_lines(write):
    record = "TY  - JOUR\nTI  - Soil\nKW  - a\n" + "b\n" * 50 + "ER  - \n"
    assert read(write("a.txt", record * 2)).documents == ["Soil\n\na" + "; b" * 50] * 2


@pytest.mark.parametrize("line", ["ER - positive", "ER  - positive", "CT - guided", "TY - rich"])
def test_a_line_of_an_abstract_may_start_like_a_tag(write, line):
    record = f"TY  - JOUR\nAB  - Cases were\n{line} and slow.\nPY  - 2020\nER  - \n"
    corpus = read(write("a.ris", record * 2))
    assert corpus.documents == [f"Cases were {line} and slow."] * 2
    assert corpus.columns["year"] == ["2020"] * 2
