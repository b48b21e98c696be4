"""The roles by which a grammar names dials and gauges, whatever the family."""

import numpy as np

from physim.engine.world import World
from physim.interface.recipes import Dials

# A dial is over a site if its footprint there is at least this share of its peak.
_OVER_A_SITE = 0.5
# A gauge senses a field if it weighs it at least this share of the most that any gauge does.
_SENSES = 0.6


def dial_roles(world: World) -> Dials:
    roles: dict[str, list[int]] = {}
    signs = []
    sites = np.rint(world.layout.sites).astype(int).reshape(-1, 2) % world.side
    for number, dial in enumerate(world.wiring.dials):
        if dial.device is not None:
            device = world.wiring.devices[dial.device]
            names = ["device", device.kind]
            signs.append(float(np.sign(device.rate)))
        else:
            reach = np.abs(dial.footprint)
            is_over = (reach[sites[:, 0], sites[:, 1]] >= _OVER_A_SITE * reach.max()).any()
            names = ["plain", f"drive:{dial.drive}", *(["site"] if is_over else [])]
            signs.append(dial.sign or 1.0)
        for name in names:
            roles.setdefault(name, []).append(number)
    return Dials(world.dials, roles, signs)


def live_gauges(world: World, role: str) -> list[int]:
    """The live gauges in a role, or all live gauges if there is none."""
    live = [number for number, gauge in enumerate(world.wiring.gauges) if not gauge.dead]
    if role.startswith("senses:"):
        field = role.removeprefix("senses:")
        weights = {n: abs(world.wiring.gauges[n].mixture.get(field, 0)) for n in live}
        return [n for n in live if weights[n] >= _SENSES * max(weights.values())]
    kinds = {device.gauge: device.kind for device in world.wiring.devices}
    in_role = {
        "any": live,
        "plain": [number for number in live if number not in kinds],
        "device": [number for number in live if number in kinds],
        "stage": [number for number in live if kinds.get(number) == "stage"],
    }
    return in_role[role] or live
