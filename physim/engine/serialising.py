"""The text from which a world's fingerprint is hashed.

Stored share links hold fingerprints, so each name and key is spelt out here. Renaming a class or
adding an attribute to one then changes none of them.
"""

from collections.abc import Iterable

from physim.engine.ports import Wiring
from physim.engine.rules.tracing import Sweep, TickPlan


def form_text(version: int, side: int, settle: int, plan: TickPlan, wiring: Wiring) -> str:
    sweeps = _tuple(map(_sweep, plan.sweeps))
    names = _keys(plan, "fields maps drives constants clocks means")
    devices = (f"Device({_keys(d, 'kind dial gauge rate rest travel')})" for d in wiring.devices)
    return f"({version}, {side}, {settle}, TickPlan(sweeps={sweeps}, {names}), {_tuple(devices)})"


def ports_text(wiring: Wiring) -> str:
    dials = (f"({d.drive!r}, np.float64({float(d.footprint.sum())}))" for d in wiring.dials)
    keys = "centre radius mixture gain offset noise dead"
    return f"([{', '.join(dials)}], {_tuple(f'Gauge({_keys(g, keys)})' for g in wiring.gauges)})"


def _sweep(sweep: Sweep) -> str:
    steps = _tuple(f"Step({_keys(step, 'op operands detail')})" for step in sweep.steps)
    return f"Sweep(steps={steps}, results={sweep.results})"


def _keys(record: object, keys: str) -> str:
    return ", ".join(f"{key}={getattr(record, key)!r}" for key in keys.split())


def _tuple(texts: Iterable[str]) -> str:
    listed = list(texts)
    return f"({', '.join(listed)}{',' * (len(listed) == 1)})"
