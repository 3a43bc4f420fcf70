"""The compiled Gibbs sampler against the enumerated posterior and the generative process."""

import functools
import itertools
import random
from types import SimpleNamespace

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import Model, marginal, p_value, renumber
from scipy import sparse, stats

from hlda._core.settings import Priors, Settings
from hlda._kernels.document import Assignments
from hlda._kernels.regrowing import Regrower
from hlda._sampler import GibbsSampler
from hlda._training import joint
from hlda._training.gibbs import GibbsChain
from hlda._training.node_moves import move_nodes, reparent
from hlda._training.state import State

# Every run is seeded. A right sampler would fail one comparison in 100,000 seeds.
THRESHOLD = 1e-5

PAIRS = ((0, 0), (0, 1), (2, 2))
LONGER = ((0, 0, 0), (0, 1), (2, 2), (1,))
CASES = {
    "depth2": (Model(3, (0.9, 0.2), (1.3,), alpha=(0.7, 1.6)), LONGER),
    "depth2-gem": (Model(3, (0.3, 0.6), (0.6,), gem=(0.3, 2.0)), LONGER),
    "depth2-runs": (Model(4, (2.0, 0.1), (0.8,), alpha=(1.5, 4.0)), ((0, 0, 0), (0, 0, 0), (1, 1))),
    "depth3": (Model(3, (1.1, 0.15, 0.4), (0.6, 1.7), alpha=(0.5, 1.4, 0.9)), PAIRS),
    # Every topic's prior outweighs alpha, so the levels are always drawn through their weights.
    "depth3-weights": (
        Model(3, (1.1, 0.5, 0.31), (0.6, 1.7), alpha=(0.3, 1.4, 0.9)),
        ((0, 0, 0, 1, 2), (0,)),
    ),
    "depth3-gem": (Model(4, (0.7, 0.2, 0.1), (1.5, 0.5), gem=(0.35, 1.5)), PAIRS),
    "depth3-empty": (Model(2, (0.5, 0.1, 0.3), (1.0, 0.4), alpha=(1, 2, 3)), ((0, 0, 1), (), (1,))),
    "depth4": (
        Model(2, (0.8, 0.1, 0.3, 0.2), (0.5, 1.2, 2.0), alpha=(0.4, 1.1, 0.8, 1.5)),
        ((0, 0), (0, 1), (1,)),
    ),
    "depth4-gem": (
        Model(3, (1.5, 0.4, 0.1, 0.25), (1.4, 0.4, 0.9), gem=(0.25, 3.0)),
        ((0, 0), (1, 1), (0,)),
    ),
}


def as_counts(model, documents):
    rows = [[document.count(term) for term in range(model.n_terms)] for document in documents]
    return sparse.csr_array(np.array(rows, dtype=np.int32))


def priors_of(model):
    if model.gem is None:
        return Priors.dirichlet(model.alpha, model.eta, model.gamma)
    return Priors.gem(*model.gem, model.eta, model.gamma)


def as_arrays(paths, levels):
    """The reference numbers each level's nodes from 0, and the package goes on counting."""
    widths = np.max(paths, axis=0) + 1
    nodes = np.array(paths + (widths.cumsum() - widths), np.int32)
    return nodes, np.fromiter(itertools.chain(*levels), np.uint8)


def compiled(model, documents, paths, levels):
    return GibbsSampler(Assignments(as_counts(model, documents), *as_arrays(paths, levels)))


def state_of(assignments, documents):
    flat = iter(assignments.levels.tolist())
    levels = tuple(tuple(itertools.islice(flat, len(document))) for document in documents)
    return renumber(assignments.paths.tolist()), levels


def compiled_chain(model, documents, rng, thin):
    start = reference.draw_state(model, map(len, documents), rng)
    sampler, priors = compiled(model, documents, *start), priors_of(model)
    while True:
        for _ in range(thin):
            sampler.sweep(priors, rng.getrandbits(63))
        yield state_of(sampler.assignments, documents)


