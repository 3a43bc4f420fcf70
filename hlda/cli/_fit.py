"""`hlda fit`."""

from __future__ import annotations

import argparse
import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any

import hlda
from hlda.cli._coding import label_columns, labels_of, read_codebook, report_lines
from hlda.cli._console import ProgressLog, logged, say, showing_bars
from hlda.cli._inputs import (
    in_passages,
    passage_length,
    read_batches,
    read_corpus,
    reading_options,
    stored_size,
    summarise,
)
from hlda.cli._options import (
    Source,
    Target,
    add_input,
    add_passages,
    add_reading,
    add_running,
    each,
    limit,
    pick,
    positive,
)
from hlda.cli._saving import Destination

if TYPE_CHECKING:
    from hlda.readers import Corpus
    from hlda.streaming import Sample

SUMMARY = "fit a tree to a file or folder, and save the model"
_MODEL_OPTIONS = """depth resolution branching alpha eta gamma level_prior gem_mean gem_scale
    new_branches method init max_iter tol other checkpoint_interval"""
_LARGE_BYTES = 2**23  # a smaller file, even if compressed, holds no more text than a sample does
_FEW_DOCUMENTS, _MANY_PASSAGES = 50, 5  # so few make no tree, and each has several subjects
_FILE_NAME = re.compile(r".*\.(txt|csv|tsv|lst|list)|-", re.IGNORECASE)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT -o MODEL [options]"
    add_input(parser)
    add = parser.add_argument
    switch_off = partial(add, action="store_false", default=None)
    add("-o", "--output", type=Target, metavar="MODEL", required=True, help="the file to write")
    add("--resolution", type=float, metavar="X", help="larger gives finer topics (default: 1)")
    add("--depth", type=each(int), metavar="N", help="levels with the root, or auto (default: 3)")
    add("--outline", type=Source, metavar="FILE", help="your topics: a list, or a codebook sheet")
    add("--label-column", action="append", metavar="NAME", help="your codes; repeat it, or use *")
    switch_off("--no-encoder", dest="encoder", help="go by words alone, even for short texts")
    add_reading(parser)

    add = parser.add_argument_group("the tree (a comma separates one value a level)").add_argument
    switch_off = partial(add, action="store_false", default=None)
    add("--encoder", metavar="NAME", help="add embeddings: auto, or a model's name or folder")
    switch_off("--no-new-branches", dest="new_branches", help="add no topic beside the named ones")
    add(
        "--other",
        type=each(float),
        metavar="X",
        help="the share of ordinary rows that may go to Other",
    )
    add("--branching", type=each(int), metavar="N,N", help="children a node (default: inferred)")
    add("--alpha", type=each(float), metavar="X", help="prior on level shares (default: learned)")
    add("--eta", type=each(float), metavar="X", help="prior on a topic's terms (default: learned)")
    add("--gamma", type=each(float), metavar="X", help="prior on new branches (default: learned)")
    add("--level-prior", choices=("dirichlet", "gem"), help="(default: dirichlet)")
    add("--gem-mean", type=float, metavar="X", help="share of the remaining words a level takes")
    add("--gem-scale", type=float, metavar="X", help="how closely documents keep to that share")
    add("--method", choices=("auto", "gibbs"), help="the best search, or exact Gibbs sampling")
    add("--init", choices=("auto", "prior"), help="start from the data, or from the prior")
    add("--max-iter", type=int, metavar="N", help="most sweeps")
    add("--tol", type=float, metavar="X", help="tolerance of the stopping rule; 0 runs all sweeps")
    add("--min-documents", type=positive, metavar="N", help="prune topics with fewer documents")
    add("--max-leaves", type=positive, metavar="N", help="prune to this many leaves")

    text = parser.add_argument_group("turning text into terms")
    add = text.add_argument
    add("--language", metavar="NAME", help="such as german, de or en,fr (default: detected)")
    add("--stop-words", type=Source, metavar="LIST", help="auto, none, a language, or a file")
    add("--keep-words", type=Source, metavar="LIST", help="always terms: 'top up,5G', or a file")
    add("--extra-stop-words", type=Source, metavar="FILE", help="more words to leave out")
    add("--min-df", type=limit, metavar="N", help="fewest documents a term: 5, or a share: 0.01")
    add("--max-df", type=limit, metavar="N", help="most documents a term: 900, or a share: 0.5")
    add("--max-features", type=positive, metavar="N", help="most terms (default: 200000)")
    add("--ngrams", type=positive, metavar="N", help="most words in a term (default: 1)")
    add("--min-length", type=positive, metavar="N", help="fewest characters a word (default: 2)")
    switch_off = partial(add, action="store_false", default=None)
    switch_off("--keep-case", dest="lowercase", help="do not fold case")
    switch_off("--no-lemmas", dest="lemmas", help="count each form of a word apart")
    add_passages(text, "fit on passages (default: for a few long documents)")

    add = parser.add_argument_group("long fits").add_argument
    add("--checkpoint", type=Target, metavar="FILE", help="keep the fit here, and resume it")
    add("--checkpoint-interval", type=float, metavar="SECONDS", help="(default: 60)")
    add("--resume", action="store_true", help="continue the checkpoint, or a fit cut by Ctrl-C")
    add("--in-memory", action="store_true", help="hold all of a large input, and do not stream it")
    add("--small", action="store_true", help="leave the training state out of the model")
    add_running(parser)


