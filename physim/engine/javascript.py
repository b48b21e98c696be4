"""Prints a tick plan as a JavaScript module, for the worlds that run in the browser.

The sweeps use the compiled kernel's memory layout, and round to float32 wherever it does. Some
worlds amplify a difference in the last bit, so this is what lets Python repeat a visitor's run.
"""

from collections import Counter

import numpy as np

from physim.engine import noise
from physim.engine.codegen import input_planes
from physim.engine.grid import Grid
from physim.engine.tracing import Step, Sweep, TickPlan

OPERATIONS = {
    "add": "fround({} + {})",
    "subtract": "fround({} - {})",
    "multiply": "fround({} * {})",
    "divide": "fround({} / {})",
    "minimum": "{0} < {1} ? {0} : {1}",
    "maximum": "{0} > {1} ? {0} : {1}",
    "less": "{} < {} ? 1 : 0",
    "where": "{} !== 0 ? {} : {}",
    "tanh": "fround(Math.tanh({}))",
}

NOISE = f"""\
const {{ fround, imul }} = Math;

function scramble(word, key) {{
  word = imul(word ^ (word >>> 16), {noise.MULTIPLIERS[0]} | 0) ^ key;
  word = imul(word ^ (word >>> 15), {noise.MULTIPLIERS[1]} | 0);
  return word ^ (word >>> 16);
}}

export function sweepKey([first, second], tick, sweep) {{
  const stride = imul(sweep + 1, {noise.GOLDEN} | 0);
  return [
    scramble(scramble((tick + first) | 0, second), stride),
    scramble(scramble((tick + second) | 0, first), stride),
  ];
}}

export function bell(counter, keyA, keyB) {{
  const word = scramble((imul(counter, {noise.GOLDEN} | 0) + keyA) | 0, keyB);
  const total = (word & 255) + ((word >>> 8) & 255) + ((word >>> 16) & 255) + (word >>> 24);
  return fround(total * fround({noise.BELL_SCALE}) - fround({noise.BELL_MEAN * noise.BELL_SCALE}));
}}

export function chance(counter, keyA, keyB) {{
  const word = scramble((imul(counter, {noise.GOLDEN} | 0) + keyA) | 0, keyB);
  return (word >>> 8) * {noise.CHANCE_SCALE!r};
}}
"""


def module_source(plan: TickPlan, grid: Grid) -> str:
    """Exports the noise, and the `sweeps` of one tick in order. They leave ghost cells stale."""
    distinct = list(dict.fromkeys(plan.sweeps))
    functions = [
        _function(f"sweep{number}", sweep, plan, grid) for number, sweep in enumerate(distinct)
    ]
    order = ", ".join(f"sweep{distinct.index(sweep)}" for sweep in plan.sweeps)
    return "\n".join([NOISE, *functions, f"export const sweeps = [{order}];\n"])


def _function(name: str, sweep: Sweep, plan: TickPlan, grid: Grid) -> str:
    uniform = _uniform_steps(sweep)
    uses = Counter(operand for step in sweep.steps for operand in step.operands)
    products = {at for at, step in enumerate(sweep.steps) if step.op == "multiply"}
    fusable = {at for at in products - uniform if uses[at] == 1}
    once: list[str] = []
    per_cell: list[str] = []
    for at, step in enumerate(sweep.steps):
        text = _compute(step, sweep, fusable) if step.operands else _read(step, plan, grid)
        (once if at in uniform else per_cell).append(f"const v{at} = {text};")
    for plane, result in enumerate(sweep.results):
        per_cell.append(f"next[cell + {grid.offset(plane)}] = v{result};")
    lines = [
        f"function {name}(old, next, inputs, scalars, keyA, keyB) {{",
        *(f"  {line}" for line in once),
        f"  for (let row = 0; row < {grid.side}; row++) {{",
        f"    for (let column = 0; column < {grid.side}; column++) {{",
        f"      const cell = row * {grid.stride} + column;",
        *(f"      {line}" for line in per_cell),
        "    }",
        "  }",
        "}",
    ]
    return "\n".join(lines) + "\n"


def _uniform_steps(sweep: Sweep) -> set[int]:
    uniform: set[int] = set()
    for at, step in enumerate(sweep.steps):
        is_scalar = step.op in ("number", "constant", "clock")
        if is_scalar or (step.operands and uniform.issuperset(step.operands)):
            uniform.add(at)
    return uniform


def _read(step: Step, plan: TickPlan, grid: Grid) -> str:
    if step.op == "number":
        number = float(np.float32(step.detail))
        return repr(number).replace("inf", "Infinity").replace("nan", "NaN")
    if step.op in ("constant", "clock"):
        return f"scalars[{(plan.clocks + plan.constants).index(step.detail)}]"
    if step.op in ("bell", "chance"):
        return f"{step.op}({step.detail * grid.side**2} + row * {grid.side} + column, keyA, keyB)"
    name, down, right = step.detail if step.op in ("field", "map") else (step.detail, 0, 0)
    if step.op == "field":
        return f"old[cell + {grid.offset(plan.fields.index(name), down, right)}]"
    return f"inputs[cell + {grid.offset(input_planes(plan).index((step.op, name)), down, right)}]"


def _compute(step: Step, sweep: Sweep, fusable: set[int]) -> str:
    """A product of two float32s is exact in a double, so leaving it unrounded fuses it."""
    terms = [f"v{operand}" for operand in step.operands]
    if step.op in ("add", "subtract"):
        for place in (1, 0):
            if step.operands[place] in fusable:
                terms[place] = "v{} * v{}".format(*sweep.steps[step.operands[place]].operands)
                break
    return OPERATIONS[step.op].format(*terms)
