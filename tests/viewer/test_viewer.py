import json
import shutil

import imageio.v2 as imageio
import numpy as np
import pytest

from physim.errors import PhysimError
from physim.evaluator import Episode
from physim.evaluator.replays.playback import play_back
from physim.evaluator.replays.rescoring import replay_transcript
from physim.evaluator.transcript import Entry, read_transcript
from physim.interface.client import Client
from physim.presets import load_world
from physim.runs.suites import SUITES
from site_builder.generated.atlas import kept_preset
from site_builder.media import Media
from site_builder.viewer.calls import MAX_CALLS, MAX_TEXT, describe_calls
from site_builder.viewer.player import describe_player
from site_builder.viewer.standalone import write_viewer
from tests.evaluator.support import reduced
from tests.stored.release import folder_of, physim_command

RELEASE = folder_of("0.1")
RELEASED = RELEASE / "files" / "finished.jsonl"
MARKUP = '</pre></title></script><img src=x id=planted onerror="document.title=1"> {{ 7*7 }} =1+1'
PORTS_IN_PAGE = """async () => {
  const { loadTable } = await import("js/episode/table.js");
  const { columns } = await loadTable(document.querySelector(".player").dataset.ports);
  return columns.map((values) => [...values]);
}"""


def assert_traces_are_the_transcripts(page, transcript, dials):
    """Returns how many readings were compared one by one."""
    gauges, tick, compared = np.array(page.evaluate(PORTS_IN_PAGE))[dials:], 0, 0
    for entry in read_transcript(transcript)[1]:
        if entry.request and entry.request["op"] in ("run", "run_policy"):
            reply, window = entry.reply, entry.request["observe"]["window"]
            own, tick = gauges[:, tick : tick + reply["ticks_run"]], tick + reply["ticks_run"]
            for gauge, mean in reply["tail_mean"].items():
                assert own[int(gauge), -window:].mean() == pytest.approx(mean, abs=1e-4)
            for gauge, series in (reply.get("series") or {}).items():
                assert own[int(gauge), :: reply["stride"]].tolist() == series
                compared += len(series)
    assert tick == gauges.shape[1]
    return compared


def view(transcript, preset=None):
    replayed = replay_transcript(transcript, "", preset, threads=1)
    is_drawn = bool(replayed.preset.instance)
    playback = play_back(replayed.world, replayed.entries, replayed.header.budget, tiled=is_drawn)
    write_viewer(transcript.with_suffix(".html"), replayed, playback)
    return transcript.with_suffix(".html")


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """All three outputs, for a transcript of release 0.1 with a record beside it."""
    folder = tmp_path_factory.mktemp("viewer")
    shutil.copy(RELEASED, folder / "1.jsonl")
    record = json.loads((RELEASE / "files/runs/one-replay/D0/1.json").read_text())
    (folder / "1.json").write_text(json.dumps(record | {"agent": MARKUP}))
    outputs = f"--html {folder}/1.html --film {folder}/1.mp4 --out {folder}/1.npz"
    assert json.loads(physim_command(f"replay {folder}/1.jsonl {outputs}"))["matches"]
    return folder


def test_the_page_shows_a_released_transcripts_readings_on_a_phone(written, from_disk):
    page = from_disk(written / "1.html", width=390)
    assert assert_traces_are_the_transcripts(page, RELEASED, dials=6) == 24 * 30 + 40
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("h1").text_content().startswith(MARKUP)

    policy = next(entry for entry in read_transcript(RELEASED)[1] if entry.dials)
    page.get_by_role("button", name="Experiment 2").click()
    page.get_by_label("Trace of").select_option("gauge 0")
    page.get_by_label("Tick", exact=True).fill("160")
    reading = page.locator("[data-part=reading]").text_content()
    assert float(reading.replace("−", "-")) == policy.reply["series"]["0"][9]
    assert page.locator(".calls .now pre").text_content() == policy.request["code"]
    assert page.locator("[data-part=first]").text_content() == "133", "60 ticks are in view"
    page.wait_for_function(
        "() => Math.floor(document.querySelector('video').currentTime * 24) === 160"
    )
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("() => document.querySelector('[data-part=slider]').value > 160")


