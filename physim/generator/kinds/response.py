"""Mechanisms whose response to a push changes as it goes on."""

from physim.generator.draft import Part
from physim.generator.kinds.kind import NOISE, POSITIVE, Kind


def adaptation(part: Part) -> str:
    (x, y), (s,) = part.fields, part.signals
    gain, form = part.constant("gain", 0.5, 1.5), part.choose("subtract", "divide", "integrate")
    strength = f"{part.on} * {part.constant('strength', 0.8, 1.1)}"
    follow = f"0.5 + 0.5 * {s} - {y}"
    if form == "subtract":
        target = part.sigmoid("target", f"{gain} * ({s} - {strength} * (2 * {y} - 1))")
    elif form == "divide":
        target = f"(0.6 + 0.5 * {s}) / (1.2 + 0.5 * {s} + {strength} * {gain} * ({y} - 0.5))"
        target = f"2 * {target} - 0.5"
    else:
        target = part.sigmoid("target", f"{gain} * ({s} - 2 * {strength} * ({y} - 0.5))")
        follow = f"{x} - 0.5"
    part.evolve(x, "response", f"{target} - {x}", part.time(x, 5, 20), (0.5, 0.5), NOISE)
    part.evolve(y, "baseline", follow, part.time(y, 50, 250), (0.5, 0.5), 0, None, (-0.2, 1.2))
    return f"{y} slowly cancels any steady input, so {x} responds to change and then settles back."


def fatigue(part: Part) -> str:
    (x, y), (s,) = part.fields, part.signals
    effort = f"{part.constant('gain', 0.8, 1.5)} * {part.rectified('effort', s)}"
    toll = f"{part.on} * {part.constant('toll', 0.85, 1.1)} * {y}"
    target = part.choose(
        f"{effort} * (1 - {toll})",
        f"max({effort} - 1.3 * {toll}, 0)",
        f"{effort} * exp(-3 * {toll})",
    )
    wear = part.choose(f"{x} * (1 - {y})", f"2 * {x}^2", x)
    part.evolve(x, "output", f"{target} - {x}", part.time(x, 5, 25), (0, 0), NOISE)
    relief = f"{part.constant('relief', 3, 9)} * min({s}, 0) * (0.3 + {y})"
    change = f"{part.constant('wear', 5, 14)} * {wear} + {relief} - {y}"
    start = (0, 0) if part.dormant else (0.1, 0.8)
    part.evolve(y, "fatigue", change, part.time(y, 600, 1800), start, 0, None, (0, 1.2))
    return f"Use of {x} builds up {y}, which weakens it, and lasts unless pushed back."


def pulse(part: Part) -> str:
    (x, y), (s,) = part.fields, part.signals
    gain = part.constant("gain", *((1, 1.6) if part.dormant else (0.75, 1.4)))
    if part.choose("mass action", "sigmoid", "sigmoid") == "mass action":
        spark = f"0.06 * {gain} * {part.rectified('spark', s)}"
        spread = f"{part.on} * {part.constant('feedback', 2.5, 4.5)} * {x}^2 / (0.2 + {x})"
        change = f"0.5 * (({spark} + {spread}) * (1 - {x}) * max(1 - 1.4 * {y}, 0) - 1.2 * {x})"
    else:
        feedback = f"{part.on} * {part.constant('feedback', 2.4, 3.2)} * {x}"
        brake = f"{part.constant('brake', 2.2, 3.2)} * {y}"
        aim = f"{feedback} - {brake} + {gain} * {s} - {part.constant('threshold', 0.8, 0.95)}"
        change = f"{part.sigmoid('target', aim)} - {x}"
    part.evolve(x, "pulse", change, part.time(x, 6, 16), (0, 0), NOISE / 3)
    change = f"{part.constant('wear', 2, 5)} * {x} * (1 - {y}) - {y}"
    part.evolve(y, "refractory state", change, part.time(y, 90, 300))
    return (
        f"Past a threshold {x} fires, and {y} then damps it and blocks another pulse for a while."
    )


def resource(part: Part) -> str:
    (x, y), (s,) = part.fields, part.signals
    demand = f"{part.constant('gain', 0.9, 1.8)} * {part.rectified('demand', s)}"
    use = part.choose(demand, f"{demand} * (0.3 + {x})")
    use = part.define("use", f"{use} * {part.uptake('uptake', y)}")
    part.evolve(x, "consumer", f"{use} - {x}", part.time(x, 8, 35), (0, 0), NOISE, None, (-1, 1.6))
    regrowth = part.choose(f"1 - {y}", f"2 * (0.1 + {y}) * (1 - {y})")
    refill = f"{part.constant('refill', 2.5, 8)} * min({s}, 0) * (1.3 - {y})"
    change = f"{regrowth} - {refill} - {part.on} * {part.constant('cost', 4, 12)} * {use}"
    start = (1, 1) if part.dormant else (0.1, 0.9)
    part.evolve(y, "stock", change, part.time(y, 600, 1800), start, 0, None, POSITIVE)
    return f"{x} lives on a stock of {y}, which it runs down. A push the other way refills it."


KINDS = (
    Kind("adaptation", "Adaptation", adaptation, 2),
    Kind("fatigue", "Fatigue", fatigue, 2, remembers=True, can_be_dormant=True),
    Kind("pulse", "Refractory pulse", pulse, 2, can_be_dormant=True, shown_by=("pulse", "history")),
    Kind("resource", "Finite resource", resource, 2, remembers=True, can_be_dormant=True),
)
