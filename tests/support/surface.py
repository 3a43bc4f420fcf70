"""What a program can see of a release: its names, its flags and a model's answers."""

import contextlib
import importlib
import inspect
import io
import re

import hlda
from hlda.cli import main

MODULES = """datasets distributed interop metrics passages plot processes readers report simulate
    streaming text trends"""


def answers(model, queries, embeddings=None):
    tree = model.tree_
    return {
        "terms": tree.vocabulary.tolist(),
        "counts": model.vectorizer_.transform(queries).toarray().tolist(),
        "parent": tree.parent.tolist(),
        "custom_labels": sorted(map(list, tree.custom_labels.items())),
        "paths": model.predict_path(queries, embeddings=embeddings).tolist(),
        "shares": model.transform(queries, embeddings=embeddings).tolist(),
        "scores": model.score_samples(queries).tolist(),
    }


def kept(model):
    """What a model holds of its training documents and its names."""
    tree = model.tree_
    return {
        "training_paths": model.paths_.tolist(),
        "sizes": tree.n_documents.tolist(),
        "labels": [tree.label(topic) for topic in range(len(tree))],
    }


def public_names():
    """Each dotted name, with the name, kind and need of each of its parameters."""
    found = {}
    for module in [hlda, *(importlib.import_module(f"hlda.{name}") for name in MODULES.split())]:
        for name in module.__all__:
            value = getattr(module, name)
            found[f"{module.__name__}.{name}"] = parameters(value)
            for member in dir(value) if inspect.isclass(value) else ():
                if not member.startswith("_") and is_ours(getattr(value, member, None)):
                    found[f"{module.__name__}.{name}.{member}"] = parameters(getattr(value, member))
    return found


def is_ours(member):
    function = getattr(member, "fget", member)
    return getattr(function, "__module__", "").startswith("hlda")


def parameters(value):
    try:
        listed = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return []
    return [
        f"{p.name} {p.kind.name} {'required' if p.default is p.empty else 'optional'}"
        for p in listed
    ]


def help_of(*command):
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        main([*command, "--help"])
    return text.getvalue()


def command_flags():
    commands = re.findall(r"^    ([a-z]+) ", help_of(), re.MULTILINE)
    return {
        command: sorted(set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", help_of(command))))
        for command in commands
    }
