"""The exports of WhatsApp and Slack. A message is a document."""

from __future__ import annotations

import datetime
import html
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from hlda.readers._columns import Fields
from hlda.readers._file import AnyPath, InputFile, Options, lines_of, open_file
from hlda.readers._json import json_records
from hlda.readers._records import Record

WHATSAPP = Fields(("text",), (), rows="WhatsApp messages")
SLACK = Fields(("text",), (), rows="Slack messages")

# WhatsApp writes dates and times as the phone's language does.
_DIRECTION_MARKS = dict.fromkeys([0x200E, 0x200F, 0x061C, *range(0x202A, 0x202F), 0x2068, 0x2069])
_OWN_WORDS = "\u200e"  # an iPhone starts so what the app says, as against what was typed
_DATE = r"(\d{1,4})([./-]) ?(\d\d?)[./-] ?(\d{1,4})"
_CLOCK = r"(\d\d?)(?:[:.]| h )(\d\d)(?:[:.](\d\d))?"
_WORDS = r"[^\d\[\]\n-]{0,16}?"  # such as ", ", " à ", " PM" or " 下午"
_STAMP_END = r"\]\s|\s[-–]\s"
_STAMP = re.compile(
    rf"\[?(?P<stamp>{_DATE}{_WORDS}{_CLOCK}{_WORDS}|{_CLOCK}{_WORDS}{_DATE})(?:{_STAMP_END})"
)
_MORNING = re.compile(r"(?i)a\.? ?m\b|vorm|nachts|madrugada|öö|π\.μ|\bsa\b|ص|凌晨|上午|午前|오전")
_AFTERNOON = re.compile(
    r"(?i)p\.? ?m|nachm|abends|mittags|tarde|noche|noite|ös|μ\.μ|\bch\b|م|दोपहर|शाम"
    r"|下午|晚上|傍晚|中午|午後|오후"
)
_SENDER = re.compile(r"([^:\n\"“]{1,80}):\s?")
_PLACEHOLDER = re.compile(
    r"(?i)<[^<>\n]{1,100}>|null|\S.{0,200}\.\w{3,4} \([^()\n]{1,30}\)|(?:\w+ ){1,2}omitted"
    r"|missed (?:voice|video) call|(?:live )?location(?: shared|: \S+)"
    r"|this message was deleted|you deleted this message|waiting for this message"
    r"|diese nachricht wurde gelöscht|du hast diese nachricht gelöscht"
    r"|se eliminó este mensaje|eliminaste este mensaje|este mensaje fue eliminado"
    r"|ce message a été supprimé|vous avez supprimé ce message"
    r"|(?:es[st]a )?mensagem (?:foi )?apagada|você apagou es[st]a mensagem"
    r"|questo messaggio è stato eliminato|hai eliminato questo messaggio"
    r"|dit bericht is verwijderd|pesan ini (?:telah )?dihapus|bu mesaj silindi"
    r"|(?:данное )?сообщение удалено|تم حذف هذه الرسالة|(?:这条|此)?消息已删除|(?:此)?訊息已刪除"
    r"|このメッセージは削除されました|(?:이 )?메시지가 삭제되었습니다|삭제된 메시지입니다"
)
_EDITED = re.compile(r" <[^<>\n ]++(?: [^<>\n ]++){1,4}>$")  # "<This message was edited>"
_MENTION = re.compile(r"@\u2068[^\u2068\u2069]*+\u2069|(?<!\S)@\d{8,}")

SLACK_DAY = re.compile(r"(?:^|/)\d{4}-\d\d-\d\d\.json$", re.IGNORECASE)
# The other subtypes tell of joining, leaving, pinning and the like.
_SPOKEN = (None, "thread_broadcast", "reply_broadcast", "me_message", "file_share", "bot_message")
_SLACK_LINK = re.compile(r"<([^<>|]*+)(?:\|([^<>]*+))?>")
_EMOJI = re.compile(r"(?<![^\s:]):(?=[\d_+-]*[a-z]|[+-]1:)[a-z\d_+-]{1,50}:")


def is_whatsapp(file: InputFile) -> bool:
    """Whether the first line has a date and a time, and most that do have a sender."""
    top = file.head[:20_000].translate(_DIRECTION_MARKS).lstrip().split("\n")
    stamps = list(filter(None, map(_STAMP.match, top))) if _STAMP.match(top[0]) else []
    return 3 * sum(bool(_SENDER.match(s.string, s.end())) for s in stamps) > len(stamps)


