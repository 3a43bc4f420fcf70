import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hlda._input.outline import Outline, check_outline
from hlda.outlines import format_outline, parse_outline

BANK = {
    "Cards": {"Fees": ["fee", "top up"], "Lost": ["lost", "stolen"]},
    "Loans": ["loan", "rate"],
}


def test_an_outline_is_laid_flat_with_parents_first():
    outline = {
        "Cards": {"": ["card"], "Fees": "fee, top up", "Lost": None},
        "Loans": np.array(["loan", " rate", "loan", ""]),
        "Apps": {"phone", "app"},
    }
    flat = check_outline(outline, depth=3)
    assert flat == Outline(
        names=("Cards", "Fees", "Lost", "Loans", "Apps"),
        parent=(-1, 0, 0, -1, -1),
        level=(1, 2, 2, 1, 1),
        seeds=(("card",), ("fee", "top up"), (), ("loan", "rate"), ("app", "phone")),
    )
    assert flat.depth == 3
    assert check_outline(None) == check_outline({}) == Outline()


@pytest.mark.parametrize(
    ("outline", "cause"),
    [
        (["Cards", "Loans"], "must map names"),
        ({"A": {"Other": []}, "B": {"Other": []}}, "'Other' twice, under 'A' and under 'B'"),
        ({"A": {"A": []}}, "'A' twice, at the top and under 'A'"),
        ({"A": {"B": {"C": []}}}, "deeper than depth=3: 'C'"),
        ({3: ["fee"]}, "3 at the top"),
        ({"": ["fee"]}, "a name must be text"),
        ({"A": ["fee", 5]}, "seeds of 'A'.*got 5"),
        ({"A": 5}, "seeds of 'A'.*got 5"),
        ({"A": [{"B": []}]}, "Subtopics go in a mapping"),
    ],
)
def test_a_faulty_outline_is_refused_with_its_cause(outline, cause):
    with pytest.raises(ValueError, match=cause):
        check_outline(outline, depth=3)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(BANK),
        "\ufeff" + json.dumps(BANK, indent=2),
        "Cards\n  Fees: fee, top up\n  Lost: lost, stolen\nLoans: loan, rate\n",
        "Cards:\r\n\tFees:fee,top up\r\n    Lost : lost; stolen,\r\n\r\nLoans: loan, rate",
        "  - Cards\n    * Fees: fee, top up\n    * Lost: lost, stolen\n  - Loans: loan, rate",
        "•\tCards\n\to\tFees: fee, top up\n\to\tLost: lost, stolen\n•\tLoans: loan, rate",
        "1. Cards\n   a) Fees - fee, top up\n   b) Lost – lost, stolen\n2. Loans (loan, rate)",
        "1 Cards\n1.1 Fees: fee, top up\n1.2 Lost: lost, stolen\n2 Loans: loan, rate",
        "# Bank\n## Cards\n- **Fees**: fee, top up\n- **Lost:** lost, stolen\n## Loans\nloan, rate",
        '---\nCards:\n  Fees: [fee, \'top up\']\n  Lost: ["lost", "stolen"]\nLoans: [loan, rate]',
        "Cards\n\tFees\tfee\ttop up\n\tLost\tlost\tstolen\nLoans\tloan\trate\t\t",
        "Cards\n  Fees\n    fee, top up\n  Lost\n    lost, stolen\nLoans\n  loan, rate",
        "Cards\n\u3000Fees：fee、top up\n\u3000Lost：lost，stolen\nLoans：loan；rate",
    ],
)
def test_lists_as_people_type_them_give_one_outline(text):
    assert parse_outline(text) == BANK


@pytest.mark.parametrize(
    "name",
    ["2024 budget", "2.4 GHz", "Cards - lost", "Fees (abroad)", "Food, drink", "9:30 call", "C#"],
)
def test_marks_inside_a_name_stay_in_it(name):
    assert parse_outline(f"{name}\nLoans") == {name: [], "Loans": []}
    assert parse_outline(f"- {name}: a, b") == {name: ["a", "b"]}


def test_a_pasted_outline_loses_its_fence_and_hard_spaces():
    assert parse_outline(f"```json\n{json.dumps(BANK, indent=2)}\n```\n") == BANK
    assert parse_outline("```\nTop\xa0up: add\xa0money\n```") == {"Top up": ["add money"]}


def test_a_topic_with_children_keeps_its_own_seeds():
    assert parse_outline("Cards: card\n  Fees: fee") == {"Cards": {"": ["card"], "Fees": ["fee"]}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "names no topic"),
        ("{}", "names no topic"),
        ('{"A": ["a"],}', "not valid JSON.*line 1"),
        ('// Ours\n{\n  "A": ["a"]\n}', "not valid JSON.*line 1"),
        ('{"A":' * 100_000, "not valid JSON"),
        ('{"A": ["a"], "A": ["b"]}', "'A' twice"),
        ('["A", "B"]', "must map names"),
        ("A: a\nB: b\n\nA: c", "'A' twice, on lines 1 and 4"),
        ("A\n    B\n  C", "Line 3.*does not line up"),
        ("A\n: b, c", "Line 2.*no name"),
        ("\n".join(" " * k + f"T{k}" for k in range(2000)), "Line 33.*levels deep"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_outline(text)


AWKWARD = st.text("ao1 .:：,-*#\"'[](){\\\t\n\x1b\u2028é中", min_size=1, max_size=6).filter(
    str.strip
)


@settings(max_examples=300)
@given(st.lists(st.tuples(AWKWARD, st.lists(AWKWARD, max_size=3), st.integers(0, 3)), min_size=1))
def test_any_outline_survives_being_written_and_read(rows):
    path = [{}]
    for name, (seeds, level) in {name: rest for name, *rest in rows}.items():
        del path[level + 1 :]
        path.append(path[-1].setdefault(name, {"": seeds}))
    assert check_outline(parse_outline(format_outline(path[0]))) == check_outline(path[0])
