"""The slow work behind an episode: done once, ahead of need, and kept on disk."""

import contextlib
import hashlib
import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from physim.cache import Cache
from physim.engine.world import World
from physim.evaluator.contracts.fixed import fixed_contracts
from physim.evaluator.contracts.sampling import ContractSet, ProgramSet, draw_contracts
from physim.evaluator.report import Aim
from physim.evaluator.starts import Readings, Starts
from physim.presets import Preset
from physim.scoring import Floats
from physim.sources import source_digest

_STORED = Cache("truth", 2 * 2**30)
_CONTRACT_SET = TypeAdapter(ContractSet)
# A theory is sampled only a few times, so a larger truth would hardly steady its score.
_MOST_HELD_OUT_STARTS = 32
_CONTROL_STARTS = 16


class TruthCache:
    """Draws a world's contracts and their truth. Any thread may ask; each part is made once."""

    def __init__(self, world: World, preset: Preset, threads: int | None = None) -> None:
        self.world = world
        self.preset = preset
        self.grammar = preset.contracts
        self._fixed = preset.instance.contracts if preset.instance else None
        self.starts = Starts(world, threads)
        self._parts: dict[str, NDArray[Any]] = {}
        self._locks: dict[str, threading.Lock] = {}
        self._worker: threading.Thread | None = None

    def contract_set(self) -> ContractSet:
        def make() -> NDArray[np.uint8]:
            if self._fixed:
                made = fixed_contracts(self.starts, self._fixed, self.grammar.pilot_starts)
            else:
                made = draw_contracts(self.starts, self.grammar)
            return np.frombuffer(_CONTRACT_SET.dump_json(made), np.uint8)

        return _CONTRACT_SET.validate_json(self._part("contracts", make).tobytes())

    def truth(self) -> Floats:
        """Draws for the contracts, shaped (programs, measures, starts)."""
        return self.draws("truth", self.grammar.truth_starts)

    def draws(self, purpose: str, count: int) -> Floats:
        """Like the truth, from the starts of another purpose."""
        contract_set = self.contract_set()
        return self._draws(f"{purpose}-{count}", contract_set, contract_set.seen, purpose, count)

    def held_out_truth(self) -> Floats:
        contract_set, count = (
            self.contract_set(),
            min(self.grammar.truth_starts, _MOST_HELD_OUT_STARTS),
        )
        return self._draws("held-out", contract_set, contract_set.held_out, "truth", count)

    def aims(self) -> list[Aim]:
        ids = self.contract_set().aims
        return [
            Aim(name, mechanism.kind or name, ids[name], self._control_draws(name))
            for name, mechanism in self.preset.mechanisms.items()
            if name in ids
        ]

    def _control_draws(self, mechanism: str) -> Floats:
        """Draws with a mechanism switched off, shaped (the contracts aimed at it, starts)."""

        def make() -> Floats:
            contract_set = self.contract_set()
            programs, asked = np.divmod(contract_set.aims[mechanism], len(contract_set.measures))
            distinct, places = np.unique(programs, return_inverse=True)
            control = Starts(self.world.altered(**{mechanism: 0}), self.starts.threads)
            control.cancelled = self.starts.cancelled
            played = [contract_set.seen.programs[number] for number in distinct]
            draws = control.draws(played, contract_set.measures, "control", _CONTROL_STARTS)
            return draws[places, asked]

        return self._part(f"without {mechanism}", make)

    def histories(self) -> Readings:
        """What a theory is started from. None of these starts is among the truth's."""

        def make() -> Readings:
            pilots = self.starts.of("pilot", self.grammar.pilot_starts)
            return np.stack([start.history for start in pilots])

        return self._part("histories", make)

    def prepare(self) -> None:
        """Do all the slow work now, in the order in which an episode needs it."""
        self.truth()
        self.aims()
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

    def _draws(
        self,
        name: str,
        contract_set: ContractSet,
        program_set: ProgramSet,
        purpose: str,
        count: int,
    ) -> Floats:
        return self._part(
            name,
            lambda: self.starts.draws(program_set.programs, contract_set.measures, purpose, count),
        )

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
        probe = self.world.run(self.starts.of("pilot", 1)[0].state, push).gauges
        described = self.world.fingerprint + self.grammar.model_dump_json()
        # The fingerprint leaves out an equation preset's starts, maps and listed contracts.
        described += source_digest(__name__) + ("" if self.preset.family else self.preset.source)
        return hashlib.sha256(described.encode() + probe.tobytes()).digest()
