"""Real text that needs no download."""

from __future__ import annotations

import importlib
import inspect
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from types import ModuleType

__all__ = ["load_docstrings"]

_MODULES = {
    "scipy": """cluster.hierarchy cluster.vq fft integrate interpolate io linalg ndimage optimize
        signal signal.windows sparse sparse.csgraph sparse.linalg spatial spatial.distance special
        stats stats.contingency stats.mstats stats.qmc""",
    "sklearn": """calibration cluster compose covariance cross_decomposition datasets decomposition
        discriminant_analysis ensemble feature_extraction feature_extraction.text feature_selection
        gaussian_process gaussian_process.kernels impute inspection isotonic kernel_approximation
        linear_model manifold metrics metrics.pairwise mixture model_selection multiclass
        multioutput naive_bayes neighbors neural_network pipeline preprocessing random_projection
        semi_supervised svm tree""",
}
_FEWEST_WORDS = 6
_MOST_REPEATS = 8

_HEADING = re.compile(r"^ *(\w[\w ]*)\n *-{3,} *$", re.MULTILINE)
_MARKUP = re.compile(
    r"""(?::\w+:)*``.+?``          # code
      | (?::\w+:)*`[^`]+`_*        # names, links and formulae
      | \[[\w-]+\]_                # citations
      | https?://\S+
      | \b(?:e\.g|i\.e)\.,?
      | \b\w+(?:[._]\w+)+(?:\([^()]*\))?   # identifiers
      | \b\w+\([^()]*\)            # calls
      | \\\w+""",
    re.VERBOSE | re.DOTALL,
)
_SIGNATURE = re.compile(r"\w+\(.*\)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.:])\s+(?=[A-Z])")
_WORD = re.compile(r"[A-Za-z]{2,}")
_ABOUT_THE_LIBRARY = re.compile(
    r"array api|user guide|deprecat|read more|legacy|refer to|for an example"
    r"|boost math|cephes|wrapper for",
    re.IGNORECASE,
)


def load_docstrings() -> list[str]:
    """Return the prose of the installed SciPy's and scikit-learn's docstrings.

    Each public function and class gives one document. Parameter lists, examples, formulae and
    sentences that many docstrings share are left out. The documents fall into signal processing,
    linear algebra, distributions, statistical tests, optimisation and so on, and vary a little
    with the versions installed.
    """
    return list(_documents())


@cache
def _documents() -> tuple[str, ...]:
    documents = [list(_sentences(docstring)) for docstring in dict.fromkeys(_docstrings())]
    repeats = Counter(key for sentences in documents for key in set(map(_wording, sentences)))
    texts = (
        " ".join(s for s in sentences if repeats[_wording(s)] <= _MOST_REPEATS)
        for sentences in documents
    )
    kept = tuple(text for text in dict.fromkeys(texts) if len(_wording(text)) >= _FEWEST_WORDS)
    if not kept:
        raise ValueError("There are no docstrings to load. Run Python without -OO.")
    return kept


def _docstrings() -> Iterator[str]:
    for package, names in _MODULES.items():
        for name in names.split():
            module = importlib.import_module(f"{package}.{name}")
            # `getattr` would warn of deprecated names, and raise on experimental ones.
            members = map(vars(module).get, _public_names(module))
            yield from (inspect.cleandoc(m.__doc__) for m in members if callable(m) and m.__doc__)


def _public_names(module: ModuleType) -> list[str]:
    if hasattr(module, "__all__"):
        return sorted(module.__all__)
    return sorted(
        name
        for name, member in vars(module).items()
        if not name.startswith("_") and getattr(member, "__module__", "") == module.__name__
    )


def _sentences(docstring: str) -> Iterator[str]:
    introduction, *rest = _HEADING.split(docstring)
    sections = zip(rest[::2], rest[1::2], strict=True)
    prose = [introduction, *(body for name, body in sections if name == "Notes")]
    for paragraph in re.split(r"\n\s*\n", "\n\n".join(prose)):
        # Indented blocks are code, formulae and the bodies of directives.
        if paragraph.startswith((" ", "..", ">>>", "==", "+-")) or _SIGNATURE.fullmatch(paragraph):
            continue
        text = " ".join(_MARKUP.sub("", paragraph).split())
        for sentence in _SENTENCE_END.split(text):
            if _WORD.search(sentence) and not _ABOUT_THE_LIBRARY.search(sentence):
                yield sentence


def _wording(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text))
