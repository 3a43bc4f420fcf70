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
