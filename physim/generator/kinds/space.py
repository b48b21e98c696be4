"""Mechanisms that carry a signal across the lattice."""

from physim.generator.draft import SIGMOIDS, Part
from physim.generator.kinds.kind import NOISE, Kind


def front(part: Part) -> str:
    (x,), (s,) = part.fields, part.signals
    push, threshold = (
        f"{part.constant('gain', 0.7, 1.4)} * {s}",
        part.constant("threshold", 0.3, 0.4),
    )
    if part.choose("cubic", "sigmoid", "sigmoid") == "cubic":
        growth = f"{x} + 2.5 * {x} * (1 - {x}) * ({x} - {threshold} + 0.1)"
        change = f"{part.on} * ({growth}) - {x} + 0.5 * {push}"
    else:
        aim = f"{part.constant('feedback', 2, 2.8)} * ({part.on} * {x} - {threshold}) + {push}"
        change = f"{part.sigmoid('target', aim)} - {x}"
    transport = f"{part.constant('diffusion', 0.1, 0.17)} * laplacian({x})"
    part.evolve(x, "front", change, part.time(x, 4, 9), (0, 0), NOISE / 2, transport)
    return f"Where {x} is high it flips its neighbours, so a front spreads from a push and stays."


def wave(part: Part) -> str:
    (x, y), (s,) = part.fields, part.signals
    gain = part.constant("gain", 0.5, 1.1)
    if part.choose("cubic", "sigmoid", "sigmoid") == "cubic":
        threshold = f"({y} + {part.constant('threshold', 0.04, 0.08)}) / 0.75"
        firing = f"{x} + 1.6 * {x} * (1 - {x}) * ({x} - {threshold})"
        change = f"{part.on} * ({firing}) - {x} + 0.12 * {gain} * {s}"
    else:
        feedback = f"{part.on} * {part.constant('feedback', 2.8, 3.4)} * {x}"
        brake = f"{part.constant('brake', 2.3, 3)} * {y}"
        aim = f"{feedback} - {brake} + {gain} * {s} - {part.constant('threshold', 0.75, 0.9)}"
        change = (
            f"{part.sigmoid('target', aim, part.choose('logistic', 'Hill', 'threshold'))} - {x}"
        )
    transport = f"{part.constant('diffusion', 0.1, 0.16)} * laplacian({x})"
    part.evolve(x, "wave", change, part.time(x, 2.5, 4), (0, 0), NOISE / 8, transport, (0, 1))
    recovery = f"0.02 * laplacian({y})"
    part.evolve(y, "refractory state", f"{x} - {y}", part.time(y, 35, 70), transport=recovery)
    return f"A pulse of {x} travels, and leaves {y} behind it, so two that meet destroy each other."


def pattern(part: Part) -> str:
    (x, y), (s,) = part.fields, part.signals
    feedback = f"{part.on} * {part.constant('feedback', 2.4, 3.2)} * {x}"
    brake = f"{part.constant('brake', 2.2, 3.2)} * {y}"
    push = f"{part.constant('gain', 0.6, 1.2)} * {s} - {part.constant('threshold', 0.6, 0.8)}"
    target = part.sigmoid("target", f"{feedback} - {brake} + {push}", part.choose(*SIGMOIDS))
    near = f"{part.constant('diffusion', 0.015, 0.03)} * laplacian({x})"
    part.evolve(x, "activator", f"{target} - {x}", part.time(x, 18, 32), (0, 0), NOISE / 4, near)
    far = f"{part.constant('reach', 0.18, 0.22)} * laplacian({y})"
    part.evolve(y, "inhibitor", f"{x} - {y}", part.time(y, 14, 24), transport=far)
    return f"{x} excites itself close by and {y} inhibits it further off, so spots form and last."


def plume(part: Part) -> str:
    (x,), (s,) = part.fields, part.signals
    source = f"{part.constant('gain', 5, 12)} * {part.rectified('source', s)} * (1 - {x})"
    sink = part.choose(x, f"2 * {x}^2", f"{x} / (0.5 + {x})")
    slope = part.choose(f"d_dx({x})", f"d_dy({x})", f"0.7 * (d_dx({x}) - d_dy({x}))")
    flow = f"{part.on} * {part.constant('speed', 0.06, 0.18)} * {slope}"
    transport = f"{part.constant('diffusion', 0.07, 0.12)} * laplacian({x}) - {flow}"
    change = f"{source} + 6 * min({s}, 0) * {x} - {sink}"
    part.evolve(x, "dye", change, part.time(x, 120, 350), (0, 0), 0, transport, (0, 2))
    return (
        f"A steady current carries {x} away from its source, so it arrives elsewhere with a delay."
    )


KINDS = (
    Kind("front", "Front", front, 1),
    Kind("wave", "Travelling pulse", wave, 2),
    Kind("pattern", "Self-made pattern", pattern, 2),
    Kind("plume", "Plume", plume, 1),
)
