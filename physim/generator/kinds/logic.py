"""Mechanisms that respond only to a particular pattern of input."""

from physim.generator.draft import Part
from physim.generator.kinds.kind import NOISE, Kind


def coincidence(part: Part) -> str:
    (x,), (s, other) = part.fields, part.signals
    form = part.choose("product", "least", "threshold")
    if form == "threshold":
        both = part.sigmoid("both", f"2 * ({s} + {other} - {part.constant('threshold', 1, 1.4)})")
    else:
        first, second = part.rectified("first", s), part.rectified("second", other)
        both = f"{first} * {second}" if form == "product" else f"min({first}, {second})"
    each = f"{part.constant('seepage', 0.03, 0.12)} * ({s} + {other})"
    change = f"0.15 + {each} + {part.on} * {part.constant('gain', 0.6, 1.2)} * {both} - {x}"
    part.evolve(x, "detector", change, part.time(x, 8, 90), (0.15, 0.15), NOISE)
    return f"{x} hardly responds to either of two inputs alone, and strongly to both at once."


def sequence(part: Part) -> str:
    (x, y), (s, other) = part.fields, part.signals
    first, second = part.rectified("first", s), part.rectified("second", other)
    primed = part.sigmoid("primed", f"3 * ({y} - {part.constant('threshold', 0.2, 0.45)})")
    response = f"{part.on} * {part.constant('gain', 0.7, 1.3)} * {primed} * {second}"
    change = f"0.1 + {part.constant('seepage', 0.03, 0.12)} * {other} + {response} - {x}"
    part.evolve(x, "detector", change, part.time(x, 6, 50), (0.1, 0.1), NOISE)
    change = f"2 * {first} * max(1 - 2 * {second}, 0) * (1 - {y}) - {y}"
    part.evolve(y, "primer", change, part.time(y, 120, 400))
    return f"One input primes {y}, and {x} responds to a second only if it comes after the first."


def window(part: Part) -> str:
    (x,), (s,) = part.fields, part.signals
    best, width = part.constant("best", 0.25, 0.55), part.constant("width", 0.15, 0.3)
    miss = part.define("miss", f"max({s} - {best}, 0) / {width}")
    damping = part.choose(f"exp(-{miss}^2)", f"1 / (1 + {miss}^4)", f"max(1 - 0.7 * {miss}, 0)")
    rise = part.sigmoid("rise", f"({s} - 0.5 * {best}) / {best}")
    target = f"{part.constant('gain', 0.7, 1.2)} * {rise} * (1 - {part.on} * (1 - {damping}))"
    part.evolve(x, "tuned response", f"{target} - {x}", part.time(x, 8, 90), (0, 0), NOISE)
    return f"{x} rises under a moderate input, and falls again under a strong one."


KINDS = (
    Kind("coincidence", "Coincidence detector", coincidence, 1, signals=2),
    Kind("sequence", "Sequence detector", sequence, 2, signals=2, shown_by=("history",)),
    Kind("window", "Tuned response", window, 1),
)
