"""Shapes on the torus. Positions are (row, column), in cells."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physim.arrays import Floats


def offset(start: ArrayLike, end: ArrayLike, side: int) -> Floats:
    """The shortest way from one coordinate to another."""
    return np.asarray((np.subtract(end, start) + side / 2) % side - side / 2)


def distance(start: ArrayLike, end: ArrayLike, side: int) -> Floats:
    return np.asarray(np.linalg.norm(offset(start, end, side), axis=-1))


def distances(side: int, centre: ArrayLike) -> Floats:
    """Every cell's distance from the centre."""
    down, right = offset(np.asarray(centre)[:, None], np.arange(side), side)
    return np.asarray(np.sqrt(down[:, None] ** 2 + right**2))


def disc(side: int, centre: ArrayLike, radius: float) -> NDArray[np.bool_]:
    return distances(side, centre) <= radius


def bump(side: int, centre: ArrayLike, radius: float) -> Floats:
    """1 on a broad top, falling smoothly to 0 at the radius."""
    return np.asarray(np.maximum(1 - (distances(side, centre) / radius) ** 4, 0) ** 2)


def nearest(side: int, centres: Floats) -> NDArray[np.intp]:
    """For every cell, the number of the closest centre."""
    return np.asarray(np.argmin([distances(side, centre) for centre in centres], axis=0))


def scatter(side: int, count: int, rng: np.random.Generator, first: Floats | None = None) -> Floats:
    """Random points that keep apart: after the `first`, each is the most remote of 24 tries."""
    points = rng.uniform(0, side, (1, 2)) if first is None else first
    while len(points) < count:
        candidates = rng.uniform(0, side, (24, 2))
        room = distance(candidates[:, None], points, side).min(axis=1)
        points = np.vstack([points, candidates[room.argmax()]])
    return points[:count]


def centroid(weights: NDArray[np.floating]) -> Floats:
    """The circular mean position of weights shaped (..., side, side)."""
    side = weights.shape[-1]
    turns = np.exp(2j * np.pi * np.arange(side) / side)
    sums = np.stack([weights.sum(axis=-1) @ turns, weights.sum(axis=-2) @ turns], axis=-1)
    return np.asarray(np.angle(sums) * side / (2 * np.pi) % side)


def blue_noise(side: int, rng: np.random.Generator) -> Floats:
    """Evenly spaced values of mean 0 and variance 1, laid out so that any patch holds all sorts."""
    cells = side * side
    levels = (2 * np.arange(cells) + 1 - cells) * np.sqrt(3 / max(cells * cells - 1, 1))
    noise = rng.permutation(levels).reshape(side, side)
    for _ in range(12):
        blurred = noise
        for axis in (0, 1, 0, 1):
            blurred = (np.roll(blurred, 1, axis) + blurred + np.roll(blurred, -1, axis)) / 3
        # Taking away each cell's surroundings and ranking again removes the long waves.
        noise.flat[np.argsort(noise - blurred, axis=None, kind="stable")] = levels
    return noise
