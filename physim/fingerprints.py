"""Fingerprints of how each released world behaves, so that it cannot change under one version.

    python -m physim.fingerprints          checks every pinned world in full, in a minute or two
    python -m physim.fingerprints G1 G2    pins these worlds, at their present versions

A pin is never rewritten: a world that has changed needs a higher version first.
"""

import hashlib
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from physim.contracts.contract_set import by_program
from physim.errors import PhysimError
from physim.evaluator.truth import TruthCache
from physim.host.files import replacing
from physim.presets import Level, Preset, draw_preset, draw_world, load_preset

PINS_FILE = Path(__file__).with_suffix(".json")
FORMAT, VERSION = "physim-fingerprints", 1
SEED = 1
_TICKS = 120
_TRUTH_STARTS = 2
# On another processor or NumPy, the last bits may differ. A gauge spans about 1.
_TOLERANCE = 0.01
_PORTABLE = ("budget", "recipes")

Fingerprint = dict[str, Any]


def fingerprint(kind: Preset | Level, contracts: bool = True) -> Fingerprint:
    """Digests of one seed's behaviour. The contracts and their truth take seconds to draw."""
    preset = draw_preset(kind, SEED, "")
    world = draw_world(preset, SEED, "")
    dials = np.linspace(np.linspace(1, 0.5, world.dials), -np.ones(world.dials), _TICKS)
    run = world.run(world.start(0), dials.astype(np.float32))
    found = {
        "version": preset.version,
        "arithmetic": _arithmetic(),
        "budget": preset.budget,
        "recipes": _digest(preset.contracts.model_dump(mode="json", exclude_defaults=True)),
        "sample": run.gauges.mean(axis=0, dtype=float)[:8].round(4).tolist(),
        "readings": _digest(run.gauges.tolist()),
        "state": _digest([run.state.identity, world.fingerprint, run.state.fields.tolist()]),
    }
    if contracts:
        truth = TruthCache(world, preset, threads=1)
        drawn = truth.contract_set()
        found["contracts"] = _digest(drawn.contracts.to_json())
        draws = truth.draws("truth", _TRUTH_STARTS).tolist()
        rows = [[draws[contract.id] for contract in own] for own in by_program(drawn.predictions)]
        scales = {prediction.measure: prediction.scale for prediction in drawn.predictions}
        found["truth"] = _digest([rows, list(scales.values())])
    return found


def read_pins(path: Path = PINS_FILE) -> dict[str, Fingerprint]:
    stored = json.loads(path.read_text(encoding="utf-8"))
    if (stored.get("format"), stored.get("version")) != (FORMAT, VERSION):
        raise PhysimError(f"{path}: is not version {VERSION} of the worlds' fingerprints")
    return dict(stored["worlds"])


def check_unchanged(preset: Preset | Level, pinned: Fingerprint, contracts: bool = True) -> None:
    """Raises unless the world is at the pinned version, and behaves as it did then."""
    pin_it = f"run `python -m physim.fingerprints {preset.id}`"
    if pinned["version"] != preset.version:
        raise PhysimError(f"{preset.id}: version {preset.version} has no fingerprint yet: {pin_it}")
    if changed := _differences(pinned, fingerprint(preset, contracts)):
        raise PhysimError(
            f"{preset.id}: has changed ({', '.join(changed)}), but is still at version "
            f"{preset.version}. Undo the change, or raise the version and {pin_it}."
        )


def pin(preset: Preset | Level, path: Path = PINS_FILE) -> None:
    pins = read_pins(path) if path.exists() else {}
    if preset.id in pins and pins[preset.id]["version"] >= preset.version:
        check_unchanged(preset, pins[preset.id])
        return
    pins[preset.id] = fingerprint(preset)
    # A line for each world, so that a diff shows which have changed.
    worlds = ",\n".join(f"{json.dumps(id)}: {json.dumps(pins[id])}" for id in pins)
    with replacing(path) as scratch:
        text = f'{{"format": "{FORMAT}", "version": {VERSION}, "worlds": {{\n{worlds}\n}}}}\n'
        scratch.write_text(text, encoding="utf-8")


def _differences(pinned: Fingerprint, present: Fingerprint) -> list[str]:
    if pinned["arithmetic"] == present["arithmetic"]:
        return [key for key in present if present[key] != pinned[key]]
    changed = [key for key in _PORTABLE if present[key] != pinned[key]]
    then, now = pinned["sample"], present["sample"]
    is_close = len(then) == len(now) and np.allclose(then, now, rtol=0, atol=_TOLERANCE)
    return changed if is_close else [*changed, "readings"]


@cache
def _arithmetic() -> str:
    """Equal on two installations whose NumPy draws and rounds alike."""
    rng = np.random.default_rng(0)
    draws = np.concatenate([rng.normal(size=500), rng.uniform(size=500), rng.permutation(24)])
    functions = (np.exp, np.tanh, np.sin, np.cos, np.log, np.sum, lambda x: x @ x)
    inputs = [(np.abs(draws) + 0.1).astype(kind) for kind in (np.float64, np.float32)]
    return _digest([function(x).tolist() for function in functions for x in inputs])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


if __name__ == "__main__":
    try:
        for name in sys.argv[1:] or read_pins():
            pin(load_preset(name))
    except PhysimError as error:
        sys.exit(f"error: {error}")
