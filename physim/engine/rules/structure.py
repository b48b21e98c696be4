"""A name for the form of a rule, by which draws are told apart and split for training."""

import hashlib

from physim.engine.rules.tracing import Sweep, TickPlan

_CONSTANT = "constant"
_SYMMETRIC = ("minimum", "maximum")


def structure_of(plan: TickPlan) -> str:
    """A hash of terms and couplings, blind to constants, ports, and the fields' order and names.

    Fields are labelled by Weisfeiler and Leman's method: all start alike, and each is then labelled
    by its own update, written in the last round's labels.
    """
    labels = dict.fromkeys(plan.planes, "field")
    sweeps = list(dict.fromkeys(plan.sweeps))
    for _ in plan.planes:
        updates = [_updates(sweep, labels, plan.planes) for sweep in sweeps]
        labels = {
            name: _hashed(labels[name], [update[name] for update in updates]) for name in labels
        }
    return _hashed(sorted(labels.values()))


def is_for_training(structure: str) -> bool:
    """Half of all structures are drawn by the training levels, and only by those."""
    return int(structure, 16) % 2 == 1


def _updates(sweep: Sweep, labels: dict[str, str], fields: tuple[str, ...]) -> dict[str, str]:
    """Each field's update, whatever the order of its sums and products."""
    names: list[str] = []
    parts: dict[tuple[str, int], dict[tuple[str, int], int]] = {}

    def flattened(kind: str, operands: tuple[int, ...], sign: int) -> dict[tuple[str, int], int]:
        """How often each term or factor occurs, with each sign."""
        counts: dict[tuple[str, int], int] = {}
        for position, outer in zip(operands, (1, sign), strict=True):
            inner = parts.get((kind, position)) or {(names[position], 1): 1}
            for (name, way), count in inner.items():
                counts[name, way * outer] = counts.get((name, way * outer), 0) + count
        return counts

    for position, (op, operands, detail) in enumerate(sweep.steps):
        if op == "number" or (op == _CONSTANT or (operands and _are_constant(names, operands))):
            name = _CONSTANT
        elif op in ("add", "subtract", "multiply", "divide"):
            kind = "sum" if op in ("add", "subtract") else "product"
            sign = -1 if op in ("subtract", "divide") else 1
            found = flattened(kind, operands, sign)
            offset = [found.pop((_CONSTANT, way), 0) for way in (1, -1)]
            if kind == "sum" and any(offset):
                found[_CONSTANT, 1] = 1
            parts[kind, position] = found
            (first, way), *_ = found
            is_alone = sum(found.values()) == 1 and way == 1
            name = first if is_alone else _hashed(kind, sorted(found.items()))
        elif op == "field":
            name = _hashed(labels[detail[0]], abs(detail[1]) + abs(detail[2]))
        elif op == "mean":
            name = _hashed(labels[detail[0]], detail[1])
        else:
            inner = [names[operand] for operand in operands]
            name = _hashed(op, sorted(inner) if op in _SYMMETRIC else inner)
        names.append(name)
    return {field: names[result] for field, result in zip(fields, sweep.results, strict=True)}


def _are_constant(names: list[str], operands: tuple[int, ...]) -> bool:
    return all(names[operand] == _CONSTANT for operand in operands)


def _hashed(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()
