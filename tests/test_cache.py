"""Whatever happens to a cache, it costs only time."""

import errno
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from physim.host import files
from physim.host.cache import SHARDS, Cache

WORLD = (
    "import physim; world = physim.load_world('D0');"
    "print(world.run(world.start(), [physim.hold(9, [1] * world.dials)]).gauges.tolist())"
)
LIFE = (
    "import numpy as np; from physim.host.compiling import kernel; from physim.life import bits;"
    "print(kernel(bits.row_sum.py_func)(*np.uint64([1, 255, 3])))"
)
DAMAGES = {
    "emptied": lambda raw: b"",
    "cut": lambda raw: raw[: len(raw) // 2],
    "flipped": lambda raw: raw[:500] + bytes([raw[500] ^ 1]) + raw[501:],
}


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PHYSIM_CACHE", str(tmp_path))
    monkeypatch.setattr(files, "_cache_failures", [])


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


def stored(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


@pytest.mark.slow_except("world")
@pytest.mark.parametrize("code", [WORLD, LIFE], ids=["world", "life"])
def test_damaged_machine_code_is_compiled_again_and_then_kept(tmp_path, code):
    expected = run(code).stdout
    paths = stored(tmp_path)
    assert paths
    for damage in DAMAGES.values():
        for path in paths:
            path.write_bytes(damage(path.read_bytes()))
        assert run(code).stdout == expected
    inodes = [path.stat().st_ino for path in paths]
    assert run(code).stdout == expected
    assert [path.stat().st_ino for path in stored(tmp_path)] == inodes


def test_a_flip_in_any_byte_of_an_array_is_noticed(tmp_path):
    cache, truth, made = Cache("truth", 2**20), np.arange(4.0), []

    def fetch():
        return cache.fetch_array("key", lambda: made.append(1) or truth, lambda: None)

    fetch(), fetch()
    (path,) = stored(tmp_path)
    whole = path.read_bytes()
    for at, byte in enumerate(whole):
        path.write_bytes(whole[:at] + bytes([byte ^ 1 << at % 8]) + whole[at + 1 :])
        np.testing.assert_array_equal(fetch(), truth)
    assert len(made) == 1 + len(whole)


def test_a_world_runs_with_one_note_where_no_cache_can_be_made(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PHYSIM_CACHE", str(tmp_path / "file" / "cache"))
    finished = run(WORLD)
    assert finished.stdout.startswith("[[")
    (note,) = finished.stderr.splitlines()
    assert "without the cache" in note and "PHYSIM_CACHE" in note


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_gives_one_note_and_leaves_nothing(
    tmp_path, monkeypatch, caplog, number
):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(Path, "write_bytes", refuse)
    assert [Cache("any", 2**20).fetch(key, lambda: b"made") for key in "ab"] == [b"made"] * 2
    (note,) = caplog.messages
    assert os.strerror(number) in note
    assert not stored(tmp_path)


def test_a_cache_stays_under_its_limit_and_keeps_what_is_in_use(tmp_path):
    cache = Cache("small", SHARDS * 4000)
    cache.write("favourite", b"kept")
    for number in range(1000):
        cache.fetch(str(number), lambda: bytes(1000))
        assert cache.read("favourite") == b"kept"
    assert cache.max_bytes / 2 < sum(f.stat().st_size for f in stored(tmp_path)) <= cache.max_bytes


def test_two_that_miss_at_once_make_an_entry_once():
    cache, started, waited = Cache("any", 2**20), threading.Event(), threading.Event()

    def slow():
        started.set()
        waited.wait(60)
        return b"first"

    thread = threading.Thread(target=cache.fetch, args=("key", slow))
    thread.start()
    started.wait(60)
    assert cache.fetch("key", lambda: b"second", waited.set) == b"first"
    thread.join()
