"""A mosaic as it is built up, and the preset that it makes so far."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from physim.arrays import Floats
from physim.generator.draft import Draft
from physim.generator.level import Ports
from physim.generator.mosaic.level import MosaicLevel
from physim.generator.mosaic.parts import CUE, DISORDER, Messenger, Region
from physim.generator.mosaic.tiling import INPUTS, Tiling
from physim.generator.writing import preset_tables
from physim.schema.instance import Coupling, DeviceDial, FieldDial, FixedGauge, Instance
from physim.schema.preset import Preset

# How much a gauge reads of a cue, and of a messenger at its strongest.
_CUE_WEIGHT, _MESSENGER_WEIGHT = 0.35, (0.04, 0.15)


@dataclass
class Mosaic:
    level: MosaicLevel
    ports: Ports
    secret: bytes
    redraws: int
    tiling: Tiling
    dials: list[FieldDial | DeviceDial]
    gauges: list[FixedGauge]
    draft: Draft
    """The constants that all regions share."""
    regions: dict[int, Region] = field(default_factory=dict)
    messengers: list[Messenger] = field(default_factory=list)
    couplings: list[Coupling] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.draft.constant(DISORDER, *self.level.disorder)

    @property
    def emitters(self) -> set[int]:
        return {number for messenger in self.messengers for number in messenger.emitters}

    @cached_property
    def shares(self) -> Floats:
        """For each gauge, the part of its patch in each region. A dead gauge has none."""
        return np.array(
            [self.tiling.shares(g.centre, g.radius) * bool(g.senses) for g in self.gauges]
        )

    def mix_gauges(self) -> None:
        """Each live gauge reads a little of every messenger too, and of any cue."""
        rng, has_cue = self.draft.rng, any(each.is_dormant for each in self.regions.values())
        for number, gauge in enumerate(self.gauges):
            senses = dict(gauge.senses) | ({CUE: _CUE_WEIGHT} if has_cue else {})
            for messenger in self.messengers:
                most = max(abs(receptor.reach) for receptor in messenger.receptors.values())
                weight = rng.choice([-1, 1]) * rng.uniform(*_MESSENGER_WEIGHT) / most
                senses[messenger.sensed] = float(f"{weight:.2g}")
            if gauge.senses:
                self.gauges[number] = gauge.model_copy(update={"senses": senses})

    def preset(self, needed: Collection[int] | None = None) -> Preset:
        """With `needed`, it leaves out the regions that cannot act on those."""
        if needed is None:
            return Preset.model_validate(self.tables(self.regions))
        kept = {*needed, *self.emitters}
        # A preset must use each of its inputs, and have each field that its gauges sense.
        kept.update([n for n, region in self.regions.items() if region.is_dormant][:1])
        for name in INPUTS:
            hearing = [n for n, region in self.regions.items() if region.hears(name)]
            kept.update(() if kept.intersection(hearing) else hearing[:1])
        return Preset.model_validate(self.tables(kept))

    def tables(self, numbers: Collection[int]) -> dict[str, Any]:
        regions = [self.regions[number] for number in sorted(numbers)]
        drafts = [self.draft, *(messenger.draft for messenger in self.messengers)]
        ranges = {name: span for draft in drafts for name, span in draft.ranges.items()}
        ranges |= {f"{r.name}.{name}": s for r in regions for name, s in r.draft.ranges.items()}
        instance = Instance(
            secret=self.secret.hex(),
            redraws=self.redraws,
            dials=self.dials,
            gauges=self.gauges,
            couplings=self.couplings,
            ranges=ranges,
        )
        physics = {
            "title": self.level.title,
            "summary": " ".join([self.level.summary, *(m.description for m in self.messengers)]),
            "equations": {"dt": 1.0, "inputs": list(INPUTS)},
            "regions": {
                "count": self.level.regions,
                "layout": "patches",
                "centres": self.tiling.centres,
            },
            "mechanisms": {region.name: _mechanism(region) for region in regions},
            "maps": {"difference": "blue_noise"},
            **{
                key: {name: value for draft in drafts for name, value in vars(draft)[key].items()}
                for key in ("fields", "definitions", "parameters")
            },
            "rules": {region.name: _rule(region) for region in regions},
        }
        radii = [dial.radius for dial in self.dials if isinstance(dial, FieldDial)]
        spans = (min(radii), max(radii)), [{"x": 1.0}]
        return preset_tables(self.level, self.ports, physics, instance, *spans)


def _mechanism(region: Region) -> dict[str, Any]:
    return {
        "kind": region.kind.name,
        "title": f"Region {region.number}: {region.kind.title.lower()}",
        "description": region.description,
        "fields": sorted(region.draft.fields, key=lambda name: name == CUE),
        "depth": region.depth,
        **({"dormant": True} if region.is_dormant else {}),
    }


def _rule(region: Region) -> dict[str, Any]:
    draft = region.draft
    fields = dict(sorted(draft.fields.items(), key=lambda item: item[0] == CUE))
    return {
        "regions": [region.number],
        "parameters": draft.parameters,
        "definitions": draft.definitions,
        "fields": fields,
    }
