"""What counts as a word, in which language, and which words are one term."""

import pickle
import subprocess
import sys
import unicodedata

import numpy as np
import pytest

from hlda.text import make_vectorizer

FOOTER = (
    " This message is confidential and is meant solely for the named reader. If it reached you in"
    " error, tell the sender and delete every copy."
)
SIGNATURE = " Kind regards Orla Penhale liaison 14 Harcourt Terrace Leeds mobile 07700 900123"
NOUNS = [
    "apple",
    "brick",
    "cloud",
    "drum",
    "eagle",
    "flute",
    "grape",
    "house",
    "island",
    "jacket",
    "kettle",
    "lemon",
]


def terms_of(documents, **settings):
    return make_vectorizer(**settings).fit(documents).get_feature_names_out().tolist()


def notes(n):
    random = np.random.default_rng(0)
    return [" ".join(random.choice(NOUNS, 8)) + "." for _ in range(n)]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("delivery &amp; returns&nbsp;desk", "delivery desk returns"),
        ('<p class="note">slow <strong>refund</strong></p><br/>', "refund slow"),
        ("&lt;div&gt;caf&eacute;&lt;/div&gt; doesn&#39;t &amp;amp; open", "café open"),
        ("<style>p {color: red}</style><!-- hidden -->shown", "shown"),
        ("List<String> if low<high and wide>tall", "high list low string tall wide"),
        ("aged <five years (n = 12) unlike those >six", "aged five six unlike years"),
        ("for T<Tc the gap at x=0.2, and T>Tc", "gap tc"),
        ("<td nowrap width=5>cell<my-tag wide id='a b'>text<a href=\\\"b c\\\">", "cell text"),
        ("GB33BUKB20201555555555 tel07700900123 ORD123456 X7K2QP order", "order"),
        ("5G A320 covid19 H1N1 ISO27001 " + "z" * 65, "5g a320 covid19 h1n1 iso27001"),
        ("refund some.one+tag@example.org @shop_help", "refund"),
        ("infor\xadmation data\u200dbase", "database information"),
        ("İstanbul istanbul", "istanbul"),
        ("C++ C# 401k 5G 2.5GHz new_york R&D 3.14", "2.5ghz 401k 5g c# c++ new_york r&d"),
        ("engine won't start, WON’T it? John's did", "engine john start"),
        ("how do I top up? not a call back", "back call not top up"),
    ],
)
def test_what_is_a_word(text, terms):
    assert terms_of([text]) == terms.split()


@pytest.mark.parametrize(
    ("language", "text", "terms"),
    [
        ("german", "Die Kinder und das Kind sind auf dem Kongress", "kind kongress"),
        ("french", "J'y ai l'économie et les syndicats sont dans le syndicat", "syndicat économie"),
        ("spanish", "El gobierno y los sindicatos están con el sindicato", "gobierno sindicato"),
        (
            "portuguese",
            "O governo não está com os sindicatos nem uma pensão",
            "governo pensão sindicatos",
        ),
        (
            "italian",
            "Il governo non è con i sindacati che hanno l'accordo",
            "accordo governo sindacati",
        ),
        (
            "dutch",
            "De regering is niet met het akkoord van een vakbond",
            "akkoord regering vakbond",
        ),
        ("russian", "Это не для профсоюза, но они были на профсоюзе", "профсоюза"),
        ("turkish", "Bu IŞIK ve bir sendika için ama İzmir'de", "izmir sendika ışık"),
        ("czech", "To není pro vládu, ale je to na smlouvě", "smlouvě vládu"),
    ],
)
def test_a_language_is_found_or_named(language, text, terms):
    assert make_vectorizer().fit([text]).languages_[0] == language
    assert terms_of([text]) == terms_of([text], language=language) == terms.split()


@pytest.mark.parametrize("name", ["de", "German", "de-AT", ["de", "en"]])
def test_a_language_has_several_names(name):
    assert terms_of(["der Hund"], language=name) == ["hund"]


