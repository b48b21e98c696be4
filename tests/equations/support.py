import json

from physim.equations.syntax import FUNCTIONS

WORDS = [
    *("u", "v", "a", "marked", "input", "row", "normal", "1", "0", "2.5", "1e-3", ".5"),
    *("+", "-", "*", "/", "^", "**", "<", ">=", "==", "(", ")", ",", " "),
    *(f"{function}(" for function in FUNCTIONS),
    *("__import__('os')", "alert(1)", "</script>", "${u}", "constructor", ";", "'", "\\", "\n"),
]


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
