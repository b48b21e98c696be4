"""Suites: fixed sets of episodes, so that two papers can quote one comparable number.

A suite never changes once released. `python benchmarks/baselines.py` plays its baselines.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from physim.errors import PhysimError, quoted, suggestion
from physim.host.files import replacing
from physim.host.salt import chosen_salt, find_salt, salt_fingerprint
from physim.runs.records.record import Record

_BASELINES = Path(__file__).with_name("baselines")
# Not in code, since an agent's process may import any of that, and is kept from this folder.
_SALTS = _BASELINES / "salts.json"


@dataclass(frozen=True)
class Suite:
    name: str
    versions: Mapping[str, int]
    seeds: Mapping[str, range]
    agents: tuple[str, ...]
    """The baselines that it is meant to ship."""
    max_turns: int = 100
    """A language model's replies. Tokens are not limited, all tools are on, and budgets whole."""

    def __len__(self) -> int:
        return sum(map(len, self.seeds.values()))

    @cached_property
    def salt(self) -> str:
        """Public, so that anyone can repeat it. PHYSIM_SALT makes a private copy instead."""
        return str(json.loads(_SALTS.read_bytes())["salts"][self.name])

    @cached_property
    def fingerprint(self) -> str | None:
        return salt_fingerprint(self.salt)

    @property
    def file(self) -> Path:
        return _BASELINES / f"{self.name}.jsonl"

    def holds(self, record: Record) -> bool:
        is_current = self.versions.get(record.world) == record.world_version
        return is_current and record.seed in self.seeds[record.world]

    def baselines(self) -> list[Record]:
        """The shipped record of each episode that a baseline has played."""
        lines = self.file.read_text("utf-8").splitlines() if self.file.exists() else []
        return list(map(Record.model_validate_json, lines))

    def ship(self, records: Iterable[Record]) -> None:
        """Store these as its baselines, without what differs from one playing to the next."""
        unsteady = {"seconds", "attempts", "details"}
        ordered = sorted(records, key=lambda record: (record.agent, record.world, record.seed))
        with replacing(self.file) as scratch, scratch.open("w", encoding="utf-8") as file:
            for record in ordered:
                kept = record.model_dump(exclude=unsteady, exclude_defaults=True)
                entry = {"format": record.format, "version": record.version} | kept
                file.write(json.dumps(entry, separators=(",", ":")) + "\n")


_MOSAICS = ("M4", "M8", "M16", "M32")
_LEVELS = ("G1", "G2", "G3", "G4", "G5")
_QUICK = ("D0", "D2", "D4")
_CLASSIC = dict.fromkeys("D0 D1 D2 D3 D4 C0 C1 C2 C3 C4 B0 B0a B0b B1 B2 E0 E1 E2".split(), 1)  # noqa: SIM905
SUITES = {
    suite.name: suite
    for suite in (
        Suite(
            "core-2",
            dict.fromkeys(_MOSAICS, 1),
            dict.fromkeys(_MOSAICS, range(10)),
            (
                *("guess", "resting", "pooled", "displaced", "lookup", "scientist"),
                *("identical-cells", "reshuffled", "informed", "true-distribution"),
            ),
        ),
        Suite(
            "core-1",
            dict.fromkeys(_LEVELS, 1),
            dict.fromkeys(_LEVELS, range(10)),
            ("ladder",),
        ),
        Suite(
            "classic-1",
            _CLASSIC,
            {id: range(2000, 2005 if id[0] in "BE" else 2010) for id in _CLASSIC},
            ("ladder",),
        ),
        Suite(
            "quick-1",
            dict.fromkeys(_QUICK, 1),
            dict.fromkeys(_QUICK, range(3)),
            ("guess", "pooled", "lookup", "theorist", "true-distribution"),
        ),
    )
}


def suite_salted(fingerprint: str | None) -> Suite | None:
    """The suite whose public salt this is."""
    return next((suite for suite in SUITES.values() if suite.fingerprint == fingerprint), None)


def is_private(fingerprint: str | None) -> bool:
    return bool(fingerprint) and suite_salted(fingerprint) is None


def known_salt(fingerprint: str | None, played: object) -> str:
    """A suite's salt, or one of the user's own."""
    suite = suite_salted(fingerprint)
    return suite.salt if suite else find_salt(fingerprint, played)


def salt_in_suite(name: str, world: str, seeds: range) -> str:
    """The salt under which `physim eval --suite` plays these episodes."""
    suite = suite_named(name)
    id = next((id for id in suite.versions if id.lower() == world.strip().lower()), None)
    if id is None:
        worlds = ", ".join(suite.versions)
        raise PhysimError(f"--suite: {suite.name} has {worlds}, and not {quoted(world)}")
    if seeds[0] not in (own := suite.seeds[id]) or seeds[-1] not in own:
        raise PhysimError(f"--seed: those of {id} in {suite.name} are {own[0]}-{own[-1]}")
    return chosen_salt() or suite.salt


def whose_world(fingerprint: str | None, suite: str | None = None) -> str:
    """Which of the worlds of one id and seed it is, since each salt draws another."""
    if public := suite_salted(fingerprint):
        return f"the world of {public.name}"
    if not fingerprint:
        return "the practice world"
    copy = f", in a private copy of {suite_named(suite).name}" if suite else ""
    return f"the world of the private salt {fingerprint}{copy}"


def suite_named(name: str) -> Suite:
    if name.lower() not in SUITES:
        advice = suggestion(name, SUITES) or f" The suites are {', '.join(SUITES)}."
        raise PhysimError(f"--suite: no suite {quoted(name)}.{advice}")
    return SUITES[name.lower()]
