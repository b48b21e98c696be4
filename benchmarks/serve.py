"""What `physim serve --http` holds as episodes come and go: `python benchmarks/serve.py`.

Every episode runs a policy, in a session that is never closed. Half finish, and half are abandoned.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2
import psutil
from runner import GRAMMAR

from physim.presets import load_preset

EPISODES, EVERY, IDLE_SECONDS = 500, 100, 10
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}
POLICY = ("run_policy", {"code": "def policy(t, y, mem): return [0] * 6", "t": 10})
ENDING = [("ready", {"confirm": True}), ("finish", {})]


def play(http: httpx2.Client, entry: dict[str, str], calls: list[tuple[str, dict]]) -> None:
    headers = {"Authorization": f"Bearer {entry['token']}"}
    headers["Accept"] = "application/json, text/event-stream"

    def post(method: str, params: dict) -> httpx2.Response:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return http.post(entry["url"], json=request, headers=headers).raise_for_status()

    headers["Mcp-Session-Id"] = post("initialize", HELLO).headers["Mcp-Session-Id"]
    for name, arguments in calls:
        reply = post("tools/call", {"name": name, "arguments": arguments}).text
        assert '"isError":false' in reply, reply


def main(folder: Path) -> None:
    preset = folder / "small.toml"
    preset.write_text(load_preset("D0").source.partition("[contracts]")[0] + GRAMMAR, "utf-8")
    command = [sys.executable, "-m", "physim", "serve", str(preset), "--http", "--port=0"]
    command += [
        f"--episodes={EPISODES}",
        f"--idle-seconds={IDLE_SECONDS}",
        f"--transcripts={folder}",
    ]
    server = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        entries = [json.loads(server.stdout.readline()) for _ in range(EPISODES)]
        print("episodes  processes  server MB")
        with httpx2.Client(timeout=600, trust_env=False) as http:
            for number, entry in enumerate(entries, 1):
                play(http, entry, [POLICY, *ENDING] if number % 2 else [POLICY])
                if number % EVERY == 0:
                    time.sleep(4 * IDLE_SECONDS)
                    held = len(server.children(recursive=True)), server.memory_info().rss / 1e6
                    print("{:8} {:10} {:10.1f}".format(number, *held), flush=True)
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
