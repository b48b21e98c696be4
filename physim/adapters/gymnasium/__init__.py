"""Gymnasium environments. Importing this module registers them."""

from physim.extras import require

require("gymnasium", "gymnasium")

import gymnasium  # noqa: E402

gymnasium.register("physim/Preparation-v1", f"{__name__}.preparation:PreparationEnv")
gymnasium.register("physim/CAGas-v1", f"{__name__}.gas:GasEnv")
