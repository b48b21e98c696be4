"""The tools over the Model Context Protocol: `physim serve`."""

from physim.extras import require

require("mcp", "mcp")
