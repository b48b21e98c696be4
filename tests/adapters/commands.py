"""Running a harness's real command, with nothing of this machine's accounts or settings."""

import os
import subprocess
import sys
from pathlib import Path

from physim.adapters.hub import write_project
from physim.host.files import cache_folder
from tests.adapters.scripts import SALT

TIMEOUT = 900
OFFLINE = Path(__file__).with_name("offline")


def program(name):
    return str(Path(sys.executable).with_name(name))


def environment(folder, **variables):
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(folder / "home"),
        "PYTHONPATH": str(OFFLINE),
        "HOSTS_LOG": str(folder / "hosts.log"),
        "PHYSIM_CACHE": str(cache_folder("kernels").parent),
        "PHYSIM_DATA": os.environ["PHYSIM_DATA"],
        "PHYSIM_SALT": SALT,
        **variables,
    }


def run(folder, *command, exit_status=0, connects=True, **variables):
    """Runs in the folder, leaves the output there, and checks that all stayed on loopback."""
    name, *arguments = map(str, command)
    done = subprocess.run(
        [program(name), *arguments],
        cwd=folder,
        env=environment(folder, **variables),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIMEOUT,
    )
    (folder / "output.log").write_text(done.stdout)
    assert done.returncode == exit_status, done.stdout[-5000:]
    hosts = folder / "hosts.log"
    assert set(hosts.read_text().split()) == {"127.0.0.1"} if connects else not hosts.exists()
    return done.stdout


def hub_project(folder):
    """Variables under which `ca_gas` is the Hub's project, and physim cannot be imported."""
    write_project(folder / "project")
    (folder / "project/physim.py").write_text("raise ImportError('physim is not installed')")
    return {"PYTHONPATH": f"{OFFLINE}{os.pathsep}{folder / 'project'}"}


def everything_written(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return "\n".join(path.read_text(errors="replace") for path in files)
