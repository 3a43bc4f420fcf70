import io
import sys
import warnings

import matplotlib
import numpy as np
import pytest
from matplotlib import font_manager, pyplot
from sklearn.exceptions import NotFittedError
from view_trees import (
    AWKWARD,
    news_tree,
    star_tree,
    tree_with_other,
    unavailable,
    unpadded_news,
    wide_tree,
)

from hlda import HierarchicalLDA, TopicTree, plot

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def texts(ax):
    return [text.get_text() for text in ax.texts]


def assert_legible(ax):
    """Every text lies inside the axes, clear of every other."""
    boxes = [text.get_window_extent() for text in ax.texts]
    assert all(box.count_overlaps(boxes) == 1 for box in (b.padded(-0.5) for b in boxes))
    corners = np.concatenate([box.corners() for box in boxes])
    assert ax.get_window_extent().count_contains(corners) == len(corners)


@pytest.mark.parametrize("branching", [(), (4, 4), (12, 16), (2, 3, 2, 2)])
def test_every_topic_is_drawn_legibly(branching):
    tree = wide_tree(*branching)
    ax = tree.plot()
    assert_legible(ax)
    assert sorted(int(t[1 : t.index("]")]) for t in texts(ax) if t[0] == "[") == list(
        range(len(tree))
    )
    assert min(text.get_size() for text in ax.texts) > 6.9
    assert max(ax.figure.get_size_inches()) < 24


def test_the_tree_is_scaled_to_given_axes():
    _, (_, right) = pyplot.subplots(1, 2, figsize=(12, 4), dpi=200)
    assert plot.tree(wide_tree(3, 3), ax=right) is right
    assert_legible(right)


def test_tree_options_and_custom_labels():
    tree = unpadded_news(labels={2: "Sport"})
    assert {"Sport: match", "vote → tax"} <= set(texts(tree.plot(fold=True)))
    assert texts(tree.plot(root=1, max_level=1)) == ["vote", "[1] 3 documents"]


def test_other_and_the_empty_rows_are_drawn_and_padding_is_not():
    ax = tree_with_other().plot()
    assert_legible(ax)
    notes = [text for text in texts(ax) if text[0] == "["]
    assert notes[1:] == ["[2] 7 documents", "[5] 3", "[-1] 2", "[4] 4", "[3] 2", "[-1] 1"]
    assert texts(ax).count("Other") == 2
    assert "4 empty rows are in no topic." in texts(ax)
    assert plot.words(tree_with_other(), -1).get_title("left") == "[-1] Other"


def test_a_huge_tree_is_refused_with_ways_out():
    with pytest.raises(ValueError, match="max_level"):
        wide_tree(40, 30).plot()


def test_word_bars_run_from_the_top_down():
    tree = news_tree(labels={4: "Football"})
    ax = plot.words(tree, 4)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["year", "goal"]
    assert [bar.get_width() for bar in ax.patches] == [weight for _, weight in tree.top_words(4)]
    assert ax.yaxis_inverted()
    assert ax.get_title("left") == "[4] Football"
    assert len(plot.words(tree, 3, by="distinctive").patches) == 1
    assert not plot.words(TopicTree([-1], [[0]], [1], 1), 0).patches


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::sklearn.exceptions.ConvergenceWarning")
def test_trace_shows_the_history():
    counts = np.random.default_rng(0).poisson(1, (20, 12))
    model = HierarchicalLDA(method="gibbs", init="prior", max_iter=6, tol=0, random_state=0)
    likelihood, sizes = plot.trace(model.fit(counts)).figure.axes
    assert likelihood.lines[0].get_ydata().tolist() == model.history_["log_joint"].tolist()
    assert sizes.lines[0].get_ydata().tolist() == model.history_["n_topics"].tolist()


def test_what_cannot_be_drawn_is_named():
    with pytest.raises(NotFittedError):
        plot.tree(HierarchicalLDA())
    with pytest.raises(TypeError, match="TopicTree"):
        plot.words("model.hlda", 0)
    with pytest.raises(ValueError, match="history_"):
        plot.trace(news_tree())


def test_dollars_and_brackets_are_not_read_as_mathematics():
    given = [word for word in AWKWARD if word.isascii()]
    tree = star_tree(given)
    for ax in (tree.plot(), plot.words(tree, 5)):
        svg = io.StringIO()
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            ax.figure.savefig(svg, format="svg")
        assert f">{AWKWARD[4]}</text>" in svg.getvalue()
        assert "<script>" not in svg.getvalue()


def test_chinese_and_korean_are_drawn_with_real_glyphs():
    if not any(name.startswith("Noto Sans CJK") for name in font_manager.get_font_names()):
        unavailable("Noto Sans CJK")
    tree = star_tree(["汉语", "한국어"])
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # matplotlib warns of each missing glyph
        for ax in (tree.plot(), plot.words(tree, 1), plot.words(tree, 2)):
            ax.figure.canvas.draw()


def test_a_missing_font_says_what_to_install(monkeypatch):
    monkeypatch.setattr(font_manager, "get_font_names", list)
    with pytest.warns(UserWarning, match="汉.*fonts-noto-cjk"):
        plot.words(star_tree(["汉语"]), 1)


def test_missing_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="'plot' extra"):
        news_tree().plot()
