"""Word breaks in the scripts that are written without spaces."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from hlda._utils.arguments import require

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
_KANA = "\u3041-\u30fa\u30fc\uff66-\uff9f"
# Japanese comes before Chinese, since it is written with Han characters too.
_SCRIPTS = {
    "ja": _KANA,
    "zh": _HAN,
    "th": "\u0e01-\u0e4e",
    "lo": "\u0e81-\u0ecd",
    "my": "\u1000-\u103f",
    "km": "\u1780-\u17d3",
}
UNSPACED = tuple(_SCRIPTS)
_RUNS = {code: re.compile(f"[{letters}]+") for code, letters in _SCRIPTS.items()}
_ANY_RUN = re.compile(f"[{''.join(_SCRIPTS.values())}]+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_MIN_SHARE_OF_TEXTS = 0.01
_MIN_SHARE_OF_SCRIPT = 0.1  # of a text, so that a quoted name does not count
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 2000, 500
# Runs that are longer than this on average are clauses, not words that someone has spaced.
_LONGEST_MEAN_WORD = {"zh": 3, "ja": 4}
_LONGEST_MEAN_ALPHABETIC_WORD = 7


def unspaced_languages(texts: Iterable[str]) -> tuple[str, ...]:
    """The languages that 1% of the texts or more are in, with no spaces between their words."""
    texts = [text for text in texts if text]
    sample = [text[:_SAMPLE_CHARACTERS] for text in texts[:: 1 + len(texts) // _SAMPLE_TEXTS]]
    runs_by_language: dict[str, list[list[str]]] = {code: [] for code in _SCRIPTS}
    for text in sample:
        runs = [] if text.isascii() else _ANY_RUN.findall(text)
        if sum(map(len, runs)) > _MIN_SHARE_OF_SCRIPT * len(text):
            runs_by_language[_language_of("".join(runs))].append(runs)
    if len(runs_by_language["zh"]) < len(runs_by_language["ja"]) / 4:  # headings without kana
        runs_by_language["ja"] += runs_by_language.pop("zh")
    found = []
    for code, texts_runs in runs_by_language.items():
        lengths = [len(run) for runs in texts_runs for run in runs]
        longest = _LONGEST_MEAN_WORD.get(code, _LONGEST_MEAN_ALPHABETIC_WORD)
        is_common = len(texts_runs) >= _MIN_SHARE_OF_TEXTS * len(sample)
        if is_common and sum(lengths) > longest * len(lengths):
            found.append(code)
    return tuple(found)


def count_words(text: str) -> int:
    """At least how many words there are, going by spaces, or by letters in a script without."""
    unspaced = sum(map(len, _ANY_RUN.findall(text))) // _LONGEST_MEAN_WORD["ja"]
    return max(len(text.split()), unspaced)


def word_breaks(texts: Sequence[str], codes: np.ndarray, languages: Collection[str]) -> np.ndarray:
    """Where words start in `codes`, which holds the texts with one character after each."""
    lengths: list[int] = []
    for text in texts:
        if _ANY_RUN.search(text):
            lengths += map(len, _segments(_SURROGATE.sub(" ", text), languages))
        else:
            lengths.append(len(text))
        lengths.append(1)
    breaks = np.cumsum(lengths)
    # Between other letters our own rules hold, whatever the segmenter makes of C++ or 5G.
    return breaks[_is_unspaced(codes[breaks]) | _is_unspaced(codes[breaks - 1])]


def _language_of(letters: str) -> str:
    shares = {code: sum(map(len, run.findall(letters))) for code, run in _RUNS.items()}
    is_japanese = shares["ja"] > _MIN_SHARE_OF_SCRIPT * len(letters)
    return "ja" if is_japanese else max(shares, key=shares.__getitem__)


def _segments(text: str, languages: Collection[str]) -> Iterable[str]:
    if "zh" in languages and (len(languages) == 1 or _language_of(text) == "zh"):
        return require("rjieba", extra="chinese").cut(text)
    # ICU picks its dictionary by the script, whatever the locale.
    return require("icu4py.breakers", extra="unspaced").WordBreaker(text, "en")


def _is_unspaced(codes: np.ndarray) -> np.ndarray:
    distinct, positions = np.unique(codes, return_inverse=True)
    return np.array([bool(_ANY_RUN.match(chr(code))) for code in distinct.tolist()], bool)[
        positions
    ]
