import copy
import json
import pickle
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from view_trees import (
    AWKWARD,
    NEWS_WORDS,
    news_tree,
    star_tree,
    tree_with_other,
    unavailable,
    unpadded_news,
)

from hlda import TopicTree


def words(ranked):
    return [word for word, _ in ranked]


def test_structure():
    tree = news_tree()
    assert (len(tree), tree.depth) == (6, 3)
    assert tree.level.tolist() == [0, 1, 1, 2, 2, 2]
    assert tree.leaves.tolist() == [3, 4, 5]
    assert tree.n_words.tolist() == [70, 20, 30, 18, 40, 12]
    assert tree.children(2).tolist() == [3, 4]
    assert tree.children(3).tolist() == []
    assert tree.path(5).tolist() == [0, 1, 5]
    assert tree.subtree(2).tolist() == [2, 3, 4]
    assert tree.subtree(0).tolist() == list(range(6))
    assert tree.documents(2).tolist() == [0, 1, 2, 3, 7, 8]


def test_minus_one_is_other_and_never_the_last_topic():
    tree = tree_with_other()
    assert tree.label(-1) == tree.label(np.int32(-1)) == "Other"
    assert tree.children(-1).tolist() == tree.top_words(-1) == []
    assert (tree.subtree(-1).tolist(), tree.path(-1).tolist()) == ([-1], [0, -1])
    assert tree.documents(-1).tolist() == [9, 10, 11]
    assert len(tree.with_labels({}).documents(0)) == tree.n_documents[0]
    assert tree.documents(2).tolist() == [0, 1, 2, 3, 7, 8, 9]
    assert tree.documents(5).tolist() == [4, 5, 6]


@pytest.mark.parametrize("path", [[0, -1, 5], [0, -1, 0], [0, 2, -2]])
def test_a_path_cannot_go_on_after_other(path):
    with pytest.raises(ValueError, match="parent to child"):
        news_tree(paths=[path])


def test_the_fingerprint_follows_links_and_counts_alone():
    tree = news_tree()
    assert tree.fingerprint == "16beda668af1e2a6"
    assert tree_with_other(labels={1: "A"}, descriptions={1: "B"}).fingerprint == tree.fingerprint
    moved = TopicTree([-1, 0, 0, 1, 2, 1], tree.counts, tree.n_documents, 1)
    recounted = TopicTree(tree.parent, tree.counts[:, ::-1], tree.n_documents, 1)
    assert len({tree.fingerprint, moved.fingerprint, recounted.fingerprint}) == 3


def test_copies_keep_descriptions_and_the_number_of_empty_rows():
    tree = tree_with_other(descriptions={2: "Games."})
    for copied in pickle.loads(pickle.dumps(tree)), tree.with_labels({1: "Politics"}):
        assert (copied.descriptions, copied.n_empty) == ({2: "Games."}, 4)


def test_padding_is_by_default_an_only_child_that_nobody_named():
    assert np.flatnonzero(news_tree().padding).tolist() == [5]
    assert not news_tree().with_labels({5: "Tax"}).padding.any()
    assert not news_tree(descriptions={5: "Tax."}).padding.any()
    assert not news_tree(padding=np.zeros(6, bool)).with_labels({1: "Politics"}).padding.any()


def test_top_words_are_smoothed_probabilities_of_words_that_occur():
    assert news_tree().top_words(4) == [
        ("year", pytest.approx(25.1 / 40.7)),
        ("goal", pytest.approx(15.1 / 40.7)),
    ]


def test_distinctive_words_are_weighed_against_siblings():
    p, q = 8.1 / 18.7, 0.1 / 40.7
    # "year" leads in topic 3, but is more probable still in its sibling.
    assert news_tree().top_words(3, by="distinctive") == [
        ("racket", pytest.approx(p * np.log(2 * p / (p + q))))
    ]


def test_an_only_child_is_weighed_against_all_other_topics():
    p, q = 12.1 / 12.7, 0.1 / 178.7
    assert news_tree().top_words(5, by="distinctive") == [
        ("tax", pytest.approx(p * np.log(2 * p / (p + q))))
    ]


