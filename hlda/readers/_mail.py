"""Mail, as mbox or as single messages. What the sender wrote anew is a document."""

from __future__ import annotations

import codecs
import email.utils
import re
from collections.abc import Iterator
from contextlib import suppress
from email.headerregistry import HeaderRegistry
from email.message import Message
from email.policy import EmailPolicy
from html.parser import HTMLParser
from itertools import chain, pairwise
from typing import Any

from hlda.readers._columns import Fields
from hlda.readers._file import WIDE_MARKS, InputFile, Options, detect_encoding
from hlda.readers._records import Record

FIELDS = Fields(("text",), ("file", "message_id"), rows="mail without its quotes and signatures")

# Headers are decoded but not parsed, since the parsers raise on addresses that real mail has.
_POLICY = EmailPolicy(header_factory=HeaderRegistry(use_default_map=False))
_LONGEST_HEADER = 5000
_HEADER = re.compile(rb"([A-Za-z][\w-]*+):")
_HEADERS = re.compile(rb"\s*+(?:From .*+\n)?((?:[A-Za-z][\w-]*+:.*+\n(?:[ \t].*+\n)*+)++)")
_SENT = (b"date", b"message-id", b"mime-version", b"received")
_SEPARATOR = re.compile(rb"From (?:.*\d:\d\d|\S*+\s*+$)")

_LONGEST_LINE = 300  # of those that mail programs write
_GREETING = 15  # characters
_SENDER_LINE = re.compile(
    r"(?i)\*?(?:from|von|de|van|da|od|fra|från|от|kimden|lähettäjä|发件人|寄件者|差出人|보낸 ?사람)"
    r"\s?[:：]"
)
_FIELD_LINE = re.compile(r"\*?[^\W\d][\w -]{0,20}\s?[:：]")
_WROTE = re.compile(
    r"(?i)\b(?:wrote|writes|schrieb|écrit|escribió|escreveu|scritto|schreef|geschreven|skrev"
    r"|napisał|napsal|kirjoitti|yazdı|пишет|писал|написал)|写道|寫道|작성|メール|<\S+@\S+>"
)
_WHEN = re.compile(r"\d:\d\d|\b(?:19|20)\d\d|\d/\d\d?/\d\d")
_PICTURE = re.compile(r"\[(?:cid|image):[^\[\]\n]*+\]")
_RULE = re.compile(r"[-_=]{5,}|[-_]{2,}[^-_]{3,40}[-_]{2,}|Begin forwarded message:")
_FOOTER = re.compile(
    r"(?i)--|_{20,}"
    r"|(?:sent from (?:my|outlook|mail|yahoo)|get outlook for|enviado (?:desde|do|de) m"
    r"|envoyé de(?:puis)? mon|inviato da|verstuurd vanaf|skickat från|отправлено с).{0,100}"
    r"|发自我的.{0,20}|von meinem .{1,40} gesendet|\w{1,20}から送信"
)
_CLOSING = re.compile(
    r"(?i)(?:(?:with )?(?:best|kind(?:est)?|warm(?:est)?|many|thanks (?:and|&)) )?"
    r"(?:regards|wishes|thanks)|best|all the best|thank you|thanks (?:again|in advance)|cheers|br"
    r"|(?:yours )?(?:sincerely|faithfully|truly)|(?:mit )?(?:\w+ )?gr[uü]e?(?:ß|ss)(?:en?)?"
    r"|mfg|[lv]g|(?:vielen )?danke?|(?:bien )?cordialement|(?:\w+ )?salutations|bien à vous|merci"
    r"|(?:un )?saludos?(?: cordial(?:es)?)?|atentamente|(?:muchas )?gracias|atenciosamente"
    r"|obrigad[oa]|(?:\w+ )?saluti|grazie|(?:met )?(?:\w+ )?groet(?:en)?|mvh|med \w+ h[iä]ls\w+"
    r"|pozdrawiam|с уважением|此致|敬礼|祝好|谢谢|감사합니다|よろしくお願い(?:いた)?します"
)


def is_mail(file: InputFile) -> bool:
    """Whether headers name a sender, and one of them is of those that only mail programs write."""
    top = _top(file).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    found = _HEADERS.match(top)
    names = set(re.findall(rb"(?m)^[\w-]++", found[1].lower() if found else b""))
    return b"from" in names and (top.startswith(b"From ") or not names.isdisjoint(_SENT))


