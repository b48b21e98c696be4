"""The public surface of the installed physim, as plain data: names, flags and tools."""

import inspect
from pkgutil import resolve_name

from typer.main import get_command

from physim.cli.main import app
from physim.interface.tools import TOOLS


def parameters_of(thing):
    """Each parameter as [name, kind, default], or None for what takes no plain call."""
    is_class = inspect.isclass(thing) and not issubclass(thing, Exception)
    if not (is_class or inspect.isroutine(thing)):
        return None
    return [
        [name, parameter.kind.name, _default(parameter.default)]
        for name, parameter in inspect.signature(thing).parameters.items()
    ]


def _default(value):
    if value is inspect.Parameter.empty:
        return "required"
    return repr(value) if isinstance(value, str | int | float | None) else "optional"


def members_of(thing):
    if not inspect.isclass(thing):
        return set()
    names = {name for kind in thing.__mro__ for name in inspect.get_annotations(kind)}
    return {name for name in names | set(dir(thing)) if not name.startswith("_")}


def describe(name):
    """The parameters of `module:name` or `module:Class.member`. Raises if there is none."""
    owner, _, member = name.rpartition(".")
    if ":" in owner:
        if member not in members_of(resolve_name(owner)):
            raise AttributeError(f"{owner} has no {member}")
        method = getattr(resolve_name(owner), member, None)
        return parameters_of(method) if callable(method) else None
    return parameters_of(resolve_name(name))


def commands(command=None, path="physim"):
    """Each command's flags and arguments, with whether they are required."""
    command = command or get_command(app)
    if not hasattr(command, "commands"):
        options = [option for option in command.params if option.param_type_name == "option"]
        arguments = [option for option in command.params if option not in options]
        flags = {flag: o.required for o in options for flag in o.opts + o.secondary_opts}
        return {path: flags | {f"argument {n}": a.required for n, a in enumerate(arguments)}}
    children = (commands(child, f"{path} {name}") for name, child in command.commands.items())
    return {name: flags for child in children for name, flags in child.items()}


def tools():
    """Each tool's arguments, with whether they are required."""
    table = TOOLS.values() if isinstance(TOOLS, dict) else TOOLS
    return {
        tool.name: {
            name: name in tool.schema.get("required", ()) for name in tool.schema["properties"]
        }
        for tool in table
    }
