"""Whole mosaics, judged by the evaluator on starts that had no part in accepting them."""

import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from typer.testing import CliRunner

import physim
from physim.agents.baselines import displaced
from physim.cli.main import app
from physim.contracts.contract_set import by_program
from physim.engine.geometry import blue_noise, disc
from physim.engine.rules.structure import is_for_training, structure_of
from physim.environments.worlds.session import briefing_for
from physim.environments.worlds.story import in_words, measure_in_words, tell
from physim.evaluator import Episode
from physim.evaluator.scores import references
from physim.evaluator.scores.informed import Observer
from physim.evaluator.truth import TruthCache
from physim.generator.levels import MOSAICS
from physim.generator.mosaic import drawing
from physim.generator.mosaic.building import Builder
from physim.generator.mosaic.checks import Checker
from physim.generator.mosaic.drawing import draw_mosaic
from physim.generator.mosaic.selection import Selector
from physim.interface.client import Client
from physim.presets import draw_world, parse_preset
from physim.presets.drawing import level_secret
from physim.schema.instance import FieldDial

SEED = 900
EACH_SIZE = pytest.mark.parametrize("level", ["M4", "M8"])


def truth_of(level):
    preset = physim.draw_preset(level, SEED, "")
    return TruthCache(draw_world(preset, SEED, ""), preset, threads=1)


@EACH_SIZE
@pytest.mark.slow_except("M4")
def test_each_region_has_contracts_that_need_it_and_a_witness_meets_the_preparation(level):
    with Episode(level, SEED, "", threads=1) as episode:
        lab, asked = Client(episode.handle), episode.truth_cache.contract_set()
        lab.ready(confirm=True)
        for goal in asked.goals:
            lab.answer_prep(goal.contract.id, goal.witness_policy(episode.world.dials))
        lab.finish()
    report = episode.report
    assert report.preparations and all(each.share >= 0.8 for each in report.preparations)
    assert len(report.mechanisms) == MOSAICS[level].regions
    assert all(len(each.questions) >= 3 and each.cost >= 0.3 for each in report.mechanisms)
    assert len(asked.predictions) <= 200 and len(by_program(asked.predictions)) <= 32
    assert min(Counter(each.measure for each in asked.predictions).values()) >= 3
    shown = [each.contract.program for each in asked.predictions]
    assert asked.held_out and not any(each.contract.program in shown for each in asked.held_out)


@EACH_SIZE
@pytest.mark.slow_except("M4")
def test_laws_emerge_from_cells_that_differ_but_not_from_which_cell_is_which(level):
    truth = truth_of(level)
    alike = references.identical_cells(truth).mechanisms
    assert np.mean([each.summary()["prediction"] < 0.7 for each in alike]) >= 0.25
    assert references.reshuffled(truth).score.prediction > 0.8
    assert references.true_distribution(truth, 8).score.prediction > 0.95


@EACH_SIZE
@pytest.mark.slow_except("M4")
def test_regions_under_no_dial_respond_only_through_messengers(level):
    truth = truth_of(level)
    preset, world = truth.preset, truth.world
    assert "_mean(" not in preset.source
    depths = np.array([each.depth for each in preset.mechanisms.values()])
    assert set(depths) == set(range(MOSAICS[level].messengers + 1))
    assert {link.target for link in preset.instance.couplings} >= {
        name for name, each in preset.mechanisms.items() if each.depth
    }
    silent = world.altered(**{name: 0 for name in world.parameters if name.endswith(".emission")})

    def moved(world):
        """Examples by regions: the most by which the one changes the other's mean output."""
        start, regions, rows = world.start(0), world.partition("region"), []
        for mechanism in preset.mechanisms.values():
            dials = world.expand(mechanism.program)
            pushed, idle = (world.run(start, u, frame_stride=10) for u in (dials, 0 * dials))
            change = (pushed.frames - idle.frames)[:, 0]
            rows.append([abs(change[:, regions == n].mean(1)).max() for n in range(len(depths))])
        return np.array(rows)

    assert moved(world).diagonal().min() > 0.1
    assert moved(silent).any(axis=0).tolist() == (depths == 0).tolist()


