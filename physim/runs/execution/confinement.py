"""What an agent's own process is kept from."""

import json
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from physim.errors import PhysimError
from physim.host.files import cache_folder, cache_roots, data_folder, data_roots
from physim.host.salt import SALT_VARIABLE, chosen_salt
from physim.runs.execution.agent_call import Confinement
from physim.runs.execution.agent_spec import AgentSpec
from physim.runs.records.known import folders_of_run, known_paths
from physim.sandbox import hiding
from physim.sandbox.sandbox import OPT_OUT

_ROOT = Path(__file__).resolve().parents[3]
_SUITE_FILES = ("physim/runs/baselines", "physim/presets/suite_draws", "site_builder")
_SUITE_FILES_OF_A_CLONE = (".git", "site", "tests/stored")
_CODE_OF_A_CLONE = ("assets", "benchmarks", "docs", "tests")
# For a cache or a data folder that cannot be hidden whole, since the agent's own files are in it.
CACHES = ("episodes", "generated", "kernels", "served", "shipped", "truth")
DATA = ("known", "runs", "salts", "served", "transcripts")
# A shorter salt would be found by chance in variables that the agent needs.
_SHORTEST_SOUGHT = 8


def method_for(agent: AgentSpec) -> hiding.Method:
    """How this machine confines it. A command is refused if it cannot."""
    if not agent.is_confined:
        return "none"
    method = hiding.best_method()
    if method == "none" and agent.command and os.environ.get(OPT_OUT) != "1":
        raise PhysimError(
            "--command: this machine cannot keep the world from a command, which needs Linux with "
            f"bubblewrap or Landlock. Use `physim serve --out`, or set {OPT_OUT}=1."
        )
    return method


def confinement_of(
    agent: AgentSpec,
    runs: Iterable[Path],
    own: Path | None = None,
    salt: str = "",
    world_files: Iterable[Path] = (),
) -> Confinement:
    """`runs` are the folders of its run, and `own` is its one folder within them."""
    shown = [own] if own else []
    if not agent.command:
        with suppress(PhysimError):
            shown.append(cache_folder("numba"))
    needed = _needed_by(agent)
    hidden = [path.resolve() for path in _hidden(agent, runs, needed) if os.path.exists(path)]  # noqa: PTH110
    # A function may import a family, as it may those of physim.
    hidden += [path.resolve() for path in world_files if agent.command or path.suffix != ".py"]
    others = [path for path in known_paths() if path not in needed]
    shown = [path.resolve() for path in shown]
    launcher = hiding.launcher(method_for(agent), hidden + others, shown, read_only=hidden)
    salts = set(filter(None, (salt, chosen_salt())))
    telling = [name for name, text in os.environ.items() if any(_holds(text, s) for s in salts)]
    return Confinement(launcher, dict.fromkeys([SALT_VARIABLE, "PHYSIM_TOKEN", *telling]))


def _holds(text: str, salt: str) -> bool:
    """A folder may be named as the salt is, and the agent still needs PATH."""
    return salt in text and len(salt) >= _SHORTEST_SOUGHT and not text.startswith("/")


def _needed_by(agent: AgentSpec) -> set[Path]:
    """The folders that it cannot do without, and those above them."""
    own = [str(Path.home()), sys.prefix, tempfile.gettempdir(), ".", *agent.folders]
    paths = [Path(path).resolve() for path in own]
    return {folder for path in paths for folder in (path, *path.parents)}


def _hidden(agent: AgentSpec, runs: Iterable[Path], needed: set[Path]) -> Iterator[Path]:
    def is_needed(folder: Path) -> bool:
        return folder.resolve() in needed

    # Only what exists can be hidden, and another process may make these at any time.
    for make, names, roots in (cache_folder, CACHES, cache_roots), (data_folder, DATA, data_roots):
        with suppress(PhysimError):
            for name in names if is_needed(roots()[0]) else names[:1]:
                make(name)
        for root in roots():
            yield from map(root.joinpath, names) if is_needed(root) else [root]
    for folder in runs:
        yield from folders_of_run(folder) if is_needed(folder) else [folder]
    for root in {_ROOT, _installed_from() or _ROOT}:
        yield from (root / name for name in _SUITE_FILES)
        parts = ["physim"] if agent.command else []
        if (root / "pyproject.toml").exists():
            parts += [*_SUITE_FILES_OF_A_CLONE, *(_CODE_OF_A_CLONE if agent.command else ())]
        yield from (root / part for part in parts if not is_needed(root / part))
    # Root could read any file from its disk.
    yield from (p for p in Path("/dev").glob("*") if p.is_block_device() and os.access(p, os.R_OK))


def _installed_from() -> Path | None:
    """The clone in which `pip install .` was run, which the installer notes as PEP 610 asks."""
    with suppress(metadata.PackageNotFoundError, OSError, ValueError, KeyError):
        origin = json.loads(metadata.distribution("physim").read_text("direct_url.json") or "{}")
        clone = Path(unquote(urlsplit(origin["url"]).path))
        if "dir_info" in origin and (clone / "physim/presets").is_dir():
            return clone
    return None