def messages(file: InputFile, options: Options) -> Iterator[Record]:
    for number, data in enumerate(_split(file), 1):
        with file.blaming("mail", f"Remove message {number}, or save it again."):
            message = email.message_from_bytes(data, policy=_POLICY)
            if not (message.keys() or number > 1):
                raise file.error("this is not mail, which starts with headers such as From:.")
            record = _record(message, options)
        yield record


def _top(file: InputFile) -> bytes:
    is_wide = file.first_bytes.startswith(WIDE_MARKS)
    return file.head.encode() if is_wide else file.first_bytes.removeprefix(codecs.BOM_UTF8)


def _split(file: InputFile) -> Iterator[bytes]:
    """An mbox has a "From " line above each message's headers. `mailbox` cannot stream."""
    held: list[bytes] = []
    is_mbox = _top(file).lstrip().startswith(b"From ")
    for line, following in pairwise(chain(_byte_lines(file), [b""])):
        is_start = is_mbox and line.startswith(b"From ") and _HEADER.match(following)
        if is_start and (not held or _SEPARATOR.match(line)):
            if held:
                yield b"\n".join(held)
            held = []
        elif held or line.strip():
            held.append(line[1:] if is_mbox and line.startswith(b">From ") else line)
    if held:
        yield b"\n".join(held)


def _byte_lines(file: InputFile) -> Iterator[bytes]:
    is_wide = file.first_bytes.startswith(WIDE_MARKS)
    held: list[bytes] = []
    for block in map(str.encode, file.blocks()) if is_wide else file.byte_blocks():
        whole, is_ended, rest = block.rpartition(b"\n")
        if is_ended:
            yield from b"".join([*held, whole, b"\n"]).removeprefix(codecs.BOM_UTF8).splitlines()
            held = []
        held.append(rest)
    yield from b"".join(held).splitlines()


def _record(message: Message, options: Options) -> Record:
    raw = {name.lower(): value[:_LONGEST_HEADER] for name, value in message.raw_items()}

    def header(name: str) -> str:
        text = _decoded(raw.get(name, "").encode(errors="surrogateescape"), options.encoding)
        return " ".join(_POLICY.header_fetch_parse(name, text).split())

    name, address = _name_and_address(header("from"))
    date = ""
    with suppress(ValueError, OverflowError):
        date = email.utils.parsedate_to_datetime(header("date")).isoformat()
    record = {
        "text": _own_text(_body(message, options), name),
        "speaker": name or address,
        "date": date,
        "subject": header("subject"),
        "address": address,
        "message_id": header("message-id").strip("<>"),
    }
    return record | ({"labels": header("x-gmail-labels")} if "x-gmail-labels" in raw else {})


def _name_and_address(sender: str) -> tuple[str, str]:
    name, is_bracketed, address = sender.rpartition("<")
    if is_bracketed:
        return name.strip(" \"'"), address.rstrip("> ")
    address, _, name = sender.partition("(")
    return name.rstrip(")"), address.strip()


def _body(message: Message, options: Options) -> str:
    """The plain text, or else the HTML, or else that of a message which is enclosed."""
    parts = list(_shown_parts(message))
    for subtype in ("plain", "html"):
        texts = [
            _decoded(part.get_payload(decode=True), options.encoding or part.get_content_charset())
            for part in parts
            if part.get_content_type() == f"text/{subtype}"
        ]
        if text := "\n".join(texts).strip():
            return text if subtype == "plain" else _PlainText.of(text)
    enclosed = (part for part in message.walk() if part.get_content_type() == "message/rfc822")
    inner: Any = next((part.get_payload(0) for part in enclosed if part.is_multipart()), None)
    return "" if inner is None else _body(inner, options)


def _shown_parts(part: Message) -> Iterator[Message]:
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        for inner in part.get_payload():
            assert isinstance(inner, Message)
            yield from _shown_parts(inner)
    elif part.get_content_disposition() != "attachment":
        yield part


def _decoded(data: Any, charset: str | None) -> str:
    """By the stated charset where it fits the bytes, as it often does not."""
    if data.isascii() and b"\x1b" not in data and b"\0" not in data:
        return data.decode()
    # Mail programs say Latin-1 for its superset, which has the curly quotes.
    encoding = detect_encoding(data, "cp1252" if charset == "iso-8859-1" else charset)
    return data.decode(encoding or "utf-8", "replace")


