"""`hlda name`."""

from __future__ import annotations

import argparse
import json
from argparse import Namespace
from itertools import count
from pathlib import Path
from typing import Any

import hlda
from hlda.cli._console import say
from hlda.cli._inputs import as_estimator, embeddings_for, load_model, read_for, save_as_loaded
from hlda.cli._options import Source, Target, add_encoder, add_model, add_reading, add_running, pick
from hlda.utils import replacing

SUMMARY = "name and describe the topics with a language model"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add = parser.add_argument
    add("--documents", dest="input", type=Source, metavar="INPUT", help="to take excerpts from")
    add("--server", required=True, metavar="URL", help="such as http://localhost:8080/v1")
    add("--llm", required=True, metavar="NAME", help="the language model on that server")
    add("-o", "--output", type=Target, metavar="NEW", help="the model file to write")
    add("--dry-run", action="store_true", help="print the prompts, and send nothing")
    add("--language", metavar="NAME", help="to write in (default: that of the documents)")
    add("--overwrite", action="store_true", help="replace names and descriptions already given")
    add("--proposals", type=Target, metavar="FILE", help="for edits (default: NEW.proposals.json)")
    add = parser.add_argument_group("the requests").add_argument
    add("--excerpts", dest="n_excerpts", type=int, metavar="N", help="of each leaf (default: 8)")
    add("--key-variable", metavar="NAME", help="holds the key (default: OPENAI_API_KEY)")
    add("--timeout", type=float, metavar="SECONDS", help="for one reply (default: 120)")
    add_reading(parser)
    add_encoder(parser)
    add_running(parser, seed=False)


def run(arguments: Namespace) -> None:
    if arguments.output is None and not arguments.dry_run:
        raise ValueError("Give -o NEW for the named model, or --dry-run to see the prompts.")
    if arguments.proposals and Path(arguments.proposals) == Path(arguments.output or ""):
        raise ValueError("One file cannot hold both the model and the proposals.")
    options = pick(arguments, "language n_excerpts key_variable timeout")
    namer = hlda.naming.Namer(arguments.server, arguments.llm, **options)
    saved = load_model(arguments)
    model = as_estimator(saved, arguments)
    texts = None if arguments.input is None else read_for(saved, arguments)[0].documents
    if not isinstance(texts, list | None):
        raise ValueError(f"Excerpts need text, but {arguments.input} holds counts.")
    naming = {"overwrite": arguments.overwrite, "embeddings": embeddings_for(arguments)}

    preview = namer.preview(model, texts, **naming)
    if arguments.dry_run:
        for topic, prompt in preview.prompts.items():
            print(f"--- Topic {topic}\n{prompt}\n")
    n_topics = len(preview.prompts)
    say(
        f"{'Would send' if arguments.dry_run else 'Sending'} {preview.n_excerpts:,} excerpts, and "
        f"the phrases of {n_topics:,} topics, to {preview.host}"
    )
    if arguments.dry_run:
        return
    try:
        model.name_topics(namer, texts, **naming)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("The same command goes on from here.") from None
    n_named = n_topics - len(namer.failures_)
    if n_topics and not n_named:
        raise ValueError("No topic got a name, so nothing was written.")

    save_as_loaded(model, saved, arguments.output)
    path = _write_proposals(namer.proposals_, arguments)
    if not arguments.quiet:
        say(f"Wrote {arguments.output}: named {n_named:,} of {n_topics:,} topics")
        if path is not None:
            say(
                f"Proposed {len(namer.proposals_['edits']):,} merges and drops in {path}. Delete "
                f"those you reject, then: hlda edit {arguments.output} {path} -o EDITED"
            )


def _write_proposals(proposals: dict[str, Any], arguments: Namespace) -> str | Path | None:
    """One edit a line, for a person to read. A file that they may have reviewed stays."""
    if not (proposals["edits"] or arguments.proposals):
        return None
    lines = ",\n".join(f"  {json.dumps(edit, ensure_ascii=False)}" for edit in proposals["edits"])
    content = f'{{"model": "{proposals["model"]}", "edits": [\n{lines}\n]}}\n'.encode()
    suffixes = (f".proposals{k if k > 1 else ''}.json" for k in count(1))
    paths = map(Path(arguments.output).with_suffix, suffixes)
    path = arguments.proposals or next(
        path for path in paths if not path.exists() or path.read_bytes() == content
    )
    with replacing(path) as file:
        file.write(content)
    return path
