"""Puts dials and gauges on a composition, so that every mechanism can be pushed and seen."""

from typing import TypeVar

import numpy as np

from physim.engine.geometry import Floats, scatter
from physim.generator.composing import Composition, Planted
from physim.generator.instance import DeviceDial, FieldDial, FixedGauge
from physim.generator.levels import BACKWARD_SHARE

STRENGTH = (0.8, 1.3)
NOISE = (0.03, 0.06)
_MOST_DEAD = 3
Port = TypeVar("Port")


def draw_ports(
    laws: Composition, dial_count: int, gauge_count: int, rng: np.random.Generator
) -> tuple[list[FieldDial | DeviceDial], list[FixedGauge]]:
    """Both are shuffled, so that a port's number tells nothing."""
    pushing = _dials(laws, dial_count - laws.level.devices, rng)
    gauges = _shuffled(_gauges(laws, pushing, gauge_count, rng), rng)
    live = [number for number, gauge in enumerate(gauges) if gauge.senses]
    devices = [
        DeviceDial(
            device=laws.draft.choose("gain", "gain", "switch"),
            gauge=int(gauge),
            rate=round(_sign(rng) / rng.uniform(200, 500), 5),
        )
        for gauge in rng.choice(live, laws.level.devices, replace=False)
    ]
    return _shuffled([*pushing, *devices], rng), gauges


def _dials(laws: Composition, count: int, rng: np.random.Generator) -> list[FieldDial]:
    """One for each input. Those left over go to the first mechanism if it spans space."""
    first = laws.mechanisms[0]
    spare = rng.permutation(
        first.inputs * 3 + laws.inputs if first.slot == "carrier" else laws.inputs
    )
    inputs = [*laws.inputs, *np.resize(spare, count - len(laws.inputs)).tolist()]
    centres = scatter(laws.level.side, count, rng)
    for mechanism in laws.mechanisms:
        # Inputs that must meet in one cell share a site.
        own = [laws.inputs.index(name) for name in mechanism.inputs]
        centres[own[1:]] = centres[own[0]] + rng.uniform(-1, 1, (len(own) - 1, 2))
    return [
        FieldDial(
            input=name,
            centre=_point(centre, laws.level.side),
            radius=_drawn(*laws.level.dial_radius, rng),
            strength=_sign(rng) * _drawn(*STRENGTH, rng),
        )
        for name, centre in zip(inputs, centres, strict=True)
    ]


def _gauges(
    laws: Composition, dials: list[FieldDial], count: int, rng: np.random.Generator
) -> list[FixedGauge]:
    """First one for each sensed field alone, then mixtures, and then the dead ones."""
    owners = {name: mechanism for mechanism in laws.mechanisms for name in mechanism.fields}
    hidden = _hidden(laws, rng)
    sensed = [name for name in owners if name not in hidden]
    live = count - int(rng.integers(min(_MOST_DEAD, count - len(sensed)) + 1))
    spanning = [name for name in sensed if owners[name].slot == "carrier"]
    extra = np.resize(rng.permutation(sensed + spanning), live - len(sensed)).tolist()
    gauges = []
    for number, spot in enumerate(scatter(laws.level.side, count, rng)):
        senses: dict[str, float] = {}
        if number < live:
            name = [*sensed, *extra][number]
            senses[name], is_extra = 1.0, number >= len(sensed)
            spot = _site(laws, owners[name], dials, spot, is_extra, rng)
            home = owners[name].part.region
            others = [n for n in sensed if n != name and owners[n].part.region == home]
            if is_extra and others and rng.random() < 0.5:
                senses[laws.draft.choose(*others)] = _sign(rng) * _drawn(0.2, 0.6, rng)
        gain = _sign(rng) * _drawn(0.8, 1.8, rng)
        gauges.append(
            FixedGauge(
                senses=senses,
                centre=_point(spot, laws.level.side),
                radius=_drawn(1.5, 2.4, rng),
                gain=gain,
                # A dead gauge reads as if its field stood somewhere in the usual range.
                offset=round(
                    rng.uniform(-0.4, 0.4) + gain * ((not senses) * rng.random() - 0.4), 2
                ),
                noise=round(rng.uniform(*NOISE), 3),
            )
        )
    return gauges


def _hidden(laws: Composition, rng: np.random.Generator) -> list[str]:
    """Inner fields by choice, or else outputs that show through a coupling. Never a cue."""
    # Feedback must be able to see where a start stands.
    anchor = next(
        mechanism for mechanism in laws.mechanisms if mechanism.kind.remembers and not mechanism.cue
    )
    others = [mechanism for mechanism in laws.mechanisms if mechanism is not anchor]
    inner = [name for mechanism in others for name in mechanism.part.fields[1:]]
    sources = {coupling.source for coupling in laws.couplings}
    pool = inner or [m.fields[0] for m in others if m.name in sources] or anchor.fields[-1:]
    return [str(name) for name in rng.permutation(pool)[: laws.level.hidden]]


def _site(
    laws: Composition,
    owner: Planted,
    dials: list[FieldDial],
    anywhere: Floats,
    may_roam: bool,
    rng: np.random.Generator,
) -> Floats:
    """Inside the mechanism's region, or else under its first dial."""
    if owner.part.region is not None:
        width = laws.level.side / laws.regions
        return np.array([anywhere[0], (owner.part.region + 0.5) * width - 0.5])
    if may_roam and (owner.slot == "carrier" or rng.random() < 0.6):
        return anywhere
    centre = next(dial.centre for dial in dials if dial.input == owner.inputs[0])
    return np.asarray(centre + rng.uniform(-1.5, 1.5, 2))


def _shuffled(ports: list[Port], rng: np.random.Generator) -> list[Port]:
    return [ports[index] for index in rng.permutation(len(ports))]


def _point(position: Floats, side: int) -> list[float]:
    return [round(float(value % side), 1) for value in position]


def _drawn(low: float, high: float, rng: np.random.Generator) -> float:
    return round(float(rng.uniform(low, high)), 2)


def _sign(rng: np.random.Generator) -> float:
    return -1.0 if rng.random() < BACKWARD_SHARE else 1.0
