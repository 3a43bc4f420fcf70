import shutil

import pytest

from hlda.readers import read


@pytest.mark.parametrize(
    "stamp",
    [
        "1/23/24, 9:05\u202fPM - ",
        "23/01/2024, 21:05 - ",
        "23.01.24, 21:05 - ",
        "23.01.24, 9:05 abends - ",
        "23/1/24, 9:05\xa0p.\xa0m. - ",
        "23/01/2024 à 21:05 - ",
        "23-01-2024 21:05 - ",
        "23.1.2024 klo 21.05 - ",
        "23/01/24 21.05 - ",
        "2024-01-23 21:05 - ",
        "2024/1/23 晚上9:05 - ",
        "2024. 1. 23. 오후 9:05 - ",
        "٢٣\u200f/١\u200f/٢٠٢٤، ٩:٠٥ م - ",
        "[23/01/2024, 21:05:00] ",
        "[1/23/24, 9:05:00\u202fPM] ",
        "[21:05, 23.01.2024] ",
    ],
)
def test_whatsapp_in_the_phone_s_language(write, stamp):
    corpus = read(write("a.txt", f"{stamp}Ann Lee: Note: late\nagain\n{stamp}+44 7700 900123: Yes"))
    assert corpus.documents == ["Note: late\nagain", "Yes"]
    assert corpus.columns["speaker"] == ["Ann Lee", "+44 7700 900123"]
    assert corpus.columns["date"] == ["2024-01-23T21:05:00"] * 2


ANDROID = """\
1/23/24, 09:00 - Messages and calls are end-to-end encrypted. Tap to learn more.
1/23/24, 09:00 - Ann changed the subject to "Help: parcels"
1/23/24, 09:01 - Ann: <Medien ausgeschlossen>
1/23/24, 09:02 - Ann: IMG-20240123-WA0001.jpg (file attached)
The box
1/23/24, 09:03 - Bo: This message was deleted
1/23/24, 09:04 - Bo: @447700900123 Sorry <This message was edited>
"""
IPHONE = """\
[23.01.24, 09:00:00] Help: \u200eNachrichten und Anrufe sind Ende-zu-Ende-verschlüsselt.
\u200e[23.01.24, 09:01:00] Ann: \u200eBild weggelassen
\u200e[23.01.24, 09:02:00] Ann: The box \u200e<Anhang: 01-PHOTO.jpg>
[23.01.24, 09:03:00] ~\u202fBo: \u200eDiese Nachricht wurde gelöscht.
[23.01.24, 09:04:00] Bo: @\u2068Ann\u2069 Sorry \u200e<Diese Nachricht wurde bearbeitet.>
"""


@pytest.mark.parametrize("chat", [ANDROID, IPHONE], ids=["Android", "iPhone"])
def test_whatsapp_s_own_words_are_not_text(write, tmp_path, chat):
    path = write("chat/_chat.txt", chat)
    write("chat/01-PHOTO.jpg", b"\xff\xd8")
    write("chat/02-order.pdf", b"%PDF-")
    for source in (path, shutil.make_archive(tmp_path / "chat", "zip", path.parent)):
        corpus = read(source)
        assert corpus.documents == ["", "The box", "", "Sorry"]
        assert corpus.columns["speaker"] == ["Ann", "Ann", "Bo", "Bo"]


def test_the_order_of_day_and_month_is_found_or_left_open(write):
    def dates(*days):
        corpus = read(write("a.txt", "".join(f"{day}/24, 09:00 - Ann: Hi\n" for day in days)))
        return [date[:10] for date in corpus.columns["date"]], corpus.notes[0]

    assert dates("9/1", "2/3")[0] == ["2024-01-09", "2024-03-02"]
    assert dates("1/9", "3/2")[0] == ["2024-01-09", "2024-03-02"]
    written, note = dates("1/2", "1/3")
    assert written[0].startswith("1/2/24") and "the day or the month" in note


def test_a_slack_export(write, tmp_path):
    def message(user, text, **more):
        return {"type": "message", "user": user, "text": text, "ts": "1709280000.000100", **more}

    write("slack/users.json", [{"id": "U1", "name": "ann", "profile": {"real_name": "Ann Lee"}}])
    write("slack/channels.json", [{"id": "C1", "purpose": {"value": "Ask us anything here"}}])
    marked = "<@U2> A &lt; B at 10:30:15, see <https://example.org|the page> :tada:"
    joined = message("U2", "<@U2> has joined the channel", subtype="channel_join")
    write("slack/help/2024-03-01.json", [joined, message("U1", marked)])
    write("slack/sales/2024-03-01.json", [message("U2", "Yes", user_profile={"real_name": "Bo"})])
    for source in (
        tmp_path / "slack",
        shutil.make_archive(tmp_path / "a", "zip", tmp_path / "slack"),
    ):
        corpus = read(source)
        assert corpus.documents == ["A < B at 10:30:15, see the page", "Yes"]
        assert corpus.columns["speaker"] == ["Ann Lee", "Bo"]
        assert corpus.columns["channel"] == ["help", "sales"]
        assert corpus.columns["date"] == ["2024-03-01T08:00:00+00:00"] * 2
        assert read(source, pattern="sales/*").documents == ["Yes"]
    assert read(tmp_path / "slack/help").columns["speaker"] == ["Ann Lee"]


def subtitles(cues, suffix):
    mark = "." if suffix == ".vtt" else ","
    blocks = [
        f"{k}\n00:00:{start:02}{mark}000 --> 00:00:{start + 2:02}{mark}000\n{text}\n\n"
        for k, (start, text) in enumerate(cues, 1)
    ]
    return ("WEBVTT\n\nNOTE made by hand\n\n" if suffix == ".vtt" else "") + "".join(blocks)


@pytest.mark.parametrize("form", ["<v {}>{}</v>", "{}: {}", "[{}] {}", "({})\n{}", ">> {}: {}"])
@pytest.mark.parametrize("suffix", [".vtt", ".srt"])
def test_a_speaker_s_turn_is_a_document(write, form, suffix):
    said = [
        (0, "Ann", "Q&amp;A is"),
        (2, "Ann", "<i>late</i>."),
        (4, "Bo", "Why?"),
        (30, "Bo", "So"),
    ]
    cues = [(start, form.format(name, text)) for start, name, text in said]
    for name in (f"a{suffix}", "a.txt"):
        corpus = read(write(name, subtitles(cues, suffix)))
        assert corpus.documents == ["Q&A is late.", "Why?", "So"]
        assert corpus.columns["speaker"] == ["Ann", "Bo", "Bo"]
        assert corpus.columns["start"] == ["00:00:00", "00:00:04", "00:00:30"]


def test_cues_with_no_speaker_run_to_the_end_of_a_sentence(write):
    cues = ["[Music]", "Note: it is", "Note: it is\nlate.", "- Why?\n- Snow.", "Go\nhome."]
    corpus = read(write("a.srt", subtitles(zip(range(0, 10, 2), cues, strict=True), ".srt")))
    assert corpus.documents == ["Note: it is late.", "Why?", "Snow.", "Go home."]