def whatsapp_messages(file: InputFile, options: Options) -> Iterator[Record]:
    """A picture or a deleted message is an empty document. The app's notices are none."""
    messages = []
    for stamp, lines in _stamped(file):
        rest = re.split(_STAMP_END, lines[0], maxsplit=1)[-1]
        if not (sender := _SENDER.match(rest)):
            continue
        first = rest[sender.end() :].rstrip()
        is_own = first.startswith(_OWN_WORDS)
        is_placeholder = _PLACEHOLDER.fullmatch(first.translate(_DIRECTION_MARKS).rstrip(".。"))
        has_file = lines[0].startswith(_OWN_WORDS)
        if is_own and not (has_file or is_placeholder):
            continue
        lines[0] = "" if is_placeholder else first + "\n"
        text = "".join(lines).rstrip()
        if has_file:  # a caption comes before the app's words
            text = text.rpartition(_OWN_WORDS)[0] if _OWN_WORDS in text else text
        text = _EDITED.sub("", _MENTION.sub("", text).translate(_DIRECTION_MARKS))
        speaker = sender[1].translate(_DIRECTION_MARKS).lstrip("~ \u202f\xa0")
        messages.append((stamp, speaker, text))
    dates = _iso_dates([stamp for stamp, _, _ in messages])
    if dates is None:
        file.notes.append("dates as written, since the day or the month could come first")
        dates = [stamp for stamp, _, _ in messages]
    for date, (_, speaker, text) in zip(dates, messages, strict=True):
        yield {"text": text, "speaker": speaker, "date": date}


def _stamped(file: InputFile) -> Iterator[tuple[str, list[str]]]:
    stamp, lines = "", list[str]()
    for line in lines_of(file.blocks()):
        if found := _STAMP.match(line[:100].translate(_DIRECTION_MARKS)):
            if stamp:
                yield stamp, lines
            stamp, lines = " ".join(found["stamp"].split()), []
        lines.append(line)
    if stamp:
        yield stamp, lines


def _iso_dates(stamps: list[str]) -> list[str] | None:
    """Take the order of day and month in which the dates exist and least often run backwards."""
    readings = []
    for is_day_first in (True, False):
        with suppress(ValueError):
            dates = [_moment(stamp, is_day_first) for stamp in stamps]
            readings.append((sum(b.date() < a.date() for a, b in pairwise(dates)), dates))
    best = [dates for n_back, dates in readings if n_back == min(n for n, _ in readings)]
    return [date.isoformat() for date in best[0]] if best and best[0] == best[-1] else None


def _moment(stamp: str, is_day_first: bool) -> datetime.datetime:
    date = re.search(rf"(?<![\d:]){_DATE}", stamp)
    time = stamp.replace(date[0], "", 1) if date else ""
    if not date or not (clock := re.search(_CLOCK, time)):
        raise ValueError(stamp)
    first, second, third = map(int, date.group(1, 3, 4))
    if len(date[1]) == 4:
        year, month, day = first, second, third
    elif is_day_first or date[2] == ".":  # no language writes month.day.year
        year, month, day = third, second, first
    else:
        year, month, day = third, first, second
    hour, minute, seconds = (int(number or 0) for number in clock.groups())
    if _MORNING.search(time):
        hour %= 12
    elif _AFTERNOON.search(time):
        hour = hour % 12 + 12
    year += 2000 if year < 100 else -543 if year > 2500 else 0  # Thai phones count Buddhist years
    return datetime.datetime(year, month, day, hour, minute, seconds)


def is_slack(file: InputFile) -> bool:
    return bool(SLACK_DAY.search(file.path.name)) and all(
        re.search(pattern, file.head) for pattern in (r'"type":\s*"message"', r'"ts":\s*"\d+\.')
    )


def slack_messages(file: InputFile, options: Options) -> Iterator[Record]:
    """An export has a folder a channel and a file a day, and lists its users at the top."""
    channel: Any = (file.path.absolute() if isinstance(file.path, Path) else file.path).parent
    shared = {} if file.folder is None else file.folder
    if (top := str(channel.parent)) not in shared:
        shared[top] = _slack_users(channel.parent / "users.json")
    for message in json_records(file, Options()):
        if message.get("subtype") not in _SPOKEN or "ts" not in message:
            continue
        with file.blaming("a Slack export", "Read it as other JSON with --format jsonl."):
            user = message.get("user", "")
            time = datetime.datetime.fromtimestamp(int(float(message["ts"])), datetime.UTC)
            record = {
                "text": _slack_text(message),
                "speaker": shared[top].get(user) or _slack_name(message) or user,
                "date": time.isoformat(),
                "channel": channel.name,
                "thread": message.get("thread_ts", message["ts"]),
            }
        yield record


def _slack_users(path: AnyPath) -> dict[str, str]:
    if not path.is_file():
        return {}
    with open_file(path, Options()) as file, file.blaming("Slack's list of users", "Remove it."):
        users = json_records(file, Options())
        return {user["id"]: _slack_name(user) for user in users if "id" in user}


def _slack_name(holder: Record) -> str:
    profiles = [holder.get(key) or {} for key in ("profile", "user_profile", "bot_profile")]
    keys = ("real_name", "display_name", "name", "username")
    return next((p[key] for key in keys for p in (holder, *profiles) if p.get(key)), "")


def _slack_text(message: Record) -> str:
    def shown(link: re.Match[str]) -> str:
        return "" if link[1].startswith(("@", "!")) else link[2] or link[1]

    attachments: list[Any] = message.get("attachments") or []  # where a bot puts its text
    text = message.get("text") or "\n".join(item.get("text", "") for item in attachments)
    return html.unescape(_EMOJI.sub("", _SLACK_LINK.sub(shown, text)))
