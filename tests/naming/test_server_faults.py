"""Keys, the cache of replies, and each way in which a server or its model can fail."""

import json
import threading
import time

import pytest
from chat_server import completion, error, naming, serving

from hlda.encoders import cache_folder
from hlda.naming import Namer, NamingWarning, ServerError
from hlda.naming._server import Address, _key

pytestmark = pytest.mark.filterwarnings("error::hlda.naming.NamingWarning")


def on_first_topic(server, reply, times=99):
    def answer(request):
        if request.data == server.requests[0].data and len(server.requests) <= times:
            return reply(request) if callable(reply) else reply

    server.answer = answer


@pytest.mark.parametrize(
    ("reply", "reason", "n_requests"),
    [
        (error(429, "Slow down"), r"answered 429 \(Slow down\)", 5),
        (error(503), "answered 503", 5),
        (error(400, "Context too long"), "Context too long", 2),
        (completion(None, refusal="I cannot help."), "refused", 1),
        (completion("", "content_filter"), "refused", 1),
        (completion(None), "empty", 3),
        (completion('{"name": "Late", "description": "Parcels that"}', "length"), "cut off", 3),
        (completion("Late parcels"), "not a JSON object", 3),
        (completion('{"name": ["Late"], "description": "Late."}'), "not a JSON object", 3),
        (lambda request: naming(request, name="12"), "name had no words", 3),
        (lambda request: naming(request, name="word " * 20), "longer than 80", 3),
        (lambda r: naming(r, description=r.data["topic"]["excerpts"][0]), "copied an excerpt", 3),
    ],
)
def test_a_topic_that_fails_keeps_its_name_and_only_it_and_those_above_are_asked_again(
    model, tickets, namer, server, reply, reason, n_requests
):
    on_first_topic(server, reply)
    before, fresh = model.tree_, model.edit([])
    with pytest.warns(NamingWarning, match=reason):
        tree = model.name_topics(namer, tickets).tree_
    (topic,) = namer.failures_
    assert tree.label(topic) == before.label(topic) and topic not in tree.descriptions
    assert len(tree.custom_labels) == 6 and len(server.requests) == 6 + n_requests
    server.requests.clear()
    server.answer = lambda request: None
    assert len(fresh.name_topics(namer, tickets).tree_.custom_labels) == 7
    assert len(server.requests) <= 4  # the topic, its parent, that one's neighbour and the root


@pytest.mark.parametrize("reply", [error(500), completion(""), completion("{", "length")])
def test_a_passing_fault_costs_one_more_request(model, tickets, namer, server, reply):
    on_first_topic(server, reply, times=1)
    assert len(model.name_topics(namer, tickets).tree_.custom_labels) == 7
    first, second = (request.body["max_completion_tokens"] for request in server.requests[:2])
    assert len(server.requests) == 8 and (second > first) == ("length" in str(reply))


