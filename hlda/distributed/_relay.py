"""Brings the progress of a fit on a worker to the client, whose callback may stop it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from hlda._fit.loop import Progress
from hlda._utils.arguments import require
from hlda._utils.progress import progress_bar

_PATIENCE = "1h"  # after which a worker takes the client for gone


class Relay:
    """The worker's callback. The client calls `follow`."""

    def __init__(self, client: Any) -> None:
        queue = require("distributed", "distributed").Queue
        self._reports, self._answers = queue(client=client), queue(client=client)
        self.n_sweeps = 0

    def __call__(self, progress: Progress) -> bool:
        self._reports.put(np.array(progress, float).tolist())
        return bool(self._answers.get(timeout=_PATIENCE))

    def follow(self, future: Any, callback: Callable[[Progress], Any] | None) -> None:
        """Return when the fit ends. After an exception here, it ends at its next sweep."""
        future.add_done_callback(self._end)
        try:
            with progress_bar("Fitting", "sweep") as bar:
                while (report := self._reports.get()) is not None:
                    n_sweeps, log_joint, n_topics, seconds = report
                    self.n_sweeps = int(n_sweeps)
                    bar.update()
                    progress = Progress(self.n_sweeps, log_joint, int(n_topics), seconds)
                    answer = callback and callback(progress)
                    self._answers.put(answer is True or answer is np.True_)
        except BaseException:
            self._answers.put(True)
            raise

    def _end(self, future: Any) -> None:
        with suppress(OSError, RuntimeError):  # the client has closed
            self._reports.put(None)
