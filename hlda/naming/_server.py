"""Gets replies from an OpenAI-compatible server, or from the cache of those that it gave before."""

from __future__ import annotations

import ipaddress
import json
import os
from contextlib import ExitStack
from functools import cached_property
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

from hlda._utils.arguments import require
from hlda._utils.cache import Cache
from hlda._utils.printing import shortened
from hlda.naming._prompts import SCHEMA, BadReply, Prompt, Reply, plain, read_reply

_USUAL_KEY = "OPENAI_API_KEY"
_RETRIES = 4  # by the client, which waits as Retry-After says or else ever longer
_ATTEMPTS = 3  # at a reply that can be used
_MAX_OUTAGES = 3  # topics in a row that got no reply at all
_TOKENS, _MOST_TOKENS = 400, 6400  # a reasoning model counts its thoughts too


class ServerError(OSError):
    """The server cannot serve any topic. The replies so far are in the cache."""


class NoName(Exception):
    """One topic got no reply that can be used. The message says why."""


class Address(NamedTuple):
    url: str
    host: str  # with its port, and without a password
    is_local: bool
    is_encrypted: bool

    @classmethod
    def of(cls, url: Any) -> Address:
        parts = urlsplit(url if isinstance(url, str) else "")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError(
                f"The server must be an address such as http://localhost:8080/v1; got {url!r}."
            )
        try:
            is_local = ipaddress.ip_address(parts.hostname).is_loopback
        except ValueError:
            is_local = parts.hostname == "localhost"
        host = parts.hostname + (f":{parts.port}" if parts.port else "")
        base = url.rstrip("/").removesuffix("/chat/completions")
        return cls(base, host, is_local, parts.scheme == "https")


class Server(ExitStack):
    """One run's requests. The client is made for the first of them, and closed on exit."""

    def __init__(self, address: Address, llm: str, key_variable: str | None, timeout: float):
        super().__init__()
        self._address, self._llm, self._timeout = address, llm, timeout
        self._key_variable, self._key = key_variable or _USUAL_KEY, _key(address, key_variable)
        self._cache = Cache("replies", json.dumps([address.url, llm]))
        self._is_plain = False  # whether it has refused the optional fields of a request
        self._tokens, self._n_outages, self._has_answered = _TOKENS, 0, False

    def __enter__(self) -> Self:
        return self

    def ask(self, prompt: Prompt) -> Reply:
        if cached := dict(self._cache.get([str(prompt)])):
            return read_reply(cached[str(prompt)].decode(), ())
        instructions = prompt.instructions
        for _ in range(_ATTEMPTS):
            try:
                reply = read_reply(self._text(instructions, prompt.data), prompt.excerpts)
            except BadReply as error:
                fault = str(error)
                instructions = f"{prompt.instructions}\nYour last reply was not used: {fault}."
            else:
                self._cache.put({str(prompt): json.dumps(reply._asdict()).encode()})
                return reply
        raise NoName(f"the reply could not be used: {fault}")

    @cached_property
    def _client(self) -> Any:
        openai = require("openai", extra="naming")
        # A redirect, or a proxy for a local server, would take the excerpts to another host.
        http = openai.DefaultHttpxClient(
            follow_redirects=False, trust_env=not self._address.is_local
        )
        return self.enter_context(
            openai.OpenAI(
                base_url=self._address.url,
                api_key=self._key or "none",
                timeout=self._timeout,
                max_retries=_RETRIES,
                http_client=http,
            )
        )

    def _text(self, instructions: str, data: str) -> str:
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
        try:
            completion = json.loads(self._post(messages))
        except (ValueError, RecursionError):
            completion = None
        match completion:
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                self._has_answered = True
            case _ if self._has_answered:
                raise BadReply("it was not a chat completion")
            case _:
                raise self._stopped("gave no chat completion. Its address usually ends in /v1")
        if message.get("refusal") or choice.get("finish_reason") == "content_filter":
            raise NoName("the language model refused")
        if choice.get("finish_reason") == "length":
            self._tokens = min(4 * self._tokens, _MOST_TOKENS)
            raise BadReply("it was cut off")
        return content if isinstance(content := message.get("content"), str) else ""

    def _post(self, messages: list[dict[str, str]]) -> bytes:
        openai = require("openai", extra="naming")
        create = self._client.chat.completions.with_raw_response.create
        schema = {"name": "topic", "strict": True, "schema": SCHEMA}
        optional = {
            "response_format": {"type": "json_schema", "json_schema": schema},
            "max_completion_tokens": self._tokens,
            "temperature": 0.2,
        }
        fault = ""
        for fields in [{}] if self._is_plain else [optional, {}]:
            try:
                response = create(model=self._llm, messages=messages, **fields)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                fault = self._said(error)
            except openai.APIStatusError as error:
                raise self._after_status(error) from None
            except openai.APITimeoutError:
                raise self._after_outage(f"gave no reply in {self._timeout:g} s") from None
            except openai.APIConnectionError as error:
                fault = self._safe(f"could not be reached ({error.__cause__})")
                stop = self._after_outage if self._has_answered else self._stopped
                raise stop(fault) from None
            else:
                self._is_plain, self._n_outages = not fields, 0
                return response.http_response.content
        raise NoName(f"the server {fault}")

    def _after_status(self, error: Any) -> Exception:
        status, said = error.status_code, self._said(error)
        if status in (401, 403):
            sent = "It was sent the" if self._key else "It was sent no"
            return self._stopped(f"{said}. {sent} key from {self._key_variable}")
        if status == 404:
            return self._stopped(f"{said}. Check the model's name, and /v1 in the address")
        if status < 400:
            return self._stopped(f"{said}, a redirect. Give the address that it leads to")
        if status == 402 or error.code == "insufficient_quota":  # waiting does not help
            return self._stopped(said)
        return self._after_outage(said)

    def _after_outage(self, fault: str) -> Exception:
        self._n_outages += 1
        is_down = self._n_outages >= _MAX_OUTAGES
        return self._stopped(fault) if is_down else NoName(f"the server {fault}")

    def _stopped(self, fault: str) -> ServerError:
        kept = " The replies so far are kept for the next run." if self._has_answered else ""
        return ServerError(f"The server at {self._address.host} {fault}.{kept}")

    def _said(self, error: Any) -> str:
        message = error.body.get("message") if isinstance(error.body, dict) else error.body
        return f"answered {error.status_code}" + (
            f" ({self._safe(str(message))})" if message else ""
        )

    def _safe(self, message: str) -> str:
        return shortened(plain(message.replace(self._key, "[key]") if self._key else message), 200)


def _key(address: Address, variable: str | None) -> str | None:
    """The usual variable may be set for another service, so it never travels in the clear."""
    if variable is None and not (address.is_local or address.is_encrypted):
        return None
    key = os.environ.get(variable or _USUAL_KEY, "").strip()
    if variable and not key:
        raise ValueError("The environment variable that was named for the key is not set.")
    if not (key.isascii() and key.isprintable()):
        raise ValueError(f"{variable or _USUAL_KEY} holds characters that no key has.")
    return key or None
