"""The kernels that find words, against plain twins."""

import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hlda.text._splitting import split
from hlda.text._stream import Stream

LETTER, PART = "[abé]", "[abé12]"
JOINED = rf"{PART}|_(?={PART})|'(?={LETTER})|&(?=[ab](?!{PART}))"
NUMBER_FIRST = rf"[12](?:{JOINED}|(?<=[12])[.,](?=[12]))*"
SIGNS = rf"(?<!é)(?:\+\+|#(?!{LETTER}))"
WORD = re.compile(rf"{NUMBER_FIRST}|[ab]#|{LETTER}(?:{JOINED})*(?:{SIGNS})?")


@given(st.lists(st.text("abé12 _'&.,+#\n", max_size=30), max_size=5))
def test_words_are_those_of_a_regular_expression(texts):
    stream = split(texts, (), with_spans=True)
    assert stream.rows() == [WORD.findall(text) for text in texts]
    assert stream.spans.tolist() == [[*m.span()] for text in texts for m in WORD.finditer(text)]


@pytest.mark.parametrize(
    "address", ["a.b+c@d-e.org", "@a_b", "https://a.org/b?c=d", "WWW.a.org/b", "ftp://a"]
)
def test_an_address_is_blanked_wherever_it_stands(address):
    texts = [address, f"one {address}", f"{address} two", f"one ({address} two"]
    assert split(texts, ()).rows() == [[], ["one"], ["two"], ["one", "two"]]


def test_the_table_numbers_words_as_a_dict_does():
    words = [f"w{k}" * (1 + k % 7) for k in np.random.default_rng(0).integers(5000, size=20_000)]
    stream = split([" ".join(words), "x" * 9000], ())
    assert stream.words == [*dict.fromkeys(words), "x" * 9000]
    assert stream.rows()[0] == words


@given(st.lists(st.lists(st.sampled_from("abcde"))))
def test_tallies_are_those_of_a_counter(rows):
    stream = Stream.of(rows)
    counts = stream.counts(stream.look_up({"c": 0, "a": 1, "e": 2}), 3)
    assert counts.toarray().tolist() == [[Counter(row)[word] for word in "cae"] for row in rows]
