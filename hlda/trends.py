"""What grows over time, and what differs between groups."""

from __future__ import annotations

from typing import Any

from hlda._model.prevalence import Prevalence
from hlda._utils.arguments import require

__all__ = ["movers"]


def movers(prevalence: Any) -> Any:
    """Rank the topics by how surely their shares differ.

    Over periods, the later half of the documents is set against the earlier half. Over other
    groups, each topic gets the group that differs most from all the others together. Rows with no
    date or group take no part.

    Parameters
    ----------
    prevalence : DataFrame
        The whole table that `HierarchicalLDA.prevalence` returns.

    Returns
    -------
    DataFrame
        One row a topic: ``topic``, ``label``, the ``group``, the topic's ``share`` in it and in
        the ``rest``, and the ``change`` between them with its 95% interval, ``low`` to ``high``.
        The interval that lies furthest from zero comes first.
    """
    return require("pandas", extra="pandas").DataFrame(Prevalence.from_table(prevalence).movers())
