"""Has a release write a small file of each of its formats, for the tests beside this file.

    CHECKOUT/.venv/bin/python tests/stored/record.py CHECKOUT tests/stored/release_0_2

Run it once, with the release's own Python. What it writes is never edited afterwards.
"""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np

import physim
from physim.evaluator import Episode
from site_builder import publish
from site_builder.results import episodes

PHYSIM = [sys.executable, "-m", "physim"]
SALT = "a salt for the tests"
PROGRAM = [
    {"t": 20, "u": [-1] * 6},
    {"t": 60, "u_start": [-1] * 6, "u_end": [1] * 6},
    {"repeat": 2, "program": [{"t": 5, "u": [-1, 0, 0, 0, 0, 0]}, {"t": 15, "u": [0] * 6}]},
]
POLICY = "def policy(t, y, mem):\n    return [np.tanh(y[0])] * 6"
THEORY = """def init(history):
    return history[-1]

def step(state, dials):
    return state, state
"""
AGENTS = """def still(lab, ticks=50):
    readings = lab.run({"t": ticks, "u": [0] * lab.status().dials})
    contracts = lab.ready(confirm=True).predictions
    lab.answer([{"id": c.id, "mean": readings.tail_mean[c.channel]} for c in contracts])
    return {"experiments": 1}


def poke(game):
    while not game.done:
        game.step([(8, 8)])
"""
ONE_DIAL = """id = "one-dial"
track = "bulk"
family = "bulk"
side = 16
budget = 1000
settle = 10

[parameters]
coupling = 1.5

[dials]
count = 1
radius = 18
strength = 0.7

[gauges]
count = 1
"""
EXPERIMENTS = [
    {"op": "status"},
    {"op": "run", "program": PROGRAM, "observe": {"series": True, "stride": 4}, "request_id": "a"},
    {"op": "run", "segments": [{"t": 30, "u": [2] * 6}], "observe": {"channels": [0, 3]}},
    {"op": "run", "program": [{"t": 10, "u": [0]}]},
    {"op": "reset"},
    {"op": "run_policy", "code": POLICY, "t": 40, "observe": {"channels": [0], "series": True}},
    {"op": "run_policy", "code": "def policy(t, y, mem):\n    return [1 / (3 - t)] * 6", "t": 9},
    {"op": "analyse", "code": "print(len(experiments))"},
    {"op": "readings", "experiment": 0, "start": 10, "stop": 20},
    {"op": "test_theory", "code": THEORY},
    {"op": "run", "program": [{"t": 10**6, "u": [0] * 6}]},
    {"op": "finish"},
    {"op": "ready"},
    {"op": "dance"},
]


def record_episodes():
    """Writes three transcripts. Returns the reply to a run after the salted one is resumed."""
    with Episode("D0", 1, "", transcript="finished.jsonl") as episode:
        send = episode.handle
        for message in EXPERIMENTS:
            send(message)
        contracts = send({"op": "ready", "confirm": True})
        forms = [{"samples": [-1, 1]}, {"mean": 0.5}, {"quantiles": {"0.1": -1, "90%": 1}}]
        answers = [{"id": c["id"], **forms[c["id"] % 3]} for c in contracts["contracts"][1:]]
        send({"op": "answer", "answers": answers})
        goal = contracts["preparation_contracts"][0]["id"]
        send({"op": "answer_prep", "id": goal, "code": POLICY})
        send({"op": "submit_theory", "code": "def init(history): pass"})
        send({"op": "submit_theory", "code": THEORY})
        send({"op": "finish"})
        data = json.dumps(episode.export_data()) + "\n"
        Path("data.json.gz").write_bytes(gzip.compress(data.encode(), mtime=0))
    with Episode("D0", 1, SALT, transcript="salted.jsonl") as episode:
        for message in EXPERIMENTS:
            episode.handle(message)
    shutil.copy("salted.jsonl", "continued.jsonl")
    with Episode("D0", 1, SALT, transcript="continued.jsonl", resume=True) as episode:
        following = episode.handle({"op": "run", "program": PROGRAM})
    Path("continued.jsonl").unlink()
    with Episode("embers.toml", 0, "", transcript="embers.jsonl") as episode:
        episode.handle({"op": "run", "program": [{"t": 150, "u": [1, 1, 0, 0]}]})
        episode.handle({"op": "ready", "confirm": True})
        episode.handle({"op": "answer", "answers": [{"id": 0, "mean": 0}]})
        episode.handle({"op": "finish"})
    return following


