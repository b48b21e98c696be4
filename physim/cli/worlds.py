"""`physim worlds`"""

import json
from typing import Annotated

import typer


def worlds(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List the built-in worlds."""
    from physim.console import print_table
    from physim.presets import builtin_presets

    rows = [
        {
            "id": preset.id,
            "track": preset.track,
            "side": preset.side,
            "dials": preset.dials.count,
            "gauges": preset.gauges.count,
            "budget": preset.budget,
            "version": preset.version,
            "title": preset.title,
        }
        for preset in builtin_presets()
    ]
    if as_json:
        print(json.dumps(rows, indent=2))
    else:
        print_table([{key: row[key] for key in row if key != "version"} for row in rows])