@pytest.mark.slow
def test_the_page_shows_every_forecast_worst_first(written, from_disk):
    page, report = from_disk(written / "1.html"), replay_transcript(RELEASED).report
    shown = page.locator(".program .questions .skill").all_text_contents()
    expected = [f"{question.skill:z.2f}".replace("-", "−") for question in report.questions]
    assert sorted(shown) == sorted(expected)
    programs = page.locator(".program > summary .skill").all_text_contents()
    assert programs == sorted(programs, key=lambda skill: float(skill.replace("−", "-")))
    assert page.locator(".spread .problem").count() == 1
    assert page.get_by_text("Passed on 0 of 5 starts").count() == 1
    assert page.locator(".line-chart .line-theory").count() == 60


def test_the_parts_hold_the_experiments_end_to_end(written):
    with np.load(written / "1.npz") as run:
        assert run["experiment_ticks"].tolist() == [0, 120, 150, 190]
        assert run["reset_ticks"].tolist() == [150]
        assert (run["dials"][120:150] == 1).all() and run["gauges"].shape == (193, 24)
        assert len(run["modes"]) == len(run["mode_ticks"]) == 194
    with imageio.get_reader(written / "1.mp4") as film:
        assert film.count_frames() == 194


def test_markup_in_code_output_and_refusals_stays_text(tmp_path, from_disk):
    preset, note = reduced("D0"), f"# {MARKUP}\nprint({MARKUP!r})\n"
    policy = note + f"def policy(t, y, mem):\n    assert t < 99999, {MARKUP!r}\n    return [0] * 6"
    theory = note + "def init(history): return history[-1]\ndef step(y, dials): return y, y"
    with Episode(preset, 1, "", transcript=tmp_path / "e.jsonl", threads=1) as episode:
        lab = Client(episode.handle)
        lab.call({"op": MARKUP})
        lab.run_policy(policy, 3)
        lab.call({"op": "run_policy", "code": policy.replace("99999", "1"), "t": 3})
        lab.answer_prep(lab.ready(confirm=True).preparations[0].id, policy)
        lab.submit_theory(theory)
    page = from_disk(view(tmp_path / "e.jsonl", preset))
    listings = page.locator("pre").all_text_contents()
    assert page.locator("#planted").count() == 0
    assert listings.count(policy) == 3 and listings.count(theory) == 2
    assert any(text.strip() == MARKUP for text in listings)


def test_an_episode_with_no_experiment_has_a_page_without_a_player(tmp_path):
    with Episode(reduced("D0"), 1, "", transcript=tmp_path / "e.jsonl", threads=1):
        pass
    page = view(tmp_path / "e.jsonl", reduced("D0")).read_text("utf-8")
    assert "ran no experiment" in page and "never finished" in page


def test_a_suites_public_salt_need_not_be_given(tmp_path):
    with Episode("D0", 0, SUITES["quick-1"].salt, transcript=tmp_path / "e.jsonl", threads=1):
        pass
    assert json.loads(physim_command(f"replay {tmp_path}/e.jsonl"))["practice"] is False


def test_an_output_cannot_overwrite_the_transcript(written):
    with pytest.raises(PhysimError, match="would overwrite"):
        physim_command(f"replay {written}/1.jsonl --html {written}/./1.jsonl")


def test_readings_that_the_world_does_not_give_are_refused():
    with pytest.raises(PhysimError, match="entry 1: the readings differ"):
        play_back(load_world("D0", 2, ""), read_transcript(RELEASED)[1], 25_000)


def test_a_film_that_is_too_large_gets_fewer_frames(tmp_path):
    playback = play_back(load_world("D0", 1, ""), read_transcript(RELEASED)[1], 25_000, frames=40)
    film = describe_player(Media(tmp_path, "e"), playback, film_bytes=15_000)["film"]
    assert (tmp_path / "film.mp4").stat().st_size <= 15_000
    assert film["stride"] > playback.frame_stride


def test_a_policy_that_ran_no_tick_is_not_numbered_as_an_experiment():
    failed = Entry(request={"op": "run_policy", "code": "oops"}, reply={"ticks_run": 0})
    entries = [failed, *read_transcript(RELEASED)[1]]
    numbers = [c["experiment"] for c in describe_calls(entries)["listed"] if c["end"] > c["start"]]
    assert numbers == [0, 1, 2, 3]
    playback = play_back(load_world("D0", 1, ""), entries, 25_000, frames=1)
    assert playback.experiment_ticks == [0, 120, 150, 190]


