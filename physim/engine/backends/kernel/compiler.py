"""Turns LLVM text into machine code, which is kept in the user's cache under that text."""

import contextlib
import os
from functools import cache

import llvmlite
import llvmlite.binding as llvm

from physim.host.cache import Cache

MACHINE_CODE = Cache("kernels", 32 * 2**20)


class Library:
    """Loaded machine code, which is freed with this object."""

    def __init__(self, source: str) -> None:
        # An engine takes its target machine with it, so it cannot be given the shared one.
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _new_target_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(_machine_code(source)))
        self._engine.finalize_object()

    def address(self, function: str) -> int:
        return int(self._engine.get_function_address(function))


def register_lanes() -> int:
    """How many float32 cells a vector register holds. LLVM pairs up narrower ones."""
    return 16 if "+avx512f" in _processor()[1].split(",") else 8


@cache
def _processor() -> tuple[str, str]:
    """Its name and features. The variables are numba's, so that one setting serves Life too."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = os.environ.get("NUMBA_CPU_NAME"), ""
    if not name:
        with contextlib.suppress(RuntimeError):  # Some systems do not tell.
            features = llvm.get_host_cpu_features().flatten()
    return name or llvm.get_host_cpu_name(), os.environ.get("NUMBA_CPU_FEATURES", features)


def _new_target_machine() -> llvm.TargetMachine:
    name, features = _processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(name, features, opt=2, reloc=relocation, jit=True)


_target_machine = cache(_new_target_machine)


def _machine_code(source: str) -> bytes:
    target = llvmlite.__version__, llvm.get_process_triple(), _processor()
    return MACHINE_CODE.fetch(f"{target}\n{source}", lambda: _compile(source))


def _compile(source: str) -> bytes:
    machine = _target_machine()
    # A context keeps every constant that it has seen, so each module gets its own.
    with llvm.create_context() as context, llvm.parse_assembly(source, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        # The text is vectorised already, and LLVM's full pipeline would only take time.
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.PipelineTuningOptions()))
        return bytes(machine.emit_object(module))
