import gzip
from email.message import EmailMessage

import pytest

from hlda.readers import read

TEXT = "The parcel is late.\nFrom Monday on, I am away."
OLD = "Your order has been sent."


def mail(body, subtype="plain", **encoding):
    message = EmailMessage()
    message["From"] = '"Müller, Jana" <jana@example.org>'
    message["Date"] = "Tue, 02 Jan 2024 09:00:00 +0100"
    message["Subject"] = "Re: Größe"
    message.set_content(body, subtype, **encoding)
    return message


@pytest.mark.parametrize(
    "end",
    [
        f"On Tue, Jan 2, 2024 at 9:00 AM Shop <shop@example.org> wrote:\n\n> {OLD}",
        f"On Tue, Jan 2, 2024 at 9:00 AM Shop <\nshop@example.org> wrote:\n\n> {OLD}",
        f"Am 02.01.2024 um 09:00 schrieb Shop:\n{OLD}",
        f"Le 2 janv. 2024 à 09:00, Shop a écrit :\n> {OLD}",
        f"2024年1月2日(火) 9:00 Shop <shop@example.org>:\n> {OLD}",
        f"-----Original Message-----\nFrom: Shop\nSent: Tuesday\nTo: Jana\nSubject: Sent\n\n{OLD}",
        f"{'_' * 32}\n发件人: Shop <shop@example.org>\n发送时间: 2024年1月2日\n\n{OLD}",
        "-- \nHead of Sales\nThis message is confidential.",
        "Kind regards,\nJ. Miller\nHead of Sales\n\nThis message is meant for its addressee alone.",
        "Mit freundlichen Grüßen\n\nDr. J. Miller",
        "Thanks, Jay",
        "Jana Müller\nHead of Sales",
        "Sent from my iPhone",
    ],
)
def test_quoted_replies_and_signatures_go(write, end):
    assert read(write("a.eml", bytes(mail(f"{TEXT}\n\n{end}")))).documents == [TEXT]


@pytest.mark.parametrize(
    ("body", "own"),
    [
        ("Hello\nThanks!\nThe parcel came, but it was empty.", None),
        ("It broke.\nThanks, will do\nBye", None),
        ("Name:\nJana Müller\nMessage:\nIt broke.", None),
        ("My trip:\nFrom: Paris\nTo: Rome\nIt was cancelled.", None),
        ("In 2023 these broke:\n- the lid\n- the hinge", None),
        (f"On 2 May 2024, Shop wrote:\n> {OLD}\nIt has not.\n> Paid?\nYes.", "It has not.\nYes."),
        (f"---- Forwarded message ----\nFrom: <a@example.org>\nDate: today\n\n{OLD}", OLD),
    ],
)
def test_the_sender_s_own_words_stay(write, body, own):
    assert read(write("a.eml", bytes(mail(body)))).documents == [own or body]


def test_html_and_attachments(write):
    message = mail(
        "<style>p {color: red}</style><p>Caf&eacute; is\n<b>shut</b></p><div>On 2 May 2024, Shop "
        f"wrote:<br></div><blockquote>{OLD}</blockquote>",
        "html",
    )
    message.add_attachment(OLD, filename="order.txt")
    assert read(write("a.eml", bytes(message))).documents == ["Café is shut"]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("name", ["a.mbox", "Inbox", "a.mbox.gz"])
def test_an_mbox_whose_messages_differ_in_encoding(write, name, line_end):
    messages = [
        mail(TEXT),
        mail("Посылка пришла", charset="koi8-r", cte="8bit"),
        mail("荷物が遅れました", charset="iso-2022-jp"),
        mail("Größe falsch", charset="utf-8", cte="base64"),
    ]
    data = b"".join(b"From - Tue Jan 02 09:00:00 2024\n" + bytes(m) + b"\n" for m in messages)
    data = data.replace(b"\n", line_end)
    corpus = read(write(name, gzip.compress(data) if name.endswith(".gz") else data))
    assert corpus.documents == [TEXT, "Посылка пришла", "荷物が遅れました", "Größe falsch"]
    assert corpus.columns["speaker"] == ["Müller, Jana"] * 4
    assert corpus.columns["date"] == ["2024-01-02T09:00:00+01:00"] * 4
    assert corpus.columns["subject"] == ["Re: Größe"] * 4


def test_a_message_that_only_encloses_another_has_its_text(write):
    message = mail("")
    message.add_attachment(mail(OLD))
    assert read(write("a.eml", bytes(message))).documents == [OLD]


def test_faulty_headers_lose_no_message(write):
    data = 'From: "\nDate: soon\nContent-Type: text/plain; charset=klingon\n\nCafé'
    corpus = read(write("a.eml", data))
    assert (corpus.documents, corpus.columns["date"]) == (["Café"], [""])


@pytest.mark.parametrize("suffix", [".eml", ""])
def test_a_folder_of_messages(write, tmp_path, suffix):
    names = [f"cur/{k}{suffix}" for k in range(2)]
    for name in names:
        write(name, bytes(mail(TEXT)))
    corpus = read(tmp_path)
    assert (corpus.ids, corpus.documents) == (names, [TEXT] * 2)
