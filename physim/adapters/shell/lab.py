"""The lab's tools, from Python or from a shell. This needs only the standard library.

    python lab.py '{"op": "status"}'      prints the reply, shortened to suit a reader
    python lab.py data > data.json        every reading that you have paid for

    from lab import call
    call("status")                        returns the whole reply
    call("data")

It finds its episode in the mcp.json beside it, or else in PHYSIM_URL and PHYSIM_TOKEN.
"""

import json
import os
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any


def call(op: str, **fields: Any) -> Any:
    """The reply. If the call is refused, that has the key "error"."""
    if op == "data":
        return json.loads(_request("data"))
    message = json.dumps({"op": op, **fields}, default=_plain)
    return json.loads(_request("call", message.encode()))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _request(path: str, body: "bytes | None" = None) -> str:
    url, authorization = _episode()
    address = f"{url.rstrip('/').removesuffix('/mcp')}/{path}"
    request = urllib.request.Request(address, body, {"Authorization": authorization})
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(request) as response:
            return str(response.read().decode())
    except urllib.error.HTTPError as error:
        raise ConnectionError(f"The lab refused: {error.read().decode()}") from None
    except OSError as error:
        raise ConnectionError(f"The lab at {url} does not answer: {error}") from None


def _episode() -> "tuple[str, str]":
    if (file := Path(__file__).with_name("mcp.json")).exists():
        server = json.loads(file.read_bytes())["mcpServers"]["physim"]
        return server["url"], server["headers"]["Authorization"]
    if not {"PHYSIM_URL", "PHYSIM_TOKEN"} <= os.environ.keys():
        raise ConnectionError("Set PHYSIM_URL and PHYSIM_TOKEN to those of your episode.")
    return os.environ["PHYSIM_URL"], f"Bearer {os.environ['PHYSIM_TOKEN']}"


def main(words: "list[str]") -> "int | str | None":
    if len(words) > 1 or words[:1] in (["-h"], ["--help"]) or (not words and sys.stdin.isatty()):
        return __doc__
    message = sys.stdin.buffer.read() if words in ([], ["-"]) else os.fsencode(words[0])
    if message.replace(b"_", b"").isalpha():
        message = b'{"op": "%s"}' % message
    try:
        is_data = message.translate(None, b" \r\n") == b'{"op":"data"}'
        text = _request("data") if is_data else _request("call?form=text", message)
    except ConnectionError as error:
        return str(error)
    print(text)
    return int(text.startswith('{"error":'))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
