"""Gymnasium environments. Importing this module registers them."""

from physim.host.extras import require

require("gymnasium", "gymnasium")

import gymnasium  # noqa: E402
from gymnasium.envs.registration import WrapperSpec  # noqa: E402

_TIME_LEFT = WrapperSpec("TimeLeft", f"{__name__}.time_left:TimeLeft", {})
for _name, _home in (("Preparation", "preparation:PreparationEnv"), ("CAGas", "gas:GasEnv")):
    gymnasium.register(f"physim/{_name}-v1", f"{__name__}.{_home}")
    gymnasium.register(
        f"physim/{_name}-v2", f"{__name__}.{_home}", additional_wrappers=(_TIME_LEFT,)
    )
