"""Chooses a mosaic's contracts: for each region a few questions, each after a few programs."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from physim.arrays import Floats, Singles
from physim.contracts.pilot import Pilot, measured
from physim.engine.world import World
from physim.generator.candidates import Candidate
from physim.generator.mosaic.mosaic import Mosaic
from physim.generator.mosaic.parts import DISORDER
from physim.generator.mosaic.probing import play, play_reshuffled, shift, spans_of
from physim.interface.contracts import Measure
from physim.schema.instance import FixedContracts, FixedProgram, FixedQuestion

_STARTS = 3
_LEAST_SHARE = 0.25
_NEAR_REST, _NEIGHBOURS = 0.12, 3
_LEEWAY, _CROWDING = 1.15, 1
# Each further program that tests a question is worth this share of the last.
_DIMINISHING = 0.5


@dataclass(frozen=True)
class Question:
    """Arrays have an entry for each pilot program, in units of the range of its outcomes."""

    region: int
    measure: Measure
    outcomes: Floats
    """As departures from rest."""
    merits: Floats
    """High where the region's control changes the answer, and starts agree on it."""
    surprises: Floats
    """How far the outcome lies from those of the most similar programs."""

    def programs(self, offered: list[int], count: int, load: Counter[int]) -> list[int]:
        """Most test its region, and differ in their outcomes. The others leave it near rest.

        `load` counts the latter for each program, since a crowd of questions would mark one out.
        """
        chosen, quiet = [], max(1, round(count / 4))
        novelty = np.minimum(np.abs(self.outcomes), 0.5)
        for _ in range(count - quiet):
            free = (n for n in offered if n not in chosen)
            chosen.append(best := max(free, key=lambda n: self.merits[n] * (0.15 + novelty[n])))
            novelty = np.minimum(novelty, np.abs(self.outcomes - self.outcomes[best]))

        def unfitness(n: int) -> float:
            departure = max(abs(self.outcomes[n]) - _NEAR_REST, 0)
            return float(4 * departure - self.surprises[n] + 0.04 * load[n])

        others = sorted((n for n in offered if n not in chosen), key=unfitness)[:quiet]
        load.update(others)
        return chosen + others


