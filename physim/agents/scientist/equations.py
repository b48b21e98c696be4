"""Differential equations as sums of products, in a form that a search can edit.

A signal's first letter says what it is:

    u  a dial                       v  an input: a weighted sum of dials
    x  a variable that gauges see   s  the logistic function of a sum
    h  a hidden variable            r  the softplus function of a sum: a soft threshold
                                    g  the Gaussian function of a sum: a bump

A node is a sum of terms, and a term is a weight times up to three signals. The nodes are the
inputs, the three kinds of function, and the rate of each variable, such as `dx0`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats

MOST_FACTORS = 3
LINEAR, LOGISTIC, SOFTPLUS, GAUSSIAN = range(4)
_FUNCTIONS = {"s": (LOGISTIC, "logistic"), "r": (SOFTPLUS, "softplus"), "g": (GAUSSIAN, "gaussian")}


class Term(NamedTuple):
    node: str
    factors: tuple[str, ...] = ()


class Tables(NamedTuple):
    """Equations as arrays, for the kernels. Signals are 1, the dials, the variables, the nodes."""

    functions: NDArray[np.uint32]
    bounds: NDArray[np.uint32]
    """Where each node's terms begin."""
    factors: NDArray[np.uint32]
    sources: NDArray[np.uint32]
    """For each variable in turn, the nodes that its rate depends on, last first."""
    source_bounds: NDArray[np.uint32]


def term(node: str, *factors: str) -> Term:
    return Term(node, tuple(sorted(factors)))


def is_function(signal: str) -> bool:
    return signal[0] in _FUNCTIONS


def is_computed(signal: str) -> bool:
    """Whether it is a node: an input or a function, and not a dial or a variable."""
    return signal[0] == "v" or is_function(signal)


def is_invented(signal: str) -> bool:
    """Whether the search made it up, so that it lasts only while some term uses it."""
    return signal[0] == "h" or is_computed(signal)


class Equations:
    """Immutable. Whatever no sensed variable depends on is dropped."""

    def __init__(self, dials: int, sensed: int, weights: Mapping[Term, float]) -> None:
        self.dials, self.sensed = dials, sensed
        self.by_node: dict[str, list[Term]] = defaultdict(list)
        for each in weights:
            self.by_node[each.node].append(each)
        needed = self._needed()
        hidden = sorted(node[1:] for node in needed if node.startswith("dh"))
        self.variables = [f"x{number}" for number in range(sensed)] + hidden
        rates = [f"d{variable}" for variable in self.variables]
        self.nodes = list(dict.fromkeys(n for rate in rates for n in self.below(rate)[:-1])) + rates
        self.terms = [each for node in self.nodes for each in self.by_node[node]]
        self.weights: Floats = np.array([weights[each] for each in self.terms])
        self.signals = ["1", *(f"u{dial}" for dial in range(dials)), *self.variables, *self.nodes]

    def as_dict(self) -> dict[Term, float]:
        return dict(zip(self.terms, self.weights.tolist(), strict=True))

    def edited(self, changes: Mapping[Term, float], without: Iterable[Term] = ()) -> "Equations":
        weights = self.as_dict() | dict(changes)
        for each in without:
            del weights[each]
        return Equations(self.dials, self.sensed, weights)

    def with_weights(self, weights: Floats) -> "Equations":
        return self.edited(dict(zip(self.terms, weights.tolist(), strict=True)))

    def unused_numbers(self) -> Iterator[int]:
        """For naming new signals. The lowest numbers are kept for inputs that are one dial."""
        taken = {name[1:] for name in self.signals if is_invented(name)}
        return (number for number in count(self.dials) if str(number) not in taken)

    def below(self, node: str) -> list[str]:
        """The nodes that this one is computed from, in the order of computing, and then itself."""
        inner = (s for each in self.by_node[node] for s in each.factors if is_computed(s))
        return [*dict.fromkeys(n for s in dict.fromkeys(inner) for n in self.below(s)), node]

    def orphans(self, removed: Iterable[Term]) -> list[Term]:
        """The other terms that nothing needs once these are gone."""
        gone = set(removed)
        needed = self._needed(gone)
        return [each for each in self.terms if each.node not in needed and each not in gone]

    def _needed(self, without: frozenset[Term] | set[Term] = frozenset()) -> set[str]:
        waiting = [f"dx{number}" for number in range(self.sensed)]
        found = set(waiting)
        while waiting:
            for each in self.by_node[waiting.pop()]:
                for signal in () if each in without else each.factors:
                    node = f"d{signal}" if signal[0] == "h" else signal
                    if is_invented(signal) and node not in found:
                        found.add(node)
                        waiting.append(node)
        return found

    @cached_property
    def inputs(self) -> dict[str, Floats]:
        """Each input's weight on each dial."""
        found = {node: np.zeros(self.dials) for node in self.nodes if node[0] == "v"}
        for each, weight in self.as_dict().items():
            if each.node in found:
                found[each.node][int(each.factors[0][1:])] = weight
        return found

    @cached_property
    def tables(self) -> Tables:
        place = {signal: at for at, signal in enumerate(self.signals)}
        sources = [self.below(f"d{variable}")[::-1] for variable in self.variables]
        columns = (
            [_FUNCTIONS.get(node[0], (LINEAR,))[0] for node in self.nodes],
            np.cumsum([0, *(len(self.by_node[node]) for node in self.nodes)]),
            [[place[s] for s in (*each.factors, *"111")[:MOST_FACTORS]] for each in self.terms],
            [self.nodes.index(node) for nodes in sources for node in nodes],
            np.cumsum([0, *map(len, sources)]),
        )
        return Tables(*(np.array(column, np.uint32) for column in columns))

    def lines(self, weights: Sequence[str] | None = None) -> list[str]:
        """One Python assignment for each node, with the fitted numbers or with other text."""
        texts = dict(zip(self.terms, weights or [f"{w:.4g}" for w in self.weights], strict=True))
        lines = []
        for node in self.nodes:
            total = " + ".join("*".join([texts[t], *t.factors]) for t in self.by_node[node])
            total = f"{_FUNCTIONS[node[0]][1]}({total})" if is_function(node) else total
            lines.append(f"{node} = {total}".replace("+ -", "- "))
        return lines

    def source(self) -> str:
        """A function from variables, dials and weights to the variables' rates of change."""
        body = [
            f"{', '.join(self.variables)}, = x",
            f"{', '.join(self.signals[1 : 1 + self.dials])}, = u",
            *self.lines([f"w[{at}]" for at in range(len(self.terms))]),
            f"return {', '.join(self.nodes[-len(self.variables) :])},",
        ]
        return "\n    ".join(["def rates(x, u, w):", *body])