def twin_chain(model, documents, rng, thin, drop):
    state = reference.draw_state(model, map(len, documents), rng)
    while True:
        for _ in range(thin):
            state = reference.sweep(model, documents, *state, rng, drop)
        yield state


@functools.cache
def enumerated(case):
    return reference.posterior(*CASES[case])


def check_frequencies(chain, n_draws, case):
    """Compare whole states, then trees and levels alone, where fewer outcomes give more power."""
    draws = list(itertools.islice(chain, 20, 20 + n_draws))
    summaries = {"state": lambda s: s, "tree": lambda s: s[0], "levels": lambda s: s[1]}
    for name, summary in summaries.items():
        p = p_value(list(map(summary, draws)), marginal(enumerated(case), summary))
        assert p > THRESHOLD, f"{name} frequencies are not the posterior's: p = {p:.2g}"


@pytest.mark.parametrize("case", CASES)
def test_sampled_frequencies_match_the_enumerated_posterior(case):
    check_frequencies(compiled_chain(*CASES[case], random.Random(0), thin=4), 6000, case)


@pytest.mark.parametrize(("case", "drop"), [("depth3", "ancestors"), ("depth2-runs", "repeats")])
def test_a_plain_twin_passes_the_check_until_a_term_is_dropped_from_its_path_score(case, drop):
    check_frequencies(twin_chain(*CASES[case], random.Random(0), thin=3, drop=None), 1200, case)
    with pytest.raises(AssertionError, match="not the posterior's"):
        check_frequencies(twin_chain(*CASES[case], random.Random(0), thin=3, drop=drop), 1200, case)


def reparented(model, documents, state, rng):
    paths, levels = reparent(as_counts(model, documents), *as_arrays(*state), priors_of(model), rng)
    return state_of(SimpleNamespace(paths=paths, levels=levels), documents)


def with_nodes_moved(model, documents, state, rng):
    before = compiled(model, documents, *state).assignments
    return state_of(move_nodes(before, priors_of(model), rng), documents)


@pytest.mark.parametrize("case", ["depth3", "depth3-gem", "depth3-empty", "depth4", "depth4-gem"])
def test_regrowing_keeps_the_enumerated_posterior(case):
    """Regrowing never changes which documents share a leaf, so the path step does that."""
    model, documents = CASES[case]
    start = reference.draw_state(model, map(len, documents), random.Random(0))
    sampler, priors = compiled(model, documents, *start), priors_of(model)
    regrower, rng = Regrower(sampler.assignments, priors), np.random.default_rng(0)
    before, after = [], []
    for seed in range(3020):
        for step in range(3):
            sampler.sweep(priors, 3 * seed + step)
        before.append(state_of(sampler.assignments, documents))
        for level in [*range(2, model.depth)] * 3:
            regrower.sweep(level, rng)
        after.append(state_of(sampler.assignments, documents))
    for part in (0, 1):
        assert np.mean([a[part] != b[part] for a, b in zip(before, after, strict=True)]) > 0.2
    check_frequencies(after, 3000, case)


@pytest.mark.parametrize("case", ["depth3", "depth3-gem", "depth3-empty", "depth4"])
def test_moving_whole_nodes_keeps_the_enumerated_posterior(case):
    """The move alone cannot reach every state, so each draw starts from the posterior."""
    posterior, rng = enumerated(case), np.random.default_rng(0)
    starts = random.Random(0).choices(list(posterior), list(posterior.values()), k=1520)
    ends = [with_nodes_moved(*CASES[case], state, rng) for state in starts]
    for part in (0, 1):
        assert np.mean([a[part] != b[part] for a, b in zip(starts, ends, strict=True)]) > 0.2
    check_frequencies(ends, 1500, case)