def test_a_rate_limit_is_waited_out(model, tickets, namer, server, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    on_first_topic(server, (*error(429)[:2], {"Retry-After": "7"}), times=1)
    assert len(model.name_topics(namer, tickets).tree_.custom_labels) == 7
    assert sum(waits) == pytest.approx(7, abs=0.5)


def test_a_server_that_never_replies_stops_the_run(model, tickets, server, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    done = threading.Event()
    server.answer = lambda request: done.wait() and None
    try:
        with pytest.raises(ServerError, match=r"gave no reply in 0\.02 s"):
            model.name_topics(Namer(server.url, "small", timeout=0.02), tickets)
    finally:
        done.set()


def test_a_server_that_has_gone_is_named(model, tickets, server, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    with serving() as gone:
        namer = Namer(gone.url, "small")
    with pytest.raises(ServerError, match=f"{gone.host} could not be reached"):
        model.name_topics(namer, tickets)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(401, "Bad key sk-secret"), r"Bad key \[key\].*key from OPENAI_API_KEY"),
        (error(404, "No such model"), "No such model.*Check the model's name"),
        (error(429, "Pay up", "insufficient_quota"), "Pay up"),
        ((200, b"<html>Welcome</html>"), "no chat completion"),
    ],
)
def test_a_fault_that_no_topic_escapes_stops_at_once(
    model, tickets, namer, server, monkeypatch, reply, cause
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    server.answer = lambda request: reply
    with pytest.raises(ServerError, match=cause):
        model.name_topics(namer, tickets)
    assert all(request.data == server.requests[0].data for request in server.requests)
    assert not model.tree_.custom_labels


def test_a_stopped_run_goes_on_where_it_was(model, tickets, namer, server):
    server.answer = lambda request: error(502) if len(server.requests) > 3 else None
    with pytest.raises(ServerError, match="replies so far are kept"):
        model.name_topics(namer, tickets)
    server.answer, n_before = lambda request: None, len(server.requests)
    assert len(model.name_topics(namer, tickets).tree_.custom_labels) == 7
    assert len(server.requests) == n_before + 4
    assert b"courier" not in (cache_folder() / "replies.sqlite").read_bytes()
    model.name_topics(Namer(server.url, "large"), tickets, overwrite=True)
    assert len(server.requests) == n_before + 4 + 7


def test_excerpts_go_to_no_other_host_by_a_redirect_or_a_proxy(
    model, tickets, namer, server, monkeypatch
):
    with serving() as other:
        monkeypatch.setenv("http_proxy", f"http://{other.host}")
        monkeypatch.setenv("no_proxy", "")
        server.answer = lambda request: error(307, Location=f"{other.url}/chat/completions")
        with pytest.raises(ServerError, match="a redirect"):
            model.name_topics(namer, tickets)
    assert len(server.requests) == 1 and not other.requests


def test_a_server_without_schemas_is_asked_plainly(model, tickets, namer, server):
    def answer(request):
        if "response_format" in request.body:
            return error(400, "Unknown field")
        content = naming(request)[1]["choices"][0]["message"]["content"]
        return completion(f"<think>{{hm}}</think>Sure!\n```json\n{content}\n```")

    server.answer = answer
    assert len(model.name_topics(namer, tickets).tree_.custom_labels) == 7
    assert [sorted(request.body) for request in server.requests[1:]] == [["messages", "model"]] * 7


def test_a_reply_stays_one_line_of_text(model, tickets, namer, server):
    reply = {"name": "**<b>Late\x1b\n\u202eparcels\ud83d</b>**", "description": "=1+1\r\nso\x00"}
    on_first_topic(server, completion(json.dumps(reply | {"op": "drop"})))
    tree = model.name_topics(namer, tickets).tree_
    assert "<b>Late parcels </b>" in tree.custom_labels.values()
    assert "=1+1 so" in tree.descriptions.values() and not namer.proposals_["edits"]


def test_the_key_comes_from_the_environment(model, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "usual")
    monkeypatch.setenv("MY_KEY", "mine\n")
    for variable, key in (None, "usual"), ("MY_KEY", "mine"):
        model.name_topics(Namer(server.url, key, key_variable=variable), overwrite=True)
        request = server.requests[-1]
        assert request.headers["authorization"] == f"Bearer {key}"
        assert (request.path, request.body["model"]) == ("/v1/chat/completions", key)
    with pytest.raises(ValueError, match="not set") as raised:
        model.name_topics(Namer(server.url, "small", key_variable="sk-pasted"))
    assert "sk-pasted" not in str(raised.value)


def test_the_usual_key_does_not_cross_a_network_in_the_clear(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "usual")
    clear, encrypted = (Address.of(f"{scheme}://llm.invalid/v1") for scheme in ("http", "https"))
    assert _key(clear, None) is None
    assert _key(encrypted, None) == _key(clear, "OPENAI_API_KEY") == "usual"
