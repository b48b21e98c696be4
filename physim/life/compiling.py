"""Compiles the Life kernels once, and keeps the machine code in the user's cache folder."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from physim.errors import PhysimError
from physim.files import cache_folder

Function = TypeVar("Function", bound=Callable[..., object])

# numba's annotations leave out some of its options and settings.
_njit: Any = numba.njit
_config: Any = numba.config

_KERNEL_FILES = ("compiling.py", "bits.py", "direct.py", "nodes.py", "evolve.py", "planner.py")


@functools.cache
def _folder() -> str | None:
    """Named after all the kernels' source, as numba notices edits only in a function's own file."""
    source = b"".join(Path(__file__).with_name(name).read_bytes() for name in _KERNEL_FILES)
    try:
        return str(cache_folder(f"life-{hashlib.sha256(source).hexdigest()[:16]}"))
    except PhysimError:
        return None  # With no cache, every process compiles for itself.


def kernel_helper(function: Function) -> Function:
    """A function that only kernels call. It cannot allocate, so it counts no references."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, _njit(function, **options))


def kernel(function: Function) -> Function:
    """Like `kernel_helper`, but called from Python, and cached on disk."""
    compiled = _njit(function, _nrt=False, no_cfunc_wrapper=True)
    if folder := _folder():
        usual, _config.CACHE_DIR = _config.CACHE_DIR, folder
        try:
            compiled.enable_caching()
        finally:
            _config.CACHE_DIR = usual
    return cast(Function, compiled)
