"""Which texts get an encoder, and which one."""

import sys
from itertools import product

import numpy as np
import pytest
from synonyms import embed, install_library

from hlda import encoders
from hlda.encoders import ENGLISH, MULTILINGUAL


def sentences(starts, ends, joiner=" "):
    return [joiner.join(pair) for pair in product(starts.split("|"), ends.split("|"))] * 5


EN = sentences("my card|the parcel|your reply", "has not arrived|was late and I am upset|is lost")
DE = sentences("meine Karte|die Sendung|Ihre Antwort", "ist nicht angekommen|kam viel zu spät")
FR = sentences("ma carte|le colis|votre réponse", "n'est pas arrivé chez nous|est très en retard")
RU = sentences("моя карта|эта посылка|ваша книга", "не пришла|уже в пути и на складе|потеряна")
ZH = sentences("我的卡|这个包裹|你们的回复", "还没有到|来得太晚了", "")
JA = sentences("私のカード|この荷物|お返事", "はまだ届いていません|が遅すぎます", "")


def long(texts):
    return [". ".join(texts[k:] + texts[:k]) for k in range(len(texts))]


@pytest.fixture(autouse=True)
def _suggesting(monkeypatch):
    monkeypatch.delenv("HLDA_NO_ENCODER")


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (EN, (ENGLISH, "short")),
        ([text.split() for text in EN], (ENGLISH, "short")),
        ([*EN, DE[0], None, "", "12345"], (ENGLISH, "short")),
        ([f"@zxqv_{k} thanks https://t.co/qwzx" for k in range(20)], (ENGLISH, "short")),
        (["refund invoice", "password login", "Zxqv"] * 9, (ENGLISH, "short")),
        (["Rechnung Erstattung", "Passwort Anmeldung"] * 9, (MULTILINGUAL, "short")),
        *[(texts, (MULTILINGUAL, "short")) for texts in (DE, FR, RU, ZH, JA)],
        (EN + DE[:6], (MULTILINGUAL, "in several languages")),
        (long(DE) + long(FR), (MULTILINGUAL, "in several languages")),
        (long(EN) + long(ZH), (MULTILINGUAL, "in several languages")),
        *[(long(texts), None) for texts in (EN, DE, RU, ZH, JA)],
        (["", "123", None], None),
    ],
)
def test_short_or_mixed_texts_get_the_encoder_of_their_languages(texts, expected):
    assert encoders.suggest(texts) == expected


def test_the_environment_can_decline_for_every_fit(monkeypatch):
    monkeypatch.setenv("HLDA_NO_ENCODER", "1")
    assert encoders.suggest(EN) is None


def test_auto_goes_by_the_languages(monkeypatch):
    loads = install_library(monkeypatch)
    vectors = encoders.encode([*EN, None])
    encoders.encode(DE)
    assert loads == [ENGLISH, MULTILINGUAL] and not vectors[-1].any()
    expected = embed(EN) / np.linalg.norm(embed(EN), axis=1, keepdims=True)
    np.testing.assert_allclose(vectors[:-1], expected, atol=1e-6)


def test_the_extra_is_installed_only_with_all_its_packages(monkeypatch):
    for name in "onnxruntime", "tokenizers", "huggingface_hub":
        monkeypatch.setitem(sys.modules, name, sys)
    assert encoders.is_installed()
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    assert not encoders.is_installed()


@pytest.mark.parametrize(
    ("texts", "encoder", "cause"),
    [(np.eye(3), "mini", "not counts"), (EN, None, "encoder must be"), ([" "], "mini", "blank")],
)
def test_what_cannot_be_encoded_is_refused(monkeypatch, texts, encoder, cause):
    install_library(monkeypatch)
    with pytest.raises(ValueError, match=cause):
        encoders.encode(texts, encoder)
