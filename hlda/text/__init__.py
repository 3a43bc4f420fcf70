"""Turn text in any language into the counts that the model reads."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from hlda.text._languages import function_words
from hlda.text._settings import MAX_FEATURES, check_settings

if TYPE_CHECKING:
    from hlda.text._vectorizer import TextVectorizer

__all__ = ["CHINESE_STOP_WORDS", "ENGLISH_STOP_WORDS", "make_vectorizer"]

CHINESE_STOP_WORDS = function_words("zh")
ENGLISH_STOP_WORDS = function_words("en")


def make_vectorizer(
    *,
    language: str | Sequence[str] = "auto",
    stop_words: str | Iterable[str] | None = "auto",
    extra_stop_words: Iterable[str] = (),
    min_df: float | str = "auto",
    max_df: float = 1.0,
    max_features: int | None = MAX_FEATURES,
    ngram_range: tuple[int, int] = (1, 1),
    min_length: int = 2,
    lowercase: bool = True,
    keep_words: Iterable[str] = (),
    lemmas: bool = True,
) -> TextVectorizer:
    """Make the vectorizer that `HierarchicalLDA` uses on text, with any setting changed.

    Parameters
    ----------
    language : str or list of str
        "auto" finds the languages of the training text. An English name or an ISO code, such as
        "german" or "de", fixes one. "spaced" is "auto" for text that is already segmented.
        Chinese needs the `chinese` extra, and other scripts without spaces the `unspaced` extra.
    stop_words : str, list of str or None
        Words to leave out. "auto" is the function words of the text's languages, and a language's
        name or code is those of that language.
    extra_stop_words : list of str
        Words to leave out as well, in all their forms.
    min_df : int, float or "auto"
        Keep terms that are in at least this number (int) or share (float) of the distinct
        documents with words. "auto" is 1 below 16 documents, 2 up to 300,000 words, and rises
        to 5 above 1.2 million.
    max_df : int or float
        Keep terms that are in at most this number or share of the documents.
    max_features : int or None
        Keep this many of the most frequent terms.
    ngram_range : (int, int)
        The fewest and most words in a term. N-grams are formed after stop words are removed.
    min_length : int
        The fewest characters in a word split from a string.
    lowercase : bool
        Whether to fold case.
    keep_words : list of str
        Words and phrases that are terms whatever the other settings say.
    lemmas : bool
        Whether the inflected forms of a word are one term, named by the most frequent of them.

    Returns
    -------
    transformer
        An unfitted scikit-learn transformer from strings or token lists to sparse counts,
        shape (documents, terms). It is stored in a saved model.

    Examples
    --------
    >>> vectorizer = make_vectorizer(extra_stop_words=["sat"])
    >>> vectorizer.fit(["The cat sat on the mat."]).get_feature_names_out().tolist()
    ['cat', 'mat']
    """
    from hlda.text._vectorizer import TextVectorizer  # imports scikit-learn, which is slow

    vectorizer = TextVectorizer(
        language=language,
        stop_words=stop_words,
        extra_stop_words=extra_stop_words,
        min_df=min_df,
        max_df=max_df,
        max_features=max_features,
        ngram_range=ngram_range,
        min_length=min_length,
        lowercase=lowercase,
        keep_words=keep_words,
        lemmas=lemmas,
    )
    check_settings(vectorizer.get_params())
    return vectorizer
