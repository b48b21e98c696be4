"""Mechanisms that keep a trace of the past."""

from physim.generator.draft import SIGMOIDS, Part
from physim.generator.kinds.kind import NOISE, POSITIVE, Kind


def switch(part: Part) -> str:
    (x,), (s,) = part.fields, part.signals
    feedback = f"{part.on} * {part.constant('feedback', 1.5, 2.6)}"
    gain = part.constant("gain", *((1, 1.6) if part.dormant else (0.65, 1.3)))
    push = f"{gain} * ({s} - {part.constant('bias', -0.15, 0.15)})"
    if part.choose("cubic", "sigmoid", "sigmoid") == "cubic":
        stiffness = part.constant("stiffness", 3, 7)
        change = f"({feedback} - 1) * ({x} - 0.5) - {stiffness} * ({x} - 0.5)^3 + {push}"
    else:
        change = f"{part.sigmoid('target', f'{feedback} * ({x} - 0.5) + {push}')} - {x}"
    start = (0, 0) if part.dormant else (0, 1)
    part.evolve(x, "switch", change, part.time(x, 10, 70), start, NOISE)
    return f"{x} excites itself, so it stays high or low after a push has ended."


def integrator(part: Part) -> str:
    (x,), (s,) = part.fields, part.signals
    form = part.choose("linear", "threshold", "mass action", "saturating")
    if form == "threshold":
        slack = part.constant("slack", 0.15, 0.45)
        inflow = f"max({s} - {slack}, 0) + min({s} + {slack}, 0)"
    elif form == "saturating":
        inflow = f"1.4 * ({part.rectified('fill', s)} * (1 - {x}) + min({s}, 0) * {x})"
    else:
        inflow = f"0.7 * {s}" if form == "linear" else f"2.5 * {s} * ({x} + 0.05) * (1.05 - {x})"
    leak = f"(1 - {part.on} * {part.constant('retention', 0.93, 0.995)}) * 2 * ({x} - 0.5)"
    time = part.time(x, 60, 260)
    part.evolve(x, "running total", f"{inflow} - {leak}", time, (0.2, 0.8), NOISE, None, (0, 1))
    return f"{x} hardly leaks, so it adds up its input over a long time."


def reservoir(part: Part) -> str:
    (x,), (s,) = part.fields, part.signals
    leak = f"(1 - {part.on} * {part.constant('retention', 0.985, 0.998)}) * 2 * ({x} - 0.5)"
    part.evolve(x, "level", f"0.7 * {s} - {leak}", part.time(x, 130, 260), (0.2, 0.8), NOISE / 2)
    return f"{x} adds up its input, and is so seldom full or empty that it keeps its start."


def washboard(part: Part) -> str:
    (x,), (s,) = part.fields, part.signals
    phase = part.define("phase", f"2 * pi * {part.constant('notches', 4.6, 7)} * ({x} - 0.5)")
    tooth = part.choose(
        f"sin({phase})", f"tanh(2 * sin({phase}))", f"sin({phase}) * (0.8 + 0.4 * cos({phase}))"
    )
    pinning = f"{part.on} * {part.constant('pinning', 0.35, 0.62)} * {tooth}"
    time = part.time(x, 70, 240)
    part.evolve(x, "position", f"{s} - {pinning}", time, (0.15, 0.85), NOISE / 2, None, (0, 1))
    return (
        f"{x} rests in one of several notches, and slips from one to the next only if pushed hard."
    )


def creep(part: Part) -> str:
    (x, y), (s,) = part.fields, part.signals
    stretch = f"{part.constant('gain', 0.2, 0.45)} * {s}"
    part.evolve(x, "length", f"{y} + {stretch} - {x}", part.time(x, 5, 25), (0.5, 0.5), NOISE)
    strain = part.define("strain", f"{x} - {y}")
    limit = part.constant("yield", 0.04, 0.12)
    flow = part.choose(
        f"max({strain} - {limit}, 0) + min({strain} + {limit}, 0)",
        f"{strain} * abs({strain}) / (2 * {limit} + abs({strain}))",
        f"{strain}^3 / (4 * {limit}^2 + {strain}^2)",
    )
    time = part.time(y, 20, 70)
    part.evolve(y, "rest length", f"{part.on} * ({flow})", time, (0.2, 0.8), 0, None, (0, 1))
    return (
        f"{x} springs back from a small push, but a large one shifts its rest length {y} for good."
    )


