"""Hiding with bubblewrap, which mounts an empty folder over each hidden one. See bwrap(1)."""

import os
import shutil
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path

from physim.sandbox.hiding import capabilities


def works() -> bool:
    """It may be absent, or forbidden its namespaces, as in most containers."""
    try:
        trial = subprocess.run([*launcher([], [], []), "true"], input=b"", capture_output=True)
    except OSError:
        return False
    return trial.returncode == 0


def launcher(hidden: Sequence[str], shown: Sequence[str], read_only: Collection[str]) -> list[str]:
    words = [shutil.which("bwrap") or "bwrap", "--dev-bind", "/", "/"]
    words += ["--unshare-pid", "--proc", "/proc", "--new-session", "--die-with-parent"]
    if os.geteuid() == 0:
        words += ["--cap-drop", "ALL"]
        words += [word for name in capabilities.KEPT for word in ("--cap-add", f"CAP_{name}")]
    folders = {path for path in hidden if Path(path).is_dir()}
    for path in hidden:
        if path in folders:
            words += ["--tmpfs", path]
        elif Path(path).exists():  # Or bubblewrap would make it.
            words += ["--ro-bind", os.devnull, path]
    for path in shown:
        words += ["--bind", path, path]
    for path in folders.intersection(read_only):
        words += ["--remount-ro", path]
    return [*words, "--"]
