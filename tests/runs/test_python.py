"""`physim.evaluate`, from a script and from a notebook."""

import threading
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import physim
from tests.runs.support import MARKUP

NOTEBOOK = Path(__file__).parents[2] / "examples/notebook.ipynb"
CELL = """
LEVEL = 0.5

def push(lab):
    return lab.run({"t": 50, "u": [LEVEL] * 6}).tail_mean

def agent(lab):
    means = push(lab)
    lab.answer([{"id": c.id, "mean": means[c.channel]} for c in lab.ready(True).predictions])
"""


def defined(cell, number):
    scope = {"__name__": "__main__"}
    exec(compile("\n" * number + cell, f"<cell {number}>", "exec"), scope)
    return scope["agent"]


def test_a_function_from_a_cell_plays_and_resumes_until_it_is_edited(inline):
    choice = {"worlds": Path("small.toml"), "out": "out", "name": MARKUP}
    physim.evaluate(defined(CELL, 1), seeds=3, **choice)
    results = physim.evaluate(defined(CELL, 2), seeds=[3, 5], **choice)
    frame = results.to_frame()
    assert (list(frame.seed), list(frame.ticks_used), len(inline.jobs)) == ([3, 5], [50, 50], 2)
    assert "<table" in results._repr_html_() and "<script" not in results._repr_html_()
    assert physim.load_results("out").episodes() == results.episodes()
    for old, new in (("0.5", "0.6"), ('"t": 50', '"t": 60')):
        with pytest.raises(physim.PhysimError, match="has changed"):
            physim.evaluate(defined(CELL.replace(old, new), 1), seeds=4, **choice)


def test_without_a_folder_the_records_are_kept_with_the_users_data(inline, here, monkeypatch):
    monkeypatch.setenv("PHYSIM_DATA", str(here / "data"))
    results = physim.evaluate("one-replay", worlds="small.toml", seeds=0)
    assert physim.load_results(here / "data" / "runs").episodes() == results.episodes()


def test_a_function_that_cannot_be_sent_is_refused(inline):
    lock = threading.Lock()
    with pytest.raises(physim.PhysimError, match=r"cannot be sent.*inside the function"):
        physim.evaluate(lambda lab: lock, worlds="small.toml")


@pytest.mark.slow
def test_the_example_notebook_runs_in_a_real_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [out for cell in notebook.cells for out in cell.get("outputs", [])]
    *_, tables, figure, frame = [out.data for out in outputs if "data" in out]
    assert "lookup (shipped)" in tables["text/html"] and "two_states" in figure["image/svg+xml"]
    assert frame["text/plain"].count(" ok ") == 3
