"""An agent as a worker is told of it. This loads no engine."""

import importlib.util
import json
import pickle
import pkgutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from physim.host.files import mirrored
from physim.interface.lenient import as_json
from physim.runs.records.keys import without_keys
from physim.runs.records.record import Kind

# An address may hold a password, so records keep only a digest of it.
_UNRECORDED = ("base_url",)


@dataclass(frozen=True)
class AgentSpec:
    name: str
    """What records and reports call it."""
    entry: str
    """The built-in name or `module:callable` that the user gave."""
    kind: Kind = "agent"
    target: str | None = None
    """The `module:callable` of an agent that runs in a process of its own."""
    options: dict[str, Any] = field(default_factory=dict, repr=False)
    folders: tuple[str, ...] = ()
    """Where its imports are looked for first."""
    file: Path | None = None
    source: str | None = field(default=None, repr=False)
    """The file's text as the run began, so that every episode on every worker runs the same."""
    function: bytes | None = field(default=None, repr=False)
    """An agent that was given as an object, pickled."""
    briefed: bool = False
    digest: str | None = None
    """Of the user's own code."""
    pooled_with: str | None = None
    """The digest of earlier code, if the user insists that this is the same agent."""
    server: str | None = None
    """A digest of where its model is served."""
    first_server: str | None = None
    command: str | None = field(default=None, repr=False)
    """What a shell runs for each episode, if it is not a function."""
    has_shell: bool = False
    is_confined: bool = True

    @property
    def has_process(self) -> bool:
        """Whether physim starts a process for it."""
        return bool(self.target or self.command)

    @property
    def recorded_options(self) -> dict[str, Any]:
        """As they read back from a record, so that a tuple, say, is the same on resuming."""
        kept = {key: self.options[key] for key in sorted(self.options) if key not in _UNRECORDED}
        return dict(without_keys(json.loads(as_json(kept))))

    def load(self) -> Any:
        """Only in the agent's own process, since this changes what imports find."""
        if self.file is None or self.source is None:
            sys.path[:0] = self.folders
            if self.function:
                return pickle.loads(self.function)
            return pkgutil.resolve_name(str(self.target))
        name = self.file.stem
        if name.isidentifier() and name not in sys.modules and not importlib.util.find_spec(name):
            sys.path[:0] = self.folders
        else:  # Such as my-agent.py, or random.py, which must not hide the real one.
            name = "__agent__"
            sys.path += self.folders
        file = mirrored(self.file.parent) / self.file.name
        found = importlib.util.spec_from_file_location(name, file)
        assert found is not None
        module = sys.modules[name] = importlib.util.module_from_spec(found)
        exec(compile(self.source, self.file, "exec"), vars(module))
        return pkgutil.resolve_name(f"{name}:{str(self.target).rpartition(':')[2]}")