def test_two_languages_both_lose_their_function_words():
    english = [f"the war of the {noun} is with us and it is in their town" for noun in NOUNS]
    german = [f"der {noun} ist nicht mit dem Hund und auch auf einer Wiese" for noun in NOUNS[:4]]
    fitted = make_vectorizer().fit(english + german)
    assert fitted.languages_ == ["english", "german"]
    assert fitted.vocabulary_.keys() - NOUNS == {"war", "town", "hund", "wiese"}


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("東京の天気は晴れです。明日の天気は雨です。", "天気"),
        ("วันนี้อากาศดีมาก พรุ่งนี้อากาศร้อน", "อากาศ"),
        ("ខ្ញុំចូលចិត្តញ៉ាំបាយនៅភ្នំពេញ", "ភ្នំពេញ"),
        ("ကျွန်တော်ရန်ကုန်မြို့မှာနေပါတယ်", "မြို့"),
    ],
)
def test_a_script_without_spaces_is_segmented_or_refused(text, word, monkeypatch):
    assert word in terms_of([text])
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)
    with pytest.raises(ImportError, match=r"\[unspaced\]"):
        terms_of([text])


def test_a_function_word_that_is_usually_an_acronym_is_a_term():
    texts = [f"the US and the {noun} are in it with a friend of theirs" for noun in NOUNS]
    assert "us" in terms_of(texts)
    assert "us" not in terms_of([text.upper() for text in texts])


def test_forms_are_one_term_under_the_most_used():
    texts = ["charged cards", "charge cards", "charged card ATMs ATM ATM"]
    fitted = make_vectorizer().fit(texts)
    assert [*fitted.vocabulary_] == ["atm", "cards", "charged"]
    assert fitted.transform(["charging card's"]).toarray().tolist() == [[0, 1, 1]]
    assert len(terms_of(texts, lemmas=False)) == 6
    assert terms_of(texts, extra_stop_words=["card"]) == ["atm", "charged"]


def test_a_later_batch_keeps_the_names_of_terms(fit):
    extended = fit(["cards cards card"]).partial_fit(["card card card fees fee fee"]).vectorizer_
    assert [*extended.vocabulary_] == ["cards", "fee"]
    assert extended.transform(["card cards fees fee fees"]).toarray().tolist() == [[2, 3]]


def test_kept_words_and_phrases_pass_every_filter():
    fitted = make_vectorizer(keep_words=["top up", "IT", "R"], min_df=2)
    fitted.fit(["topped up in R", "Top-up fee", "the IT fee"])
    assert [*fitted.vocabulary_] == ["fee", "it", "r", "top up"]
    assert fitted.transform(["top up, top fee up"]).toarray().tolist() == [[1, 0, 0, 1]]
    assert terms_of(["Windows windows window"], keep_words=["Windows"]) == ["window", "windows"]
    assert terms_of(["cards cards card"], keep_words=["card"]) == ["card"]
    with pytest.raises(ValueError, match="no word"):
        terms_of(["a fee"], keep_words=["$"])


@pytest.mark.parametrize("footer", [FOOTER, " Sent from my phone"])
def test_a_repeated_footer_is_left_out_and_shown(footer):
    clean = notes(90)
    messy = [text + footer * (row % 3 == 0) for row, text in enumerate(clean)]
    fitted = make_vectorizer().fit(messy)
    assert [*fitted.vocabulary_] == NOUNS
    assert (fitted.transform(messy) != make_vectorizer().fit_transform(clean)).nnz == 0
    assert fitted.boilerplate_ == [f"a passage of {len(footer.split())} words"]
    assert fitted.boilerplate_in(messy[0]) == footer.replace(".", "").replace(",", "").strip()
    assert fitted.boilerplate_in(messy[1]) == ""


