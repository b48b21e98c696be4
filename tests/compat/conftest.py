import shutil

import pytest

from tests.compat.release import RELEASE


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Works in a copy of the files that release 0.1 wrote."""
    shutil.copytree(RELEASE / "files", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
