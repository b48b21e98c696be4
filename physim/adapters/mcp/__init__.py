"""The tools over the Model Context Protocol: `physim serve`."""

from physim.host.extras import require

require("mcp", "mcp")
