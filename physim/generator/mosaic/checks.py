"""Tries a mosaic's contracts on new starts, which had no part in choosing them."""

import math
from statistics import fmean

import numpy as np

from physim.arrays import Floats
from physim.contracts.constants import nudged_world, reshuffled_world
from physim.contracts.contract_set import Prediction, ask, by_measure, contracts_of
from physim.engine.ensemble import Starts
from physim.engine.world import World
from physim.generator.draw import mutual_excess
from physim.generator.mosaic.mosaic import Mosaic
from physim.generator.mosaic.parts import DISORDER
from physim.schema.instance import FixedContracts
from physim.schema.preset import Preset
from physim.scoring import climatology_scale, floor

_STARTS, _CHANGED_STARTS = 5, 2
# One region may lose this many times what the whole may.
_SLACK = 4
# A question's answers must differ this many times more between programs than between starts.
_CLEARANCE = 1.5


class Checker:
    """It remembers each control's loss, for as long as the region's answers stay the same."""

    def __init__(self, mosaic: Mosaic) -> None:
        self._mosaic = mosaic
        self._costs: dict[tuple[str, bytes], float] = {}

    def faults(self, preset: Preset, world: World, listed: FixedContracts) -> dict[int, str]:
        """The regions that fail, and why."""
        level = self._mosaic.level
        trial = _Trial(world, ask(listed.programs, listed.questions, [1] * len(listed.questions)))
        alike = trial.losses(world.altered(**{DISORDER: 0}))
        luck = trial.losses(reshuffled_world(world, "confirm"))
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
        return faults | self._too_plain([number for number in plain if number not in faults])

    def _cost(self, trial: "_Trial", name: str, ids: list[int]) -> float:
        if (key := (name, np.sort(trial.true[ids], axis=None).tobytes())) not in self._costs:
            self._costs[key] = fmean(trial.losses(trial.world.altered(**{name: 0}), ids))
        return self._costs[key]

    def _too_plain(self, plain: list[int]) -> dict[int, str]:
        """Those that are drawn again anyway may well turn out to be emergent."""
        level, regions = self._mosaic.level, self._mosaic.regions
        lacking = math.ceil(level.least_emergent * level.regions) - level.regions + len(plain)
        # The cells of a memory or of a dormant region differ too little to matter.
        free = [n for n in plain if not (regions[n].is_memory or regions[n].is_dormant)]
        leaves = [number for number in free if number not in self._mosaic.emitters]
        # Leaves cost far less to draw again than to check again, and under half come out emergent.
        chosen = leaves[: 3 * lacking] or free[:lacking] or plain
        return dict.fromkeys(chosen if lacking > 0 else [], "is the same with identical cells")


class _Trial:
    """The contracts' answers in the true world, and how far other worlds lie from them."""

    def __init__(self, world: World, predictions: list[Prediction]) -> None:
        self.world, self._predictions = world, predictions
        self.true = self._draws(world, _STARTS)
        pooled = by_measure(predictions, self.true)
        own = [pooled[prediction.measure] for prediction in predictions]
        self._scales = np.maximum([climatology_scale(draws) for draws in own], 1e-9)
        self.is_noisy = self._scales < [_CLEARANCE * floor(draws).mean() for draws in own]

    def ids_of(self, mechanism: str) -> list[int]:
        return [each.contract.id for each in self._predictions if each.mechanism == mechanism]

    def losses(self, other: World, ids: list[int] | None = None) -> Floats:
        """The skill that it loses on these contracts, or on all."""
        rows = ids or slice(None)
        excess = mutual_excess(self._draws(other, _CHANGED_STARTS, ids), self.true[rows])
        return np.asarray(excess / self._scales[rows])

    def movements(self, other: World) -> Floats:
        """Each start is compared with itself under the same noise, which bounds the loss."""
        changes = self._draws(other, _CHANGED_STARTS) - self.true[:, :_CHANGED_STARTS]
        return np.asarray(np.abs(changes).mean(axis=1) / self._scales)

    def _draws(self, world: World, starts: int, ids: list[int] | None = None) -> Floats:
        asked = [self._predictions[id] for id in ids] if ids else self._predictions
        return Starts(world, threads=None).of("confirm", starts).draws(contracts_of(asked))
