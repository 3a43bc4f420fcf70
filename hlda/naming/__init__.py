"""Names and descriptions of topics from a language model, on any OpenAI-compatible server."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, NamedTuple

from hlda._model.naming import Evidence, Names, TreeNamer
from hlda._utils.arguments import check_integer, check_positive
from hlda._utils.printing import warn
from hlda._utils.progress import progress_bar
from hlda.naming._prompts import plain
from hlda.naming._server import Address, Server, ServerError
from hlda.naming._walk import Walk
from hlda.text._languages import NAME_OF

if TYPE_CHECKING:
    from hlda._estimator import HierarchicalLDA

__all__ = ["Namer", "NamingWarning", "Preview", "ServerError"]

_MAX_EXCERPTS = 50


class NamingWarning(UserWarning):
    """A topic got no reply that could be used, and keeps its name."""


class Preview(NamedTuple):
    """What naming would send. A name that is too like another takes one more request."""

    host: str
    n_excerpts: int  # distinct ones
    prompts: dict[int, str]  # by topic, in the order of sending


class Namer(TreeNamer):
    """Give this to `HierarchicalLDA.name_topics`, to name and describe topics from the leaves up.

    Parameters
    ----------
    server : str
        The address of the API, such as "http://localhost:8080/v1". The excerpts go there.
    llm : str
        The language model's name on that server.
    language : str, optional
        What to write in, such as "German" or "de". By default, the corpus's main language.
    n_excerpts : int, default=8
        Typical texts to show of each leaf, 300 characters of each. With 0, only phrases are sent.
    key_variable : str, optional
        The environment variable that holds the key. By default it is OPENAI_API_KEY, if that is
        set and the server is on this machine or uses https.
    timeout : float, default=120
        Seconds to wait for one reply.

    Attributes
    ----------
    proposals_ : dict
        After naming: merges of topics that mean the same and drops of those with no subject, as
        an edits file has them. None is applied. Review them, and pass the rest to `edit`.
    failures_ : dict of topic id to str
        After naming: why each topic that kept its name got no other.
    """

    def __init__(
        self,
        server: str,
        llm: str,
        *,
        language: str | None = None,
        n_excerpts: int = 8,
        key_variable: str | None = None,
        timeout: float = 120,
    ) -> None:
        self._address = Address.of(server)
        for noun, value in ("llm", llm), ("language", "en" if language is None else language):
            if not (isinstance(value, str) and value.strip()):
                raise ValueError(f"{noun} must be a name; got {value!r}.")
        self.llm, self.key_variable = llm, key_variable
        self.language = language and plain(NAME_OF.get(language.lower(), language)).title()
        self.n_excerpts = check_integer(n_excerpts, "n_excerpts", 0, _MAX_EXCERPTS)
        self.timeout = check_positive(timeout, "timeout").item()

    def preview(self, model: HierarchicalLDA, X: Any = None, **options: Any) -> Preview:
        """What ``model.name_topics(self, X, **options)`` would send. This sends nothing.

        A branch's prompt has its subtopics' present labels, where the real one has their names.
        """
        rehearsal = _Rehearsal(self)
        copy.copy(model).name_topics(rehearsal, X, **options)
        return rehearsal.preview

    def name_tree(self, evidence: Evidence) -> Names:
        """What `name_topics` calls."""
        walk, address = Walk(evidence, self.language), self._address
        with (
            Server(address, self.llm, self.key_variable, self.timeout) as server,
            progress_bar(f"Naming at {address.host}", " topics", len(walk.order)) as bar,
        ):
            for topic in walk.order:
                walk.visit(topic, server.ask)
                bar.update()
        self.failures_ = walk.failures
        self.proposals_ = {"model": evidence.tree.fingerprint, "edits": walk.proposals()}
        for topic, reason in walk.failures.items():
            label = evidence.tree.label(topic)
            warn(f"Topic {topic} ({label}) stays as it was, since {reason}.", NamingWarning)
        return Names(walk.names(), walk.descriptions())


class _Rehearsal(TreeNamer):
    def __init__(self, namer: Namer) -> None:
        self._namer, self.n_excerpts = namer, namer.n_excerpts

    def name_tree(self, evidence: Evidence) -> Names:
        walk = Walk(evidence, self._namer.language)
        prompts = {topic: walk.prompt(topic) for topic in walk.order}
        excerpts = {text for prompt in prompts.values() for text in prompt.excerpts}
        texts = {topic: str(prompt) for topic, prompt in prompts.items()}
        self.preview = Preview(self._namer._address.host, len(excerpts), texts)
        return Names({}, {})
