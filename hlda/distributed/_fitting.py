"""One fit on a cluster: a worker fits a sample, and each block's other rows are counted in."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hlda._estimator import HierarchicalLDA, adopt, copy_with, record_of
from hlda._fit.loop import Progress, UnconvergedWarning
from hlda._fit.publishing import with_share
from hlda._fit.run import worth_searching
from hlda._input import bottom_k
from hlda._input.parameters import draw_seed
from hlda._model.record import Answers, Record
from hlda._utils.arguments import require
from hlda._utils.progress import progress_bar
from hlda.distributed._blocks import Summary, summarise, summarise_all
from hlda.distributed._tasks import (
    Draw,
    Guide,
    answers_of_block,
    fit_sample,
    rows_among,
    sample_of,
    search_other,
    share_of_block,
    total_of,
)

_SUMMED_AT_ONCE = 4
_PATIENCE = "1h"  # after which a worker takes the client for gone


class ClusterFit:
    def __init__(
        self, estimator: HierarchicalLDA, client: Any, blocks: list[Any], reading: dict[str, Any]
    ) -> None:
        self._estimator, self._client, self._reading = estimator, client, reading
        self._blocks, self._seed = blocks, draw_seed(estimator.random_state)

    def run(self, vocabulary: Any) -> list[Warning]:
        """Returns the warnings of the sample's fit."""
        with self._naming_lost_blocks():
            checks = [self._submit(summarise, k, *block) for k, block in enumerate(self._blocks)]
            summaries = self._gathered("Reading", checks)
            corpus = summarise_all(summaries)
            draws = _draws(summaries, corpus)
            guide = self._fit_sample(draws, corpus, vocabulary)
            if len(guide.record.answers) < corpus.n_documents:
                self._add_missed_subjects(draws, self._add(draws), len(guide.record.answers))
        return [*map(_without_local_remedy, guide.warnings)]

    def _fit_sample(self, draws: list[Draw], corpus: Summary, vocabulary: Any) -> Guide:
        """The estimator takes the sample's tree, on Ctrl-C too if there is one."""
        parameters = self._estimator.get_params(deep=False)
        parameters |= {"callback": None, "random_state": self._seed}
        model, relay = type(self._estimator)(**parameters), Relay(self._client)
        if vocabulary is None:
            vocabulary = corpus.vocabulary or corpus.names
        samples = [self._submit(sample_of, draw, *self._blocks[draw.index]) for draw in draws]
        with _large_on_purpose():
            job = partial(fit_sample, model, vocabulary, relay)
            future = self._submit(job, *samples)

        def take() -> Guide:
            guide: Guide = future.result()
            columns = replace(guide.record.columns, feature_names=corpus.names)
            adopt(self._estimator, replace(guide.record, columns=columns, reading=self._reading))
            return guide

        try:
            relay.follow(future, self._estimator.callback)
        except KeyboardInterrupt:
            if relay.n_sweeps:
                take()
            raise
        return take()

    def _add(self, draws: list[Draw]) -> np.ndarray:
        """Count in the rows outside the sample, and return the numbers of those in Other."""
        record = record_of(self._estimator)
        guide_there = on_cluster(self._unnamed(record), self._client)
        shares = [
            self._submit(share_of_block, guide_there, self._seed, draw, *self._blocks[draw.index])
            for draw in draws
        ]
        # The bar follows these, so that Dask can free each share once it is in a sum.
        marks = [self._submit(id, share) for share in shares]
        while len(shares) > 1:
            shares = [
                self._submit(total_of, *shares[start : start + _SUMMED_AT_ONCE])
                for start in range(0, len(shares), _SUMMED_AT_ONCE)
            ]
        self._gathered("Adding", marks)
        adopt(self._estimator, with_share(record, total := shares[0].result()))
        return total.other

    def _add_missed_subjects(self, draws: list[Draw], other: np.ndarray, n_sampled: int) -> None:
        record, parameters = record_of(self._estimator), self._estimator.get_params(deep=False)
        if not len(numbers := worth_searching(other, n_sampled, parameters)):
            return
        with _large_on_purpose():
            numbers = self._submit(copy.copy, numbers)
            parts = [
                self._submit(rows_among, numbers, draw, *self._blocks[draw.index]) for draw in draws
            ]
            search = self._submit(partial(search_other, self._unnamed(record)), *parts)
        if (found := self._gathered("Searching Other", [search])[0]) is None:
            return
        guide = on_cluster(self._unnamed(found), self._client)
        counts = [
            self._submit(answers_of_block, guide, draw, *self._blocks[draw.index]) for draw in draws
        ]
        answers = Answers.summed(*self._gathered("Counting again", counts))
        columns = replace(found.columns, feature_names=record.columns.feature_names)
        adopt(self._estimator, replace(found, answers=answers, columns=columns))

    def _unnamed(self, record: Record) -> HierarchicalLDA:
        """An estimator for the workers, whose rows of counts have lost their columns' names."""
        record = replace(record, columns=replace(record.columns, feature_names=None))
        return copy_with(self._estimator, record).set_params(callback=None)

    def _submit(self, function: Any, *arguments: Any) -> Any:
        return self._client.submit(function, *arguments, pure=False)

    def _gathered(self, title: str, futures: list[Any]) -> list[Any]:
        """In order, so that of several faulty blocks the first is named."""
        results = []
        with progress_bar(title, "block", len(futures)) as bar:
            for future in futures:
                results.append(future.result())
                bar.update()
        return results

    @contextmanager
    def _naming_lost_blocks(self) -> Iterator[None]:
        try:
            yield
        except CancelledError as error:
            lost = [index for index, block in enumerate(self._blocks) if not self._survives(block)]
            if not lost:
                raise
            raise RuntimeError(
                f"Blocks {lost} were lost with a worker or cancelled, and Dask cannot recompute "
                "them. Scatter them again, or pass blocks that tasks read from storage."
            ) from error

    def _survives(self, block: Any) -> bool:
        # The client's own status of a future may be out of date, so a task asks.
        try:
            self._submit(id, block).result()
        except CancelledError:
            return False
        return True


def _draws(summaries: list[Summary], corpus: Summary) -> list[Draw]:
    cutoff = max(bottom_k.SAMPLE_SIZE / corpus.size, bottom_k.FEWEST_SAMPLED / corpus.n_documents)
    draws, start, n_labelled = [], 0, 0
    for index, block in enumerate(summaries):
        if block.n_documents:
            draws.append(Draw(index, start, n_labelled, cutoff))
        start, n_labelled = start + block.n_documents, n_labelled + block.n_labelled
    return draws


def on_cluster(model: HierarchicalLDA, client: Any) -> Any:
    """A future of what placing documents needs of a fitted model."""
    model = copy_with(model, record_of(model).without_training_state()).set_params(callback=None)
    with _large_on_purpose():  # a task, unlike scattered data, outlives the worker that holds it
        return client.submit(copy.copy, model, pure=False)


def _large_on_purpose() -> Any:
    quietly = {"distributed.admin.large-graph-warning-threshold": "1 TB"}
    return require("dask", "distributed").config.set(quietly)


def _without_local_remedy(warning: Warning) -> Warning:
    """A fit on a cluster cannot be continued with warm_start."""
    if isinstance(warning, UnconvergedWarning):
        return UnconvergedWarning(warning.n_sweeps, can_continue=False)
    return warning


class Relay:
    """The worker's callback, which brings its progress to the client. The client calls `follow`."""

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
