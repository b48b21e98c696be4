"""Mechanisms that carry a signal across the lattice."""

from physim.generator.draft import Part
from physim.generator.kinds.kind import NOISE, Kind

# Sigmoids that reach 0, so that an idle medium is silent.
_SHARP = ("Hill", "threshold")


def front(part: Part) -> str:
    (x,), (s,) = part.fields, part.signals
    push, threshold = (
        f"{part.constant('gain', 0.7, 1.4)} * {s}",
        part.constant("threshold", 0.35, 0.43),
    )
    if part.choose("cubic", "sigmoid", "sigmoid") == "cubic":
        growth = f"{x} + 2.5 * {x} * (1 - {x}) * ({x} - {threshold} + 0.1)"
        change = f"{part.on} * ({growth}) - {x} + 0.5 * {push}"
    else:
        aim = f"{part.constant('feedback', 2, 2.8)} * ({part.on} * {x} - {threshold}) + {push}"
        change = f"{part.sigmoid('target', aim)} - {x}"
    transport = f"{part.constant('diffusion', 0.08, 0.15)} * laplacian({x})"
    part.evolve(x, "front", change, part.time(x, 6, 14), (0, 0), NOISE / 2, transport)
    return f"Where {x} is high it flips its neighbours, so a front spreads from a push and stays."


def wave(part: Part) -> str:
    (x, y), (s,) = part.fields, part.signals
    gain = part.constant("gain", 0.5, 1.1)
    if part.choose("cubic", "sigmoid", "sigmoid") == "cubic":
        threshold = f"({y} + {part.constant('threshold', 0.04, 0.08)}) / 0.75"
        firing = f"{x} + 2 * {x} * (1 - {x}) * ({x} - {threshold})"
        change, times = f"{part.on} * ({firing}) - 1.03 * {x} + 0.12 * {gain} * {s}", (40, 65)
    else:
        times = 30, 55
        feedback = f"{part.on} * {part.constant('feedback', 2.5, 3.1)} * {x}"
        brake = f"{part.constant('brake', 2.1, 2.7)} * {y}"
        aim = f"{feedback} - {brake} + {gain} * {s} - {part.constant('threshold', 0.58, 0.68)}"
        change = f"{part.sigmoid('target', aim, part.choose(*_SHARP))} - {x}"
    transport = f"{part.constant('diffusion', 0.1, 0.16)} * laplacian({x})"
    part.evolve(x, "wave", change, part.time(x, 2.5, 4), (0, 0), NOISE / 8, transport, (0, 1))
    recovery = f"0.02 * laplacian({y})"
    part.evolve(y, "refractory state", f"{x} - {y}", part.time(y, *times), transport=recovery)
    return f"A pulse of {x} travels, and leaves {y} behind it, so two that meet destroy each other."


def pattern(part: Part) -> str:
    (x, y), (s,) = part.fields, part.signals
    # Over Turing's threshold of 0.53. With no noise, the medium stays blank until it is seeded.
    linear = f"{part.constant('feedback', 0.62, 0.8)} * {x}"
    bend, limit = part.constant("bend", 0.2, 0.9), part.constant("stiffness", 0.5, 1)
    curve = part.choose(
        f"{bend} * {x}^2 - {limit} * {x}^3",
        f"({bend} * {x}^2 - {limit} * {x}^3) / (1 + 0.15 * {x}^2)",
        f"0.3 * {bend} * abs({x}) * tanh(4 * abs({x})) - 0.55 * {limit} * {x}^3",
    )
    push = f"{part.constant('gain', 0.2, 0.5)} * {s}"
    change = f"{part.on} * ({linear} + {curve}) - {y} + {push}"
    time, size = part.time(x, 7, 13), part.constant("size", 0.6, 1)
    near = f"0.6 * {size} / {time} * laplacian({x})"
    part.evolve(x, "activator", change, time, transport=near)
    far = f"6 * {size} / {time} * laplacian({y})"
    part.evolve(y, "inhibitor", f"{x} - {y}", time, transport=far)
    part.draft.fields[y]["substeps"] = 4
    for table in (part.draft.fields[name] for name in part.fields):
        table["range"][0] = round(-0.6 * table["range"][1], 2)
    return f"{x} excites itself nearby and {y} inhibits it further off, so a pattern spreads."


def plume(part: Part) -> str:
    (x,), (s,) = part.fields, part.signals
    source = f"{part.constant('gain', 12, 30)} * {part.rectified('source', s)} * (1 - {x})"
    sink = part.choose(x, f"2 * {x}^2", f"{x} / (0.5 + {x})")
    slope = part.choose(f"d_dx({x})", f"d_dy({x})", f"0.7 * (d_dx({x}) - d_dy({x}))")
    flow = f"{part.on} * {part.constant('speed', 0.08, 0.2)} * {slope}"
    transport = f"{part.constant('diffusion', 0.06, 0.1)} * laplacian({x}) - {flow}"
    change = f"{source} + 15 * min({s}, 0) * {x} - {sink}"
    part.evolve(x, "dye", change, part.time(x, 250, 600), (0, 0), 0, transport, (0, 2))
    return (
        f"A steady current carries {x} away from its source, so it arrives elsewhere with a delay."
    )


def hormone(part: Part) -> str:
    (x,), (s,) = part.fields, part.signals
    transport = f"{part.on} * {part.constant('diffusion', 0.5, 0.9)} * laplacian({x})"
    part.evolve(
        x, "hormone", f"{s} - {x}", part.time(x, 50, 110), transport=transport, limits=(-1, 1)
    )
    part.draft.fields[x]["substeps"] = 4
    return f"{x} diffuses and fades, so it arrives later and weaker the further it goes."


KINDS = (
    Kind("hormone", "Hormone", hormone, 1),
    Kind("front", "Front", front, 1),
    Kind("wave", "Travelling pulse", wave, 2, has_fixed_size=True),
    Kind("pattern", "Self-made pattern", pattern, 2),
    Kind("plume", "Plume", plume, 1),
)
