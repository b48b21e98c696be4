import shutil
from pathlib import Path

import physim


def physim_with_toy(folder):
    """A folder for PYTHONPATH, in which physim has one more module and no other change."""
    package = shutil.copytree(Path(physim.__file__).parent, folder / "site/physim")
    shutil.copy(Path(__file__).with_name("toy.py"), package / "environments")
    return package.parent
