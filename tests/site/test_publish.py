"""The output folder always holds a whole site, and nothing of the user's is ever removed."""

import shutil
from pathlib import Path

import pytest

from physim.errors import PhysimError
from site_builder.build import build_site
from site_builder.live.language import export_language
from site_builder.plan import Scene
from site_builder.publish import MANIFEST, claimed, is_current, staged
from site_builder.request import Request
from site_builder.scene_cache import cache_entries, make_entries
from site_builder.sources import CONTENT


def publish(out, key, **files):
    with claimed(out), staged(out, key) as stage:
        for name, text in files.items():
            (stage / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.fixture
def out(tmp_path):
    publish(tmp_path / "site", "first", page="old", gone="soon")
    return tmp_path / "site"


def test_a_rebuild_replaces_our_files_and_keeps_the_users(out):
    (out / "CNAME").write_text("example.org")
    (out / ".git" / "refs").mkdir(parents=True)
    (out / ".git" / "HEAD").write_text("head")
    publish(out, "second", page="new")
    assert contents(out) == {"page": "new", "CNAME": "example.org", ".git/HEAD": "head"}
    assert (out / ".git" / "refs").is_dir()
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("failure", [RuntimeError, KeyboardInterrupt])
def test_a_failed_build_leaves_the_previous_site(out, failure):
    with pytest.raises(failure), claimed(out), staged(out, "second") as stage:
        (stage / "page").write_text("half")
        raise failure
    assert contents(out) == {"page": "old", "gone": "soon"}
    assert list(out.parent.iterdir()) == [out]


def test_an_interrupt_between_the_two_renames_puts_the_old_site_back(out, monkeypatch):
    rename = Path.rename

    def interrupted(self, target):
        if self.name.endswith("next"):
            raise KeyboardInterrupt
        return rename(self, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(out, "second", page="new")
    assert is_current(out, "first")


def test_the_next_build_clears_up_after_one_that_was_killed(out):
    shutil.copytree(out, out.with_name(".site.physim-next"))
    out.rename(out.with_name(".site.physim-previous"))
    with claimed(out):
        assert is_current(out, "first")
    assert list(out.parent.iterdir()) == [out]


def test_a_site_that_lost_a_file_is_not_current(out):
    assert is_current(out, "first") and not is_current(out, "second")
    (out / "page").unlink()
    assert not is_current(out, "first")


@pytest.mark.parametrize("name", ["thesis.txt", "index.html", MANIFEST])
def test_a_folder_that_we_did_not_make_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("[1]")
    with pytest.raises(PhysimError, match="left alone"):
        build_site(tmp_path, Request())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "[1]")]


def test_unfit_places_are_refused_by_name(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("mine")
    monkeypatch.chdir(tmp_path)
    causes = {
        tmp_path / "file": "is a file",
        tmp_path / "file" / "site": "Not a directory",
        Path(): "current folder",
        CONTENT / "docs" / "site": "sources",
    }
    for place, cause in causes.items():
        with pytest.raises(PhysimError, match=cause):
            build_site(place, Request(("docs",)))
    with pytest.raises(PhysimError, match="--url"):
        Request(url="example.org")
    assert contents(tmp_path) == {"file": "mine"}


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, monkeypatch):
    (tmp_path / "cache").write_text("A file, where the cache's folder should be.")
    monkeypatch.setenv("PHYSIM_CACHE", str(tmp_path / "cache"))
    with claimed(tmp_path / "site"):
        (entry,) = cache_entries([Scene("language", export_language)])
        assert list(make_entries([entry])) == [entry]
    assert entry.is_made and entry.data()
