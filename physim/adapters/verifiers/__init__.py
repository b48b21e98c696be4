"""verifiers: tasksets for 0.4, and `load_environment` for 0.3.1."""

from physim.host.extras import require

require("verifiers", "verifiers")