@pytest.mark.parametrize("footer", [SIGNATURE, " Sent by Orla Penhale"])
def test_a_model_neither_holds_nor_prints_a_passage(fit, tmp_path, recwarn, footer):
    model = fit([text + footer * (row % 3 == 0) for row, text in enumerate(notes(90))])
    model.save(tmp_path / "model")
    said = " ".join(str(warning.message) for warning in recwarn)
    assert "passage" in said
    for held in (tmp_path / "model").read_bytes(), pickle.dumps(model), said.encode():
        assert not any(word in held.lower() for word in (b"penhale", b"harcourt", b"900123"))


def test_the_hashes_of_a_passage_confirm_no_number():
    def fitted(footer):
        return pickle.dumps(make_vectorizer().fit([text + footer for text in notes(30)]))

    assert fitted(SIGNATURE) == fitted(SIGNATURE.replace("900123", "900124"))


def test_a_vectorizer_of_release_two_reads_as_it_did_and_forgets_its_passages(fit, reloaded):
    def as_release_two(stored):
        lexicon = {name: stored["lexicon"][name] for name in ("languages", "unspaced", "kept")}
        passages = [SIGNATURE.lower().strip(), "sent by orla penhale"]
        return {**stored, "lexicon": {**lexicon, "forms": {}, "boilerplate": passages}}

    terms = ["ab1234567", "harcourt", "harrow", "malaria", "orla"]
    old = reloaded(fit([terms], make_vectorizer(language="en")), as_release_two)
    assert b"penhale" not in pickle.dumps(old)
    texts = [
        "AB1234567 <five (n = 1) malaria > © 2019 Harrow",
        f"{SIGNATURE} malaria. Sent by Orla Penhale",
        "Harcourt Terrace Leeds mobile 07700 900124 any day now",
    ]
    expected = [[1, 0, 1, 0, 0], [0, 0, 0, 1, 0], [0, 1, 0, 0, 0]]
    for copy in old, reloaded(old), pickle.loads(pickle.dumps(old)):
        assert copy.vectorizer_.transform(texts).toarray().tolist() == expected
    assert "cd7654321" in old.partial_fit(["CD7654321"]).vectorizer_.vocabulary_


@pytest.mark.parametrize(
    "text",
    [
        "{} © 2019 Harrow Press.",
        "{} &copy; 2019, The Author(s), under exclusive licence to Quendt Verlag GmbH.",
        "{} Copyright 2015 by Askwith Ltd. All rights reserved.",
        "{} Copyright © 2015 A. Falkner et al.",
        "{} (C) 2011 Harrow B.V. Published by Harrow on behalf of the Penhale Society.",
        "{} This is an open access article under the CC BY license (http://example.org/by/).",
        "© 2019 Harrow Press. {}",
        "{} (Reporting by Orla Penhale; editing by Tom Askwith)",
        "{} By Orla Penhale, Harrow Times.",
        "By Orla Penhale and Tom Askwith\n{}",
        "Von Anna Quendt\n{}",
        "(Reuters) - {}",
    ],
)
def test_notices_and_bylines_hold_no_term(text):
    article = "Malaria fell in the villages where nets were handed out, and rose after rain. " * 2
    assert terms_of([text.format(article)] * 2) == terms_of([article])


def test_a_sentence_that_only_starts_like_a_notice_stays():
    texts = ["By Royal Mail.", "Copyright Act reform", "cafÃ© Paris", "Photoshop© Elements"]
    assert {"royal", "act", "paris", "elements"} <= {*terms_of(texts)}


@pytest.mark.parametrize("letter", ["\u037a", "\ufc5e", "\ufe70", "\ufdfa"])
def test_a_letter_that_nfkc_parts_is_read_alike_in_fit_and_transform(letter):
    texts = [f"card{letter}x card{letter}xs card{letter}xs", f"fee{letter}"]
    vectorizer = make_vectorizer()
    assert (vectorizer.fit_transform(texts) != vectorizer.transform(texts)).nnz == 0
    assert [*vectorizer.vocabulary_] == ["card", "fee", "xs"]


