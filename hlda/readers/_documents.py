"""Word and PDF files. Each is one document."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from xml.etree import ElementTree

from hlda.readers._corpus import Corpus
from hlda.readers._file import ZIP, InputFile, Options

WORD_PART = re.compile(r"word/document\d*\.xml")
NO_TEXT = "has no text. If it is a scan, have its text recognised (OCR) first."

_BREAKS = {"p": "\n\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# A text box is stored twice, moved text also stays at its old place, and settings list tab stops.
_UNSHOWN = frozenset({"Fallback", "moveFrom", "pPr", "rt"})
_SPLIT_WORD = re.compile(r"(?<=[^\W\d_])[-\xad] ?\n(?=[a-zß-ÿа-я])")

# pypdf logs each flaw that it mends, which Python prints if no handler takes it.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def read_document(file: InputFile, options: Options) -> Iterator[Corpus]:
    if not (text := text_of(file)):
        raise file.error(f"this {NO_TEXT}")
    yield Corpus([text], [file.path.name])


def text_of(file: InputFile) -> str:
    text = _word_text(file) if file.first_bytes.startswith(ZIP) else _pdf_text(file)
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _word_text(file: InputFile) -> str:
    """The body, with its tables and with tracked changes accepted."""
    parts, n_unshown = [], 0
    with file.archive() as archive, file.blaming("a Word document", "Save it again as DOCX."):
        body = archive.open(min(filter(WORD_PART.fullmatch, archive.namelist())))
        for event, element in ElementTree.iterparse(body, ("start", "end")):
            tag = element.tag.rpartition("}")[2]
            if tag in _UNSHOWN:
                n_unshown += 1 if event == "start" else -1
            elif event == "end":
                if not n_unshown and (tag == "t" or tag in _BREAKS):
                    parts.append(_BREAKS.get(tag) or element.text or "")
                element.clear()
    return "".join(parts)


def _pdf_text(file: InputFile) -> str:
    from pypdf import PdfReader

    stream, size = file.seekable
    with file.blaming("a PDF", "Save it again, without a password."):
        pages, n_unpacked = PdfReader(stream).pages, 0
        for page in pages:
            contents = page.get_contents()
            n_unpacked += 0 if contents is None else len(contents.get_data())
            file.check_unpacked(n_unpacked, size)
        text = "\n\n".join(page.extract_text() for page in pages)
    # A font with a faulty table of characters can give half of a surrogate pair.
    return _SPLIT_WORD.sub("", text.encode(errors="replace").decode())
