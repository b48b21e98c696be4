"""A population on a resource, and a trait that its members hand on.

The two share the definitions `growth`, the population's growth per head, and `share`, the part of
it that carries the trait. The carriers are a field of their own, so heredity is ordinary growth.
"""

from physim.generator.draft import Part
from physim.generator.kinds.kind import POSITIVE, Kind

# Just above 0, so that a share of it is always defined.
_ALIVE = (1e-6, 3.0)
_SHOWN = (0, 2.0)  # A thriving population is well over 1.


def _population(part: Part, births: str, change: str, least_time: float, most_time: float) -> None:
    n, r = part.fields
    # The last term makes extinction final: a remnant under about 0.005 cannot recover.
    crowding = f"{part.constant('crowding', 0.25, 0.5)} * {n} - 0.003 / (0.004 + {n})"
    part.draft.define("births", f"{births} - {part.constant('death', 0.15, 0.3)} - {crowding}")
    start = "(0.4 + 0.4 * lattice_uniform) * (0.8 + 0.4 * uniform)"
    part.evolve(n, "population", f"{n} * growth", part.time(n, 10, 24), start, 0, None, _ALIVE)
    part.draft.fields[n]["range"] = list(_SHOWN)
    time = part.time(r, least_time, most_time)
    part.evolve(r, "resource", change, time, (0.6, 0.9), 0.05, None, POSITIVE)


def _supply(part: Part, sign: str = "+") -> str:
    return f"(1 {sign} {part.constant('gain', 0.7, 1)} * {part.signals[0]})"


def overgrazing(part: Part) -> str:
    n, r = part.fields
    uptake = part.uptake("uptake", r)
    regrowth = part.choose(f"{_supply(part)} - {r}", f"(0.15 + 2 * {r}) * ({_supply(part)} - {r})")
    eaten = f"{part.on} * {part.constant('appetite', 0.6, 1.4)} * {n} * {uptake}"
    births = f"{part.constant('fertility', 0.7, 1.1)} * {uptake}"
    _population(part, births, f"{regrowth} - {eaten}", 90, 300)
    return f"{n} eats its resource {r} faster than that grows back, so it overshoots and falls."


def allee(part: Part) -> str:
    n, r = part.fields
    few = part.constant("few", 0.2, 0.36)
    alone = part.choose(
        f"{few} / ({few} + {n})", f"exp(-0.7 * {n} / {few})", f"max(1 - 0.5 * {n} / {few}, 0)"
    )
    uptake = part.uptake("uptake", r)
    births = f"{part.constant('fertility', 1, 1.4)} * {uptake} * (1 - {part.on} * {alone})"
    eaten = f"{part.constant('appetite', 0.4, 0.8)} * {n} * {uptake}"
    # Most programs push the positive way, and only a famine shows this mechanism.
    _population(part, births, f"{_supply(part, '-')} - {r} - {eaten}", 20, 70)
    return f"{n} lives on {r} and breeds badly when sparse, so a famine can end it for good."


def engineering(part: Part) -> str:
    n, r = part.fields
    built = f"{part.on} * {part.constant('building', 0.4, 0.8)} * {part.uptake('labour', n)}"
    births = f"{part.constant('fertility', 0.6, 0.9)} * {part.uptake('uptake', r)}"
    _population(
        part, births, f"0.35 * {_supply(part)} * (1 + {built}) + 0.4 * {built} - {r}", 60, 220
    )
    return f"{n} builds up the resource {r} that it lives on, so it recovers slowly from a loss."


def _trait(part: Part, effect: str, advantage: str) -> str:
    """`effect` is the trait's toll on mean growth, and `advantage` a carrier's lead over others."""
    (m,), n = part.fields, next(iter(part.draft.fields))
    part.draft.define("fitness", effect)
    selection = f"{part.on} * {n} * share * (1 - share) * ({advantage})"
    mutation = f"{part.constant('mutation', 0.0005, 0.004)} * ({n} - 2 * {m})"
    change, start = (
        f"{m} * growth + {selection} + {mutation}",
        f"{n} * (0.04 + 0.92 * lattice_uniform)",
    )
    part.evolve(m, "carriers of the trait", change, f"tau_{n}", start, 0, None, (1e-9, 3))
    part.draft.fields[m]["range"] = list(_SHOWN)
    return m


def resistance(part: Part) -> str:
    poison = f"{part.constant('toxicity', 0.35, 0.8)} * {part.rectified('dose', part.signals[0])}"
    cost = f"{part.constant('cost', 0.03, 0.09)} * (1 - 4 * min({part.signals[0]}, 0))"
    m = _trait(part, f"-{poison} * (1 - share) - {cost} * share", f"{poison} - {cost}")
    return f"The carriers {m} resist a poison at a cost, so each dose makes the next less deadly."


def cheating(part: Part) -> str:
    saving = f"{part.constant('gain', 0.2, 0.5)} * {part.signals[0]}"
    loss = f"{part.constant('loss', 0.2, 0.45)} * {part.choose('share', 'share^2')}"
    m = _trait(part, f"0.1 - {loss}", f"{saving} + {part.constant('saving', 0.01, 0.06)}")
    return f"The carriers {m} shirk a common task, so they can spread while the whole declines."


def tracking(part: Part) -> str:
    push = part.signals[0]
    best = part.sigmoid("best", f"{part.constant('shift', 0.6, 1.3)} * {push}")
    miss = part.define("miss", f"share - {best}")
    # Selection at rest would bring every start to one share, and leave no need for feedback.
    harshness = part.rectified("harshness", f"abs({push})")
    stress = part.define("stress", f"{part.constant('pressure', 0.25, 0.6)} * {harshness}")
    toll = part.choose(f"{miss}^2", f"0.6 * abs({miss})")
    pull = part.choose(miss, f"0.4 * tanh(4 * {miss})")
    variance = part.constant("variance", 1.6, 3)
    m = _trait(part, f"-{stress} * {toll}", f"-{variance} * {stress} * {pull}")
    return f"Under stress the carriers {m} evolve toward a new best share, and any lag costs lives."


def greed(part: Part) -> str:
    r = list(part.draft.fields)[1]
    plenty = f"{part.constant('greed', 0.15, 0.4)} * ({r} - {part.constant('enough', 0.4, 0.7)})"
    lead = part.define("lead", f"{plenty} + {part.constant('gain', 0.2, 0.45)} * {part.signals[0]}")
    m = _trait(part, f"share * {lead}", lead)
    return f"The carriers {m} outgrow the rest in plenty, and die faster than they do in want."


KINDS = (
    Kind("overgrazing", "Overgrazing", overgrazing, 2, has_fixed_size=True),
    Kind("allee", "Allee effect", allee, 2, has_fixed_size=True),
    Kind("engineering", "Niche construction", engineering, 2, has_fixed_size=True),
    Kind("resistance", "Inherited resistance", resistance, 1, remembers=True, has_fixed_size=True),
    Kind("cheating", "Inherited cheating", cheating, 1, remembers=True, has_fixed_size=True),
    Kind("tracking", "Adaptive evolution", tracking, 1, remembers=True, has_fixed_size=True),
    Kind("greed", "Inherited greed", greed, 1, remembers=True, has_fixed_size=True),
)
