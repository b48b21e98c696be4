"""Tries a mosaic's contracts on new starts, which had no part in choosing them."""

import math
from statistics import fmean

import numpy as np

from physim.arrays import Floats, Singles
from physim.contracts.constants import nudged_world, reshuffled_world
from physim.contracts.contract_set import Prediction, ask, by_measure, contracts_of
from physim.engine.ensemble import Starts
from physim.engine.world import World
from physim.generator.draw import mutual_excess
from physim.generator.mosaic.mosaic import Mosaic
from physim.generator.mosaic.parts import DISORDER
from physim.generator.mosaic.probing import TAIL
from physim.schema.instance import FixedContracts
from physim.schema.preset import Preset
from physim.scoring import climatology_scale, floor

_STARTS, _CHANGED_STARTS = 5, 2
# One region may lose this many times what the whole may.
_SLACK = 4
# A question's answers must differ this many times more between programs than between starts.
_CLEARANCE = 1.5
# The last readings, by a name for the world and then by the program.
_Tails = dict[str, dict[str, Singles]]


class Checker:
    """It remembers each control's loss, for as long as the region's answers stay the same.

    It also remembers what each program gave, until it is told to forget.
    """

    def __init__(self, mosaic: Mosaic) -> None:
        self._mosaic = mosaic
        self._costs: dict[tuple[str, bytes], float] = {}
        self._tails: _Tails = {}

    def forget(self) -> None:
        """The world has changed."""
        self._tails = {}

    def faults(
        self, preset: Preset, world: World, listed: FixedContracts
    ) -> tuple[dict[int, str], list[int]]:
        """The regions that fail, and why. Then, if too few of the others emerge, the plain ones."""
        level = self._mosaic.level
        predictions = ask(listed.programs, listed.questions, [1] * len(listed.questions))
        trial = _Trial(world, predictions, self._tails)
        alike = trial.losses("alike", world.altered(**{DISORDER: 0}))
        luck = trial.losses("reshuffled", reshuffled_world(world, "confirm"))
        moved = trial.movements(nudged_world(preset, world, world.stream("nudging")))
        limits = [
            (moved, level.most_nudged_loss, "is too sensitive to the constants"),
            (luck, level.most_reshuffled_loss, "depends on which cells its gauges see"),
        ]
        own = {n: trial.ids_of(region.name) for n, region in sorted(self._mosaic.regions.items())}
        faults, plain = {}, []
        for number, ids in own.items():
            if not ids:
                faults[number] = "shows on no gauge"
            elif trial.is_noisy[ids].any():
                faults[number] = "differs too much between starts"
            elif over := [fault for x, most, fault in limits if x[ids].mean() > _SLACK * most]:
                faults[number] = over[0]
            elif self._cost(trial, self._mosaic.regions[number].name, ids) < level.least_loss:
                faults[number] = "is not needed for its contracts"
            elif alike[ids].mean() < level.least_loss:
                plain.append(number)
        for losses, most, fault in limits:
            # The worst regions go until the rest would pass.
            kept = sorted(own.keys() - faults.keys(), key=lambda n: (losses[own[n]].mean(), n))
            while kept and fmean(losses[own[number]].mean() for number in kept) > most:
                faults[kept.pop()] = fault
        plain = [number for number in plain if number not in faults]
        return faults, plain if self._lacking(plain) > 0 else []

    def replaceable(self, plain: list[int]) -> list[int]:
        """The plain regions that are best drawn again."""
        regions, lacking = self._mosaic.regions, self._lacking(plain)
        # The cells of a memory or of a dormant region differ too little to matter.
        free = [n for n in plain if not (regions[n].is_memory or regions[n].is_dormant)]
        leaves = [number for number in free if number not in self._mosaic.emitters]
        # Leaves cost far less to draw again than to check again, and under half come out emergent.
        return leaves[: 3 * lacking] or free[:lacking] or plain

    def _lacking(self, plain: list[int]) -> int:
        """Those that are drawn again anyway may well turn out to be emergent."""
        level = self._mosaic.level
        return math.ceil(level.least_emergent * level.regions) - level.regions + len(plain)

    def _cost(self, trial: "_Trial", name: str, ids: list[int]) -> float:
        if (key := (name, np.sort(trial.true[ids], axis=None).tobytes())) not in self._costs:
            self._costs[key] = fmean(trial.losses(name, trial.world.altered(**{name: 0}), ids))
        return self._costs[key]


class _Trial:
    """The contracts' answers in the true world, and how far other worlds lie from them."""

    def __init__(self, world: World, predictions: list[Prediction], tails: _Tails) -> None:
        self.world, self._predictions, self._tails = world, predictions, tails
        self.true = self._draws("true", world, _STARTS)
        pooled = by_measure(predictions, self.true)
        own = [pooled[prediction.measure] for prediction in predictions]
        self._scales = np.maximum([climatology_scale(draws) for draws in own], 1e-9)
        self.is_noisy = self._scales < [_CLEARANCE * floor(draws).mean() for draws in own]

    def ids_of(self, mechanism: str) -> list[int]:
        return [each.contract.id for each in self._predictions if each.mechanism == mechanism]

    def losses(self, name: str, other: World, ids: list[int] | None = None) -> Floats:
        """The skill that it loses on these contracts, or on all."""
        rows = ids or slice(None)
        excess = mutual_excess(self._draws(name, other, _CHANGED_STARTS, ids), self.true[rows])
        return np.asarray(excess / self._scales[rows])

    def movements(self, other: World) -> Floats:
        """Each start is compared with itself under the same noise, which bounds the loss."""
        changes = self._draws("nudged", other, _CHANGED_STARTS) - self.true[:, :_CHANGED_STARTS]
        return np.asarray(np.abs(changes).mean(axis=1) / self._scales)

    def _draws(self, name: str, world: World, starts: int, ids: list[int] | None = None) -> Floats:
        asked = contracts_of([self._predictions[id] for id in ids] if ids else self._predictions)
        known = self._tails.setdefault(name, {})
        if new := {repr(c.program): c.program for c in asked if repr(c.program) not in known}:
            ensemble = Starts(world, threads=None).of("confirm", starts)
            known |= zip(new, ensemble.tails(list(new.values()), TAIL), strict=True)
        return np.array([each.measure(known[repr(each.program)]) for each in asked], float)
