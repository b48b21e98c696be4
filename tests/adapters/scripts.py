"""What the scripted model does, and what the Python client gets for the same actions."""

import json
import re
from dataclasses import dataclass
from typing import Any

from physim.interface.compact import for_model
from physim.presets import load_preset
from tests.lab import scripted

SALT = "salt-for-adapters-93be71"
GAS = {"grid_size": 16, "num_generations": 12, "max_flips_per_turn": 2}
_SMALL_GRAMMAR = """\
[contracts]
questions = [{ stat = "mean", window = 20, count = 2 }]
held_out = 1
truth_starts = 5
pilot_starts = 4

[[contracts.programs]]
stratum = "sustained"
copies = 4
mirror = true
steps = [{ ticks = [60, 80], level = [0.7, 1] }]

[[contracts.preparations]]
hold = 60
tries = 12
mirror = true
steps = [{ ticks = 80, level = 1 }]
"""
_THEORY = "def init(history): return np.mean(history, 0)\ndef step(s, dials): return s, s"


def small_world(folder):
    path = folder / "small.toml"
    path.write_text(load_preset("D0").source.split("[contracts]")[0] + _SMALL_GRAMMAR)
    return str(path)


@dataclass
class Call:
    name: str
    sent: Any
    """Arguments as a model might send them."""
    clean: dict | None = None
    """What they mean, if they mean anything."""
    refusal: str | None = None
    """Otherwise, a pattern for the reason."""
    is_retry: bool = False


def plain(name, **arguments):
    return Call(name, arguments, arguments)


def world_script():
    """Yields each turn's calls, and is sent their replies. It covers the table of input."""
    (status,) = yield [Call("status", "", {})]
    n = status["dials"]

    def bad_run(refusal, **segment):
        return Call("run", {"program": [{"t": 5, "u": [0] * n, **segment}]}, refusal=refusal)

    nested = {"t": 1, "u": [0] * n}
    for _ in range(4):
        nested = {"repeat": 10**6, "program": [nested]}
    twice_encoded = json.dumps(json.dumps({"t": "30", "u": [2] * n}))
    push = {"segments": twice_encoded, "observe": '{"window": 10.0}'}
    clean_push = {"program": [{"t": 30, "u": [2] * n}], "observe": {"window": 10}}
    yield [
        Call("run", push, clean_push),
        Call("run", push, clean_push, is_retry=True),
        bad_run("finite number", u=["nan"] * n),
        bad_run("not null", u=[None] * n),
        bad_run("not true", t=True),
        bad_run(r"program\[0\]\.u", u=[0] * (n + 1)),
        bad_run("unknown key 'speed'", speed=1),
        bad_run("ticks", t=10**9),
        Call("run", {"program": nested}, refusal="ticks|limit"),
        Call("run", {**clean_push, "observe": {"channels": [999]}}, refusal="999"),
        Call("reset", {"hard": True}, refusal="unknown key 'hard'"),
        Call("run", '{"program": [{"t": 5,', refusal="not valid JSON|Error parsing"),
        Call("bash", {"command": "env"}, refusal="no tool 'bash'"),
        Call("finish", {}, refusal="Allowed now: status, run"),
    ]
    chatty = f"def policy(t, y, mem):\n    print('tick', t)\n    return [-1] * {n}"
    fenced = f"```python\n{chatty}\n```"
    pushed, *_ = yield [
        Call("run", push, clean_push),  # The same id and arguments again, but a new experiment.
        Call("run_policy", {"code": fenced, "t": "3"}, {"code": chatty, "t": 3}),
        plain("run_policy", code=f"def policy(t, y, mem):\n    return [1 / (5 - t)] * {n}", t=9),
        plain("reset"),
    ]
    (ready,) = yield [Call("ready", {"confirm": "true"}, {"confirm": True})]
    answers = answers_to(ready, pushed["tail_mean"])
    sloppy = json.dumps([{**answer, "id": str(answer["id"])} for answer in answers])
    goal = ready["preparation_contracts"][0]
    low, high = goal["band"]
    sign = 1 if low <= pushed["tail_mean"][str(goal["channel"])] <= high else -1
    crossing = {"id": 0, "quantiles": {"0.1": 1, "0.9": 0}}
    yield [
        Call("answer", {"answers": sloppy}, {"answers": answers}),
        Call("answer", {"answers": [crossing]}, refusal="id 0"),
        Call("answer", {"answers": [{"id": 1, "mean": 0}] * 2}, refusal="twice"),
        Call("answer", {"answers": [{"id": 9999, "mean": 0}]}, refusal="9999"),
        plain("answer_prep", id=goal["id"], code=f"def policy(t, y, mem): return [{sign}] * {n}"),
        plain("submit_theory", code=_THEORY),
        Call("submit_theory", {"code": "def init(:"}, refusal="line 1"),
    ]
    yield [plain("finish")]


