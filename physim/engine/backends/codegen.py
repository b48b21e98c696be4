"""Prints a tick plan as the source of its numba sweeps."""

from physim.engine.backends.grid import LANES, Grid
from physim.engine.rules.lowering import lower, uniform_steps
from physim.engine.rules.tracing import Step, Sweep, TickPlan

HEADER = """\
from math import inf, nan

from numba import cfunc, types

from physim.engine.backends.lanes import *
from physim.engine.backends.loop import wrap_edges

floats = types.CPointer(types.float32)
signature = types.void(floats, floats, floats, floats, types.uint32, types.uint32)
"""


def input_planes(plan: TickPlan) -> list[tuple[str, object]]:
    """What each plane of a sweep's `inputs` holds. Drives come first, to be cleared in one go."""
    return [
        *(("drive", name) for name in plan.drives),
        *(("map", name) for name in plan.maps),
        *(("mean", mean) for mean in plan.means),
    ]


def kernel_source(plan: TickPlan, grid: Grid) -> str:
    """A module whose SWEEPS are the compiled sweeps of one tick, in order."""
    distinct = list(dict.fromkeys(plan.sweeps))
    functions = [
        _function(f"sweep_{number}", lower(sweep), plan, grid)
        for number, sweep in enumerate(distinct)
    ]
    order = ", ".join(f"sweep_{distinct.index(sweep)}" for sweep in plan.sweeps)
    return "\n\n".join([HEADER, *functions, f"SWEEPS = [{order}]\n"])


def _function(name: str, sweep: Sweep, plan: TickPlan, grid: Grid) -> str:
    uniform = uniform_steps(sweep)
    once: list[str] = []
    per_cell: list[str] = []
    for position, step in enumerate(sweep.steps):
        operands = ", ".join(f"v{used}" for used in step.operands)
        text = f"{step.op}({operands})" if operands else _read(step, plan, grid)
        (once if position in uniform else per_cell).append(f"v{position} = {text}")
    for plane, result in enumerate(sweep.results):
        value = f"v{result}"
        if grid.width != grid.side:
            # Lanes past the row's end would otherwise drift off to NaN or denormals.
            value = f"where(before({grid.side} - column), {value}, spread(0.0))"
        per_cell.append(f"store(new, cell + {grid.offset(plane)}, {value})")
    wraps = [
        f"wrap_edges(new, {grid.offset(plan.fields.index(field))}, {grid.side}, {grid.stride})"
        for field in _fields_seen_by_neighbours(plan)
    ]
    lines = [
        "@cfunc(signature, cache=True, error_model='numpy')",
        f"def {name}(old, new, inputs, scalars, key_a, key_b):",
        *(f"    {line}" for line in once),
        f"    for row in range({grid.side}):",
        f"        for column in range(0, {grid.width}, {LANES}):",
        f"            cell = row * {grid.stride} + column",
        *(f"            {line}" for line in per_cell),
        *(f"    {line}" for line in wraps),
    ]
    return "\n".join(lines) + "\n"


def _read(step: Step, plan: TickPlan, grid: Grid) -> str:
    match step.op:
        case "number":
            return f"spread({step.detail!r})"
        case "constant" | "clock":
            return f"spread(scalars[{(plan.clocks + plan.constants).index(step.detail)}])"
        case "bell" | "chance":
            first = step.detail * grid.side**2
            return f"{step.op}({first} + row * {grid.side} + column, key_a, key_b)"
        case "field":
            name, down, right = step.detail
            return f"load(old, cell + {grid.offset(plan.fields.index(name), down, right)})"
        case _:
            name, down, right = step.detail if step.op == "map" else (step.detail, 0, 0)
            plane = input_planes(plan).index((step.op, name))
            return f"load(inputs, cell + {grid.offset(plane, down, right)})"


def _fields_seen_by_neighbours(plan: TickPlan) -> list[str]:
    reads = [read for sweep in plan.sweeps for read in sweep.details("field")]
    return sorted({name for name, down, right in reads if down or right})
