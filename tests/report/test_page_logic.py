"""The page's edits and findings, run by Node.js with no browser, against the package's."""

import json
import random
import shutil
import subprocess
from collections import Counter
from importlib import resources

import numpy as np
import pytest
from pages import data_of
from view_trees import news_tree, star_tree, unavailable

from hlda import trends

# For each list of edits: the topics, as their names from the root down, and each row's; or null.
OUTCOMES = """return input.lists.map((edits) => {
  try {
    const draft = draftAfter(input.data, edits).close();
    const { topic, hashes } = input.data.documents;
    const path = (node) => lineage(node).slice(1).map(shownName);
    const holder = (bundle) => subtree(draft.root).find(({ bundles }) => bundles.includes(bundle));
    return {
      topics: subtree(draft.root).map((node) => [...path(node), node.description ?? ""]),
      rows: hashes.map((hash, row) => path(holder(draft.bundleOfHash.get(hash) ?? topic[row]))),
    };
  } catch (error) {
    if (error instanceof EditError) return null;
    throw error;
  }
});"""


def run(body, **given):
    node = shutil.which("node") or unavailable("Node.js")
    assets = resources.files("hlda") / "_page" / "assets"
    scripts = [
        (assets / name).read_text("utf-8") for name in ("edits.js", "editfile.js", "findings.js")
    ]
    program = f"""{"".join(scripts)}
        (async (input) => {{ {body} }})({json.dumps(given)})
            .catch((error) => ({{ error: error.message }}))
            .then((result) => console.log(JSON.stringify(result)));"""
    done = subprocess.run([node], input=program.encode(), capture_output=True, check=True)
    return json.loads(done.stdout)


def random_edit(rng, step, n_ids, hashes):
    """Often one that cannot be made."""
    first, second, third = rng.sample(range(n_ids), 3)
    topics, name = [first, second, third][: rng.choice([2, 2, 3])], f"Name {step}"
    rows = rng.sample(hashes, rng.randint(1, 9))
    return rng.choice(
        [
            {"op": "rename", "topic": first, "to": rng.choice([name, None])},
            {"op": "describe", "topic": rng.choice([first, "Name 0"]), "as": name},
            {"op": "merge", "topics": topics, **rng.choice([{}, {"as": name}])},
            {"op": "group", "topics": topics, **rng.choice([{}, {"as": name}])},
            {"op": "move", "topic": first, "under": second},
            {"op": "fold", "topic": first},
            {"op": "drop", "topic": first},
            {"op": "assign", "hashes": rows, "topic": rng.choice([first, -1])},
            {"op": "assign", "hashes": rows, "as": name, "under": first},
        ]
    )


def outcome_of(model, edits, texts):
    try:
        edited = model.edit(edits)
    except ValueError:
        return None
    tree = edited.tree_
    shown = np.flatnonzero(~tree.padding)
    table = tree.to_pandas().drop(-1, errors="ignore")

    def path(topics):
        return [tree.label(topic) for topic in topics[1:] if topic in shown]

    return {
        "topics": [[*path(tree.path(k)), sentence] for k, sentence in table.description.items()],
        "rows": [path(row) for row in edited.predict_path(texts)],
    }


@pytest.mark.filterwarnings("ignore:The edits left")
@pytest.mark.parametrize("is_padded", [False, True])
def test_random_edits_give_what_the_model_gives(model, news, leaf, is_padded):
    if is_padded:
        model = model.edit([{"op": "move", "topic": leaf["tax"], "under": leaf["rap"]}])
    texts = [*news.text[:30], "zebra crossing", "goal verdict album"]
    data, rng, lists = data_of(model, texts), random.Random(0), []
    wanted = []
    for _ in range(8):
        edits = []
        for step in range(12):
            edit = random_edit(rng, step, len(model.tree_) + 2, data["documents"]["hashes"])
            lists.append([*edits, edit])
            wanted.append(outcome_of(model, lists[-1], texts))
            edits = lists[-1] if wanted[-1] else edits
    assert 0.1 < np.mean([outcome is None for outcome in wanted]) < 0.7
    for edits, ours, theirs in zip(
        lists, run(OUTCOMES, data=data, lists=lists), wanted, strict=True
    ):
        assert (ours is None) == (theirs is None), edits
        if ours:
            assert ours["rows"] == theirs["rows"], edits
            assert Counter(map(tuple, ours["topics"])) == Counter(map(tuple, theirs["topics"]))


