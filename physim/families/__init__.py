"""One module per reaction family. A preset names the module, or gives the path of its own."""

import hashlib
import importlib
import pkgutil
import sys
import traceback
from functools import cache
from pathlib import Path
from types import ModuleType

from physim.engine.family import Family
from physim.errors import PhysimError, quoted, suggestion
from physim.host.files import read_text

MAX_MODULE_BYTES = 1_000_000


def find_family(name: str, folder: Path) -> Family:
    """The FAMILY of a module in this package, or of a Python file at a path from `folder`."""
    if name.endswith(".py"):
        path = folder / name
        try:
            module = _run_file(path, read_text(path, MAX_MODULE_BYTES))
        except PhysimError as error:
            raise PhysimError(f"family: {error}") from None
    else:
        module = _builtin(name)
    family = getattr(module, "FAMILY", None)
    if not isinstance(family, Family):
        raise PhysimError(f"family: {quoted(name)} defines no FAMILY, an instance of Family")
    return family


@cache
def _builtin(name: str) -> ModuleType:
    known = [module.name for module in pkgutil.iter_modules(__path__)]
    if name not in known:
        hint = suggestion(name, known) or " Name a built-in family, or a .py file."
        raise PhysimError(f"family: there is no {quoted(name)}.{hint}")
    return importlib.import_module(f"{__name__}.{name}")


@cache
def _run_file(path: Path, source: str) -> ModuleType:
    digest = hashlib.sha256(source.encode()).hexdigest()[:16]
    module = ModuleType(f"physim_family_{digest}.{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, path, "exec"), vars(module))
        if isinstance(family := getattr(module, "FAMILY", None), Family):
            family.check()
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        place = f"{path}{lines[-1] if lines else ''}"
        raise PhysimError(f"{place}: {type(error).__name__}: {error}") from error
    return module