def answers_to(ready, means):
    contracts = ready["contracts"]
    centres = [means[str(question["channel"])] for question in contracts["questions"]]
    return [
        {"id": id, "quantiles": {"0.2": centre - 1, "0.7": centre + 1}}
        for program in contracts["programs"]
        for id, centre in zip(program["ids"], centres, strict=True)
    ]


def parsed(text):
    """A reply from a tool's result, which a harness may have prefixed or replaced."""
    try:
        return json.loads(text[text.index("{") :].partition("\n")[0])
    except ValueError:
        return None


@dataclass
class Reference:
    score: dict
    ticks_used: int
    results: list[str]
    """A pattern for the result of each call in the script."""
    truth: list[float]

    def matches(self, results):
        """Whether a model was sent these results. It may not have been sent the last."""
        return len(results) >= len(self.results) - 1 and not self.differences(results)

    def differences(self, results):
        pairs = zip(self.results, results, strict=False)
        return [(pattern, text) for pattern, text in pairs if not re.search(pattern, text)]


def world_reference(world, seed):
    """The script's clean calls alone, through the Python client."""
    from physim.evaluator import Episode
    from physim.interface.client import Client

    script, replies, results = world_script(), None, []
    with Episode(world, seed, SALT, threads=1) as episode:
        lab = Client(episode.handle)
        while episode.phase != "finished":
            calls, replies = script.send(replies), []
            for call in calls:
                if call.clean is not None and not call.is_retry:
                    text = for_model(lab.call({"op": call.name, **call.clean}))
                results.append(call.refusal or re.escape(text))
                replies.append(parsed(text))
        truth = episode.truth_cache.truth().ravel().tolist()
        return Reference(replies[0]["score"], episode.ticks_used, results, truth)


def gas_flips(observation):
    """In two generations of three, the first live cell and the cell below it."""
    head, picture = observation.split("\n\n")
    rows = picture.split("\n")
    live = [(row.index("█"), y) for y, row in enumerate(rows[:-1]) if "█" in row]
    if not live or int(re.search(r"\d+", head)[0]) % 3 == 2:
        return []
    x, y = live[0]
    return [(x, y), (x, y + 1)]


def viewports_in(messages):
    return sum(m["role"] == "user" and "·" in m["content"] for m in messages)


def gas_calls(observation):
    if not (flips := gas_flips(observation)):
        return []
    (x, y), (x2, y2) = flips
    return [
        Call("flip_cell", {"x": str(x), "y": float(y)}),
        Call("flip_cell", {"x": str(x), "y": float(y)}, is_retry=True),
        Call("flip_cell", {"x": 5000, "y": 0}),
        Call("flip_cell", {"x": True, "y": 0}),
        Call("flip_cell", '{"x": 1,'),
        Call("step", {}),
        Call("flip_cell", {"x": x2, "y": y2}),
        Call("flip_cell", {"x": 0, "y": 0}),
    ]


def gas_reference(seed, turns=None, **settings):
    from physim.life import CAGas

    game = CAGas(**{**GAS, **settings}, seed=seed)
    for _ in range(turns or game.settings.num_generations):
        game.step(gas_flips(game.observation()))
    game.wait()
    return game.reward


def lab_calls(messages):
    """The model that fits D2 with the lab's tools."""
    return [Call(*scripted.CALLS[sum(message["role"] == "tool" for message in messages)])]


def lab_reference():
    from physim.evaluator import Episode

    with Episode(scripted.WORLD, scripted.SEED, SALT, threads=1) as episode:
        for name, arguments in scripted.CALLS:
            episode.handle({"op": name, **arguments})
        return episode.report.score
