"""The one loop over sweeps, which serves `fit` and `partial_fit`."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from hlda._core.settings import Sweep
from hlda._utils.printing import warn
from hlda._utils.progress import progress_bar

Result = TypeVar("Result")


class Progress(NamedTuple):
    """What `callback` receives after each sweep."""

    n_iter: int
    log_joint: float
    n_topics: int
    seconds: float


class UnconvergedWarning(ConvergenceWarning):
    """The fit ran out of sweeps."""

    def __init__(self, n_sweeps: int, can_continue: bool = True) -> None:
        super().__init__(n_sweeps, can_continue)
        self.n_sweeps, self.can_continue = n_sweeps, can_continue

    def __str__(self) -> str:
        more = ", or continue it with warm_start=True" * self.can_continue
        return (
            f"The fit had not converged after {self.n_sweeps} sweeps. Raise max_iter or tol{more}."
        )


class Sweeper(Protocol):
    """As much of a `Trainer` as the loop needs."""

    @property
    def converged(self) -> bool: ...

    def sweep(self) -> Sweep: ...


class Loop:
    """Sweeps a trainer until it converges, runs out of sweeps or is stopped.

    Make it before the trainer, since the history counts its seconds from then.
    """

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self._parameters, self._started = parameters, time.monotonic()
        self._history: list[list[float]] = []
        self._last_sweep, self._is_cut_short = int(parameters["max_iter"]), False

    def continue_from(self, history: np.ndarray, n_free_sweeps: int) -> None:
        """Go on from earlier sweeps, of which `n_free_sweeps` do not count towards `max_iter`."""
        self._history = history.tolist()
        self._started -= self._history[-1][2] if self._history else 0
        self._last_sweep += n_free_sweeps

    def history(self) -> np.ndarray:
        """As `Record.history`."""
        return np.array(self._history, dtype=np.float64).reshape(-1, 3)

    def run(
        self,
        trainer: Sweeper,
        publish: Callable[[], Result],
        after_sweep: Callable[[], object] = lambda: None,
    ) -> Result:
        """`publish` is called at the end, and on Ctrl-C, which then goes on up."""
        try:
            self._sweep_to_the_end(trainer, after_sweep)
        except KeyboardInterrupt:
            publish()
            raise
        return publish()

    def warn_if_unconverged(self) -> None:
        if self._parameters["tol"] > 0 and self._is_cut_short:
            warn(UnconvergedWarning(len(self._history)))

    def _sweep_to_the_end(self, trainer: Sweeper, after_sweep: Callable[[], object]) -> None:
        callback, history = self._parameters["callback"], self._history
        with progress_bar("Fitting", "sweep", self._last_sweep, initial=len(history)) as bar:
            while not trainer.converged:
                if len(history) >= self._last_sweep:
                    self._is_cut_short = True
                    break
                log_joint, n_topics = trainer.sweep()
                seconds = time.monotonic() - self._started
                history.append([log_joint, n_topics, seconds])
                bar.set_postfix_str(f"{n_topics} topics, log joint {log_joint:.6g}", refresh=False)
                bar.update()
                after_sweep()
                if callback is not None:
                    answer = callback(Progress(len(history), log_joint, n_topics, seconds))
                    if answer is True or answer is np.True_:
                        break
            bar.total = bar.n
