"""A stepwise search over the form of the equations: add the terms that pay, and drop the rest."""

from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np

from physim.agents.scientist.equations import Equations, Term, is_computed, is_function, term
from physim.agents.scientist.fitting import (
    Data,
    Filter,
    Fit,
    Model,
    Objective,
    fit,
    free_weights,
    stiffness,
)
from physim.agents.scientist.proposals import Proposals, propose
from physim.arrays import Floats

PENALTY = 14.0
"""The fall in deviance that one weight must bring."""
_HIDDEN_PRICE = 1
_MOST_TERMS = 170
_PATIENCE = 2
_SAME_INPUT = 0.8


def price(terms: list[Term]) -> float:
    """The complexity of some terms, in weights. Simple ones win ties."""
    hidden = {
        each.node
        for each in terms
        if each.node.startswith("dh") and each.factors == (each.node[1:],)
    }
    plain = sum(0.6 if t.node[0] == "v" else 0.8 + 0.2 * max(len(t.factors), 1) for t in terms)
    return plain + _HIDDEN_PRICE * len(hidden)


def extended(model: Model | None, dials: int, sensed: int) -> Model:
    """The model, with a plain decay for each sensed variable that it lacks."""
    weights = model.equations.as_dict() if model else {}
    noise = dict(model.process_noise) if model else {}
    for number in range(model.equations.sensed if model else 0, sensed):
        weights |= {term(f"dx{number}"): 0.0, term(f"dx{number}", f"x{number}"): -0.01}
        noise[f"x{number}"] = 3e-3
    return Model(Equations(dials, sensed, weights), noise, model.starts if model else {})


def score(base: Filter) -> float:
    """Lower is better."""
    return base.deviance() + PENALTY * price(base.model.equations.terms)


def search(
    model: Model, data: Data, rounds: int, rng: np.random.Generator, plain_rounds: int = 0
) -> Filter:
    """The best model met in some rounds of edits. Hidden variables wait for `plain_rounds`."""
    best = base = Filter(model, data)
    idle = 0
    for number in range(rounds):
        if idle >= _PATIENCE or not np.isfinite(base.deviance()):
            break
        grown = _grow(base, propose(base, rng, number >= plain_rounds))
        pruned = _prune(base, _merge_inputs(base, fit(base, grown, 3)))
        base = Filter(base.recalibrated(pruned), data)
        idle = 0 if score(base) < score(best) - PENALTY or number < plain_rounds else idle + 1
        if score(base) < score(best):
            best = base
        elif not score(base) < score(best) + 30 * PENALTY:
            base = best
    return best


def _grow(base: Filter, proposals: Proposals) -> Model:
    """Forward selection on the cost's quadratic form, with the present weights free to adjust."""
    model, old = base.model, base.model.equations
    model = replace(model, starts={**model.starts, **proposals.starts})
    definitions = {t: w for needs in proposals.terms.values() for t, w in needs.items()}
    wide = old.edited(definitions | dict.fromkeys(proposals.terms, 0.0))
    place = {each: at for at, each in enumerate(wide.terms)}
    offered, kept = list(proposals.terms), [place[old.terms[at]] for at in free_weights(old)]
    matrix, downhill = Objective(base, replace(model, equations=wide)).quadratic(
        wide.weights, kept + [place[each] for each in offered]
    )
    count = len(kept)
    own = matrix[:count, :count] + 3 * stiffness(wide, kept)
    solved = np.linalg.solve(own, np.c_[matrix[:count, count:], downhill[:count]])
    left = np.c_[matrix[count:, count:], downhill[count:]] - matrix[count:, :count] @ solved
    room = min(2 * len(old.variables) + 2, max(_MOST_TERMS - len(old.terms), 2))
    added: dict[Term, float] = {}
    for each in _select(left, proposals, room):
        added |= {each: 0.0, **proposals.terms[each]}
    return replace(model, equations=old.edited(added))


def _select(table: Floats, proposals: Proposals, room: int) -> list[Term]:
    """Stepwise regression. `table` is the offered terms' curvature, then their gradient."""
    offered = list(proposals.terms)
    is_in, floor = np.zeros(len(offered), bool), 1e-6 * table.diagonal()
    prices = np.array([price([each, *proposals.terms[each]]) for each in offered])

    def toggle(at: int) -> None:
        """The sweep operator, which takes a term into the regression or out of it."""
        row, column = table[at] / table[at, at], table[:, at].copy()
        table[:] -= np.outer(column, row)
        table[at], table[:, at] = row, -column / column[at]
        table[at, at], is_in[at] = 1 / column[at], not is_in[at]

    def gains() -> Floats:
        return np.asarray(table[:, -1] ** 2 / np.maximum(table.diagonal(), floor * ~is_in + 1e-30))

    for each in proposals.companions:
        toggle(offered.index(each))
    by_node = Counter[str]()
    for _ in range(room):
        is_open = ~is_in & [by_node[each.node] < 3 for each in offered]
        merits = gains() / np.sqrt(prices) * (gains() > PENALTY * prices**0.7) * is_open
        if not merits.max() > 0:
            break
        toggle(at := int(merits.argmax()))
        by_node[offered[at].node] += 1
    while (losses := np.where(is_in, gains() / prices**0.7, np.inf)).min() < PENALTY:
        toggle(int(losses.argmin()))
    return [each for each, chosen in zip(offered, is_in, strict=True) if chosen]