class Selector:
    """It remembers what each region's control changed, until it is told to forget."""

    def __init__(self, mosaic: Mosaic, programs: list[Candidate]) -> None:
        self._mosaic, self._programs = mosaic, programs
        self._features = np.array([program.recent.ravel() for program in programs])
        self._effects: dict[int, Floats] = {}
        self._barred: dict[int, list[Measure]] = {}
        self._offered: tuple[list[int], list[int]] | None = None
        self._plain: set[int] = set()
        self._samples: Singles | None = None
        self._alike: Singles | None = None

    def forget(self, number: int) -> None:
        """The region is drawn again. If it signals, the regions further down change too."""
        regions = self._mosaic.regions
        deepest = regions[number].depth if number in self._mosaic.emitters else math.inf
        self._effects = {
            n: effects
            for n, effects in self._effects.items()
            if n != number and regions[n].depth <= deepest
        }
        self._barred.pop(number, None)
        self._samples = self._alike = None

    def seek_emergence(self, plain: list[int]) -> bool:
        """These get programs under which their cells' differences matter. False if all have."""
        is_news = not self._plain.issuperset(plain)
        self._plain.update(plain)
        return is_news

    def try_other_questions(self, number: int, contracts: FixedContracts) -> bool:
        """Bars the region's present questions. False if it has had that chance already."""
        if number in self._barred:
            return False
        name = self._mosaic.regions[number].name
        self._barred[number] = [q.measure for q in contracts.questions if q.mechanism == name]
        return bool(self._barred[number])

    def contracts(self, world: World) -> FixedContracts:
        """A region that no gauge shows gets no question."""
        level, programs = self._mosaic.level, self._programs
        if self._samples is None:
            # One more start has its cells reshuffled, so that luck in a patch counts as spread.
            parts = play(world, programs, _STARTS), play_reshuffled(world, programs)
            self._samples = np.hstack(parts)
        tails = self._samples[:, :_STARTS]
        for group in self._independent_groups():
            control = world.altered(**{self._mosaic.regions[number].name: 0 for number in group})
            without = play(control, self._programs, 1)
            for number, measures in ((n, self._measures(n)) for n in group):
                self._effects[number] = shift(
                    measured(without, measures), measured(tails, measures)
                )
        if self._plain and self._alike is None:
            self._alike = play(world.altered(**{DISORDER: 0}), programs, 1)
        questions = [q for n in range(level.regions) for q in self._questions(n, self._samples)]
        if self._offered is None:  # They then stay, so that a region that has passed stays passed.
            merits = np.array([question.merits for question in questions])
            driven = list(range(1, len(self._programs)))
            seen = _covering(merits, driven, level.programs)
            others = [number for number in driven if number not in seen]
            self._offered = seen, _covering(merits, others, level.held_out_programs)
        seen, held_out = self._offered
        # Shuffled, so that a contract's place tells nothing of what it tests.
        rng = world.stream("shuffling")
        places = rng.permutation(len(questions)).tolist()

        def asked(offered: list[int], count: int) -> list[FixedProgram]:
            load = Counter[int]()
            chosen = [question.programs(offered, count, load) for question in questions]
            return [
                FixedProgram(stratum=program.stratum, asks=asks, segments=program.segments)
                for n, program in ((n, self._programs[n]) for n in rng.permutation(offered))
                if (asks := [at for at, place in enumerate(places) if n in chosen[place]])
            ]

        return FixedContracts(
            questions=[
                FixedQuestion(**vars(q.measure), mechanism=self._mosaic.regions[q.region].name)
                for q in (questions[place] for place in places)
            ],
            programs=asked(seen, level.programs_per_question),
            held_out=asked(held_out, 3),
        )

    def _independent_groups(self) -> list[list[int]]:
        """The regions of unknown effect. Those of a group share a depth, and no gauge."""
        regions, is_seen = self._mosaic.regions, self._mosaic.shares > 0
        groups: list[list[int]] = []
        for number in sorted(regions.keys() - self._effects.keys()):
            for group in groups:
                is_apart = not is_seen[is_seen[:, number]][:, group].any()
                if is_apart and regions[group[0]].depth == regions[number].depth:
                    group.append(number)
                    break
            else:
                groups.append([number])
        return groups

    def _measures(self, number: int) -> list[Measure]:
        return [
            Measure(channel=channel, stat=recipe.stat, window=recipe.window)
            for channel in np.flatnonzero(self._mosaic.shares[:, number] >= _LEAST_SHARE).tolist()
            for recipe in self._mosaic.level.contracts.questions
        ]

    def _questions(self, number: int, tails: Singles) -> list[Question]:
        level, gauges, measures = self._mosaic.level, self._mosaic.gauges, self._measures(number)
        pilot = Pilot(measures, measured(tails, measures))
        outcomes = pilot.values.mean(axis=-1) - pilot.values[0].mean(axis=-1)
        spans = spans_of(pilot.values) + 1e-9
        noises = np.array([gauges[measure.channel].noise for measure in measures])
        spreads = pilot.values.std(axis=-1, ddof=1) / spans
        merits = np.minimum(self._effects[number] / spans, 0.5) / (1 + (15 * spreads) ** 2)
        merits *= 0.4 + np.minimum(np.abs(outcomes) / spans, 0.6)
        surprises = np.stack([self._surprises(column) for column in (outcomes / spans).T], axis=1)
        merits *= 0.1 + np.minimum(surprises, 0.4)
        if self._alike is not None and number in self._plain:
            emergence = shift(measured(self._alike, measures), pilot.values) / spans
            merits *= 0.01 + np.minimum(emergence, 0.3)
        worth = np.sort(merits, axis=0)[-level.programs_per_question :].mean(axis=0)
        worth *= self._mosaic.shares[[measure.channel for measure in measures], number] ** 0.5
        # Nothing is asked that noise answers, or whose answer hardly changes.
        worth *= spans > 3 * noises
        worth *= [measure not in self._barred.get(number, ()) for measure in measures]
        chosen: list[int] = []
        for _ in range(level.questions):
            best = pilot.best(worth, chosen, _LEEWAY, _CROWDING)
            chosen += [best] * bool(worth[best] > 0.5 * worth.max())
        return [
            Question(number, measures[n], outcomes[:, n] / spans[n], merits[:, n], surprises[:, n])
            for n in chosen
        ]

    def _surprises(self, outcomes: Floats) -> Floats:
        """Programs are similar if they agree on the dials and times that this outcome follows."""
        features = self._features - self._features.mean(axis=0)
        sizes = np.sqrt((features**2).sum(axis=0)) + 1e-9
        relevance = ((features * (outcomes - outcomes.mean())[:, None]).sum(axis=0) / sizes) ** 2
        gaps = (np.abs(features[:, None] - features) * relevance**2 / sizes).sum(axis=-1)
        np.fill_diagonal(gaps, np.inf)
        nearest = np.argsort(gaps, axis=1, kind="stable")[:, :_NEIGHBOURS]
        return np.asarray(np.abs(outcomes - outcomes[nearest].mean(axis=1)))


def _covering(merits: Floats, offered: list[int], count: int) -> list[int]:
    """The programs that between them test every question best."""
    chosen, tested = [], np.zeros(len(merits))
    relative = merits / merits.max(axis=1, keepdims=True)
    for _ in range(count):
        gains = (relative**2 * _DIMINISHING ** tested[:, None]).sum(axis=0)
        chosen.append(max((n for n in offered if n not in chosen), key=lambda n: gains[n]))
        tested += relative[:, chosen[-1]] ** 2
    return chosen
