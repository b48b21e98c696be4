"""Compiles numba kernels once, and keeps the machine code in the user's cache folder."""

import pickle
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler, serialize

from physim.host.cache import Cache
from physim.host.sources import source_digest

Function = TypeVar("Function", bound=Callable[..., object])

MACHINE_CODE = Cache("numba", 128 * 2**20)
# numba's annotations leave out some of its options.
_njit: Any = numba.njit


def kernel_helper(function: Function, **options: object) -> Function:
    """A function that only kernels call. It cannot allocate, so it counts no references."""
    options |= {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, _njit(function, **options))


def kernel(function: Function, allocates: bool = False, **options: object) -> Function:
    """Like `kernel_helper`, but called from Python, and cached on disk."""
    compiled = _njit(function, _nrt=allocates, no_cfunc_wrapper=True, **options)
    compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


class _KernelCache(caching.NullCache):
    """numba's own cache misses edits in other files, and never recovers from a damaged one."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        stored = MACHINE_CODE.read(self._key(sig, target_context))
        return stored and compiler.CompileResult._rebuild(target_context, *pickle.loads(stored))

    def save_overload(self, sig: Any, cres: Any) -> None:
        MACHINE_CODE.write(self._key(sig, cres.target_context), serialize.dumps(cres._reduce()))

    def _key(self, signature: Any, context: Any) -> str:
        module, name = self._function.__module__, self._function.__qualname__
        toolchain = sys.version, numba.__version__, context.codegen().magic_tuple()
        return repr((module, name, signature, source_digest(module), toolchain))