def test_a_text_is_hashed_as_the_model_hashes_it(model):
    texts = [" goal\r\n\tpenalty ", "économie\xa0汉语 😀"]
    hashes = run("return Promise.all(input.texts.map(hashOfText));", texts=texts)
    assert hashes == data_of(model, texts)["documents"]["hashes"]


def joined(ours, theirs, rejected=()):
    body = "return joinEdits(input.data, input.ours, input.theirs, (i) => !input.no.includes(i));"
    return run(body, data=data_of(news_tree()), ours=ours, theirs=theirs, no=rejected)


def test_imported_edits_follow_the_topics_that_they_create():
    ours = [{"op": "group", "topics": [3]}]
    group, rename = {"op": "group", "topics": [4, 5]}, {"op": "rename", "topic": 6, "to": "New"}
    assert [each["edit"] for each in joined(ours, [group, rename])] == [
        group,
        rename | {"topic": 7},
    ]
    assert "left out" in joined(ours, [group, rename], rejected=[0])[1]["problem"]
    shared, renamed = joined(ours, [*ours, rename])
    assert (shared["isShared"], renamed["edit"]) == (True, rename)


def test_an_imported_edit_that_ours_rule_out_says_why():
    (outcome,) = joined([{"op": "drop", "topic": 2}], [{"op": "rename", "topic": 3, "to": "A"}])
    assert outcome == {
        "sentence": "Rename “racket” to “A”",
        "problem": "“racket” has been dropped.",
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("topic,label", "not JSON"),
        ("null", "no list of edits"),
        ('{"model": "00", "edits": []}', "another tree"),
        ('[{"op": "drop", "topic": 3}, {"op": "constructor"}]', "Edit 2"),
        ('[{"op": "merge", "topics": [3, 3]}]', "Edit 1"),
        ('[{"op": "rename", "topic": 3, "to": 5}]', "Edit 1"),
        ('[{"op": "assign", "hashes": ["xyz"], "topic": 3}]', "Edit 1"),
    ],
)
def test_a_bad_edits_file_is_refused_with_the_cause(text, cause):
    result = run(
        "return readEditsFile(input.text, input.data);", text=text, data=data_of(news_tree())
    )
    assert cause in result["error"]


@pytest.mark.parametrize("names", [["a", "b"], list("abcde"), [f"2024-0{k}" for k in range(1, 9)]])
def test_findings_are_those_of_trends(names):
    rng, tree = np.random.default_rng(0), star_tree([f"w{k}" for k in range(12)])
    rates = rng.uniform(2, 60, (12, 1)) * rng.choice([1, 1, 1, 1, 1.6, 3], (12, len(names)))
    counts = rng.poisson(rates)
    counts[0], counts[1, 1:] = 0, 0
    topic, group = np.repeat(np.indices(counts.shape).reshape(2, -1), counts.ravel(), axis=1)
    paths = np.column_stack([0 * topic, topic + 1])
    wanted = trends.findings(trends.count(tree, paths, [names[k] for k in group]))
    body = """return findingsIn(input.counts, input.sizes, input.names.length > 5).map(
        (finding) => `“w${finding.position}” ${claimOf(finding, input.names)}`);"""
    found = run(body, counts=counts.tolist(), sizes=counts.sum(axis=0).tolist(), names=names)
    assert 0 < len(found) < 11
    assert found == [finding.sentence for finding in wanted]
