"""The law of each world, as an experiment. Each module here lists its own in LAWS."""

import importlib
import pkgutil
import sys

from physim.errors import PhysimError, quoted, suggestion
from physim.laws.law import Chart, Finding, Law, Phase, Series, Verdict, examine, series
from physim.laws.mechanisms import mechanism_laws
from physim.laws.response import RESPONSE
from physim.schema.preset import Preset

__all__ = [
    "Chart",
    "Finding",
    "Law",
    "Phase",
    "Series",
    "Verdict",
    "examine",
    "law_of",
    "laws_of",
    "series",
]


def laws_of(preset: Preset) -> list[Law]:
    """The law of each mechanism that a preset names, or else its one law."""
    return list(mechanism_laws(preset.mechanisms).values()) or [law_of(preset)]


def law_of(preset: Preset) -> Law:
    """A preset's law: "module.name" in this package, or "name" in its family's own LAWS."""
    if preset.law is None:
        return next(iter(mechanism_laws(preset.mechanisms).values()), RESPONSE)
    module_name, _, name = preset.law.rpartition(".")
    if module_name in [module.name for module in pkgutil.iter_modules(__path__)]:
        module = importlib.import_module(f"{__name__}.{module_name}")
    else:
        module, name = sys.modules[type(preset.physics).__module__], preset.law
    laws: dict[str, Law] = getattr(module, "LAWS", {})
    if name not in laws:
        raise PhysimError(f"law: there is no {quoted(preset.law)}.{suggestion(name, laws)}")
    return laws[name]
