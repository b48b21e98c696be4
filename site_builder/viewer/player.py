"""The film and the traces of an episode, as files for the player."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.evaluator.replays.playback import Playback
from physim.interface.observe import DECIMALS
from site_builder.media import Media
from site_builder.scenes.lattice import describe_tiles
from site_builder.scenes.regions import mosaic_view
from site_builder.scenes.traces import binned, liveliest_gauges
from site_builder.scenes.wiring import describe_wiring

FILM_FPS = 24
MAX_FILM_BYTES = 5_000_000
OVERVIEW_COLUMNS = 800
MAX_MODE_ROWS = 12
# The modes in these groups are of different fields, so each needs a scale of its own.
_UNLIKE_MODES = ("mean", "spread")


def describe_player(
    media: Media,
    playback: Playback,
    decimals: int = DECIMALS,
    film_bytes: int = MAX_FILM_BYTES,
    has_diagram: bool = False,
) -> dict[str, Any] | None:
    """None if the agent ran no experiment. The agent was given readings to `DECIMALS` places."""
    world, ticks = playback.world, len(playback.gauges)
    if not ticks:
        return None
    ports = np.hstack([playback.dials, playback.gauges]).astype(float)
    overview = binned(ports, OVERVIEW_COLUMNS)
    # Five figures of each mode, whatever its size.
    mode_scales = 10 ** (4 - np.ceil(np.log10(np.abs(playback.modes).max(axis=0) + 1e-20)))
    return {
        "ticks": ticks,
        "side": world.side,
        "decimals": decimals,
        "film": _film(media, playback, film_bytes),
        **describe_tiles(playback.views, world.side),
        "wiring": describe_wiring(media, world),
        "gauge": liveliest_gauges(playback.gauges)[0],
        "overview": _table(media, "overview.bin", overview, 100, ticks / len(overview)),
        "ports": _table(media, "ports.bin", ports, 10**decimals, 1),
        "modes": _table(media, "modes.bin", playback.modes, mode_scales, playback.mode_stride),
        "means": _means(media, playback) if has_diagram else None,
        "mode_rows": _mode_rows(world.mode_names, playback.modes),
        "resets": playback.reset_ticks,
    }


def _film(media: Media, playback: Playback, most_bytes: int) -> dict[str, Any]:
    """A noisy lattice compresses badly, and then gets fewer frames."""
    step, pictures = 1, playback.pictures
    crf = 31 if mosaic_view(playback.world) else 27  # A mosaic's cells are large enough to bear it.
    while True:
        src = media.film("film.mp4", pictures.every(step), FILM_FPS, crf)
        size = (media.folder / "film.mp4").stat().st_size
        if size <= most_bytes or step >= len(pictures):
            break
        step *= -(-size // most_bytes)
    poster = media.lattice("poster.png", pictures[0])
    return {"src": src, "poster": poster, "stride": step * playback.frame_stride, "fps": FILM_FPS}


def _means(media: Media, playback: Playback) -> str:
    """Each field's mean over the lattice, for a diagram in motion. Modes may be by region."""
    world = playback.world
    modes = dict(zip(world.mode_names, playback.modes.T, strict=True))
    shares = np.bincount(world.partition("region").ravel()) / world.side**2
    means = [
        modes[f"mean: {name}"]
        if len(shares) == 1
        else shares @ [modes[f"{name}: region {region}"] for region in range(len(shares))]
        for name in world.field_names
    ]
    return _table(media, "means.bin", np.transpose(means)[::2], 200, 2 * playback.mode_stride)


def _table(media: Media, name: str, values: NDArray[Any], scales: Any, stride: float) -> str:
    """A line of JSON, then each column's steps as integers. See assets/js/episode/table.js."""
    scales = np.broadcast_to(np.asarray(scales, float), values.shape[1])
    whole = np.rint(np.nan_to_num(values * scales).clip(-(2**29), 2**29)).astype(np.int64)
    steps = np.diff(whole.T, prepend=0).ravel()
    # Small steps of either sign fill only the low bytes, and like bytes compress well together.
    octets = ((steps << 1) ^ (steps >> 63)).astype("<u4").view(np.uint8).reshape(-1, 4).T
    header = json.dumps({"rows": len(values), "stride": stride, "scales": scales.tolist()})
    return media.gzipped(name, header.encode() + b"\n" + octets.tobytes())


def _mode_rows(names: tuple[str, ...], modes: NDArray[Any]) -> list[dict[str, Any]]:
    """Each chart's title, with the columns and labels of its lines. Steady spreads are left out."""
    rows: dict[str, dict[str, Any]] = {}
    swings = dict(zip(names, np.ptp(modes, axis=0), strict=True))
    for column, name in enumerate(names):
        group, _, label = name.partition(": ")
        if group == "spread" and swings[name] < 0.2 * swings.get(f"mean: {label}", 0):
            continue
        title = f"{group} of {label}" if group in _UNLIKE_MODES else group
        row = rows.setdefault(title, {"title": title, "columns": [], "labels": []})
        row["columns"].append(column)
        row["labels"].append(label)
    return list(rows.values())[:MAX_MODE_ROWS]
