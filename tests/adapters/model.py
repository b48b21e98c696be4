"""A scripted model on loopback, behind any of the three APIs."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.adapters import apis
from tests.adapters.scripts import gas_calls, parsed, world_script

PATIENCE = 240
_SOON = {"retry-after-ms": "10"}


def scripted(messages):
    """The calls that the scripts make next."""
    if "Game of Life" in messages[0]["content"]:
        return gas_calls(messages[-1]["content"])
    results = [parsed(m["content"]) for m in messages if m["role"] == "tool"]
    script = world_script()
    calls = next(script)
    while results:
        calls, results = script.send(results[: len(calls)]), results[len(calls) :]
    return calls


class Model:
    """Numbers each conversation by the text of its first reply.

    `faults` maps a turn to what happens the first time that each conversation asks for it: a
    status, "empty", or the bytes of a body. The first `doomed` conversations get nothing but
    errors from turn 1 on. No first reply is sent until `together` conversations are waiting.

    A provider is imitated by `refuse(request)`, which may return a status and a body to send in
    place of the reply, and by `edit(request, body)`, which changes a chat completion in place.
    The attribute `edit_stream(request, events)` returns the text of a stream to send instead.
    """

    def __init__(self, act=scripted, faults=None, together=1, doomed=0, refuse=None, edit=None):
        self.act, self.faults, self.doomed = act, faults or {}, doomed
        self.refuse, self.edit = refuse or (lambda request: None), edit or (lambda *_: None)
        self.edit_stream = lambda request, events: events
        self.received = []
        """The path, headers and body of every request. `requests` has those not refused."""
        self.requests, self.latest, self.faults_served = [], {}, set()
        self.gathering = threading.Barrier(together, timeout=PATIENCE)
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def results(self, number):
        return [m["content"] for m in self.latest[number] if m["role"] == "tool"]

    def respond(self, request):
        messages = request["messages"]
        replies = [message for message in messages if message["role"] == "assistant"]
        with self._lock:
            self.requests.append(request)
            number = int(re.search(r"\d+", replies[0]["content"])[0]) if replies else None
            number = len(self.latest) if number is None else number
            self.latest[number] = messages
        turn = len(replies)
        if not turn:
            self.gathering.wait()
        elif number < self.doomed:
            return 500
        if turn in self.faults and (number, turn) not in self.faults_served:
            self.faults_served.add((number, turn))
            fault = self.faults[turn]
            return {"role": "assistant", "content": None} if fault == "empty" else fault
        calls = self.act(messages)
        return calls if isinstance(calls, int | dict) else _reply(number, calls)


def _reply(number, calls):
    entries = []
    for call in calls:
        sent = call.sent if isinstance(call.sent, str) else json.dumps(call.sent)
        id = entries[-1]["id"] if call.is_retry else f"call_{len(entries)}"
        function = {"name": call.name, "arguments": sent}
        entries.append({"id": id, "type": "function", "function": function})
    reply = {"role": "assistant", "content": f"Conversation {number}."}
    return reply | {"tool_calls": entries} if entries else reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model, path = self.server.model, self.path.split("?")[0]
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model.received.append((path, self.headers, request))
        if refusal := model.refuse(request):
            status, body, *headers = refusal
            return self._send(status, json.dumps(body).encode(), *headers)
        read, write = apis.BY_PATH[path]
        outcome = model.respond(request | {"messages": read(request)})
        if isinstance(outcome, bytes):
            return self._send(200, outcome, _SOON)
        if isinstance(outcome, int):
            reason = "maximum context length exceeded" if outcome == 400 else "scripted failure"
            return self._send(outcome, json.dumps({"error": {"message": reason}}).encode(), _SOON)
        body = write(request, outcome)
        if request.get("stream"):
            body = model.edit_stream(request, body)
            return self._send(200, body.encode(), {"Content-Type": "text/event-stream"})
        model.edit(request, body)
        return self._send(200, json.dumps(body).encode())

    def _send(self, status, body, headers=None):
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