def test_an_informed_observer_recovers_the_constants_from_readings_alone():
    truth = truth_of("M4")
    observer = Observer(truth.preset, truth.world)
    true, middle = observer.true_places(), np.full(len(observer.ranges), 0.5)
    near = observer.trial(true + 0.4 * (middle - true))
    fitted = observer.trial(observer.posterior(near).centre())
    assert observer.trial(true).misfit - 0.1 < fitted.misfit < near.misfit - 0.2
    gauges = truth.world.wiring.gauges
    errors = [
        abs(fitted.gains[n] / each.gain - 1) for n, each in enumerate(gauges) if not each.dead
    ]
    assert np.median(errors) < 0.1


def test_an_observer_finds_where_the_memory_stood_at_the_start_of_each_experiment():
    truth = truth_of("M4")
    observer = Observer(truth.preset, truth.world)
    gauge = truth.preset.instance.contracts.preparations[0].channel
    matched = observer.trial(observer.true_places())
    swapped = observer.trial(matched.places, matched.starts[::-1])
    errors = [trial.residuals[:, :2, gauge].std() for trial in (matched, swapped)]
    assert errors[0] < truth.world.wiring.gauges[gauge].noise < errors[1] / 3


@pytest.mark.slow
def test_the_budget_is_enough_for_an_informed_observer_but_not_for_one_who_only_recalls():
    truth = truth_of("M4")
    assert references.informed(truth).score.prediction > 0.85
    assert references.redrawn(truth).score.prediction < 0.7


def test_the_list_of_contracts_gives_nothing_away():
    with Episode("M4", SEED, "", threads=1) as episode:
        displaced(Client(episode.handle), briefing_for(episode.preset))
    assert episode.report.score.answered == len(episode.report.questions)
    assert -3 < episode.report.score.prediction < 0.1


def test_a_revealed_mosaic_names_its_signals_and_is_the_same_world(tmp_path):
    command = ["reveal", "M4", "--seed", str(SEED)]
    text = CliRunner().invoke(app, [*command, "--out", str(tmp_path / "m.toml")]).stdout
    assert re.search(r"region_\d drives region_\d, through [mr]1", text)
    assert text.count("under a dial") == text.count("1 messenger from the dials") == 2
    facts = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert not is_for_training(facts["structure"])
    push = [physim.hold(100, [1] * truth_of("M4").world.dials)]
    worlds = truth_of("M4").world, physim.load_world(tmp_path / "m.toml", 3, "another")
    assert np.array_equal(*(world.run(world.start(0), push).gauges for world in worlds))


@pytest.mark.slow
def test_a_twin_draws_from_the_other_half_and_a_draw_repeats():
    first, second = (draw_mosaic(MOSAICS["M4-train"], b"test") for _ in range(2))
    assert first.source == second.source and is_for_training(structure_of(first.physics.plan))


@pytest.mark.slow
def test_too_little_emergence_is_mended_by_other_programs_before_any_region_is_drawn_again(
    monkeypatch,
):
    """No mechanism emerges behind this draw's messenger, but its clock does under some programs."""
    sought, rejections, seek = [], [], Selector.seek_emergence
    monkeypatch.setattr(Selector, "seek_emergence", lambda *a: sought.append(a) or seek(*a))
    secret = level_secret(MOSAICS["M4"], 6, "48975579b29324a5ebdca8f3f1da6db5")
    preset = draw_mosaic(MOSAICS["M4"], secret, rejected=rejections.append)
    assert sought and not any("identical cells" in each for each in rejections)
    alike = references.identical_cells(TruthCache(draw_world(preset, 0, ""), preset)).mechanisms
    assert min(each.summary()["prediction"] for each in alike) < 0.7


@pytest.mark.slow
def test_a_region_that_is_drawn_again_is_judged_on_new_runs(monkeypatch):
    forgotten, forget = [], Selector.forget
    monkeypatch.setattr(Selector, "forget", lambda *a: forgotten.append(a) or forget(*a))
    remembering = draw_mosaic(MOSAICS["M4"], b"repair 4")
    assert forgotten
    contracts, faults = Selector.contracts, Checker.faults

    def chosen_afresh(selector, world):
        selector._samples = selector._alike = None
        return contracts(selector, world)

    monkeypatch.setattr(Selector, "contracts", chosen_afresh)
    monkeypatch.setattr(Checker, "faults", lambda old, *a: faults(Checker(old._mosaic), *a))
    assert draw_mosaic(MOSAICS["M4"], b"repair 4").source == remembering.source


