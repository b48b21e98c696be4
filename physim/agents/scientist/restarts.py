"""Escaping a search's dead ends: start a rival afresh, and take those of its rates that help."""

from dataclasses import replace

import numpy as np

from physim.agents.scientist.equations import Equations, Term, is_invented, term
from physim.agents.scientist.fitting import FRESH_NOISE, Filter, Model, fit
from physim.agents.scientist.search import PENALTY, price
from physim.agents.scientist.simulator import STEP


def restarted(base: Filter, keeps_hidden: bool, saturating: bool) -> Model:
    """A model with the same inputs, whose sensed rates keep only their mean slopes.

    If `saturating`, each variable relaxes toward a logistic function of the others. A search from
    straight lines builds polynomials instead, and seldom finds its way from them to that form.
    """
    model, old = base.model, base.model.equations
    means = dict(zip(old.signals, base.signals.mean(axis=(0, 1)).tolist(), strict=True))
    # A hidden variable's powers of itself could make it run away under the new rates.
    weights = {
        each: weight
        for each, weight in old.as_dict().items()
        if not each.node.startswith("dx") and each.factors.count(each.node[1:]) < 2
    }
    noise, numbers = dict(model.process_noise), old.unused_numbers()
    for at, own in enumerate(old.variables[: old.sensed]):
        rate, noise[own] = f"d{own}", FRESH_NOISE
        used = {s for node in old.below(rate) for t in old.by_node[node] for s in t.factors}
        slopes = {
            name: float(base.effects[:, :, at, place].mean()) / STEP
            for place, name in enumerate(old.signals)
            if name in used - {own} and name[0] in ("xvh" if keeps_hidden else "xv")
        }
        decay = max(
            float(np.abs(base.effects[:, :, at, old.signals.index(own)]).mean()) / STEP, 3e-3
        )
        weights |= {term(rate, own): -decay, term(rate): decay * means[own]}
        node, scale = rate, 1.0
        if saturating and slopes:
            node, scale, slopes[own] = f"s{next(numbers)}", 2 / decay, decay / 2
            weights |= {term(rate, node): 2 * decay, term(rate): decay * (means[own] - 1)}
        weights |= {term(node, name): scale * slope for name, slope in slopes.items()}
        centre = sum(scale * slope * means[name] for name, slope in slopes.items())
        weights[term(node)] = weights.get(term(node), 0.0) - centre
    fresh = Model(Equations(old.dials, old.sensed, weights), noise, model.starts)
    return fit(Filter(fresh, base.data), fresh, 4).model


def crossed(best: Filter, rival: Filter) -> Filter:
    """The better of two models, with each rate of the other's that improves it."""
    best, rival = sorted((best, rival), key=_score)
    donor, numbers = rival.model.equations, best.model.equations.unused_numbers()
    names = {s: f"{s[0]}{next(numbers)}" for s in donor.signals if is_invented(s)}
    names |= {f"d{old}": f"d{new}" for old, new in names.items()}
    offered: dict[Term, float] = {
        term(names.get(each.node, each.node), *(names.get(s, s) for s in each.factors)): weight
        for each, weight in donor.as_dict().items()
    }
    noises = {names.get(name, name): value for name, value in rival.model.process_noise.items()}
    starts = {names[name]: start for name, start in rival.model.starts.items() if name in names}
    for own in donor.variables[: donor.sensed]:
        model, rate = best.model, f"d{own}"
        taken = {t: w for t, w in offered.items() if t.node == rate or not t.node.startswith("dx")}
        kept = {t: w for t, w in model.equations.as_dict().items() if t.node != rate}
        trial = replace(
            model,
            equations=Equations(donor.dials, donor.sensed, kept | taken),
            process_noise={**noises, **model.process_noise, own: noises[own]},
            starts={**model.starts, **starts},
        )
        best = min(best, Filter(trial, best.data), key=_score)
    return best


def _score(base: Filter) -> float:
    """Inputs are free here, since a rate brings copies of them that the search will merge."""
    terms = [each for each in base.model.equations.terms if each.node[0] != "v"]
    return base.deviance() + PENALTY * price(terms)