def record_browser(checkout):
    """Share links, a workshop link and a draft, written by the site's own scripts."""
    world, program = physim.load_world("D0", 1, ""), PROGRAM[:2]
    parts = [
        {"constants": {}, "program": program[:1]},
        {"constants": {"coupling": 1}, "program": program[1:]},
    ]
    text = physim.load_preset("fisher").source
    scripts = (checkout / "assets/js").as_uri()
    script = f"""
    const live = await import("{scripts}/live/link.js");
    const workshop = await import("{scripts}/workshop/link.js");
    const {{ keep }} = await import("{scripts}/workshop/drafts.js");
    const world = {{ id: "D0", laws: "{world.fingerprint[:12]}" }};
    const [program, parts, text] = {json.dumps([program, parts, text])};
    const storage = {{}};
    globalThis.localStorage = {{ setItem: (key, value) => (storage[key] = value) }};
    keep({{ id: "mine", title: "My front", text, seed: 3 }});
    console.log(JSON.stringify([
      await live.writeLink(world, {{ program }}),
      await live.writeLink(world, {{ program, parts, isAltered: true }}),
      await workshop.writeLink(text, 3),
      storage,
    ]));"""
    node = ["node", "--experimental-default-type=module", "--eval", script]
    plain, altered, preset, storage = json.loads(subprocess.check_output(node))
    Path("workshop.toml").write_text(text, "utf-8")

    def link(fragment, parts):
        state = world.start(0)
        for part in parts:
            run = world.altered(**part["constants"]).run(state, part["program"])
            state = run.state
        return {"fragment": fragment, "ticks": 80, "last_readings": run.gauges[-1].tolist()}

    return {
        "link": link(plain, [{"constants": {}, "program": program}]),
        "altered_link": link(altered, parts),
        "workshop_link": preset,
        "local_storage": storage,
    }


def physim_command(line):
    done = subprocess.run([*PHYSIM, *line.split()], capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def record_files(checkout):
    for name in ("embers.py", "embers.toml"):
        shutil.copy(checkout / "examples" / "toy" / name, name)
    Path("program.json").write_text(json.dumps(PROGRAM) + "\n")
    physim_command("simulate D0 --seed 1 --program program.json --out simulated.npz")
    world = physim.load_world("D0", 1, "")
    state = world.run(world.start(0), PROGRAM).state
    state.save("state.npz")
    np.save("after-state.npy", world.run(state, PROGRAM).gauges[-1])
    physim_command("life advance acorn --generations 100 --out acorn.rle")
    physim_command("life advance acorn --generations 100 --out acorn.mc.gz")
    shutil.copy(checkout / "physim/fingerprints.json", "fingerprints.json")
    with publish.staged(Path("built").resolve(), "a key") as staging:
        (staging / "index.html").write_text("<title>physim</title>\n")

    Path("agents.py").write_text(AGENTS)
    agents = "--agent agents.py:still --agent one-replay"
    physim_command(f"eval {agents} --worlds D0 --seeds 1 --out runs")
    settings = '{"num_generations":20,"grid_size":16}'
    physim_command(
        f"eval --agent agents.py:poke --worlds ca-gas --seeds 0 --settings {settings} --out runs"
    )
    ladder = json.loads((checkout / "site_builder/results/summary.json").read_text())
    ladder["worlds"] = {"D0": ladder["worlds"]["D0"]}
    Path("ladder.json").write_text(json.dumps(ladder) + "\n")


def record_generated():
    """A run of `core-1`, its episode as the site keeps it, and a revealed world."""
    physim_command("eval --agent agents.py:still --suite core-1 --worlds G1 --seeds 0 --out core")
    episodes.FOLDER = Path()
    episodes.keep_episode(next(Path("core").rglob("*.jsonl"))).rename("site-episode.json")
    physim_command("reveal G1 --seed 1 --out revealed.toml")
    world = physim.load_world("revealed.toml", salt="")
    return world.run(world.start(0), [physim.hold(100, [1] * world.dials)]).gauges[-1].tolist()


def record_conversations():
    """The model's endpoint fails on seed 1, and the run is interrupted on seed 2."""
    from tests.stored.conversation import EVAL, scripted_model

    def interrupt():
        runner.send_signal(signal.SIGINT)
        runner.wait()
        return 401

    for seed, cut in [(1, lambda: 401), (2, interrupt)]:
        with scripted_model(cut) as model:
            line = f"{EVAL} --seeds {seed} --base-url {model.url}"
            runner = subprocess.Popen([*PHYSIM, *line.split()])
            assert runner.wait()


def write_table(path, table):
    """JSON with a line for each entry."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in table.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def main(checkout, out):
    sys.path.append(str(Path(__file__).resolve().parents[2]))
    (out / "files").mkdir(parents=True)
    os.chdir(out / "files")
    record_files(checkout)
    record_conversations()
    Path("one-dial.toml").write_text(ONE_DIAL)
    worlds = ["D0", "C1", "C2", "fisher", "one-dial.toml", "G1"]
    results = {
        "after_resuming": record_episodes(),
        "revealed": record_generated(),
        **record_browser(checkout),
        "world_fingerprints": {id: physim.load_world(id, 1, "").fingerprint for id in worlds},
        "replay": json.loads(physim_command("replay finished.jsonl --out playback.npz")),
        "report": json.loads(physim_command("report runs --json")),
        "core_report": json.loads(physim_command("report core --json")),
        "acorn": json.loads(physim_command("life advance acorn.rle --generations 50 --json")),
    }
    write_table(out / "results.json", results)
    for lock in Path().rglob(".lock"):
        lock.unlink()
    shutil.rmtree("__pycache__", ignore_errors=True)


if __name__ == "__main__":
    main(*(Path(name).resolve() for name in sys.argv[1:]))
