import json

from physim.equations.syntax import FUNCTIONS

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