def test_a_flood_of_calls_is_cut_and_says_so():
    entries = [Entry(request={"op": "analyse", "code": "x" * 100_000}, reply={})] * 5000
    calls = describe_calls(entries)
    assert (len(calls["listed"]), calls["left_out"]) == (MAX_CALLS, 1000)
    assert sum(len(call["listings"]["Code"]) for call in calls["listed"]) < 1.5 * MAX_TEXT
    assert calls["listed"][0]["listings"]["Code"].endswith("(80,000 more characters)")


@pytest.mark.slow
def test_a_whole_budget_gives_a_page_under_15_mb(tmp_path, from_disk):
    preset, rng = reduced("D4"), np.random.default_rng(0)
    with Episode(preset, 1, "", transcript=tmp_path / "e.jsonl", threads=1) as episode:
        for dials in rng.uniform(-1, 1, (250, 10)):
            Client(episode.handle).run({"t": 100, "u": dials.tolist()})
    path = view(tmp_path / "e.jsonl", preset)
    assert path.stat().st_size < 15e6
    page = from_disk(path, width=390)
    page.get_by_role("button", name="Experiment 249").click()
    assert page.locator("[data-part=last]").text_content() == "25,000"
    assert page.locator("[data-part=reading]").text_content()


def test_a_generated_world_shows_its_readings_and_each_mechanism_found_or_missed(
    tmp_path, from_disk
):
    preset = kept_preset("G1", 1)
    with Episode(preset, 1, "", transcript=tmp_path / "e.jsonl", threads=1) as episode:
        lab, dials = Client(episode.handle), episode.world.dials
        lab.run([{"t": 80, "u": [1] * dials}, {"t": 40, "u": [-0.5] * dials}], series=True)
        lab.analyse(f"print({MARKUP!r})")
        lab.ready(confirm=True)
        # It knows the truth of one mechanism's contracts, and leaves the rest blank.
        known = episode.truth_cache.controls()[0].ids
        samples = episode.truth_cache.truth()
        lab.answer([{"id": id, "samples": samples[id].tolist()} for id in known])
    page = from_disk(view(tmp_path / "e.jsonl", preset), width=390)
    compared = assert_traces_are_the_transcripts(page, tmp_path / "e.jsonl", dials)
    assert compared == 120 * episode.world.gauges
    verdicts = page.locator("p:has(> .status)").all_text_contents()
    found = {words.split()[1]: words.startswith("Found") for words in verdicts}
    assert found == {name: number == 0 for number, name in enumerate(preset.mechanisms)}
    assert page.locator(".tile-label").count() == len(preset.fields)
    assert page.locator(".line-chart .line-without").count() > len(known) / 2
    assert f"print({MARKUP!r})" in page.locator(".calls pre").all_text_contents()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_mosaics_map_tells_unexplored_from_explored_from_found(tmp_path, from_disk):
    preset = kept_preset("M4", 0)

    def play(ticks, known=None, transcript=None):
        with Episode(preset, 0, "", transcript=transcript, threads=1) as episode:
            lab, truth = Client(episode.handle), episode.truth_cache
            lab.run([{"t": ticks, "u": [dial.sign for dial in episode.world.wiring.dials]}])
            lab.ready(confirm=True)
            for ids in (each.ids for each in truth.controls() if each.name == known):
                lab.answer([{"id": id, "samples": truth.truth()[id].tolist()} for id in ids])
            lab.finish()
            return episode.report.mechanisms

    # Its push ends as the first region shows, and it knows the truth of the last.
    first, *_, known = sorted(play(700), key=lambda each: each.explored_at or np.inf)
    results = play(first.explored_at, known.name, tmp_path / "e.jsonl")
    page = from_disk(view(tmp_path / "e.jsonl", preset), width=390)
    marks = page.locator(".findings-map > path:not(.outline)")
    marks = [mark.get_attribute("class") for mark in marks.all()]
    assert marks == [
        "found" if each.name == known.name else "explored" if each.explored else "unexplored"
        for each in results
    ]
    assert len(set(marks)) == 3
    ticks = page.locator(".findings-map tspan:not(.name)").all_text_contents()
    assert ticks == [str(each.explored_at) for each in results if each.explored]
    assert page.evaluate("document.documentElement.scrollWidth") == 390
