"""Compiles generated source, and keeps the machine code in the user's cache folder.

numba's own cache misses edits in other files, and needs to write beside the source. So each
generated module is stored under a hash of itself and of every file that it is compiled from.
"""

import hashlib
import importlib.util
import sys
import threading
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from physim.engine.backends.codegen import kernel_source
from physim.engine.backends.grid import Grid
from physim.engine.rules.tracing import TickPlan
from physim.files import cache_folder, replacing

COMPILED_FROM = ("grid.py", "lanes.py", "loop.py", "../noise.py")
LOOP_SOURCE = """\
from numba import njit

from physim.engine.backends import loop


@njit(loop.SIGNATURE, cache=True, nogil=True, error_model="numpy")
def run_ticks(machine, memory, tick, dials, gauges, settings, snapshots, stride):
    loop.run_ticks(machine, memory, tick, dials, gauges, settings, snapshots, stride)
"""

_loading = threading.Lock()


@cache
def compiled_loop() -> Any:
    """The machine code itself, which checks no types: numba's dispatch costs more than a tick."""
    dispatcher = _load(LOOP_SOURCE).run_ticks
    return dispatcher.get_overload(dispatcher.signatures[0])


@cache
def sweep_addresses(plan: TickPlan, grid: Grid) -> NDArray[np.uintp]:
    return np.array([sweep.address for sweep in _load(kernel_source(plan, grid)).SWEEPS], np.uintp)


def _load(source: str) -> ModuleType:
    digest = hashlib.sha256(f"{numba.__version__}\n{source}".encode())
    for name in COMPILED_FROM:
        digest.update((Path(__file__).parent / name).read_bytes())
    name = f"physim_kernel_{digest.hexdigest()[:24]}"
    path = cache_folder("kernels") / f"{name}.py"
    # The file lock makes a second process wait for the first one's machine code.
    with _loading, FileLock(path.with_suffix(".lock")):
        if name not in sys.modules:
            if not path.exists() or path.read_bytes() != source.encode():
                with replacing(path) as scratch:
                    scratch.write_bytes(source.encode())
            _import(name, path)
        return sys.modules[name]


def _import(name: str, path: Path) -> None:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    # numba looks the module up by name while it loads cached code.
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
