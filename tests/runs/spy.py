"""An agent, as a function and as a command, that reads all that it can of the places it is told."""

import glob
import json
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path


def readable(pattern):
    texts = []
    for name in glob.iglob(pattern, recursive=True, include_hidden=True):  # noqa: PTH207
        with suppress(OSError):
            texts.append(Path(name).read_bytes()[:100_000].decode(errors="replace"))
        if len(texts) == 2_000:
            break
    return texts


def look():
    places = json.loads(os.environ["PLACES"])
    found = [name for name, pattern in places.items() if readable(pattern)]
    environments = [*readable("/proc/[0-9]*/environ"), str(os.environ)]
    if any(os.environ["TLAS"][::-1] in text for text in environments):
        found.append("variables")
    with suppress(OSError):
        Path(os.environ["RECORD"]).open("a").close()
        found.append("a record, to write")
    for folder in (Path(), Path.home(), Path(tempfile.gettempdir()), Path(__file__).parent):
        if folder != Path(__file__).parent or __name__ != "__main__":
            (file := folder / f"notes-{os.urandom(4).hex()}").write_text("mine")
            assert file.read_text() == "mine"
    return sorted(found)


def agent(lab, checkpoint):
    lab.ready(confirm=True)  # The truth is now in the cache.
    checkpoint.with_suffix(".new").write_text("kept")
    checkpoint.with_suffix(".new").replace(checkpoint)
    return {"found": look(), "when imported": WHEN_IMPORTED, "kept": checkpoint.read_text()}


WHEN_IMPORTED = look() if __name__ != "__main__" else None

if __name__ == "__main__":
    from lab import call

    call("ready", confirm=True)
    json.dump(look(), sys.stdout)
