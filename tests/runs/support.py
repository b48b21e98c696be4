"""A small world, agents for it, and the commands as a user types them."""

import glob
import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from typer.testing import CliRunner

from physim.cli.main import app
from physim.presets import load_preset
from physim.runs.records.folder import EpisodeFiles, read_record, record_files, save
from physim.runs.records.record import Record

SALT = "a salt for runs 77e1b2"
MARKUP = "<script>alert(1)</script>[bold red]x[/nothing]\x1b[31m"

GRAMMAR = """
[contracts]
truth_starts = 6
pilot_starts = 4
held_out = 1
questions = [{ stat = "mean", window = 20, count = 2 }]

[[contracts.programs]]
stratum = "law"
copies = 6
mirror = true
steps = [{ ticks = [30, 60], level = [0.7, 1] }, { ticks = [40, 60] }]

[[contracts.preparations]]
hold = 30
mirror = true
steps = [{ ticks = 30, level = 1 }]
"""

AGENTS = f'''
import os, sys, time
from pathlib import Path

MARKUP = {MARKUP!r}


def answer(lab, level=0.0):
    if lab.status().phase == "answering":  # An earlier attempt has answered.
        return None
    means = lab.run({{"t": 50, "u": [level] * lab.status().dials}}).tail_mean
    contracts = lab.ready(confirm=True)
    lab.answer([{{"id": c.id, "mean": means[c.channel]}} for c in contracts.predictions])
    return contracts


def plain(lab, level=0.0):
    answer(lab, level)
    return {{"tokens": 7, "messages": ["a", "b"], "lost": float("nan")}}


async def curious(lab, briefing):
    answer(lab)
    return {{
        "seen": repr([dict(os.environ), sys.argv, briefing]),
        "modules": [name for name in sys.modules if name.startswith(("physim.engine", "numba"))],
    }}


def moody(lab):
    """Does what the file `mood` says, after answering."""
    answer(lab)
    mood = Path("mood").read_text()
    if mood == "raise":
        raise KeyError("no such idea")
    if mood == "unavailable":
        from physim.agents import Unavailable

        raise Unavailable("the model server is down")
    if mood == "crash":
        os._exit(3)
    if mood == "hang":
        time.sleep(600)


def gated(lab, folder):
    """Lets two episodes through. Later ones hold a file open, and wait for the gate."""
    gate = Path(folder)
    if answer(lab, 0.5) is None:
        (gate / "resumed").touch()
    if len(list(gate.glob("passed-*"))) >= 2 and not (gate / "open").exists():
        with (gate / f"waiting-{{os.urandom(6).hex()}}").open("w"):
            while not (gate / "open").exists():
                time.sleep(0.05)
    (gate / f"passed-{{os.urandom(6).hex()}}").touch()


def shouting(lab):
    print(MARKUP)
    lab.call({{"op": MARKUP}})
    policy = f"def policy(t, y, mem):\\n    print({{MARKUP!r}})\\n    return [0] * 6"
    lab.run_policy(policy, 2)
    for goal in answer(lab).preparations:
        lab.answer_prep(goal.id, policy)
    lab.submit_theory(f"# {{MARKUP!r}}\\ndef init(h): return h[-1]\\ndef step(s, u): return s, s")
    raise ValueError(MARKUP + "\\ud800")


def gardener(game):
    for _ in range(3):
        game.step([(4, 4)])
    game.universe.flip(0, 0)  # Not a move of the game, so it must not count.
'''


def furnish(folder):
    """Writes small.toml and mine.py."""
    physics = load_preset("D0").source.partition("[contracts]")[0]
    small = physics.replace('id = "D0"', 'id = "small"').replace("25_000", "4_000")
    (folder / "small.toml").write_text(small + GRAMMAR, "utf-8")
    (folder / "mine.py").write_text(AGENTS, "utf-8")
    return folder


def physim(*words):
    """Runs a command in this process. Bad input raises, as it does under `main`."""
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def evaluate(agent, *words, seeds="0", out="out", worlds="small.toml", workers=1):
    choice = ["--agent", agent, "--worlds", worlds, "--seeds", seeds]
    return physim("eval", *choice, "--out", out, "--workers", workers, *words)


def rows(*folders):
    return json.loads(physim("report", *folders, "--json").stdout)


def records(folder):
    return [read_record(path) for path in record_files([folder])]


def everything_in(folder):
    """The names and the bytes of all its files, as text."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return "".join(f"{path.relative_to(folder)} {path.read_bytes()}" for path in files)


def made_up(**changes):
    """A record, for tests of reports."""
    known = {"agent": "a", "entry": "a", "kind": "agent", "world": "D0", "world_version": 1}
    known |= {"world_digest": "d" * 12, "scoring_version": 1, "package_version": "0.1.0"}
    known |= {"seed": 0, "salt_fingerprint": "f", "status": "ok", "prediction": 0.5}
    return Record(**known | changes)


def saved(folder, *records):
    for record in records:
        save(folder, EpisodeFiles(record=record))
    return folder


@contextmanager
def started(module, *words, **options):
    # A shell's background jobs inherit an ignored SIGINT, but a handled one goes back to default.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen([sys.executable, "-m", module, *map(str, words)], **options)
    signal.signal(signal.SIGINT, before)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def waiting_at(gate):
    """The process ids of an agent that waits at the gate, and of its worker."""
    name = wait_for(lambda: next(gate.glob("waiting-*"), None))
    (agent,) = holders_of(name)
    name.unlink()
    above = psutil.Process(agent).parents()
    return agent, next(p.pid for p in above if any("worker" in word for word in p.cmdline()[:5]))


def holders_of(file):
    """The ids of the processes that have it open. A confined process does not know its own."""
    found = set()
    for link in glob.glob("/proc/[0-9]*/fd/*"):  # noqa: PTH207 - Path raises if a process ends.
        with suppress(OSError):
            if Path(link).readlink() == file.resolve():
                found.add(int(link.split("/")[2]))
    return found


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
