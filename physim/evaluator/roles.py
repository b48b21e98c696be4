"""The roles by which a grammar names dials and gauges, whatever the family."""

import numpy as np

from physim.engine.world import World
from physim.interface.recipes import Dials
from physim.presets.grammar import GaugeRole

# A dial is over a site if its footprint there is at least this share of its peak.
_OVER_A_SITE = 0.5


def dial_roles(world: World) -> Dials:
    roles: dict[str, list[int]] = {}
    sites = np.rint(world.layout.sites).astype(int).reshape(-1, 2) % world.side
    for number, dial in enumerate(world.wiring.dials):
        if dial.device is not None:
            names = ["device", world.wiring.devices[dial.device].kind]
        else:
            reach = np.abs(dial.footprint)
            is_over = (reach[sites[:, 0], sites[:, 1]] >= _OVER_A_SITE * reach.max()).any()
            names = ["plain", f"drive:{dial.drive}", *(["site"] if is_over else [])]
        for name in names:
            roles.setdefault(name, []).append(number)
    return Dials(world.dials, roles, [dial.sign or 1.0 for dial in world.wiring.dials])


def live_gauges(world: World, role: GaugeRole) -> list[int]:
    """The live gauges in a role, or all live gauges if there is none."""
    live = [number for number, gauge in enumerate(world.wiring.gauges) if not gauge.dead]
    kinds = {device.gauge: device.kind for device in world.wiring.devices}
    in_role = {
        "any": live,
        "plain": [number for number in live if number not in kinds],
        "device": [number for number in live if number in kinds],
        "stage": [number for number in live if kinds.get(number) == "stage"],
    }
    return in_role[role] or live