def run(arguments: Namespace) -> None:
    destination, book = Destination(arguments), read_codebook(arguments.outline)
    model = hlda.HierarchicalLDA(
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
        encoder=None if arguments.encoder is False else arguments.encoder,
        outline=book.outline,
        **pick(arguments, _MODEL_OPTIONS),
    ).check_params()
    vectorizer = _choose_vectorizer(arguments)
    with showing_bars(arguments):
        corpus, sample = _read(arguments)
    if (vectorizer, model.encoder) != (None, None) and not isinstance(corpus.documents, list):
        raise ValueError(
            f"{arguments.input} holds counts, so the options that turn text into terms or "
            "embeddings do not apply. Leave them out."
        )
    reading = reading_options(arguments, corpus)
    if (sample is None or sample.is_whole) and _needs_passages(corpus, arguments):
        reading["passage_words"] = hlda.passages.PASSAGE_WORDS
        corpus, sample = in_passages(corpus, reading["passage_words"]), None
    if arguments.encoder is None and isinstance(corpus.documents, list):
        continued = destination.continued()
        model.set_params(
            encoder=continued.encoder if continued else _encoder_for(corpus, arguments)
        )
    labels = labels_of(corpus, arguments, book)
    n_documents = len(corpus) if sample is None else sample.n_documents
    with destination.keeping_the_work(model.set_params(vectorizer=vectorizer), reading):
        with showing_sweeps(model, n_documents, corpus.notes, arguments.quiet):
            if sample is None:
                model.fit(corpus.documents, vocabulary=corpus.vocabulary, labels=labels)
            else:
                verbs = chain(["Added"], repeat("Checked"))  # one for each further reading
                hlda.streaming.fit(
                    model, lambda: _batches(arguments, next(verbs)), sample=sample, labels=labels
                )
        if limits := pick(arguments, "min_documents max_leaves"):
            model = model.prune(**limits)
        names = model.tree_.custom_labels.items()
        if edits := [
            {"op": "describe", "topic": topic, "as": book.descriptions[name]}
            for topic, name in names
            if name in book.descriptions
        ]:
            model = model.edit(edits)
        destination.save(model, corpus, reading)
    if not arguments.quiet:
        tree, n_topics = model.tree_, sum(~model.tree_.padding)
        print(tree, file=sys.stderr)
        if book.outline or labels:
            for line in report_lines(model.coding_report(corpus.documents), corpus.documents):
                say(line)
        say(f"Saved {n_topics:,} topics over {model.n_features_in_:,} terms to {arguments.output}")


@contextmanager
def showing_sweeps(
    model: hlda.HierarchicalLDA, n_documents: int, notes: tuple[str, ...], quiet: bool
) -> Iterator[None]:
    if quiet:
        model.set_params(verbose=0)
    elif sys.stderr.isatty():
        say(summarise(n_documents, notes))
        model.set_params(verbose=1)
    else:
        model.set_params(verbose=0, callback=ProgressLog(summarise(n_documents, notes)))
        if model.encoder is not None:
            say(f"Encoding {n_documents:,} documents with {model.encoder}")
    try:
        yield
    finally:
        # So that the saved file does not depend on where the progress went.
        model.set_params(verbose="auto", callback=None, n_jobs=None)


