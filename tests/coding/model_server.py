"""A loopback server that speaks the System One and chat formats, and injects faults on request."""

import json
import threading
import time
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "test-key-1f0c"


def probability(text, question):
    """What the server answers, so that a test can tell which text an answer belongs to."""
    if question == "pii_residual":
        return 0.9 if "nickname" in text else 0.01
    return 0.95 if question.split("_")[0] in text else (zlib.crc32(text.encode()) % 40 + 1) / 100


@dataclass
class Fault:
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    body: bytes | None = None
    answers: dict = field(default_factory=dict)  # None leaves an answer out
    model: str = "model-1.0"
    usage: bool = True
    hang_up: bool = False


@dataclass
class Request:
    text: str
    content: bytes
    at: float

    @property
    def body(self):
        return json.loads(self.content)


class ModelServer(ThreadingHTTPServer):
    """`fault(number, text)` may return a `Fault` for a request. Requests count from 0."""

    request_queue_size = 256

    def __init__(self, latency=0.0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.latency, self.requests, self.lock = latency, [], threading.Lock()
        self.fault = lambda number, text: None

    def url(self, scorer):
        return f"http://127.0.0.1:{self.server_port}" + ("/v1" if scorer == "chat" else "")

    @property
    def texts(self):
        return [request.text for request in self.requests]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        try:
            super().handle()
        except ConnectionError, json.JSONDecodeError:
            return  # The client timed out or was killed.

    def do_POST(self):
        body = json.loads(sent := self.rfile.read(int(self.headers["content-length"])))
        text = body["state"] if "state" in body else body["messages"][-1]["content"]
        with self.server.lock:
            self.server.requests.append(Request(text, sent, time.monotonic()))
            fault = self.server.fault(len(self.server.requests) - 1, text) or Fault()
        build = {"/v1/systemone": system_one, "/v1/chat/completions": chat}.get(self.path)
        if self.headers["authorization"] != f"Bearer {KEY}" or not build:
            fault = Fault(401 if build else 404)
        time.sleep(self.server.latency + fault.delay)
        if fault.hang_up:
            self.close_connection = True
            return
        # Real servers quote the request in their errors too.
        reply = {"error": {"message": f"{text} {self.headers['authorization']}"}}
        if fault.status == 200:
            reply = build(body, text, fault)
        content = json.dumps(reply).encode() if fault.body is None else fault.body
        self.send_response(fault.status)
        own = {"content-type": "application/json", "content-length": len(content)}
        for name, value in (own | fault.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


def answers(options, text, fault):
    """A choice picks the first option that the text names, else its last."""
    given = {}
    for name, keys in options.items():
        best = next((key for key in keys if key in text), keys[-1]) if keys else None
        shares = {key: 0.01 + (key == best) * (1 - 0.01 * len(keys)) for key in keys}
        given[name] = shares or probability(text, name)
    return {name: value for name, value in (given | fault.answers).items() if value is not None}


def tokens(questions, text):
    return round(171 + 121.5 * questions + 0.236 * len(text))


def system_one(body, text, fault):
    questions, options = body["questions"], {}
    for name, question in questions.items():
        assert set(question) <= {"type", "instructions", "criteria"}
        criteria = question.get("criteria", [])
        levels = [str(level) for level in range(len(criteria))]
        options[name] = {"noul": [], "choice": list(criteria), "score": levels}[question["type"]]
    given = {}
    for name, value in answers(options, text, fault).items():
        kind = questions[name]["type"]
        given[name] = {"type": kind, kind: value}
        if kind != "noul":
            best = max(value, key=value.get)
            given[name] |= {kind: best, "confidence": value[best], "probabilities": value}
        if kind == "score":
            legend = dict(enumerate(questions[name]["criteria"]))
            given[name] |= {kind: float(best), "legend": legend}
    usage = {"input_tokens": tokens(len(questions), text), "output_tokens": len(questions)}
    return {"model": fault.model, "answers": given, "usage": usage if fault.usage else {}}


def chat(body, text, fault):
    asked = body["response_format"]["json_schema"]["schema"]["properties"]
    options = {name: list(schema.get("properties", [])) for name, schema in asked.items()}
    message = {"role": "assistant", "content": json.dumps(answers(options, text, fault))}
    usage = {"prompt_tokens": tokens(len(asked), text), "completion_tokens": len(asked)}
    return {
        "id": "completion-1",
        "object": "chat.completion",
        "created": 0,
        "model": fault.model,
        "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
        "usage": usage if fault.usage else None,
    }
