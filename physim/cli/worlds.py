"""`physim worlds`"""

import json

from physim.cli.options import AsJson


def worlds(as_json: AsJson = False) -> None:
    """List the generated levels and the 18 teaching worlds. The JSON holds the latter alone."""
    from physim.generator.levels import ALL_LEVELS
    from physim.host.console import print_table
    from physim.presets import builtin_presets, level_ids, mosaic_ids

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
        levels = [{"id": id, "title": ALL_LEVELS[id].title} for id in mosaic_ids() + level_ids()]
        print_table(
            levels,
            "These levels draw their laws and their ports from the seed.",
            "A mosaic may have any number of regions, from M4 to M64.",
        )
        print_table([{key: row[key] for key in row if key != "version"} for row in rows])
