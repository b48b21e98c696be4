"""Rewrites a traced sweep in primitives, and so settles every rounding for all back ends."""

from collections import Counter

from physim.engine.rules.functions import fused
from physim.engine.rules.operations import OPERATIONS, Composite
from physim.engine.rules.tracing import Sweep, record
from physim.engine.symbols import Value

SCALARS = ("number", "constant", "clock", "moment")


def lower(sweep: Sweep) -> Sweep:
    """Expands composite operations, and fuses each sum with a product that only it uses."""
    uses = Counter(used for step in sweep.steps for used in step.operands)
    fusable = {
        at for at, step in enumerate(sweep.steps) if step.op == "multiply" and uses[at] == 1
    } - uniform_steps(sweep)
    values: list[Value] = []
    for step in sweep.steps:
        operands = tuple(values[used] for used in step.operands)
        operation = OPERATIONS.get(step.op)
        if isinstance(operation, Composite):
            values.append(operation.expansion(*operands))
        elif step.op in ("add", "subtract") and not fusable.isdisjoint(step.operands):
            values.append(_fuse(step.op, operands, is_on_right=step.operands[1] in fusable))
        else:
            values.append(Value(step.op, operands, step.detail))
    return record([values[result] for result in sweep.results])


def uniform_steps(sweep: Sweep) -> set[int]:
    """The steps that are the same in every cell, which back ends hoist out of their loops."""
    uniform: set[int] = set()
    for at, step in enumerate(sweep.steps):
        if step.op in SCALARS or (step.operands and uniform.issuperset(step.operands)):
            uniform.add(at)
    return uniform


def _fuse(op: str, terms: tuple[Value, ...], is_on_right: bool) -> Value:
    left, right = terms

    def signed(value: Value) -> Value:
        return value if op == "add" else Value("negate", (value,))

    if is_on_right:
        return fused(signed(right.operands[0]), right.operands[1], left)
    return fused(left.operands[0], left.operands[1], signed(right))
