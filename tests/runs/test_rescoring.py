import json
import shutil
from pathlib import Path

import pytest

from physim.errors import PhysimError
from physim.runs.records.folder import record_files
from tests.runs.support import evaluate, everything_in, made_up, physim, saved


@pytest.fixture
def run(inline, here):
    evaluate("pooled,one-replay", "--budget-scale", 0.5)
    return {path.parts[-3]: path for path in record_files([Path("out")])}


def replay(*words):
    done = physim("replay", "out", *words)
    return done.exit_code, json.loads(done.stdout)


def test_a_run_matches_its_records_and_stays_as_it_was(run, here):
    saved(here / "out", made_up(status="infrastructure_failed", prediction=None))
    before = everything_in(here / "out")
    code, found = replay("--preset", "small.toml")
    assert (code, found["episodes"], found["matched"], len(found["skipped"])) == (0, 3, 2, 1)
    assert everything_in(here / "out") == before


def test_each_edited_figure_is_listed(run):
    for path in run.values():
        record = json.loads(path.read_text())
        path.write_text(json.dumps(record | {"prediction": 0.99}))
    transcript = run["pooled"].with_suffix(".jsonl")
    *lines, last = map(json.loads, transcript.read_text().splitlines())
    last["reply"]["score"]["answered"] = 1
    transcript.write_text("".join(json.dumps(line) + "\n" for line in [*lines, last]))
    code, found = replay("--preset", "small.toml")
    assert (code, found["matched"]) == (1, 0)
    assert [(each["file"], each["key"], each["recorded"]) for each in found["differences"]] == [
        (str(run["one-replay"]), "prediction", 0.99),
        (str(run["pooled"]), "transcript.answered", 1),
        (str(run["pooled"]), "prediction", 0.99),
    ]


def test_what_cannot_be_scored_fails_and_the_rest_goes_on(run):
    code, found = replay()
    assert code == 1 and ["--preset" in each["error"] for each in found["errors"]] == [True] * 2
    run["pooled"].with_suffix(".jsonl").unlink()
    code, found = replay("--preset", "small.toml")
    assert (code, found["matched"], len(found["errors"])) == (1, 1, 1)


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["release_0_1/files/runs", "release_0_2/files/core"])
def test_the_runs_of_earlier_releases_match(tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(Path(__file__).parents[1] / "stored" / folder, "out")
    code, found = replay()
    assert code == 0 and found["matched"], found


def test_a_folder_has_no_film(tmp_path):
    with pytest.raises(PhysimError, match="need one transcript"):
        physim("replay", tmp_path, "--film", tmp_path / "a.gif")
