"""The slow work behind an episode: done once, ahead of need, and kept on disk."""

import contextlib
import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from physim.arrays import Floats, Singles
from physim.contracts.contract_set import ContractSet, Prediction, contracts_of
from physim.contracts.listed import listed_contracts
from physim.contracts.sampling import draw_contracts
from physim.engine.ensemble import Ensemble, Starts
from physim.engine.world import World
from physim.host.cache import Cache
from physim.host.sources import source_digest
from physim.presets import Preset

_STORED = Cache("truth", 2 * 2**30)
_CONTRACT_SET = TypeAdapter(ContractSet)
# A theory is sampled only a few times, so a larger truth would hardly steady its score.
_MOST_HELD_OUT_STARTS = 32
# A mosaic has a control for each region, and most of its regions hardly differ between starts.
_CONTROL_STARTS, _REGION_CONTROL_STARTS = 16, 4


@dataclass(frozen=True)
class Control:
    """The contracts that test one mechanism, and their draws in the world without it."""

    name: str
    kind: str
    ids: list[int]
    draws: Floats
    depth: int | None
    """In a mosaic, the messengers between the dials and its region."""


class TruthCache:
    """Draws a world's contracts and their truth. Any thread may ask; each part is made once."""

    def __init__(self, world: World, preset: Preset, threads: int | None = None) -> None:
        self.world = world
        self.preset = preset
        self.grammar = preset.contracts
        self.starts = Starts(world, threads)
        self._parts: dict[str, NDArray[Any]] = {}
        self._locks: dict[str, threading.Lock] = {}
        self._worker: threading.Thread | None = None

    def contract_set(self) -> ContractSet:
        def make() -> NDArray[np.uint8]:
            if self.preset.instance and self.preset.instance.contracts:
                made = listed_contracts(self.preset.instance.contracts, self._pilots())
            else:
                made = draw_contracts(self.starts, self.grammar)
            return np.frombuffer(_CONTRACT_SET.dump_json(made), np.uint8)

        return _CONTRACT_SET.validate_json(self._part("contracts", make).tobytes())

    def truth(self) -> Floats:
        """Draws for the contracts, shaped (contracts, starts)."""
        return self.draws("truth", self.grammar.truth_starts)

    def draws(self, purpose: str, count: int) -> Floats:
        """Like the truth, from the starts of another purpose."""
        predictions = self.contract_set().predictions
        return self._draws(f"{purpose}-{count}", self.starts, purpose, count, predictions)

    def held_out_truth(self) -> Floats:
        count = min(self.grammar.truth_starts, _MOST_HELD_OUT_STARTS)
        return self._draws("held-out", self.starts, "truth", count, self.contract_set().held_out)

    def controls(self) -> list[Control]:
        controls, predictions = [], self.contract_set().predictions
        for name, mechanism in self.preset.mechanisms.items():
            if own := [each for each in predictions if each.mechanism == name]:
                starts = self.starts.in_world(self.world.altered(**{name: 0}))
                count = _CONTROL_STARTS if mechanism.depth is None else _REGION_CONTROL_STARTS
                draws = self._draws(f"without {name}", starts, "control", count, own)
                ids = [each.contract.id for each in own]
                controls.append(Control(name, mechanism.kind or name, ids, draws, mechanism.depth))
        return controls

    def histories(self) -> Singles:
        """What a theory is started from. None of these starts is among the truth's."""
        return self._part(
            "histories", lambda: np.stack([start.history for start in self._pilots().starts])
        )

    def prepare(self) -> None:
        """Do all the slow work now, in the order in which an episode needs it."""
        self.truth()
        self.controls()
        self.histories()
        self.held_out_truth()

    def prepare_in_background(self) -> None:
        def work() -> None:
            # Whoever asks for the part that failed makes it again, and gets the error.
            with contextlib.suppress(Exception):
                self.prepare()

        self._worker = threading.Thread(target=work, name="physim truth", daemon=True)
        self._worker.start()

    def stop_background(self) -> None:
        if self._worker is not None:
            self.starts.cancelled.set()
            self._worker.join()
            self._worker = None
            self.starts.cancelled.clear()

    def _pilots(self) -> Ensemble:
        return self.starts.of("pilot", self.grammar.pilot_starts)

    def _draws(
        self, name: str, starts: Starts, purpose: str, count: int, predictions: list[Prediction]
    ) -> Floats:
        return self._part(name, lambda: starts.of(purpose, count).draws(contracts_of(predictions)))

    def _part(self, name: str, make: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        with self._locks.setdefault(name, threading.Lock()):
            if name not in self._parts:
                file = hashlib.sha256(self._key + name.encode()).hexdigest()
                self._parts[name] = _STORED.fetch_array(file, make, self.starts.check_cancelled)
            return self._parts[name]

    @cached_property
    def _key(self) -> bytes:
        """Changes with the world, the grammar, and any edit that changes how either behaves."""
        push = np.tile(np.linspace(0.5, 1, self.world.dials, dtype=np.float32), (20, 1))
        probe = self.world.run(self.starts.of("pilot", 1).starts[0].state, push).gauges
        described = self.world.fingerprint + self.grammar.model_dump_json()
        # The fingerprint leaves out an equation preset's starts, maps and listed contracts.
        described += source_digest(__name__) + ("" if self.preset.family else self.preset.source)
        return hashlib.sha256(described.encode() + probe.tobytes()).digest()