def _merge_inputs(base: Filter, fitted: Fit) -> Fit:
    """Make one input of two that have the same dials, or the same effects, if that pays."""
    equations, before = fitted.model.equations, base.model.equations
    names = [name for name in equations.inputs if name in before.inputs]
    if len(names) < 2:
        return fitted
    effects = base.effects[..., [before.signals.index(name) for name in names]]
    effects = (effects * np.sqrt(base.information[:, 1:, :, None].clip(0))).reshape(-1, len(names))
    wiring = np.array([equations.inputs[name] for name in names])
    grams = {"effects": effects.T @ effects, "dials": wiring @ wiring.T}
    uses = [sum(name in each.factors for each in equations.terms) for name in names]
    likeness, kind, keep, drop = max(
        (gram[a, b] ** 2 / (gram[a, a] * gram[b, b] + 1e-12), kind, a, b)
        for kind, gram in grams.items()
        for a, b in permutations(range(len(names)), 2)
        if (uses[a], a) > (uses[b], b)
    )
    if likeness < _SAME_INPUT:
        return fitted
    ratio, weights = grams[kind][keep, drop] / grams[kind][keep, keep], dict[Term, float]()
    for each, weight in equations.as_dict().items():
        power = each.factors.count(names[drop])
        if kind == "dials":
            renamed = (names[keep] if name == names[drop] else name for name in each.factors)
            each, weight = term(each.node, *renamed), weight * ratio**power
        elif each.node == names[drop]:
            each, weight = term(names[keep], *each.factors), weight * ratio
        elif power:
            continue
        weights[each] = weights.get(each, 0.0) + weight
    merged = Equations(equations.dials, equations.sensed, weights)
    trial = fit(base, replace(fitted.model, equations=merged), 2)
    # Merging is favoured, since whatever it gets wrong can be added back a term at a time.
    saved = price(equations.terms) - price(merged.terms) + 2
    return _merge_inputs(base, trial) if trial.cost < fitted.cost + PENALTY * saved else fitted


def _prune(base: Filter, fitted: Fit) -> Model:
    """Backward elimination on the quadratic form, checked against the true cost."""
    model, equations, free = fitted.model, fitted.model.equations, fitted.free
    penalty = PENALTY * max(1, len(equations.terms) / (0.85 * _MOST_TERMS)) ** 6
    covariance = np.linalg.inv(fitted.curvature + 10 * stiffness(equations, free))
    place = {equations.terms[at]: row for row, at in enumerate(free)}
    weights, cost, spared = equations.weights[free], fitted.cost, set[Term]()
    now = equations
    for _ in range(len(equations.variables) + 8):
        options = []
        for group in _removable(now):
            if group[0] in place and group[0] not in spared:
                rows = [place[each] for each in group if each in place]
                # Weights that go with the term must stay put: they cannot make up for it.
                block = covariance[np.ix_(rows, rows)]
                pull = weights[rows[0]] * (np.linalg.inv(block)[0] if rows[1:] else 1 / block[0])
                options.append((pull[0] * weights[rows[0]] / price(group), group, rows, pull))
        loss, group, rows, pull = min(
            options, key=lambda o: o[0], default=(np.inf, [], [], weights)
        )
        if not loss < penalty:
            break
        moved = weights - covariance[:, rows] @ pull
        changes = {each: moved[place[each]] for each in now.terms if each in place}
        trial = replace(model, equations=now.edited(changes, without=group[:1]))
        found = Objective(base, trial).cost(trial.equations.weights)
        if found < cost + 1.5 * penalty * price(group):
            across = covariance[:, rows]
            covariance = covariance - across @ np.linalg.solve(across[rows], across.T)
            now, weights, cost = trial.equations, moved, found
        else:
            spared.add(group[0])
    return replace(model, equations=now)


def _removable(equations: Equations) -> list[list[Term]]:
    """Each term that could go, followed by those that would go with it."""
    uses = Counter(
        signal for t in equations.terms for signal in set(t.factors) if t.node != f"d{signal}"
    )
    groups = []
    for each in equations.terms:
        siblings = len(equations.by_node[each.node])
        if siblings == 1 or (is_function(each.node) and (siblings == 2 or not each.factors)):
            continue
        is_last = any(s[0] == "h" or (uses[s] == 1 and is_computed(s)) for s in each.factors)
        groups.append([each, *(equations.orphans([each]) if is_last else [])])
    return groups