def test_moving_whole_nodes_visits_the_states_in_its_reach_by_their_joint_probability():
    model = Model(3, (1.1, 0.15, 0.6), (0.6, 1.7), alpha=(0.5, 2.4, 0.9))
    documents, leaves = ((0, 0, 1), (0, 0), (0, 0, 0), (1, 2)), (0, 0, 1, 2)
    trades = [  # the levels that each leaf's documents can reach; the root's word stays
        [((1, 1, 2), (0, 2)), ((2, 2, 2), (0, 1)), ((1, 1, 1), (0, 2)), ((2, 2, 1), (0, 1))],
        [((2, 1, 1),), ((1, 2, 2),)],
        [(own,) for own in itertools.product((1, 2), repeat=2)],
    ]
    trees = {
        renumber([(0, parents[leaf], leaf) for leaf in leaves])
        for parents in itertools.product(range(3), repeat=3)
    }
    levels = [sum(choice, ()) for choice in itertools.product(*trades)]
    states = list(itertools.product(sorted(trees), levels))
    expected = reference.normalised({state: model.log_joint(documents, *state) for state in states})
    rng, draws = np.random.default_rng(0), [states[0]]
    for _ in range(3000):
        draws.append(reparented(model, documents, draws[-1], rng))
    assert p_value(draws[20::6], expected) > THRESHOLD
    assert p_value([s[0] for s in draws[20::2]], marginal(expected, lambda s: s[0])) > THRESHOLD


@st.composite
def small_corpora(draw):
    depth, n_terms = draw(st.integers(1, 6)), draw(st.integers(1, 12))

    def positive(size):
        return draw(st.tuples(*[st.floats(0.005, 20)] * size))

    documents = st.lists(st.integers(0, n_terms - 1), max_size=40).map(sorted).map(tuple)
    return (
        Model(n_terms, positive(depth), positive(depth - 1), alpha=positive(depth)),
        tuple(draw(st.lists(documents, min_size=1, max_size=14).filter(any))),
    )


@settings(max_examples=40)
@given(small_corpora(), st.integers(0, 2**32), st.integers(0, 3))
def test_path_probabilities_are_ratios_of_the_joint(corpus, seed, n_sweeps):
    """After sweeps this also shows that the count tables still agree with the assignments."""
    model, documents = corpus
    rng = random.Random(seed)
    sampler = compiled(model, documents, *reference.draw_state(model, map(len, documents), rng))
    for _ in range(n_sweeps):
        sampler.sweep(priors_of(model), rng.getrandbits(63))
    paths = tuple(map(tuple, sampler.assignments.paths.tolist()))
    levels, index = state_of(sampler.assignments, documents)[1], rng.randrange(len(documents))
    expected = reference.path_conditional(model, documents, paths, levels, index)
    found = sampler.path_probabilities(priors_of(model), index)
    assert {path: found.get(path, 0.0) for path in expected | found} == pytest.approx(
        expected, abs=2e-4
    )


GEWEKE_LENGTHS = (6, 3, 5, 4, 2)


def statistics(model, documents, paths, levels):
    """Features of the tree, of the levels, of the words, and of how they fit together."""
    flat = list(itertools.chain(*levels))
    return [
        *(len({path[level] for path in paths}) for level in range(1, model.depth)),
        *(flat.count(level) for level in range(model.depth)),
        len(set(levels[0])),
        sum(len(set(document)) for document in documents),
        (paths[0][1] == paths[2][1]) * len(set(documents[0]) & set(documents[2])),
        model.log_paths(paths),
        model.log_words(documents, paths, levels),
    ]


