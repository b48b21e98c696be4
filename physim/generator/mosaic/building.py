"""Builds a mosaic layer by layer. A region that fails is drawn again, and the rest are kept."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from physim.engine.world import World
from physim.generator.candidates import Candidate
from physim.generator.draft import Draft
from physim.generator.draw import Rejected
from physim.generator.kinds import Kind
from physim.generator.mosaic.mosaic import Mosaic
from physim.generator.mosaic.parts import OUTPUT, Calibration, Messenger, Region
from physim.generator.mosaic.probing import (
    Response,
    pilot_programs,
    play,
    play_twice,
    probed,
    shift,
)
from physim.generator.mosaic.remote import find_remote_preparation
from physim.generator.mosaic.tiling import INPUTS
from physim.generator.preparations import find_preparations
from physim.schema.instance import FieldDial, FixedPreparation
from physim.schema.worlds import instance_world

# A dial that is weaker than this in a region does not count there.
_LEAST_COVER, _LEAST_WAKING_COVER = 0.15, 0.4
# Programs must move a region so many times as far as its starts differ.
_CLEARANCE = 8
# Feedback needs a gauge that lies almost wholly in the region that it steers.
_LEAST_PURITY = 0.9
_MOST_ROUNDS, _MOST_MESSENGERS, _FIRST_MEMORIES = 14, 5, 3
# The clarity that is sought in an emitter, and the least that will do.
_STEADY, _LEAST_STEADY, _STEADYING_ROUNDS = 8, 5, 3
# A messenger must vary between programs, and be more than the far tail of its strongest place.
_LEAST_CLARITY, _LEAST_MOVED, _LEAST_REACH = 3, 0.12, 0.01


class Builder:
    def __init__(
        self, mosaic: Mosaic, progress: Callable[[str], None], rejected: Callable[[str], None]
    ) -> None:
        self.mosaic, self.level, self.rng = mosaic, mosaic.level, mosaic.draft.rng
        self.progress, self.rejected = progress, rejected
        self._failures = Counter[Kind]()
        self._outputs: dict[int, Response] = {}
        self.examples: dict[int, Candidate] = {}
        """For each region, a program that moves it, and under which its control differs."""
        self._receptors, self._dormant, pairs = self._under_dials()
        self._depths = dict.fromkeys(self._receptors, 0)
        self.programs = pilot_programs(mosaic, pairs, self.rng)
        waking = [number for number in self._receptors if number not in self._dormant]
        if not (waking := self._well_seen(waking[: -(-len(waking) // 2) + 1])):
            raise Rejected("no gauge lies well within a region that is pushed hard")
        self.memory = waking[0]
        """The region whose starts differ, for a preparation. It signals to no other."""
        self.remote_memory: int | None = None
        """Another such region, which only the first messenger reaches."""

    def build(self) -> None:
        level, layer = self.level, list(self._receptors)
        self.fill(layer)
        # The search for a preparation often fails, and a hopeless layout is best dropped early.
        self.preparations(_FIRST_MEMORIES)
        for number in range(1, level.messengers + 1):
            layer = self._add_messenger(number, layer)
            if number == 1 and level.has_remote_memory and len(layer) > 1:
                self.remote_memory = next(iter(self._well_seen(layer)), None)
            if number == level.messengers and self.rng.random() < level.loop_chance:
                self._close_loop()
            self.fill(layer)
        self.mosaic.mix_gauges()

    def remote_preparations(self, world: World) -> list[FixedPreparation]:
        if self.remote_memory is None:
            return []
        self.progress("preparations")
        gauge = int(self.mosaic.shares[:, self.remote_memory].argmax())
        return [goal] if (goal := find_remote_preparation(world, gauge)) else []

    def preparations(
        self, tries: int, suits: Callable[[], bool] = lambda: True
    ) -> list[FixedPreparation]:
        """The memory is drawn up to so many times, until there are some."""
        for _ in range(tries):
            self.progress("preparations")
            world = instance_world(self.mosaic.preset())
            try:
                return find_preparations(world, lambda at: self.mosaic.shares[at].argmax(), None)
            except Rejected:
                self.rejected(f"{self.mosaic.regions[self.memory]} gives no preparation")
                self.fill([self.memory], suits)
        raise Rejected("no preparation needs feedback")

    def fill(self, numbers: list[int], suits: Callable[[], bool] = lambda: True) -> None:
        """Draws these regions until each responds to the dials, and needs its mechanism."""
        for _ in range(_MOST_ROUNDS):
            done = len(self.mosaic.regions.keys() - numbers)
            self.progress(f"{done} of {self.level.regions} regions")
            while True:
                self.mosaic.regions |= {number: self._draw_region(number) for number in numbers}
                if suits():
                    break
            tried, numbers = numbers, self._failing(numbers)
            for number in tried:
                if number not in numbers:
                    self._emit(self.mosaic.regions[number])
            if not numbers:
                return
        raise Rejected(f"no mechanism responds in region {numbers[0]}")

    def _well_seen(self, numbers: list[int]) -> list[int]:
        return [n for n in numbers if self.mosaic.shares[:, n].max() >= _LEAST_PURITY]

    def _under_dials(self) -> tuple[dict[int, list[Calibration]], list[int], list[list[int]]]:
        """Each pushed region's receptors, those that are dormant, and the dials that wake them."""
        level, mosaic = self.level, self.mosaic
        covers = np.zeros((len(INPUTS), len(mosaic.dials), level.regions))
        for number, dial in enumerate(mosaic.dials):
            if isinstance(dial, FieldDial):
                covers[INPUTS.index(dial.input), number] = mosaic.tiling.cover(dial)
        strongest = covers.max(axis=1).round(2)
        pushed = np.argsort(-strongest.max(axis=0), kind="stable")[: level.pushed].tolist()
        receptors = {
            region: [
                Calibration(name, 0, float(cover))
                for name, cover in zip(INPUTS, strongest[:, region], strict=True)
                if cover >= _LEAST_COVER
            ]
            for region in pushed
        }
        wakeable = [n for n in pushed if strongest[:, n].min() >= _LEAST_WAKING_COVER]
        dormant = self.rng.permutation(wakeable)[: level.dormant].tolist()
        heard = {receptor.name for own in receptors.values() for receptor in own}
        if (
            not all(receptors.values())
            or len(heard) < len(INPUTS)
            or (level.dormant and not dormant)
        ):
            raise Rejected("the dials miss the regions")
        pairs = dict.fromkeys(tuple(covers[..., n].argmax(axis=1).tolist()) for n in dormant)
        return receptors, dormant, list(map(list, pairs))

    def _draw_region(self, number: int) -> Region:
        level, receptors, is_dormant = self.level, self._receptors[number], number in self._dormant

        def suits(kind: Kind) -> bool:
            return kind.can_be_dormant if is_dormant else kind.signals <= len(receptors)

        # Kinds that the mosaic lacks come first, so that the easiest do not crowd out the rest.
        # Those that keep failing give way.
        held = Counter(region.kind for region in self.mosaic.regions.values())
        memories = {self.memory: level.memory_kinds, self.remote_memory: level.remote_memory_kinds}
        kinds = list(filter(suits, memories.get(number, level.kinds)))
        weights = np.array([0.25 ** held[kind] * 0.3 ** self._failures[kind] for kind in kinds])
        kind = kinds[self.rng.choice(len(kinds), p=weights / weights.sum())]
        if self._depths[number] and kind.signals == 1:
            receptors = receptors[: 1 + (self.rng.random() < level.mixing_chance)]
            if len(receptors) > 1 and self.rng.random() < 0.5:
                receptors = [receptors[0], replace(receptors[1], reach=-receptors[1].reach)]
        draft = Draft(self.rng, level.diffusion, 1)
        region = Region(
            number, kind, receptors, self._depths[number], is_dormant, draft, number in memories
        )
        region.write()
        self._emit(region)  # As its forerunner did, until its own output has been measured.
        return region

    def _emit(self, region: Region) -> None:
        for messenger in self.mosaic.messengers:
            if region.number in messenger.emitters:
                region.emit(messenger, self._outputs[region.number].calibration(OUTPUT))

    def _failing(self, numbers: list[int]) -> list[int]:
        """No region of one layer acts on another, so one control serves for them all."""
        level, world = self.level, self._probed(OUTPUT, numbers, numbers)
        control = world.altered(**{self.mosaic.regions[number].name: 0 for number in numbers})
        true = Response.each(self.mosaic, play_twice(world, self.programs))
        without = Response.each(self.mosaic, play(control, self.programs, 1))
        failing = []
        for number, response, other in zip(numbers, true, without, strict=True):
            pilot = response.pilot
            effects = shift(other.pilot.values, pilot.values)
            # A clock's control differs most where nothing disturbs the clock, which shows no cause.
            shown = np.minimum(effects, shift(pilot.values, pilot.values[:1]))
            self.examples[number] = self.programs[1 + int(shown[1:].max(axis=1).argmax())]
            spans = response.spans
            is_clear = effects >= np.maximum(level.least_effect, spans / 4)
            spreads = pilot.values.std(axis=-1, ddof=1).mean(axis=0)
            is_lively = spans >= np.maximum(
                level.least_response,
                _CLEARANCE * spreads * (not self.mosaic.regions[number].is_memory),
            )
            counts = is_clear[:, is_lively].sum(axis=0)
            is_restless = number in self._dormant and (
                is_clear[0].any() or counts.max(initial=0) > len(effects) / 2
            )
            if counts.max(initial=0) < level.fewest_effects or is_restless:
                failing.append(number)
                self._failures[self.mosaic.regions[number].kind] += 1
                fault = (
                    "stirs unwoken" if is_restless else "shows no law" if len(counts) else "is dull"
                )
                self.rejected(f"{self.mosaic.regions[number]} {fault}")
            else:
                self._outputs[number] = response
        return failing

    def _add_messenger(self, number: int, layer: list[int]) -> list[int]:
        """Some of the last layer give it off. Returns the next layer, which responds to it."""
        level, mosaic = self.level, self.mosaic
        free = [n for n in range(level.regions) if n not in self._receptors]
        size = -(-len(free) // (level.messengers - number + 1))
        regions = (mosaic.regions[n] for n in layer)
        able = [each.number for each in regions if not (each.is_memory or each.is_dormant)]
        steady = self._steadiest(able, -(-len(able) * 3 // 4))
        for tries in range(_MOST_MESSENGERS):
            self.progress(f"messenger {number} of {level.messengers}")
            held = [each.kind for each in mosaic.messengers]
            kinds = [kind for kind in level.messenger_kinds if kind not in held]
            if number < level.messengers:
                kinds = [kind for kind in kinds if kind in level.relay_kinds]
            is_late = tries >= _MOST_MESSENGERS - 2 or not kinds
            kind = level.messenger_kinds[0] if is_late else mosaic.draft.choose(*kinds)
            messenger = Messenger.drawn(number, kind, [], self.rng)
            messenger.emitters = steady[: None if messenger.is_linear else -(-len(able) // 2)]
            if tries and not is_late:  # One restless emitter is enough to set off any wave.
                messenger.emitters = [steady[(tries - 1) % len(steady)]]
            mosaic.messengers.append(messenger)
            for emitter in messenger.emitters:
                self._emit(mosaic.regions[emitter])
            self._calibrate(messenger)
            reached = [n for n in messenger.receptors if n in free][:size]
            heard = [n for n in free if any(n in each.receptors for each in mosaic.messengers)]
            is_last = number == level.messengers
            if 2 * len(reached) >= size and (len(heard) == len(free) or not is_last):
                return [self._listen(n) for n in (free if is_last else reached)]
            self.rejected(f"the {kind.name} reaches too few regions")
            mosaic.messengers.pop()
            for emitter in messenger.emitters:
                mosaic.regions[emitter].fall_silent(messenger)
        raise Rejected("no messenger reaches the other regions")

    def _steadiest(self, able: list[int], count: int) -> list[int]:
        """Up to so many emitters. Every region below inherits their noise, and cannot shed it."""

        def clarity(number: int) -> float:
            return self._outputs[number].clarity

        for rounds in range(_MOST_ROUNDS):
            usable = [number for number in able if clarity(number) >= _LEAST_STEADY]
            unsteady = [number for number in able if clarity(number) < _STEADY]
            if len(able) - len(unsteady) >= count or (usable and rounds >= _STEADYING_ROUNDS):
                return sorted(usable, key=clarity, reverse=True)[:count]
            self._try_for_steadier(unsteady)
        raise Rejected("no region is steady enough to signal")

    def _try_for_steadier(self, numbers: list[int]) -> None:
        """Draws each once more, and keeps the steadier of the two."""
        regions = self.mosaic.regions
        former = {n: (regions[n], self._outputs[n], self.examples[n]) for n in numbers}
        regions |= {number: self._draw_region(number) for number in numbers}
        failing = self._failing(numbers)
        for n, (_, output, _) in former.items():
            if n in failing or self._outputs[n].clarity < output.clarity:
                regions[n], self._outputs[n], self.examples[n] = former[n]

    def _calibrate(self, messenger: Messenger) -> None:
        """Finds its range in each region that it reaches clearly, strongest first."""
        world = self._probed(messenger.sensed, list(range(self.level.regions)), [])
        responses = Response.each(self.mosaic, play_twice(world, self.programs))
        found = {n: each.calibration(messenger.sensed) for n, each in enumerate(responses)}
        least = max(_LEAST_REACH * max(abs(each.reach) for each in found.values()), 1e-3)
        for number in sorted(found, key=lambda n: -abs(found[n].reach)):
            own, response = found[number], responses[number]
            if (
                abs(own.reach) >= least
                and response.clarity >= _LEAST_CLARITY
                and response.share_moved(own) >= _LEAST_MOVED
                # Waves and fronts that run at rest would run whatever the dials did.
                and (messenger.is_linear or own.rest < own.reach / 2)
            ):
                messenger.receptors[number] = own

    def _listen(self, number: int) -> int:
        """It responds to the last messenger that reaches it. Some kinds take the one before too."""
        heard = [each for each in self.mosaic.messengers[::-1] if number in each.receptors]
        self._receptors[number] = [each.receptors[number] for each in heard[:2]]
        self._depths[number] = heard[0].number
        return number

    def _close_loop(self) -> None:
        first, last = self.mosaic.messengers[0], self.mosaic.messengers[-1]
        for number in [n for n in first.emitters if n in last.receptors][:1]:
            self.mosaic.regions[number].close_loop(last.receptors[number])

    def _probed(self, name: str, regions: list[int], needed: list[int]) -> World:
        return probed(self.mosaic, instance_world(self.mosaic.preset(needed)), name, regions)
