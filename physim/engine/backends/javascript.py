"""Prints a tick plan as a JavaScript module, for the worlds that run in the browser.

The sweeps use the compiled kernel's memory layout, and round to float32 wherever it does. Some
worlds amplify a difference in the last bit, so this is what lets Python repeat a visitor's run.
"""

import numpy as np

from physim.engine import noise
from physim.engine.backends.grid import Grid
from physim.engine.rules.cases import passes_of
from physim.engine.rules.lowering import SCALARS, uniform_steps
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


# The cells of each option, as pairs of a place in a plane and a number for the noise.
_CELLS = """\
const cellLists = new WeakMap();

function cellsOf(inputs) {{
  if (!cellLists.has(inputs)) {{
    const lists = Array.from({{ length: {options} }}, () => []);
    for (let number = 0; number < {side} * {side}; number++) {{
      const cell = Math.floor(number / {side}) * {stride} + (number % {side});
      lists[inputs[cell + {origin}]]?.push(cell, number);
    }}
    cellLists.set(inputs, lists.map((list) => Int32Array.from(list)));
  }}
  return cellLists.get(inputs);
}}
"""
_ARGUMENTS = "old, next, inputs, scalars, keyA, keyB"


def module_source(plan: TickPlan, grid: Grid) -> str:
    """Exports the noise, and the `sweeps` of one tick in order. They leave ghost cells stale."""
    parts = [PRELUDE]
    if plan.chooser:
        origin = grid.offset(plan.inputs.index(("map", plan.chooser[0])))
        shape = {"side": grid.side, "stride": grid.stride}
        parts.append(_CELLS.format(options=plan.chooser[1], origin=origin, **shape))
    for number, passes in enumerate(passes_of(plan).values()):
        calls = [f"case{number}_{option}({_ARGUMENTS});" for option in passes.cases]
        for option, case in passes.cases.items():
            loop = [
                f"const cells = cellsOf(inputs)[{option}];",
                "for (let at = 0; at < cells.length; at += 2) {",
                "  const cell = cells[at], number = cells[at + 1];",
            ]
            stores = [f"inputs[cell + {grid.offset(plane)}]" for plane in case.planes]
            parts.append(_function(f"case{number}_{option}", case.sweep, plan, grid, loop, stores))
        loop = [
            f"for (let row = 0, number = 0; row < {grid.side}; row++)",
            f"for (let column = 0; column < {grid.side}; column++, number++) {{",
            f"  const cell = row * {grid.stride} + column;",
        ]
        stores = [f"next[cell + {grid.offset(plane)}]" for plane in range(len(plan.planes))]
        parts.append(_function(f"sweep{number}", passes.rest, plan, grid, calls + loop, stores))
    order = ", ".join(f"sweep{plan.distinct_sweeps.index(sweep)}" for sweep in plan.sweeps)
    return "\n".join([*parts, f"export const sweeps = [{order}];\n"])


def _function(
    name: str, sweep: Sweep, plan: TickPlan, grid: Grid, loop: list[str], stores: list[str]
) -> str:
    """`loop` opens a block for each `cell` and its `number`. Each result goes to its store."""
    uniform = uniform_steps(sweep)
    once: list[str] = []
    per_cell: list[str] = []
    for at, step in enumerate(sweep.steps):
        text = _compute(step) if step.operands else _read(step, plan, grid)
        (once if at in uniform else per_cell).append(f"const v{at} = {text};")
    per_cell += [f"{store} = v{at};" for store, at in zip(stores, sweep.results, strict=True)]
    body = [*once, *loop, *(f"  {line}" for line in per_cell), "}"]
    return "\n  ".join([f"function {name}({_ARGUMENTS}) {{", *body]) + "\n}\n"


def _read(step: Instruction, plan: TickPlan, grid: Grid) -> str:
    if step.op == "number":
        number = float(np.float32(step.detail))
        return repr(number).replace("inf", "Infinity").replace("nan", "NaN")
    if step.op in SCALARS:
        return f"scalars[{plan.scalars.index(step.detail)}]"
    if step.op in ("bell", "chance"):
        return f"{step.op}({step.detail * grid.side**2} + number, keyA, keyB)"
    planes = "old" if step.op == "field" else "inputs"
    return f"{planes}[cell + {grid.offset(*plan.place(step))}]"


def _compute(step: Instruction) -> str:
    return primitive(step.op).javascript.format(*(f"v{used}" for used in step.operands))