@pytest.mark.parametrize("size", [4, 5, 7, 11, 16, 20, 21, 32, 47, 64])
def test_any_size_can_be_laid_out_with_a_gauge_on_each_region(size):
    level, built = MOSAICS[f"M{size}"], 0
    assert 3 <= level.programs_per_question <= 200 / (level.questions * size)
    for seed in range(3):
        secret = bytes([seed] * 32)
        try:
            mosaic = drawing.laid_out(level, level.draw_ports(secret), secret, 0)
            Builder(mosaic, print, print)
        except drawing.Rejected:
            continue
        areas, built = np.bincount(mosaic.tiling.labels.ravel()), built + 1
        assert 60 < areas.min() <= areas.max() < 260
        assert mosaic.shares.max(axis=0).min() >= 0.3
        assert 6 <= len(mosaic.dials) <= 10 and 24 <= len(mosaic.gauges) <= 60
    assert built


@pytest.mark.parametrize(("level", "overlaps"), [("M4", False), ("M8", True), ("M16", True)])
def test_from_m8_up_no_dials_can_be_studied_apart_from_the_others(level, overlaps):
    groups = []
    for seed in range(5):
        secret = bytes([seed] * 32)
        mosaic = drawing.laid_out(MOSAICS[level], MOSAICS[level].draw_ports(secret), secret, 0)
        dials = [dial for dial in mosaic.dials if isinstance(dial, FieldDial)]
        pushes = np.array([mosaic.tiling.cover(dial) >= 0.15 for dial in dials])
        groups.append(connected_components(pushes @ pushes.T)[0])
    assert (max(groups) == 1) == overlaps


def test_a_mosaic_that_cannot_be_drawn_is_refused_as_it_is_made():
    with pytest.raises(physim.PhysimError, match="M4: cannot be drawn: it needs 2 waking regions"):
        replace(MOSAICS["M4"], pushed=4)
    with pytest.raises(physim.PhysimError, match="no world 'M65'"):
        physim.load_preset("M65")


def test_blue_noise_is_far_more_even_than_white_noise_of_the_same_values():
    rng = np.random.default_rng(0)
    blue = blue_noise(32, rng)
    white = rng.permutation(blue.ravel()).reshape(blue.shape)
    patches = [disc(32, centre, 3) for centre in rng.uniform(0, 32, (60, 2))]
    spread, chance = (np.std([noise[patch].mean() for patch in patches]) for noise in (blue, white))
    assert blue.mean() == pytest.approx(0) and blue.std() == pytest.approx(1)
    assert spread < chance / 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (r"asks = \[", "asks = [99, ", r"contracts.programs.0.asks: must be one of"),
        ('mechanism = "region_', 'mechanism = "nowhere_', r"questions.0.mechanism: must be one of"),
        ('messenger = "', 'messenger = "no', r"couplings.0.messenger: must be one of"),
        (
            r"(questions = \[\n)( *{channel.*\n)((?:.*\n)*?)]",
            r"\1\2\3\2]",
            "at least 2 programs",
        ),
    ],
)
def test_a_damaged_list_of_contracts_is_refused_by_name(old, new, message):
    with pytest.raises(physim.PhysimError, match=message):
        parse_preset(re.sub(old, new, truth_of("M4").preset.source, count=1))


def test_a_story_puts_each_answer_beside_its_own_program():
    report = references.one_replay(truth_of("M4"))
    story = tell([], report)
    told = [
        (question.title, story.programs[number], mark.skill)
        for question in story.questions
        for number, mark in zip(question.programs, question.marks, strict=True)
    ]
    asked = [(q.contract, round(q.skill, 2)) for q in report.questions]
    assert sorted(told) == sorted((measure_in_words(c), in_words(c.program), s) for c, s in asked)
