"""Terms that might improve a model, screened by a cheap regression.

The smoother's adjoint says which way the data pull each variable's rate at each moment. A product
of signals that follows that pull, beyond what the present terms can, is worth an exact test.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from physim.agents.scientist.equations import MOST_FACTORS, Term, is_function, term
from physim.agents.scientist.fitting import Filter, Start
from physim.agents.scientist.kernels import BLOCK
from physim.arrays import Floats

_BLOCKS_SCREENED = 1400
_MOST_HIDDEN = 3
_HIDDEN_TRIED, _HIDDEN_OFFERED = 30, 2
_MIXED_FUNCTIONS = 16
_BEST = 6


@dataclass(frozen=True)
class Signal:
    """A signal that a term could use, with the terms that define it if it is new."""

    name: str
    values: Floats
    definition: Mapping[Term, float] = field(default_factory=dict)


class Proposals(NamedTuple):
    terms: dict[Term, dict[Term, float]]
    """Each with the definitions of its new signals."""
    companions: list[Term]
    """Low-order terms, tried all at once: a switch needs several before any one of them helps."""
    starts: dict[str, Start]


def propose(base: Filter, rng: np.random.Generator, with_hidden: bool) -> Proposals:
    return _Screen(base, rng, with_hidden).proposals()


def relaxed(aims: Floats, rate: float) -> Floats:
    """A variable that follows `aims` from 0, at this rate a tick. Blocks are on the last axis."""
    keep = np.exp(-BLOCK * rate)
    return np.asarray(lfilter(np.full(2, (1 - keep) / 2), [1, -keep], aims))


class _Screen:
    def __init__(self, base: Filter, rng: np.random.Generator, with_hidden: bool) -> None:
        self.equations, self.rng = base.model.equations, rng
        equations, blocks = self.equations, base.signals.shape[1]
        runs = rng.permutation(len(base.signals))[: max(1, _BLOCKS_SCREENED // blocks)]
        self.shape = len(runs), blocks
        values = np.concatenate(base.signals[runs]).T.copy()
        self.known = {n: Signal(n, v) for n, v in zip(equations.signals, values, strict=True)}
        self.effects = base.effects[runs].reshape(-1, *base.effects.shape[2:])
        self.pull, self.information = (
            np.concatenate(each[runs, 1:] + each[runs, :-1])
            for each in (base.adjoints, base.information)
        )
        self.numbers = equations.unused_numbers()
        for dial in range(equations.dials):
            alone = Signal(f"v{dial}", values[1 + dial], {term(f"v{dial}", f"u{dial}"): 1.0})
            self.known.setdefault(alone.name, alone)
        self.plain = [signal for name, signal in self.known.items() if name[0] in "xhv"]
        self.functions = [signal for name, signal in self.known.items() if is_function(name)]
        # A dial that is part of an input is seldom needed alone as well.
        wired = sum(map(np.abs, equations.inputs.values()), np.zeros(equations.dials))
        self.main = [s for s in self.plain if not (s.definition and wired[int(s.name[1:])])]
        new = [self._function({s.name: 1.0}, kind) for s in self.main for kind in "sssr"]
        self.starts: dict[str, Start] = {}
        self.companions: list[Term] = []
        self.shared = [*self.plain, *self.functions, *new]
        if with_hidden and len(equations.variables) < equations.sensed + _MOST_HIDDEN:
            sources = 4 * self.main + self.functions + new[::2]
            self.shared += [self._hidden(s) for s in rng.choice(np.array(sources), _HIDDEN_TRIED)]

    def proposals(self) -> Proposals:
        found = [each for at in range(len(self.equations.variables)) for each in self._screen(at)]
        found.sort(key=lambda entry: -entry[0])
        hidden = [s for _, each, _ in found for s in each.factors if s in self.starts]
        spare = set(list(dict.fromkeys(hidden))[_HIDDEN_OFFERED:])
        terms = {each: needs for _, each, needs in found if not spare & set(each.factors)}
        for name, wiring in self.equations.inputs.items():
            terms |= {term(name, f"u{dial}"): {} for dial in np.flatnonzero(wiring == 0)}
        return Proposals(
            terms | {each: {} for each in self.companions}, self.companions, self.starts
        )

    def _function(self, mixture: Mapping[str, float], kind: str) -> Signal:
        """A function of a mixture of signals, with a random threshold, steepness and direction."""
        values = sum(weight * self.known[name].values for name, weight in mixture.items())
        low, high = np.min(values), np.max(values) + 1e-3
        threshold = (self.rng.choice(values) + 3 * self.rng.uniform(low, high)) / 4
        slope = self.rng.choice([-1, 1]) * np.exp(self.rng.uniform(1.6, 3.2)) / max(high - low, 0.3)
        slope *= 2 if kind == "r" else 1
        name, argument = f"{kind}{next(self.numbers)}", slope * (values - threshold)
        definition = {term(name): float(-slope * threshold)}
        for signal, weight in mixture.items():
            definition |= {term(name, signal): float(slope * weight)}
            definition |= self.known[signal].definition
        shown = expit(argument) if kind == "s" else np.logaddexp(0, argument)
        return Signal(name, shown, definition)

    def _hidden(self, source: Signal) -> Signal:
        """A variable that follows a signal, with a random time constant."""
        name, rate = f"h{next(self.numbers)}", 1 / np.exp(self.rng.uniform(2.3, 6))
        series = source.values.reshape(self.shape)
        scale = 1 / max(np.abs(series).max(), 0.1)
        level = 0.0 if source.name[0] == "v" else float(series[:, 0].mean())
        values = scale * (level + relaxed(series - level, rate).ravel())
        self.starts[name] = Start(scale * level)
        definition = {term(f"d{name}", source.name): scale * rate, term(f"d{name}", name): -rate}
        return Signal(name, values, {**definition, **source.definition})

    def _mixed_functions(self, at: int, used: list[str]) -> list[Signal]:
        """Functions of several of the signals that a rate already depends on."""
        own, places = self.equations.variables[at], self.equations.signals
        slopes = {name: self.effects[:, at, places.index(name)].mean() for name in used}
        size = np.linalg.norm([slope for name, slope in slopes.items() if name != own]) + 1e-9
        found = []
        for number in range(_MIXED_FUNCTIONS if len(used) > 1 else 0):
            # If the rate is a function of one sum, less a decay, its slopes give the other weights.
            mixture = {n: s / size for n, s in slopes.items() if abs(s) > 0.15 * size}
            if number % 2:
                mixture = {str(n): self.rng.normal() for n in self.rng.choice(used, 2, False)}
            elif number % 8:
                mixture[own] = self.rng.normal(0, 1.2)
            else:
                mixture.pop(own, None)
            if mixture:
                found.append(self._function(mixture, "s" if number % 5 else "r"))
        return found

    def _series(self, at: int, node: str, factors: tuple[str, ...]) -> Floats:
        """The effect on one variable's rate of a unit weight on a term."""
        series = self.effects[:, at, self.equations.signals.index(node)]
        for name in factors:
            series = series * self.known[name].values
        return series

    def _screen(self, at: int) -> list[tuple[float, Term, dict[Term, float]]]:
        """For one rate, score every product of a stem, which names a node, and one more signal."""
        equations, rate = self.equations, f"d{self.equations.variables[at]}"
        nodes = equations.below(rate)
        present = [each for node in nodes for each in equations.by_node[node]]
        used = sorted({name for each in present for name in each.factors if name[0] in "xhv"})
        own = equations.variables[at]
        basic = [
            term(rate),
            term(rate, own, own),
            *(term(rate, name) for name in sorted({own, *used})),
        ]
        self.companions += [each for each in basic if each not in present]
        present = list(dict.fromkeys(present + basic))
        stems = [
            term(rate),
            term(rate, own, own),
            *(term(rate, signal.name) for signal in self.main),
        ]
        stems += [each for each in equations.by_node[rate] if len(each.factors) < MOST_FACTORS]
        outer = dict.fromkeys(s for each in equations.by_node[rate] for s in each.factors)
        for node in filter(is_function, outer):
            stems += [term(node), *(t for t in equations.by_node[node] if len(t.factors) == 1)]
        stems = list(dict.fromkeys(stems))
        signals = [self.known["1"], *self.shared, *self._mixed_functions(at, used)]

        weight = np.sqrt(self.information[:, at].clip(0) + 1e-9)
        spanned = np.array([weight * self._series(at, *each) for each in present])
        spanned /= np.linalg.norm(spanned, axis=1, keepdims=True) + 1e-30
        powers, axes = np.linalg.eigh(spanned @ spanned.T)
        basis = (axes / np.sqrt(powers.clip(0) + 1e-6)).T @ spanned
        target = self.pull[:, at] / weight
        target -= (basis @ target) @ basis
        left = np.array([weight * self._series(at, *stem) for stem in stems])
        left = (left / (np.linalg.norm(left, axis=1, keepdims=True) + 1e-30)).astype(np.float32)
        right = np.array([signal.values for signal in signals], np.float32).T
        norms, basis = left**2 @ right**2, basis.astype(np.float32)
        explained = np.array([(((basis * row) @ right) ** 2).sum(axis=0) for row in left])
        scores = ((left * target.astype(np.float32)) @ right) ** 2
        scores /= (norms - explained).clip(0) + 3e-4 * norms + 1e-9
        scores /= np.array([1 + len(signal.definition) for signal in signals]) ** 0.3
        # Only a rate may use a function that exists already, which rules out cycles.
        is_old = [is_function(signal.name) and not signal.definition for signal in signals]
        scores[np.ix_([stem.node != rate for stem in stems], is_old)] = 0

        plain = 1 + len(self.plain)
        picks = [(scores[:, c].argmax(), c) for c in np.argsort(-scores.max(axis=0))[:_BEST]]
        picks += [(r, scores[r].argmax()) for r in np.argsort(-scores.max(axis=1))[: _BEST // 2]]
        picks += [(0, c) for c in np.argsort(-scores[0, :plain])[:3]]
        picks += [divmod(p, plain) for p in np.argsort(-scores[:, :plain], axis=None)[:_BEST]]
        found = []
        for row, column in picks:
            stem, signal = stems[row], signals[column]
            each = term(stem.node, *stem.factors, *([signal.name] if column else []))
            needs = dict(signal.definition)
            for name in stem.factors:
                needs |= self.known[name].definition
            if scores[row, column] > 0 and each not in present:
                found.append((float(scores[row, column]), each, needs))
        return found