def _read(arguments: Namespace) -> tuple[Corpus, Sample | None]:
    """The documents to hold in memory: all, or the sample of a large input."""
    if arguments.in_memory or arguments.method == "gibbs" or stored_size(arguments) < _LARGE_BYTES:
        return in_passages(read_corpus(arguments), passage_length(arguments, {})), None
    names = list(arguments.label_column or ())
    if any("*" in name for name in names):
        names = label_columns(list(next(read_batches(arguments, {})).columns), arguments)
    sample = hlda.streaming.take_sample(_batches(arguments, "Read"), names)
    note = () if sample.is_whole else (f"a sample of {len(sample.corpus):,} finds the topics",)
    return replace(sample.corpus, notes=sample.corpus.notes + note), sample


def _batches(arguments: Namespace, verb: str) -> Iterator[Corpus]:
    n_words = passage_length(arguments, {})
    for batch in logged(read_batches(arguments, {}), verb, arguments.quiet):
        notes = batch.notes if n_words is None else (*batch.notes, "as passages")
        yield replace(in_passages(batch, n_words), notes=notes)


def _needs_passages(corpus: Corpus, arguments: Namespace) -> bool:
    is_decided = arguments.passages is not None or arguments.passage_words or arguments.label_column
    if is_decided or len(corpus) > _FEW_DOCUMENTS or not isinstance(corpus.documents, list):
        return False
    if len(hlda.passages.split(corpus.documents)) < _MANY_PASSAGES * len(corpus):
        return False
    if not arguments.quiet:
        say(
            "The documents are few and long, so the fit and later commands use their passages. "
            "--no-passages keeps them whole."
        )
    return True


def _encoder_for(corpus: Corpus, arguments: Namespace) -> str | None:
    """The encoder that these texts need, if they need one and it can be run."""
    found = None if arguments.method == "gibbs" else hlda.encoders.suggest(corpus.documents)
    if found is None:
        return None
    if hlda.encoders.is_installed():
        encoder = found.encoder
        advice = f"the fit also uses the encoder {encoder}, on this machine. --no-encoder declines."
    else:
        encoder, advice = None, 'an encoder may give a better tree: pip install ".[embeddings]"'
    if not arguments.quiet:
        say(f"The texts are {found.reason}, so {advice}")
    return encoder


def _choose_vectorizer(arguments: Namespace) -> Any:
    """None where no option is given."""
    options = pick(arguments, "min_df max_df max_features min_length lowercase lemmas")
    if arguments.language is not None:
        names = _entries(arguments.language)
        options["language"] = names[0] if len(names) == 1 else names
    if arguments.stop_words is not None:
        options["stop_words"] = _stop_words(str(arguments.stop_words))
    if arguments.extra_stop_words is not None:
        options["extra_stop_words"] = _words_of(arguments.extra_stop_words)
    if (kept := arguments.keep_words) is not None:
        options["keep_words"] = _entries_of(kept) if _is_file(kept) else _entries(kept)
    if arguments.ngrams is not None:
        options["ngram_range"] = (1, arguments.ngrams)
    return hlda.text.make_vectorizer(**options) if options else None


def _stop_words(value: str) -> str | list[str] | None:
    if value == "none":
        return None
    # "german" or "de" may also be the user's own file, which then wins.
    if value not in ("auto", "english", "chinese") and _is_file(value):
        return _words_of(value)
    try:
        hlda.text.make_vectorizer(stop_words=value)
    except ValueError:
        raise ValueError(
            f"--stop-words takes auto, none, a language or a file; {value!r} is none of these."
        ) from None
    return value


def _words_of(path: str) -> list[str]:
    return [word for entry in _entries_of(path) for word in entry.split()]


def _entries_of(path: str) -> list[str]:
    return [
        entry for line in hlda.readers.read(path, "lines").documents for entry in _entries(line)
    ]


def _is_file(value: str) -> bool:
    """Also for a file that is missing, so that a mistyped name is an error and not a word."""
    is_there = os.path.exists(value) and not os.path.isdir(value)
    return is_there or _FILE_NAME.fullmatch(value) is not None


def _entries(text: str) -> list[str]:
    return [entry.strip() for entry in re.split("[,，]", text) if entry.strip()]