def test_automatic_labels():
    assert [news_tree().label(k) for k in (0, 3, 4)] == ["said, year", "racket", "goal, year"]
    terms = ["star", "stars", "dust", "stardust", "gas"]
    assert TopicTree([-1], [[5, 4, 3, 2, 1]], [1], 1, vocabulary=terms).label(0) == (
        "star, dust, stardust"
    )
    assert TopicTree([-1], [[0, 0]], [1], 1).label(0) == "topic 0"
    assert TopicTree([-1], [[1, 2]], [1], 1).label(0) == "x1, x0"


def test_find_ranks_topics_by_probability():
    tree = news_tree()
    assert [topic for topic, _ in tree.find("YEAR")] == [4, 3, 0]
    assert tree.find("year", n=1) == [(4, pytest.approx(25.1 / 40.7))]
    assert tree.find("unknown") == []
    cased = star_tree(["US", "us"])
    assert [[k for k, _ in cased.find(word)] for word in ("US", "us", "Us")] == [[1], [2], [1, 2]]


def test_a_topic_and_its_padding_share_one_label_from_the_words_of_both():
    counts = [[5, 0, 0], [0, 5, 0], [0, 0, 5]]
    tree = TopicTree([-1, 0, 1], counts, [4, 4, 4], eta=0.1, vocabulary=["root", "bank", "noise"])
    assert [tree.label(k) for k in range(3)] == ["root", "bank, noise", "bank, noise"]
    for topic in (1, 5):
        named = news_tree(padding=news_tree().padding, labels={topic: "Politics"})
        assert named.label(1) == named.label(5) == "Politics"
        assert str(named).splitlines()[-1] == "└── [5] Politics: vote, tax (3)"


def test_an_only_child_that_is_no_padding_keeps_its_label():
    tree = unpadded_news(labels={1: "Politics"})
    assert tree.label(5) == "tax"


def test_find_takes_phrases_whose_words_lie_at_several_levels():
    tree = news_tree(forms={"goals": "goal"})
    assert tree.find("match goal") == [(4, pytest.approx(30.5 / 33.5 * 15.1 / 40.7))]
    for phrase in "Goals of the match!", "match-goal":
        assert tree.find(phrase) == tree.find("match goal")
    assert [topic for topic, _ in tree.find("said year")] == [4, 3, 0]
    assert tree.find("goal tax") == tree.find("match zebra") == tree.find("of the") == []
    chinese = TopicTree(
        [-1, 0, 0], [[9, 0], [0, 9], [9, 9]], [2, 1, 1], 1, vocabulary=["客户", "服务"]
    )
    assert [topic for topic, _ in chinese.find("客户的服务")] == [1, 2]


def test_siblings_with_the_same_words_get_different_labels():
    tree = TopicTree([-1, 0, 0, 0], [[1, 1, 1, 1]] * 4, [3, 1, 1, 1], 1, vocabulary=list("abcd"))
    assert [tree.label(k) for k in range(4)] == ["a, b, c", "a, b, d", "a, b", "a"]


def test_labels_from_text_yield_to_custom_ones_and_to_another_vocabulary():
    tree = news_tree(automatic_labels={2: "cup match", 3: "tennis racket"}, labels={3: "Tennis"})
    for copied in tree, pickle.loads(pickle.dumps(tree)), tree.with_labels({1: "Politics"}):
        assert [copied.label(k) for k in (2, 3, 4)] == ["cup match", "Tennis", "goal, year"]
    assert tree.with_vocabulary(NEWS_WORDS).label(2) == "match"


def test_find_takes_any_form_of_a_word():
    tree = news_tree(forms={"years": "year"})
    for word in "Years", " years ", "year’s", "ye\xadar":
        assert tree.find(word) == tree.find("year") != []


def test_labels_and_vocabulary_make_new_trees():
    tree = news_tree()
    named = tree.with_labels({2: "Sport"}).with_labels({np.int32(1): "Politics"})
    assert named.custom_labels == {1: "Politics", 2: "Sport"}
    assert named.with_labels({2: None}).label(2) == "match"
    assert named.with_vocabulary(w.upper() for w in NEWS_WORDS).label(3) == tree.label(3).upper()
    assert named.label(5) == "Politics"
    assert tree.custom_labels == {}


