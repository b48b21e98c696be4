"""Optional dependencies."""

from importlib.util import find_spec

from physim.errors import PhysimError


def require(module: str, extra: str) -> None:
    """Refuse, with the command that installs it, unless an extra's module is there."""
    if find_spec(module) is None:
        raise PhysimError(
            f"This needs the '{extra}' extra. In your clone of physim, run: "
            f"pip install '.[{extra}]'"
        )