class _PlainText(HTMLParser):
    """HTML as the plain text that a mail program would send beside it."""

    _BLOCKS = frozenset({"blockquote", "br", "div", "h1", "h2", "h3", "hr", "li", "p", "td", "tr"})

    @classmethod
    def of(cls, markup: str) -> str:
        parser = cls()
        parser.feed(markup)
        parser.close()
        return "".join(parser.parts)

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._open = dict.fromkeys(["blockquote", "script", "style", "title"], 0)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in self._BLOCKS:
            self.parts.append("\n>\n" if tag == "blockquote" else "\n")
        if tag in self._open:
            self._open[tag] += 1
        if any(
            "signature" in (value or "").lower() for key, value in attrs if key in ("class", "id")
        ):
            self.parts.append("\n--\n")

    def handle_endtag(self, tag: str) -> None:
        if tag in self._BLOCKS and tag != "br":
            self.parts.append("\n")
        if self._open.get(tag):
            self._open[tag] -= 1

    def handle_data(self, data: str) -> None:
        if not any(self._open.values()):
            self.parts.append(re.sub(r"\s+", " ", data))


def _own_text(body: str, sender: str) -> str:
    """A body without the messages that it quotes, and without its signature."""
    lines = _without_quotes([line.strip() for line in _PICTURE.sub("", body).splitlines()])
    filled = [(k, line) for k, line in enumerate(lines) if line] + [(len(lines), "")]
    names = set(sender.casefold().replace(",", " ").split())
    n_above, n_characters = 0, sum(map(len, lines))
    for (_, above), (k, line), (_, following) in zip(filled, filled[1:], filled[2:], strict=False):
        n_above += len(above)
        # A name below a greeting or a form's label has the message still to come.
        is_early = above.endswith(":") or (n_above < _GREETING and n_characters > _LONGEST_LINE)
        if not is_early and _starts_signature(line, following, names):
            del lines[k:]
            break
    return "\n".join(line for line in lines if not _is(_RULE, line))


def _without_quotes(lines: list[str]) -> list[str]:
    """Marked lines go. So does all below an earlier message's header, if text stands above it."""
    filled = [(k, line) for k, line in enumerate(lines) if line] + [(len(lines), "")] * 2
    kept: list[str] = []
    at = 0
    while at < len(filled) - 2:
        (k, line), (_, second), (_, third) = filled[at : at + 3]
        if _SENDER_LINE.match(line) and _FIELD_LINE.match(second) and _is_header(line, third):
            n_lines = 2
            while _FIELD_LINE.match(filled[at + n_lines][1]):
                n_lines += 1
        elif _is_attribution(line, second):
            n_lines = 1
        elif (
            _WHEN.search(line)
            and line[-1] not in ".?!"
            and _is_attribution(f"{line} {second}", third)
        ):
            n_lines = 2  # wrapped
        else:
            if not line.startswith(">") and not (_is(_RULE, line) and not kept):
                kept += ["", line] if kept and not lines[k - 1] else [line]
            at += 1
            continue
        at += n_lines
        if kept and not filled[at][1].startswith(">"):
            break
    return kept


def _is_header(first: str, third: str) -> bool:
    """ "From: Paris" above "To: Rome" is not one."""
    return "@" in first or _FIELD_LINE.match(third) is not None


def _is_attribution(line: str, following: str) -> bool:
    """Such as "On 2 May 2024, Ann wrote:"."""
    if len(line) > _LONGEST_LINE or not line.endswith((":", "：")) or line.startswith(">"):
        return False
    signs = (_WROTE.search(line), _WHEN.search(line), following.startswith(">"))
    return sum(map(bool, signs)) >= 2


def _starts_signature(line: str, following: str, names: set[str]) -> bool:
    """The usual mark, a phone's footer, the sender's name, or a closing above a name."""
    closing, _, name = line.rstrip(",.!，。 ").partition(",")
    words = set(line.casefold().replace(",", " ").lstrip("-–—~ ").split())
    return (
        _is(_FOOTER, line)
        or (bool(words) and words <= names)
        or (_is(_CLOSING, closing) and _could_be_name(name.strip() or following))
    )


def _could_be_name(line: str) -> bool:
    first, *others = line.split() or [""]
    if re.search(r"[?!。？！]|[a-z]{3}\.$|[\u3040-\u9fff]{7}", line):
        return False
    is_sentence = first.islower() or any(word.islower() and len(word) > 3 for word in others)
    return not others or (len(others) < 5 and not is_sentence)


def _is(pattern: re.Pattern[str], line: str) -> bool:
    return len(line) <= _LONGEST_LINE and pattern.fullmatch(line) is not None