@pytest.mark.parametrize(
    "clone", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_tree_and_its_copies_are_read_only(clone):
    original = news_tree(labels={2: "Sport"})
    tree = clone(original)
    assert tree.to_json() == original.to_json()
    for array in (tree.parent, tree.level, tree.counts.data, tree.paths, tree.vocabulary):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    with pytest.raises(AttributeError, match="read-only"):
        tree.depth = 1
    tree.custom_labels.clear()
    assert tree.label(2) == "Sport"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"parent": [0, 0]}, "begin with -1"),
        ({"parent": [-1, 1]}, "after its parent"),
        ({"parent": [-1.0, 0.5]}, "integers"),
        ({"counts": [[1, 1]]}, "shape"),
        ({"counts": [[1, -1], [1, 1]]}, "negative"),
        ({"counts": [[1, np.nan], [1, 1]]}, "finite"),
        ({"n_documents": [1]}, "n_documents"),
        ({"eta": [1, 1, 1]}, "eta"),
        ({"eta": 0}, "eta"),
        ({"vocabulary": ["a"]}, "1 terms"),
        ({"vocabulary": {"a": 1, "b": 0}}, "column order"),
        ({"paths": [[0, 0]]}, "parent to child"),
        ({"paths": [[0, 7]]}, "parent to child"),
        ({"paths": [[-1, -1]]}, "start at the root"),
        ({"padding": [True, False]}, "only children"),
        ({"padding": [0, 1]}, "booleans"),
        ({"paths": [[0, 1]], "is_empty": [True, False]}, "each row of paths"),
        ({"n_empty": -1}, "n_empty"),
        ({"descriptions": {1: 5}}, "description of topic 1"),
        ({"labels": {-1: "x"}}, "no topic -1"),
        ({"labels": {2: "x"}}, "no topic 2"),
        ({"labels": {1: 5}}, "string"),
    ],
)
def test_bad_arrays_are_named(change, cause):
    good = {"parent": [-1, 0], "counts": np.eye(2), "n_documents": [1, 1], "eta": 1}
    with pytest.raises((ValueError, TypeError), match=cause):
        TopicTree(**{**good, **change})


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda tree: tree.children(-2), "no topic -2"),
        (lambda tree: tree.label("sport"), "integer id"),
        (lambda tree: tree.top_words(0, -1), "n must"),
        (lambda tree: tree.top_words(0, by="lift"), "by must"),
        (lambda tree: tree.to_text(max_level=-1), "max_level"),
        (lambda tree: tree.to_text(root=2, max_level=0), "max_level"),
        (lambda tree: tree.documents(0), "predict_path"),
    ],
)
def test_bad_questions_are_named(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call(news_tree(paths=None))


def test_text_puts_large_branches_first():
    assert str(news_tree(labels={2: "Sport"})).splitlines() == [
        "[0] said, year (9 documents)",
        "├── [2] Sport: match (6)",
        "│   ├── [4] goal, year (4)",
        "│   └── [3] racket: year (2)",
        "└── [5] vote, tax (3)",
    ]


def test_other_and_the_empty_rows_make_the_counts_add_up():
    tree = tree_with_other()
    assert tree.to_text(0).splitlines() == [
        "[0] said, year (12 documents)",
        "├── [2] match (7)",
        "│   ├── [4] goal, year (4)",
        "│   ├── [3] racket (2)",
        "│   └── [-1] Other (1)",
        "├── [5] vote, tax (3)",
        "└── [-1] Other (2)",
        "4 empty rows are in no topic.",
    ]
    assert tree.to_text(0, max_level=1).count("Other") == 1
    assert tree.to_text(0, root=2).splitlines()[-1] == "└── [-1] Other (1)"
    assert tree.to_text(root=-1) == "[-1] Other (3 documents)"
    dot = tree.to_dot()
    assert all(part in dot for part in ("0 -> other_0", "2 -> other_2", "4 empty rows"))
    table = tree.to_pandas()
    assert table.n_documents[[*tree.leaves, -1]].sum() + table.n_empty.sum() == len(tree.paths)
    assert (table.label[-1], table.n_other[[0, 2]].tolist()) == ("Other", [2, 1])
    root = json.loads(tree.to_json())["topics"][0]
    assert (root["n_other"], root["n_empty"]) == (2, 4)


def test_padding_is_one_entry_with_the_topic_that_it_continues():
    # A padded branch (1, 3) of two leaves, and a leaf (2) that is padded twice.
    parent, sizes = [-1, 0, 0, 1, 2, 3, 3, 4], [6, 5, 1, 5, 1, 3, 2, 1]
    tree = TopicTree(parent, 9 * np.eye(8), sizes, 0.1)
    assert tree.to_text(0).splitlines() == [
        "[0] x0 (6 documents)",
        "├── [1] x1, x3 (5)",
        "│   ├── [5] x5 (3)",
        "│   └── [6] x6 (2)",
        "└── [7] x2, x4, x7 (1)",
    ]
    assert tree.to_text(root=2) == tree.to_text(root=7)
    assert tree.to_dot().count("->") == 4
    table = tree.to_pandas()
    assert table.parent.to_dict() == {0: -1, 1: 0, 7: 0, 5: 1, 6: 1}
    assert table.loc[7, ["level", "n_words"]].tolist() == [1, 27]
    assert tree.to_pandas(padding=True).parent.tolist() == parent


def test_text_can_be_cut_and_folded():
    tree = unpadded_news()
    assert tree.to_text(0, max_level=0) == "[0] said, year (9 documents)"
    assert tree.to_text(fold=True).splitlines()[-1] == "└── [1, 5] vote → tax (3)"
    assert tree.to_text(root=1) == "[1] vote (3 documents)\n└── [5] tax (3)"


def test_text_keeps_one_line_a_topic_and_no_terminal_controls():
    text = star_tree(["two\nlines", "\x1b[2J", "\ud800"]).to_text()
    assert len(text.splitlines()) == 4
    assert b"\x1b" not in text.encode()


def shown(n_words, **options):
    parent, sizes = [-1, 0, 0, 1, 1, 2], [20, 10, 10, 5, 5, 10]
    tree = TopicTree(parent, np.diag(n_words), sizes, 0.1, **options)
    assert len(tree.to_pandas(padding=True)) == 6
    return [int(line.split("[")[1][0]) for line in str(tree).splitlines()]


def test_children_with_a_negligible_share_of_words_are_hidden_all_together():
    assert shown([1000, 500, 500, 250, 250, 500]) == [0, 1, 3, 4, 5]
    assert shown([1000, 500, 500, 2.5, 1.5, 4.2]) == [0, 1, 5]
    assert shown([1000, 500, 500, 250, 1.5, 4.2]) == [0, 1, 3, 4, 5]
    assert shown([1000, 3.5, 2.5, 250, 250, 500]) == [0, 1, 3, 4, 5]
    assert shown([0, 500, 500, 0, 0, 0]) == [0, 1, 5]


def test_short_documents_and_named_topics_are_not_hidden():
    assert shown([100_000, 20, 50_000, 10, 10, 50_000]) == [0, 1, 3, 4, 5]
    assert shown([1000, 500, 500, 0, 0, 0], labels={5: "Kept"}) == [0, 1, 2, 5]


def test_the_data_exports_agree_and_carry_custom_labels():
    tree = news_tree(labels={2: "Sport"}, descriptions={2: "Games."})
    record = {"parent": 0, "level": 1, "label": "Sport", "n_documents": 6, "n_words": 30}
    record |= {"n_other": 0, "n_empty": 0, "description": "Games."}
    flat = {**record, "words": "match", "distinctive_words": "match"}
    assert tree.to_pandas().loc[2].to_dict() == flat
    graph = tree.to_networkx()
    assert graph.nodes[2] == flat
    assert sorted(graph.edges) == [(0, 1), (0, 2), (1, 5), (2, 3), (2, 4)]
    topic = json.loads(tree.to_json())["topics"][2]
    assert topic.items() >= record.items()
    assert topic["words"] == [["match", pytest.approx(30.5 / 33.5)]]


def test_json_keeps_awkward_words():
    given = [*AWKWARD, "\ud800"]
    topics = json.loads(star_tree(given).to_json().encode())["topics"]
    assert [words(topic["words"])[0] for topic in topics[1:]] == given


def test_graphviz_draws_words_and_labels_as_they_are():
    dot = shutil.which("dot") or unavailable("Graphviz")
    source = star_tree(AWKWARD).with_labels({0: '"]; 0 -> 0 [label="', 1: ""}).to_dot()
    svg = subprocess.run([dot, "-Tsvg"], input=source.encode(), capture_output=True, check=True)
    picture = ElementTree.fromstring(svg.stdout)
    texts = {node.text for node in picture.iterfind(".//{*}text")}
    assert texts >= {*AWKWARD, '"]; 0 -> 0 [label=": root'}
    assert len(picture.findall(".//{*}g[@class='edge']")) == len(AWKWARD)