def test_a_long_run_of_marks_is_normalised_in_parts(monkeypatch):
    lengths, normalize = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata,
        "normalize",
        lambda form, text: lengths.append(len(text)) or normalize(form, text),
    )
    assert terms_of(["cafe\u0301 a" + "\u0301\u0316" * 50_000]) == ["café"]
    assert max(lengths) <= 1000


def test_korean_words_lose_their_particles_and_endings():
    texts = [
        "호텔은 조용했습니다 호텔을 호텔에서는 조용한",
        "고양이가 좋아요 고양이는 좋고 고양이 좋았어요",
        "회의 도로 평가 iPhone은 iphone 그것은",
    ]
    fitted = make_vectorizer().fit(texts)
    assert fitted.languages_[0] == "korean"
    assert [*fitted.vocabulary_] == [
        "iphone",
        "고양이",
        "도로",
        "조용",
        "좋다",
        "평가",
        "호텔",
        "회의",
    ]
    assert (fitted.transform(["호텔도 평가를"]) != fitted.transform(["호텔 평가"])).nnz == 0


def test_every_language_has_function_words():
    with pytest.raises(ValueError, match="ISO codes") as error:
        make_vectorizer(language="klingon")
    names = str(error.value).partition("codes: ")[2].partition(";")[0].split(", ")
    assert len(names) > 60
    for name in names:
        assert len(make_vectorizer(stop_words=name).fit(["zebra"]).stop_words_) > 20, name


def test_a_common_question_or_turn_of_phrase_is_not_a_footer():
    asked = [f"{FOOTER} Ticket {k}" for k in range(30)]
    ended = [text[:-1] + " on my credit card" for text in notes(30)]
    assert make_vectorizer().fit(asked + ended).boilerplate_ == []


def test_copies_and_empty_rows_leave_the_vocabulary_as_it_is():
    clean = ["quince apple", *notes(40)]
    assert terms_of(clean) == NOUNS
    for extra in clean, clean[:1] * 99, ["", "N/A", "[deleted]"] * 99:
        assert terms_of(clean + extra) == NOUNS


def test_a_stored_vectorizer_reads_alike_without_its_libraries(fit, reloaded, monkeypatch):
    texts = [f"The cards were topped up. {text}{FOOTER}" for text in notes(30)]
    model = fit(texts, make_vectorizer(keep_words=["top up"]))
    new = [*texts[:2], "an apple, the apples and a card", ""]
    counts, shares = model.vectorizer_.transform(new).toarray(), model.transform(new)
    for library in "simplemma.strategies", "stopwordsiso":
        monkeypatch.setitem(sys.modules, library, None)
    for copy in reloaded(model), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.transform(new), shares)
        np.testing.assert_array_equal(copy.vectorizer_.transform(new).toarray(), counts)


def test_a_vectorizer_of_release_one_reads_as_it_did(fit, reloaded):
    settings = make_vectorizer().get_params()
    del settings["keep_words"], settings["lemmas"]
    stored = {"kind": "text", "settings": settings, "language": "spaced", "stop_words": ["top"]}
    old = reloaded(fit(["card strong won york"]), lambda _: stored)
    text = "<strong>cards card won't new_york top 401k"
    for copy in reloaded(old), pickle.loads(pickle.dumps(old)):
        assert copy.vectorizer_.transform([text]).toarray().tolist() == [[1, 1, 1, 1]]
    assert [*old.partial_fit([text]).vectorizer_.vocabulary_][4:] == ["cards", "new"]


def test_counting_stored_terms_imports_no_scikit_learn():
    code = "import sys, hlda.text._counting; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_batches_count_as_the_whole_does():
    texts = [*notes(6000), "\ud800 apple\0brick", "lemons " * 50_000]
    fitted = make_vectorizer().fit(texts[:100])
    whole = fitted.transform(texts)
    assert whole.has_sorted_indices
    assert whole.sum() == 8 * 6000 + 2 + 50_000
    assert (fitted.transform(texts[-9:]) != whole[-9:]).nnz == 0
    assert fitted.transform([]).shape == (0, len(NOUNS))
