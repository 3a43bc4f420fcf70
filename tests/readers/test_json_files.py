import json

import pandas as pd
import pytest

from hlda.readers import read

TEXTS = ["The parcel arrived two days late", "Nobody answered my refund request", "The app crashes"]
RECORDS = [{"id": name, "body": text} for name, text in zip("abc", TEXTS, strict=True)]


def lines(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize("orient", ["split", "records", "index", "columns", "values", "table"])
@pytest.mark.parametrize("indent", [0, 2])
@pytest.mark.parametrize("name", ["text", "remarks"])
def test_what_pandas_writes(write, orient, indent, name):
    frame = pd.DataFrame({"stars": [1, 2, 3], name: TEXTS})
    corpus = read(write("a.json", frame.to_json(orient=orient, indent=indent)))
    assert corpus.documents == TEXTS
    assert ["1", "2", "3"] in corpus.columns.values()


@pytest.mark.parametrize(
    "content",
    [
        RECORDS,
        {"id": list("abc"), "body": TEXTS},
        dict(zip("abc", TEXTS, strict=True)),
        {"count": 3, "tickets": RECORDS},
        {"data": RECORDS, "includes": {"users": [{"bio": "I write about many things"}]}},
        {"data": {"children": [{"kind": "t1", "data": record} for record in RECORDS]}},
        {"hits": {"hits": [{"_id": r["id"], "_source": {"body": r["body"]}} for r in RECORDS]}},
        lines({"_id": {"$oid": r["id"]}, "body": r["body"]} for r in RECORDS),
        lines([{"data": RECORDS[:2]}, {"data": RECORDS[2:]}, {"meta": {}}]),
        "".join(json.dumps(record, indent=1) for record in RECORDS),
    ],
)
def test_records_wherever_they_are(write, content):
    corpus = read(write("a.json", content))
    assert (corpus.ids, corpus.documents) == (list("abc"), TEXTS)


@pytest.mark.parametrize(
    ("name", "content"), [("a.json", TEXTS), ("a.txt", TEXTS), ("a.json", {"comments": TEXTS})]
)
def test_an_array_of_strings(write, name, content):
    assert read(write(name, content)).documents == TEXTS


def test_nested_fields_by_their_paths(write):
    records = [{"data": {"title": text, "user": {"id": 7}, "tags": ["x", "y"]}} for text in TEXTS]
    corpus = read(write("a.jsonl", lines(records)), text_column="data.title")
    assert (corpus.ids, corpus.documents) == (["1", "2", "3"], TEXTS)
    assert corpus.columns == {"data.user.id": ["7"] * 3, "data.tags": ["x; y"] * 3}


def test_rival_arrays_are_listed_and_chosen_by_path(write):
    path = write("a.json", {"posts": RECORDS[:1], "replies": RECORDS[1:]})
    with pytest.raises(ValueError, match="any of 'posts', 'replies'"):
        read(path)
    assert read(path, text_column="replies.body").documents == TEXTS[1:]


@pytest.mark.parametrize(("n_lacking", "options"), [(1, {}), (1500, {"text_column": "body"})])
def test_records_without_the_text_keep_their_places(write, n_lacking, options):
    corpus = read(write("a.jsonl", lines([{"id": "x"}] * n_lacking + RECORDS)), **options)
    assert corpus.documents == [""] * n_lacking + TEXTS
    assert corpus.notes[-1].startswith(f"{n_lacking:,} record(s) without a text")


def test_half_an_emoji_in_a_name_or_value_can_be_written_again(write):
    corpus = read(write("a.jsonl", '{"text": "a", "b\\ud83d": "c\\ud83d"}\n'))
    assert corpus.columns == {"b\ufffd": ["c\ufffd"]}


def test_the_limit_on_nesting(write):
    def nested(depth):
        return write("a.jsonl", '{"a":' * (depth - 1) + '{"text": "deep"}' + "}" * (depth - 1))

    assert read(nested(100)).documents == ["deep"]
    with pytest.raises(ValueError, match="limit is 100 levels"):
        read(nested(101))


def test_the_script_of_an_archive_of_tweets(write):
    tweets = [{"tweet": {"id": r["id"], "full_text": r["body"]}} for r in RECORDS]
    corpus = read(write("tweets.js", f"window.YTD.tweets.part0 = {json.dumps(tweets, indent=2)};"))
    assert (corpus.ids, corpus.documents) == (list("abc"), TEXTS)


def test_a_title_is_joined_only_to_the_body_beside_it(write):
    records = [{"fields": {"summary": "No luck", "description": text}} for text in TEXTS]
    assert read(write("a.json", {"issues": records})).documents[0] == f"No luck\n\n{TEXTS[0]}"
    records = [{"body": text, "milestone": {"title": "The next release"}} for text in TEXTS]
    assert read(write("a.json", records)).documents == TEXTS


def test_a_folder_of_records_is_its_records(write, tmp_path):
    write("1.json", RECORDS[0] | {"replies": [{"body": "We will look into it"}]})
    write("2.json", {"count": 1, "tickets": RECORDS[1:2]})
    write("3.jsonl", lines(RECORDS[2:]))
    write("README.txt", "Exported today")
    corpus = read(tmp_path)
    assert (corpus.ids, corpus.documents) == (list("abc"), TEXTS)
    assert corpus.columns["file"] == ["1.json", "2.json", "3.jsonl"]
