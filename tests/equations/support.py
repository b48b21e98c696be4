import json
import re

import numpy as np
import tomlkit

from physim.equations.functions import FUNCTIONS
from physim.presets import draw_world, parse_preset

WORDS = [
    *("u", "v", "a", "marked", "input", "row", "normal", "1", "0", "2.5", "1e-3", ".5"),
    *("+", "-", "*", "/", "^", "**", "<", ">=", "==", "(", ")", ",", " "),
    *(f"{function}(" for function in FUNCTIONS),
    *("__import__('os')", "alert(1)", "</script>", "${u}", "constructor", ";", "'", "\\", "\n"),
]
WHOLE = """
id = "whole"
track = "anything"
side = 12
budget = 1000
settle = 0

[equations]
dt = 0.1
substeps = 2
inputs = ["a", "b"]

[definitions]
phase = "2 * pi * lattice_uniform"
gate = "u^2 / (1 + u^2)"
feed = "memory * gate * lambda"

[maps]
speed = "1 + 0.1 * uniform + column / side"

[fields.u]
rate = "D * laplacian(u) + speed * (feed - k * u) + a + 0.1 * beat"
start = "cos(phase)"
noise = 0.01

[fields."β"]
rate = "4 * laplacian(β) + u - β + b + 0.01 * (uniform < 0.5)"
start = "sin(phase)"
substeps = 2

[fields.hidden]
rate = "region_mean(u) - hidden"
start = "u + region"

[parameters]
D = [0.1, 0.2]
lambda = 3

[regions]
count = 3
constants = { k = [1, [1.1, 1.2], 2] }

[clocks.beat]
period = [40, 50]
width = 5

[mechanisms.memory]
kind = "switch"
fields = ["u"]
program = [{ t = 50, u = [1, 1, 1, 1] }]

[dials]
count = 4
radius = 4
strength = 1

[gauges]
count = 8
dead = 1
senses = [{ u = 1 }, { u = 0.3, "β" = 1 }]
"""


def toml_string(text):
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def preset_text(rate, more=""):
    return f"""
id = "mine"
track = "tests"
side = 8
budget = 1000
settle = 5
parameters = {{ a = [0.5, 1], marked = 0.3, gamma = [0.1, 0.2] }}
dials = {{ count = 2, radius = 4, strength = 1 }}
gauges = {{ count = 4 }}

[equations]
dt = 0.1
substeps = 2

[fields.u]
rate = {toml_string(rate)}
start = "0.5 + 0.2 * uniform"

[fields.v]
rate = "-v"

{more}
"""


def tables_of(fields, dt, side=16, strength=0.1, more=None, **equations):
    """A preset with one dial that covers the lattice. A field is its table, or (rate, start)."""
    return {
        **{"id": "mine", "track": "tests", "side": side, "budget": 25_000, "settle": 0},
        "equations": {"dt": dt, **equations},
        "fields": {
            name: dict(zip(("rate", "start"), field, strict=False))
            if isinstance(field, tuple)
            else field
            for name, field in fields.items()
        },
        "dials": {"count": 1, "radius": 512, "strength": strength},
        "gauges": {"count": 2},
        **(more or {}),
    }


def world_of(tables):
    return draw_world(parse_preset(tomlkit.dumps(tables)))


def ends(tables, ticks, level=0.0):
    """The fields by name, at the start and after so many ticks."""
    world = world_of(tables)
    start = world.start(0)
    end = world.run(start, np.full((ticks, 1), level)).state
    return world.named(start.fields.astype(float)), world.named(end.fields.astype(float))


def following(tables, line):
    """The preset with the keys that a refusal says to set."""
    document = tomlkit.parse(tomlkit.dumps(tables))
    settings = re.findall(r'([\w.]+) = ("\w+"|true|[\d.e-]*\d)', line.split(". If these")[0])
    assert settings, line
    for path, value in settings:
        *parents, key = path.split(".")
        table = document
        for parent in parents:
            table = table[parent]
        table[key] = tomlkit.parse(f"a = {value}")["a"]
    return document.unwrap()
