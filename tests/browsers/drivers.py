"""Debian's Firefox and WebKit, which Playwright cannot drive: it needs builds of its own.

Both take WebDriver's commands. WebKit takes them over HTTP. Debian has no geckodriver, so Firefox
gets them through its built-in Marionette server.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection

import pytest

from tests.site.fixtures import DESKTOP, PATIENCE_MS

FIREFOX_SETTINGS = {
    "marionette.port": 0,
    # With no names to look up, the browser's own services reach no host.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
}
# `until` polls for a condition, and a script that throws gives its error in place of its result.
WRAPPER = """const [argument, done] = arguments;
const find = (selector) => document.querySelector(selector);
const until = async (isMet) => {
  while (!isMet()) await new Promise((later) => setTimeout(later, 50));
};
(async () => { %s })()
  .then((result) => done({ result }), (error) => done({ error: `${error}` }));"""


class Browser:
    def __init__(self, send):
        self.send = send
        send("SetTimeouts", {"script": PATIENCE_MS})
        send("SetWindowRect", DESKTOP)

    def open(self, address):
        self.send("Navigate", {"url": "about:blank"})
        self.send("Navigate", {"url": address})

    def run(self, body, argument=None):
        """The result of an async function with this body."""
        reply = self.send("ExecuteAsyncScript", {"script": WRAPPER % body, "args": [argument]})
        assert "error" not in reply, reply
        return reply.get("result")


@contextmanager
def firefox(folder):
    settings = (
        f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in FIREFOX_SETTINGS.items()
    )
    (folder / "user.js").write_text("\n".join(settings))
    options = ["--headless", "--marionette", "--no-remote", "--profile", folder]
    with _running([_program("firefox-esr", "firefox"), *options], HOME=folder):
        port = _once_ready(lambda: int((folder / "MarionetteActivePort").read_text()))
        with socket.create_connection(("127.0.0.1", port)) as line, line.makefile("rb") as replies:

            def receive():
                return json.loads(
                    replies.read(int(b"".join(iter(lambda: replies.read(1) or b":", b":"))))
                )

            def send(command, parameters):
                message = json.dumps([0, 1, f"WebDriver:{command}", parameters])
                line.sendall(f"{len(message)}:{message}".encode())
                _, _, error, reply = receive()
                assert error is None, error
                return reply and reply.get("value")

            receive()
            send("NewSession", {})
            yield Browser(send)


WEBDRIVER_PATHS = {
    "SetTimeouts": "timeouts",
    "SetWindowRect": "window/rect",
    "Navigate": "url",
    "ExecuteAsyncScript": "execute/async",
}


@contextmanager
def webkit(folder):
    driver, screen = _program("WebKitWebDriver"), _program("Xvfb")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]

    def post(path, parameters):
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("POST", path, json.dumps(parameters))
        with connection.getresponse() as reply:
            value = json.load(reply)["value"]
        connection.close()
        assert reply.status == 200, value
        return value

    with ExitStack() as running:
        size = ["-screen", "0", "{width}x{height}x24".format(**DESKTOP)]
        display = running.enter_context(_running([screen, "-displayfd", "1", *size]))
        settings = {
            "DISPLAY": f":{int(display.stdout.readline())}",
            "HOME": folder,
            "NO_AT_BRIDGE": 1,
            "WEBKIT_DISABLE_COMPOSITING_MODE": 1,
        }
        running.enter_context(_running([driver, f"--port={port}"], **settings))
        session = _once_ready(lambda: post("/session", {"capabilities": {}}))["sessionId"]
        yield Browser(
            lambda name, given: post(f"/session/{session}/{WEBDRIVER_PATHS[name]}", given)
        )


def _program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"{names[0]} is not on PATH, so the site was NOT tested with it")


@contextmanager
def _running(command, **settings):
    """A process in a group of its own, which ends with all that it started."""
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    output = subprocess.PIPE if "-displayfd" in command else subprocess.DEVNULL
    options = {"stdout": output, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(command, env=environment, **options) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def _once_ready(attempt):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while True:
        try:
            return attempt()
        except (FileNotFoundError, ConnectionRefusedError, ValueError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
