"""Prints a tick plan as a JavaScript module, for the worlds that run in the browser.

The sweeps use the compiled kernel's memory layout, and round to float32 wherever it does. Some
worlds amplify a difference in the last bit, so this is what lets Python repeat a visitor's run.
"""

import numpy as np

from physim.engine import noise
from physim.engine.backends.grid import Grid
from physim.engine.rules.lowering import lower, uniform_steps
from physim.engine.rules.operations import primitive
from physim.engine.rules.tracing import Instruction, Sweep, TickPlan

PRELUDE = f"""\
const {{ fround, imul }} = Math;
const float = new Float32Array(1);
const bits = new Int32Array(float.buffer);

function toBits(value) {{
  float[0] = value;
  return bits[0];
}}

function fromBits(word) {{
  bits[0] = word;
  return float[0];
}}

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
        _function(f"sweep{number}", lower(sweep), plan, grid)
        for number, sweep in enumerate(distinct)
    ]
    order = ", ".join(f"sweep{distinct.index(sweep)}" for sweep in plan.sweeps)
    return "\n".join([PRELUDE, *functions, f"export const sweeps = [{order}];\n"])


def _function(name: str, sweep: Sweep, plan: TickPlan, grid: Grid) -> str:
    uniform = uniform_steps(sweep)
    once: list[str] = []
    per_cell: list[str] = []
    for at, step in enumerate(sweep.steps):
        text = _compute(step) if step.operands else _read(step, plan, grid)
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


def _read(step: Instruction, plan: TickPlan, grid: Grid) -> str:
    if step.op == "number":
        number = float(np.float32(step.detail))
        return repr(number).replace("inf", "Infinity").replace("nan", "NaN")
    if step.op in ("constant", "clock"):
        return f"scalars[{plan.scalars.index(step.detail)}]"
    if step.op in ("bell", "chance"):
        return f"{step.op}({step.detail * grid.side**2} + row * {grid.side} + column, keyA, keyB)"
    planes = "old" if step.op == "field" else "inputs"
    return f"{planes}[cell + {grid.offset(*plan.place(step))}]"


def _compute(step: Instruction) -> str:
    return primitive(step.op).javascript.format(*(f"v{used}" for used in step.operands))
