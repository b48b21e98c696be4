"""Records what a release stores and offers, for the tests beside this file.

    CHECKOUT/.venv/bin/python tests/compat/record.py CHECKOUT tests/compat/release_0_1

Run it once, with the release's own Python. What it writes is never edited afterwards.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import surface

import physim
from physim.evaluator import Episode

NAMES = {
    "physim": "PhysimError Run State World builtin_ids hold load_preset load_world ramp repeat "
    "write_film",
    "physim.agents": "Unavailable",
    "physim.engine.family": "Clock Family Layout Parameter View",
    "physim.engine.symbols": "Beat Bell Chance Constant Drive Field Kick Map Updates clip "
    "laplacian lattice_mean maximum minimum region_mean tanh where",
    "physim.engine.world": "World",
    "physim.errors": "PhysimError",
    "physim.evaluator": "Episode Report",
    "physim.interface.client": "Client Contracts PolicyFailed Readings Refusal Score Status "
    "connect",
    "physim.interface.compact": "for_model",
    "physim.interface.contracts": "Contract Contracts Preparation",
    "physim.interface.process": "EvaluatorLost",
    "physim.interface.program": "hold parse_program ramp repeat",
    "physim.interface.recipes": "draw_program",
    "physim.interface.tools": "SYSTEM_PROMPT TOOLS",
    "physim.laws": "Finding Law Phase examine law_of",
    "physim.life": "BASELINES CAGas FLIP_CELL Settings Universe VERSION parse_pattern play "
    "read_pattern score system_prompt trim_viewports without_viewport write_pattern",
    "physim.presets": "draw_world load_preset",
    "physim.sandbox": "CodeError Limits Sandbox",
}
# Users receive these, and never call their constructors.
RECEIVED = "Run State World Report Contracts Readings Score Status Contract Preparation"
# Internal members, whose names the docs use for something else.
NAMESAKES = re.compile(
    r"World\.(clocks|constants|family|machine|secret|settle)|Family\.(name|plan)"
    r"|Settings\.(dict|json|schema)|interface.*from_json|engine\.world:World\."
)
FENCE = re.compile(r"^( *)```\w+[^\n]*\n.*?^\1```", re.M | re.S)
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
EXPERIMENTS = [
    {"op": "status"},
    {"op": "run", "program": PROGRAM, "observe": {"series": True, "stride": 4}, "request_id": "a"},
    {"op": "run", "segments": [{"t": 30, "u": [2] * 6}], "observe": {"channels": [0, 3]}},
    {"op": "run", "program": [{"t": 10, "u": [0]}]},
    {"op": "reset"},
    {"op": "run_policy", "code": POLICY, "t": 40, "observe": {"channels": [0], "series": True}},
    {"op": "run_policy", "code": "def policy(t, y, mem):\n    return [1 / (3 - t)] * 6", "t": 9},
    {"op": "run", "program": [{"t": 10**6, "u": [0] * 6}]},
    {"op": "finish"},
    {"op": "ready"},
    {"op": "dance"},
]


def record_docs(checkout, out):
    """Keeps each page's code blocks. Returns every word that the docs set as code."""
    words = set()
    for page in [checkout / "README.md", *sorted((checkout / "docs").rglob("*.md"))]:
        text = page.read_text("utf-8")
        blocks = [match[0] for match in FENCE.finditer(text)]
        if blocks:
            (out / page.name).write_text("\n\n".join(blocks) + "\n", "utf-8")
        spans = re.findall(r"`[^`]+`", FENCE.sub("", text))
        words |= set(re.findall(r"\w+", " ".join(blocks + spans)))
    return words


def record_names(words):
    names = {}
    for name in (f"{module}:{name}" for module, own in NAMES.items() for name in own.split()):
        is_received = name.split(":")[1] in RECEIVED.split()
        names[name] = None if is_received else surface.describe(name)
        thing = resolve_name(name)
        for member in sorted(surface.members_of(thing) & words - set(dir(Exception))):
            names[f"{name}.{member}"] = surface.describe(f"{name}.{member}")
    return {name: value for name, value in names.items() if not NAMESAKES.search(name)}


def record_episodes():
    """Writes three transcripts. Returns every message of the finished one, with its reply."""
    talk = []
    with Episode("D0", 1, "", transcript="finished.jsonl") as episode:

        def send(message):
            talk.append({"message": message, "reply": episode.handle(message)})
            return talk[-1]["reply"]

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
    return talk, following


def record_link(checkout):
    world, program = physim.load_world("D0", 1, ""), PROGRAM[:2]
    script = f"""
    const {{ writeLink }} = await import("{(checkout / "assets/js/live/link.js").as_uri()}");
    const world = {{ id: "D0", laws: "{world.fingerprint[:12]}" }};
    console.log(await writeLink(world, {json.dumps(program)}));"""
    node = ["node", "--experimental-default-type=module", "--eval", script]
    fragment = subprocess.run(node, check=True, capture_output=True, text=True).stdout.strip()
    last = world.run(world.start(0), program).gauges[-1]
    return {"fragment": fragment, "ticks": 80, "last_readings": last.tolist()}


def physim_command(line):
    done = subprocess.run([sys.executable, "-m", "physim", *line.split()], capture_output=True)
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

    Path("agents.py").write_text(AGENTS)
    physim_command("eval --agent agents.py:still,one-replay --worlds D0 --seeds 1 --out runs")
    settings = '{"num_generations":20,"grid_size":16}'
    physim_command(
        f"eval --agent agents.py:poke --worlds ca-gas --seeds 0 --settings {settings} --out runs"
    )
    Path("runs/.lock").unlink()
    ladder = json.loads((checkout / "site_builder/results/summary.json").read_text())
    ladder["worlds"] = {"D0": ladder["worlds"]["D0"]}
    Path("ladder.json").write_text(json.dumps(ladder) + "\n")


def write_table(path, table):
    """JSON with a line for each entry."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in table.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def main(checkout, out):
    (out / "docs").mkdir(parents=True)
    (out / "files").mkdir()
    write_table(out / "names.json", record_names(record_docs(checkout, out / "docs")))
    write_table(out / "commands.json", surface.commands())
    write_table(out / "tools.json", surface.tools())
    os.chdir(out / "files")
    record_files(checkout)
    talk, following = record_episodes()
    results = {
        "messages": talk,
        "after_resuming": following,
        "link": record_link(checkout),
        "worlds": json.loads(physim_command("worlds --json")),
        "replay": json.loads(physim_command("replay finished.jsonl")),
        "report": json.loads(physim_command("report runs --json")),
        "acorn": json.loads(physim_command("life advance acorn.rle --generations 50 --json")),
    }
    write_table(out / "results.json", results)


if __name__ == "__main__":
    main(*(Path(name).resolve() for name in sys.argv[1:]))
