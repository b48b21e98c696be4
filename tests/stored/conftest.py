import shutil

import pytest

from tests.stored.release import folder_of, results_of


@pytest.fixture
def results(release, tmp_path, monkeypatch):
    """Works in a copy of the files that the release wrote, and gives what it made of them."""
    shutil.copytree(folder_of(release) / "files", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return results_of(release)