def geweke_z(model, sweep, n_draws):
    """The largest z-score between forward draws and a chain that redraws the words each sweep."""
    rng = random.Random(0)
    forward, chained = [], []
    for _ in range(n_draws):
        paths, levels = reference.draw_state(model, GEWEKE_LENGTHS, rng)
        documents, levels = reference.draw_words(model, paths, levels, rng)
        forward.append(statistics(model, documents, paths, levels))
    for _ in range(n_draws):
        paths, levels = sweep(model, documents, paths, levels, rng)
        chained.append(statistics(model, documents, paths, levels))
        documents, levels = reference.draw_words(model, paths, levels, rng)
    batches = np.reshape(chained, (50, n_draws // 50, -1)).mean(axis=1)  # nearly independent
    variance = np.var(forward, axis=0) / n_draws + batches.var(axis=0, ddof=1) / len(batches)
    return np.abs((batches.mean(axis=0) - np.mean(forward, axis=0)) / np.sqrt(variance)).max()


def compiled_sweep(model, documents, paths, levels, rng):
    sampler = compiled(model, documents, paths, levels)
    sampler.sweep(priors_of(model), rng.getrandbits(63))
    return state_of(sampler.assignments, documents)


@pytest.mark.parametrize("case", ["depth3", "depth4-gem"])
def test_geweke_joint_distribution(case):
    assert geweke_z(CASES[case][0], compiled_sweep, 2000) < 4.5


def test_geweke_fails_when_the_ancestors_are_dropped():
    assert (
        geweke_z(CASES["depth3"][0], functools.partial(reference.sweep, drop="ancestors"), 500)
        > 4.5
    )


def draw_priors(level_prior, rng):
    def exponential(mean, size):
        return tuple(rng.expovariate(1 / mean) for _ in range(size))

    # As docs/model.md states them, for six documents that are long beside their four terms.
    eta = tuple(np.add([0, 0.3, 0.3], exponential(joint.ETA_MEAN, 3)))
    shared = 4, eta, exponential(1 / 6, 2)
    if level_prior == "gem":
        return Model(*shared, gem=(rng.random(), *exponential(joint.GEM_SCALE_MEAN, 1)))
    return Model(*shared, alpha=exponential(joint.ALPHA_MEAN, 3))


def after_sweeps(model, documents, paths, levels, level_prior, rng):
    """Three sweeps of the chain that `method="gibbs"` runs with every prior left at "auto"."""
    counts, auto = as_counts(model, documents), Settings(level_prior=level_prior, method="gibbs")
    start = State(rng.getrandbits(32), priors_of(model), *as_arrays(paths, levels))
    chain = GibbsChain(counts, auto, start)
    reported = [chain.sweep().log_joint for _ in range(3)][-1]
    drawn = chain.state().priors
    if level_prior == "gem":
        scale = drawn.stop[0] + drawn.go[0]
        model = Model(model.n_terms, drawn.eta, drawn.gamma, gem=(drawn.stop[0] / scale, scale))
    else:
        model = Model(model.n_terms, drawn.eta, drawn.gamma, alpha=drawn.alpha)
    paths, levels = state_of(chain.state(), documents)
    assert reported == pytest.approx(model.log_joint(documents, paths, levels))
    return model, documents, paths, levels


@pytest.mark.parametrize("level_prior", ["dirichlet", "gem"])
def test_sampling_the_priors_keeps_the_joint_distribution(level_prior):
    """A forward draw is a posterior draw given its own words, so sweeps must shift no mean."""

    def features(model, documents, paths, levels):
        priors = np.log([*model.eta, *model.gamma, *(model.gem or model.alpha)])
        level_fit = sum(map(model.log_levels, levels))
        return [*priors, *priors**2, level_fit, *statistics(model, documents, paths, levels)]

    rng, before, after = random.Random(0), [], []
    for _ in range(300):
        model = draw_priors(level_prior, rng)
        paths, levels = reference.draw_state(model, (12, 8, 10, 9, 6, 11), rng)
        documents, levels = reference.draw_words(model, paths, levels, rng)
        before.append(features(model, documents, paths, levels))
        after.append(features(*after_sweeps(model, documents, paths, levels, level_prior, rng)))
    shifts = np.subtract(after, before)
    assert (np.abs(shifts[:, :7]).mean(axis=0) > 0.1).all(), "a prior is not being sampled"
    moving = shifts.any(axis=0)  # the words stay as they are
    assert stats.ttest_1samp(shifts[:, moving], 0).pvalue.min() > THRESHOLD
