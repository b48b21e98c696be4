"""Mechanisms that oscillate."""

from physim.generator.draft import SIGMOIDS, Part
from physim.generator.kinds.kind import NOISE, POSITIVE, Kind


def clock(part: Part) -> str:
    (x, y), (s,) = part.fields, part.signals
    bias = part.constant("bias", *((0.85, 1.2) if part.dormant else (-0.35, 0.35)))
    push = f"{part.constant('gain', *((1, 1.5) if part.dormant else (0.4, 1.2)))} * ({s} - {bias})"
    feedback = part.constant("feedback", 1.7, 2.6)
    brake = f"{part.on} * {part.constant('brake', 1.9, 3)} * ({y} - 0.5)"
    if part.choose("cubic", "sigmoid", "sigmoid") == "cubic":
        cube = f"{part.constant('stiffness', 4, 8)} * ({x} - 0.5)^3"
        change = f"0.6 * (({feedback} - 1) * ({x} - 0.5) - {cube} - {brake} + {push})"
    else:
        change = f"{part.sigmoid('target', f'{feedback} * ({x} - 0.5) - {brake} + {push}')} - {x}"
    start = (0, 0) if part.dormant else (0, 1)
    part.evolve(x, "fast variable of a clock", change, part.time(x, 5, 14), start, NOISE)
    part.evolve(y, "slow variable of a clock", f"{x} - {y}", part.time(y, 35, 140), start)
    return f"{x} excites itself and builds up {y}, which shuts it off again, so the two cycle."


def ring(part: Part) -> str:
    x, y, z = part.fields
    (s,), shape = part.signals, part.choose(*SIGMOIDS)
    push = f"{part.constant('gain', 0.6, 1.6)} * ({s} - {part.constant('bias', -0.3, 0.3)})"
    excites = part.choose(False, True)
    links = (
        (x, z, f"{push} - {part.on} * "),
        (y, x, "-" * (not excites)),
        (z, y, "-" * (not excites)),
    )
    for own, last, sign in links:
        aim = f"{sign}{part.constant(f'steepness_{own}', 2.2, 4.5)} * ({last} - 0.5)"
        change = f"{part.sigmoid(f'target_{own}', aim, shape)} - {own}"
        part.evolve(
            own, "link of a ring", change, part.time(own, 18, 60), (0, 1), NOISE * (own == x)
        )
    verb = "excites" if excites else "represses"
    return f"{x} {verb} {y}, which {verb} {z}, which represses {x}, so a wave goes round the three."


def predation(part: Part) -> str:
    (x, y), (s,) = part.fields, part.signals
    half = part.constant("half", 0.15, 0.4)
    catch = part.choose(
        f"{x} / ({half} + {x})", f"1 - exp(-0.7 * {x} / {half})", f"min(0.5 * {x} / {half}, 1)"
    )
    catch, gain = part.define("catch", catch), part.constant("gain", 0.3, 0.7)
    room, death = part.constant("room", 0.8, 1.3), part.constant("death", 0.35, 0.55)
    if part.choose("room", "death") == "room":
        room = f"({room} * exp({gain} * {s}))"
    else:
        death = f"{death} * exp(-{gain} * {s})"
    eaten = f"{part.on} * {part.constant('appetite', 0.5, 0.9)} * {catch} * {y}"
    growth = f"0.004 + {x} * (1 - {x} / {room}) - {eaten}"
    part.evolve(x, "prey", growth, part.time(x, 6, 18), (0.05, 1), NOISE / 4, None, POSITIVE)
    growth = f"0.004 + {y} * ({catch} - {death} - 0.05 * {y})"
    part.evolve(y, "predator", growth, part.time(y, 8, 30), (0.1, 0.8), 0, None, POSITIVE)
    return f"{y} feeds on {x} and starves when it runs short, so each boom is followed by a crash."


def resonance(part: Part) -> str:
    (x, y), (s,) = part.fields, part.signals
    z = part.define("swing", f"{x} - 0.5")
    spring = part.choose(z, f"({z} + 3 * {z}^3)", f"sin(2.5 * {z}) / 2.5", f"tanh(2 * {z}) / 2")
    friction = f"(2 - {part.on} * {part.constant('quality', 1.7, 1.88)}) * ({y} - 0.5)"
    force = f"{part.constant('gain', 0.14, 0.3)} * {s} - {spring} - {friction}"
    part.evolve(x, "position", f"{y} - 0.5", part.time(x, 12, 35), (0.5, 0.5))
    part.evolve(y, "velocity", force, part.time(y, 12, 35), (0.5, 0.5), NOISE / 2)
    return f"{x} is a lightly damped spring, which rings, and swings far if pushed in time."


KINDS = (
    Kind("clock", "Relaxation clock", clock, 2, can_be_dormant=True),
    Kind("ring", "Ring oscillator", ring, 3),
    Kind("predation", "Predation", predation, 2),
    Kind("resonance", "Resonance", resonance, 2, shown_by=("pulse", "history")),
)
