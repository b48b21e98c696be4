"""The fingerprints by which a live world knows the share links that were made in it."""

from physim.engine.world import World

_DIGITS = 12
# The last bit of a dead gauge's level depends on the processor, and so does the fingerprint. Each
# row is one teaching world on its showcase seed, as sites built with AVX2, AVX-512 or AVX gave it.
_SAME_WORLD = {
    "D0": ["b9898d8d16e3", "6b8ef614afa7"],
    "D1": ["67ee8621e918", "13c4ddd5f5b3"],
    "D2": ["4a1cd26cfb51", "0e792a0579e7", "c9b7eae07d1c"],
    "D3": ["b5ef34afc821", "284e8e1a8b9d", "421aae081dc5"],
    "D4": ["746a30439788", "ea49465f6610"],
    "C0": ["511b3a5176df", "15500eb73388"],
    "C1": ["29d37a4ac5e3", "ac35c71cf2e4"],
    "B0a": ["32816a600543", "d8deb237c8d6"],
    "B1": ["51272a18f747", "3e702506b6ee", "ffc6ce2bb5f5"],
    "B2": ["c722f74c89ce", "c0ea1904b061", "05d2b0747425"],
    "E0": ["4f937a12740d", "90c0b5f91ee1"],
    "E1": ["726ced07d017", "aea41ab95c99", "f887b6e43535"],
    "E2": ["e161b487169a", "aa7ea4c3dd47"],
}


def known_laws(world: World) -> list[str]:
    """New links hold the first, so that they and saved progress outlast a change of machine."""
    own, others = world.fingerprint[:_DIGITS], _SAME_WORLD.get(world.id, [])
    return others if own in others else [own]
