"""From arguments to a model, and to documents, whole or in batches."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import hlda
from hlda.cli._console import logged, say
from hlda.cli._files import check_outputs
from hlda.cli._options import pick

if TYPE_CHECKING:
    from hlda.passages import Passages
    from hlda.readers import Corpus
    from hlda.serving import Model

# A model holds no path, so `vocabulary` is not among these.
_REMEMBERED = "format encoding text_column id_column delimiter header_line sheet transpose pattern"
_NOT_STRINGS = {
    "text_column": list,
    "header_line": int,
    "transpose": bool,
    "join_columns": bool,
    "passage_words": int,
}
_BATCH_ROWS = 4000

Reading = dict[str, Any]  # what a model keeps of how its input was read


def load_model(arguments: Namespace) -> Model:
    return hlda.serving.Model(arguments.model, encoder=arguments.encoder, n_jobs=arguments.jobs)


def as_estimator(model: Model, arguments: Namespace) -> hlda.HierarchicalLDA:
    """Set to run as the options say."""
    verbose = 0 if arguments.quiet else "auto"
    running = {"encoder": model.encoder, "n_jobs": arguments.jobs, "verbose": verbose}
    return model.to_estimator().set_params(**running)


def save_as_loaded(model: hlda.HierarchicalLDA, origin: Model, path: str) -> None:
    """Without what `as_estimator` set for this run alone."""
    kept = origin.to_estimator()
    model.set_params(encoder=kept.encoder, n_jobs=kept.n_jobs, verbose=kept.verbose).save(path)


def read_for(model: Model, arguments: Namespace) -> tuple[Corpus, Any]:
    """The whole input, and its documents as the estimator takes them."""
    corpus = in_passages(read_corpus(arguments, model.reading), model.reading.get("passage_words"))
    documents = corpus.documents
    if not isinstance(documents, list):
        documents = model.count(documents, vocabulary=corpus.vocabulary)
    if not arguments.quiet:
        say(summarise(len(corpus), corpus.notes))
    return corpus, documents


def embeddings_for(arguments: Namespace) -> Literal[False] | None:
    """The estimator's `embeddings`, which is False to go by words alone."""
    return False if arguments.encoder is False else None


def batches_for(model: Model, arguments: Namespace) -> Iterator[Corpus]:
    """The input in batches, with progress as they are placed."""
    n_documents = 0
    for batch in logged(read_batches(arguments, model.reading), "Placed", arguments.quiet):
        yield batch
        n_documents += len(batch)
    if not arguments.quiet:
        say(summarise(n_documents, batch.notes))


def reading_options(arguments: Namespace, corpus: Corpus) -> Reading:
    chosen = {"text_column": list(corpus.text_columns)} if corpus.text_columns else {}
    return chosen | pick(arguments, _REMEMBERED)


def read_corpus(arguments: Namespace, remembered: Mapping[str, Any] | None = None) -> Corpus:
    """Each `remembered` option applies where it fits the input and is not given anew."""
    return hlda.readers.read(arguments.input, **_checked_options(arguments, remembered))


def read_batches(arguments: Namespace, remembered: Mapping[str, Any]) -> Iterator[Corpus]:
    options = _checked_options(arguments, remembered)
    return hlda.readers.read_batches(arguments.input, batch_size=_BATCH_ROWS, **options)


def stored_size(arguments: Namespace) -> int:
    """The bytes of the input's files. Standard input and pipes, which are read once, have none."""
    path = Path(arguments.input)
    if arguments.input == "-" or not (path.is_file() or path.is_dir()):
        return 0
    files = (
        hlda.readers.input_files(path, **pick(arguments, _REMEMBERED)) if path.is_dir() else [path]
    )
    return sum(file.stat().st_size for file in files if file.is_file())


def summarise(n_documents: int, notes: Sequence[str]) -> str:
    return f"Read {n_documents:,} documents" + (f" ({'; '.join(notes)})" if notes else "")


def passage_length(arguments: Namespace, remembered: Reading) -> int | None:
    """The words a passage, or None where documents stay whole."""
    if arguments.passages is False:
        return None
    n_words = arguments.passage_words or remembered.get("passage_words")
    return n_words or (hlda.passages.PASSAGE_WORDS if arguments.passages else None)


def split(corpus: Corpus, n_words: int) -> Passages:
    if not isinstance(corpus.documents, list):
        raise ValueError("Passages need text, but the input holds counts.")
    return hlda.passages.split(corpus.documents, n_words)


def in_passages(corpus: Corpus, n_words: int | None) -> Corpus:
    return corpus if n_words is None else by_passage(corpus, split(corpus, n_words))


def by_passage(corpus: Corpus, passages: Passages) -> Corpus:
    """The corpus with a row for each passage, which has its document's id and columns."""
    rows = passages.document.tolist()
    return replace(
        corpus,
        documents=passages.texts,
        ids=[corpus.ids[row] for row in rows],
        columns={name: [cells[row] for row in rows] for name, cells in corpus.columns.items()},
        notes=(*corpus.notes, f"they are the passages of {len(corpus):,}"),
    )


def folded(name: str) -> str:
    """A name without regard to case or spacing."""
    return " ".join(name.casefold().split())


def find_column(name: str, names: Sequence[str], source: str) -> str:
    """The one of `names` that the user means, whatever its case."""
    alike = (other for other in names if folded(other) == folded(name))
    found = name if name in names else next(alike, None)
    if found is None:
        listed = ", ".join(map(repr, names[:30])) or "none"
        raise ValueError(f"{source} has no column {name!r}. Those to choose from are: {listed}.")
    return found


def check_level(model: Model, level: int) -> int:
    if not 0 <= level < model.tree.depth:
        raise ValueError(f"--level must be from 0 to {model.tree.depth - 1}; got {level}.")
    return level


def kept_names(arguments: Namespace, names: Sequence[str]) -> list[str]:
    """Those of the input's columns that the output is to carry."""
    named = [find_column(name, names, arguments.input) for name in arguments.keep_column or ()]
    return list(names if arguments.keep_columns else dict.fromkeys(named))


def _checked_options(arguments: Namespace, remembered: Mapping[str, Any] | None) -> dict[str, Any]:
    for name, value in (remembered or {}).items():
        if not isinstance(value, _NOT_STRINGS.get(name, str)):
            raise ValueError(f"The model is damaged: it has {value!r:.40} as its {name}.")
    options = {**pick(arguments, f"{_REMEMBERED} vocabulary"), "preferred": remembered}
    # Only the reader knows a folder's files, and the vocabulary that lies beside a file of counts.
    check_outputs(arguments, hlda.readers.input_files(arguments.input, **options))
    return options
