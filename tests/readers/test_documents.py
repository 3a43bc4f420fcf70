import io
import zipfile

import pytest
from matplotlib.figure import Figure

from hlda.readers import read

BODY = (
    "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>The par</w:t></w:r>"
    "<w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:ins><w:r><w:t>cel</w:t></w:r></w:ins>"
    "</w:p><w:tbl><w:tr><w:tc><w:p><w:r><w:t>is</w:t><w:br/><w:t>late</w:t></w:r></w:p></w:tc>"
    "</w:tr></w:tbl>"
)


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def word(body):
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": document})


def pdf(text):
    figure, data = Figure(), io.BytesIO()
    figure.text(0.1, 0.5, text)
    figure.savefig(data, format="pdf")
    return data.getvalue()


def test_word_and_pdf_files_in_a_folder(write, tmp_path):
    write("a.docx", word(BODY))
    write("~$a.docx", b"a lock")
    write("b.PDF", pdf("No re-\nfund came"))
    write("c.txt", "Notes")
    write("scan.pdf", pdf(""))
    corpus = read(tmp_path)
    assert corpus.ids == ["a.docx", "b.PDF", "c.txt"]
    assert corpus.documents == ["The parcel\n\nis\nlate", "No refund came", "Notes"]
    assert corpus.notes == ("1 file(s) with no text skipped, which may be scans: 'scan.pdf'",)
    assert read(tmp_path / "b.PDF").documents == ["No refund came"]


def test_scans_alone_are_an_error(write, tmp_path):
    for path in (write("scan.pdf", pdf("")), tmp_path):
        with pytest.raises(ValueError, match=r"scan\.pdf.* has no text"):
            read(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.docx", word("<w:p>"), "cannot be read as a Word document"),
        ("a.odt", zipped({"mimetype": "text"}), "OpenDocument"),
        ("a.zip", zipped({"a.png": "x"}), "no files of text"),
        ("a.zip", zipped({"a.txt": "some text"}).replace(b"a.txt", b"b.txt", 1), "be unpacked"),
    ],
    ids=["damaged", "OpenDocument", "pictures", "damaged archive"],
)
def test_what_cannot_be_read_is_named(write, name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(write(name, content))


def test_the_limit_on_unpacking_holds(write, monkeypatch):
    monkeypatch.setattr("hlda.readers._file.FREELY_UNPACKED_BYTES", 2**20)
    filler = " " * 2**22
    for path in (write("a.docx", word(filler)), write("a.zip", zipped({"a.txt": filler}))):
        with pytest.raises(ValueError, match="unpacks to over 1 MiB"):
            read(path)


SAID = [
    ("Lee, Ann", 3, "How did the order go?"),
    ("Bo", 7, "It came late."),
    ("Bo", 65, "We met at 10:30"),
    ("Lee, Ann", 70, "Why?"),
]
TURNS = ["How did the order go?", "It came late. We met at 10:30", "Why?"]
HEADINGS = {
    "Teams": "{name}   {m}:{s:02}",
    "older Teams": "0:{m}:{s}.40 --> 0:{m}:{s}.990\n{name}",
    "Zoom": "[{name}] 00:{m:02}:{s:02}",
    "Zoom's chat": "2024-01-02 00:{m:02}:{s:02} From {name} to Everyone:",
    "Zoom's older chat": "00:{m:02}:{s:02}\t From  {name} : ",
    "Otter": "{name}  {m}:{s:02}  ",
}


def meeting(heading, said=SAID):
    parts = [f"{heading.format(name=n, m=t // 60, s=t % 60)}\n{text}" for n, t, text in said]
    return ["Interview 4", "Bo started transcription", *parts, "Bo stopped transcription"]


def as_word(paragraphs):
    runs = (text.replace("\n", "</w:t><w:br/><w:t>") for text in paragraphs)
    return word("".join(f"<w:p><w:r><w:t>{run}</w:t></w:r></w:p>" for run in runs))


@pytest.mark.parametrize("heading", HEADINGS.values(), ids=HEADINGS)
def test_a_meeting_in_word_or_text_gives_its_turns(write, tmp_path, heading):
    parts = meeting(heading)
    for path in (write("a.docx", as_word(parts)), write("b.txt", "\r\n\r\n".join(parts))):
        corpus = read(path)
        assert corpus.documents == TURNS
        assert corpus.columns["speaker"] == ["Lee, Ann", "Bo", "Lee, Ann"]
        assert corpus.columns["start"] == ["00:00:03", "00:00:07", "00:01:10"]
    assert read(tmp_path).columns["file"] == ["a.docx"] * 3 + ["b.txt"] * 3
    assert len(read(tmp_path / "a.docx", "docx").documents) == 1


def test_an_archive_of_meetings_gives_their_turns(write):
    talk, guide = as_word(meeting(HEADINGS["Teams"])), word(BODY)
    corpus = read(write("a.zip", zipped({"a.docx": guide, "b.docx": talk, "c.docx": talk})))
    assert corpus.documents == TURNS * 2
    assert "1 file(s) of other kinds skipped" in corpus.notes
    corpus = read(write("b.zip", zipped({"a.docx": talk, "b.docx": guide, "c.docx": guide})))
    assert corpus.ids == ["a.docx", "b.docx", "c.docx"]
    assert corpus.notes[0].startswith("1 file(s) of records or messages taken as one document")


def test_a_lone_speaker_is_cut_at_each_heading(write):
    said = [("Bo", start, text) for _, start, text in SAID]
    corpus = read(write("a.txt", "\n".join(meeting(HEADINGS["Zoom"], said))))
    assert corpus.documents == [text for *_, text in SAID]


@pytest.mark.parametrize(
    "text",
    [
        "Welcome   9:00\nCoffee\nBudget   9:30\nBy Ann\nClose   10:00\nDrinks",
        "Gate open\t9:00\nGate shut\t9:30\nGate open\t10:00",
        "Ann   4:10\nA fast lap\nBo   3:55\nA record\nAnn   3:40\nAnother",
    ],
    ids=["agenda", "log", "results"],
)
def test_other_lines_that_end_in_times_are_no_meeting(write, text):
    assert read(write("a.txt", text)).documents == text.split("\n")
    with pytest.raises(ValueError, match="no turns"):
        read(write("b.txt", "Just words"), "meeting")
