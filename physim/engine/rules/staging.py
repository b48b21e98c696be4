"""Gives each `stored` value of a rule an earlier sweep, and a plane of scratch to be written to."""

import itertools
from collections.abc import Iterable, Mapping

from physim.engine.symbols import Stored, Value, operands_first


def staged(updates: Mapping[str, Value]) -> list[Mapping[str, Value]]:
    """The updates of each sweep, by plane. The last sweep makes those that were given."""
    depths: dict[Stored, int] = {}

    def depth(each: Stored) -> int:
        if each not in depths:
            depths[each] = 1 + max(map(depth, _read_by([each.value])), default=-1)
        return depths[each]

    count = 1 + max(map(depth, _read_by(updates.values())), default=-1)
    if not count:
        return [updates]
    written = [[each for each in depths if depths[each] == sweep] for sweep in range(count)]
    results = [*([each.value for each in own] for own in written), list(updates.values())]
    last_read = {each: sweep for sweep, own in enumerate(results) for each in _read_by(own)}
    planes: dict[Stored, str] = {}
    for sweep, own in enumerate(written):
        # A sweep reads the old lattice, so it may write a plane that it is the last to read.
        taken = {plane for each, plane in planes.items() if last_read[each] > sweep}
        names = (f"scratch {number}" for number in itertools.count())
        planes |= dict(zip(own, (name for name in names if name not in taken), strict=False))
    targets = [*([planes[each] for each in own] for own in written), list(updates)]
    return [
        dict(zip(names, _with_names(own, planes), strict=True))
        for names, own in zip(targets, results, strict=True)
    ]


def _stored_in(value: Value) -> Stored | None:
    name = value.detail[0] if value.op in ("field", "mean") else None
    return name if isinstance(name, Stored) else None


def _read_by(values: Iterable[Value]) -> list[Stored]:
    return list(dict.fromkeys(filter(None, map(_stored_in, operands_first(values)))))


def _with_names(results: list[Value], planes: Mapping[Stored, str]) -> list[Value]:
    named: dict[Value, Value] = {}
    for value in operands_first(results):
        detail = (planes[each], *value.detail[1:]) if (each := _stored_in(value)) else value.detail
        named[value] = Value(value.op, tuple(named[used] for used in value.operands), detail)
    return [named[result] for result in results]
