import pytest

from physim.engine.rules.structure import structure_of
from physim.presets import parse_preset

HEAD = """
id = "toy"
track = "toy"
side = 8
budget = 1000
settle = 0
dials = { count = 2, radius = 4, strength = 1 }
gauges = { count = 2 }
parameters = { a = 1, b = 2 }
"""
RATES = {"u": "a * u * v - u + push", "v": "tanh(u) - b * v + pull"}


def structure(rates):
    inputs = [name for name in ("push", "pull") if name in "".join(rates.values())]
    fields = "".join(f'[fields.{name}]\nrate = "{rate}"\n' for name, rate in rates.items())
    text = f"{HEAD}[equations]\ndt = 0.1\ninputs = {inputs}\n{fields}"
    return structure_of(parse_preset(text).physics.plan)


@pytest.mark.parametrize(
    "rates",
    [
        pytest.param({"y": "tanh(x) - b * y + pull", "x": "a * x * y - x + push"}, id="renamed"),
        pytest.param({"v": "a * v * u - v + push", "u": "tanh(v) - b * u + pull"}, id="swapped"),
        pytest.param(RATES | {"u": "push - u + v * a * u"}, id="reordered"),
        pytest.param(RATES | {"u": "3 * u * v / b - a * b * u + push"}, id="other constants"),
        pytest.param(RATES | {"v": "tanh(u) - b * v + push"}, id="other ports"),
    ],
)
def test_a_structure_ignores_what_is_not_form(rates):
    assert structure(rates) == structure(RATES)


@pytest.mark.parametrize(
    "change",
    [
        {"u": "a * u * u - u + push"},
        {"u": "a * u / v - u + push"},
        {"u": "push - a * u * v - u"},
        {"u": "a * u * v - u + push + laplacian(u)"},
        {"v": "tanh(v) - b * v + pull"},
        {"v": "sin(u) - b * v + pull"},
        {"w": "u - w"},
    ],
    ids=str,
)
def test_another_term_or_coupling_is_another_structure(change):
    assert structure(RATES | change) != structure(RATES)
