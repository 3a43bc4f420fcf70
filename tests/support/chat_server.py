"""A stand-in for an OpenAI-compatible server, on the loopback."""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def data(self):
        return json.loads(self.body["messages"][1]["content"])


def completion(content, finish_reason="stop", **fields):
    message = {"role": "assistant", "content": content, **fields}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


def error(status, message="no", code=None, **headers):
    """Asks to be tried again at once, so that no test waits."""
    return status, {"error": {"message": message, "code": code}}, {"retry-after-ms": "1", **headers}


def name_for(topic):
    """Unlike any other topic's."""
    return "N" + hashlib.sha256(json.dumps(topic).encode()).hexdigest()[:12]


def naming(request, **changes):
    name = name_for(request.data["topic"])
    reply = {"name": name, "description": f"About {name}.", "has_subject": True}
    return completion(json.dumps(reply | changes))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.requests.append(request)
        status, reply, *headers = self.server.answer(request) or naming(request)
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **dict(*headers)}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Set `answer` to a function of the request. Where that gives None, the topic gets a name."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.answer = [], lambda request: None
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.host}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