def learning(part: Part) -> str:
    (x, y), (s,) = part.fields, part.signals
    stimulus = part.define("stimulus", part.choose(f"abs({s})", f"{s}^2", f"max({s}, -0.4 * {s})"))
    strength = part.choose(y, f"{y}^2", f"1.4 * {y} / (0.4 + {y})")
    target = f"{part.constant('gain', 0.7, 1.3)} * {strength} * {stimulus}"
    part.evolve(x, "response", f"{target} - {x}", part.time(x, 5, 30), (0, 0), NOISE)
    lesson = part.choose(f"{s} * (0.3 + {x})", f"0.6 * {s} * abs({s})")
    change = f"{part.on} * {lesson} - {part.constant('forgetting', 0.01, 0.06)} * ({y} - 0.3)"
    part.evolve(y, "strength", change, part.time(y, 70, 240), (0.15, 0.85), 0, None, (0, 1))
    return (
        f"Pushing one way trains {y} up and the other way down, and {y} sets how far {x} responds."
    )


def competition(part: Part) -> str:
    (x, y), (s, other) = part.fields, part.signals
    form, shape = part.choose("mass action", "saturating", "repression"), part.choose(*SIGMOIDS)
    starts: list[tuple[float, float] | str] = [(0.05, 0.9), f"0.95 - {x}"]
    for own, rival, signal, start in zip((x, y), (y, x), (s, other), starts, strict=True):
        gain = part.constant(f"gain_{own}", 0.4, 0.9)
        harm = f"{part.on} * {part.constant(f'harm_{own}', 1.3, 2.3)}"
        if form == "repression":
            aim = f"0.9 + 1.5 * {gain} * {signal} - {harm} * {rival}"
            change = f"0.5 * ({part.sigmoid(f'target_{own}', aim, shape)} - {own})"
        else:
            felt = rival if form == "mass action" else f"1.5 * {rival} / (0.5 + {rival})"
            change = f"0.02 + {own} * (0.8 + {gain} * {signal} - {own} - 0.8 * {harm} * {felt})"
        time = part.time(own, 6, 30)
        part.evolve(own, "competitor", change, time, start, NOISE / 2, None, POSITIVE)
    return f"{x} and {y} suppress each other, so whichever gets ahead shuts the other out."


def fuse(part: Part) -> str:
    (x,), (s,) = part.fields, part.signals
    threshold = part.constant("threshold", 0.25, 0.6)
    stress = part.rectified("stress", f"({s} - {threshold}) / (1 - {threshold})")
    damage = part.choose(f"{stress} * (1 - {x})", f"{stress} * (0.4 + 2 * {x}) * (1 - {x})")
    time = part.time(x, 30, 160)
    part.evolve(x, "damage", f"{part.on} * {damage}", time, (0, 0), 0, None, (0, 1))
    return f"{x} grows while its input is over a threshold, and never falls again."


KINDS = (
    Kind("switch", "Switch", switch, 1, can_be_dormant=True),
    Kind("integrator", "Integrator", integrator, 1, remembers=True, has_fixed_size=True),
    Kind("reservoir", "Reservoir", reservoir, 1, remembers=True, has_fixed_size=True),
    Kind("washboard", "Washboard", washboard, 1, remembers=True, has_fixed_size=True),
    Kind("creep", "Creep", creep, 2, remembers=True),
    Kind("learning", "Learning", learning, 2, remembers=True),
    Kind("competition", "Competition", competition, 2, signals=2),
    Kind("fuse", "Fuse", fuse, 1, can_be_dormant=True, has_fixed_size=True),
)
