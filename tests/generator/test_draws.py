"""Whole draws, judged by the evaluator, on starts that had no part in accepting them."""

import json
import re

import numpy as np
import pytest
from typer.testing import CliRunner

import physim
from physim.cli.main import app
from physim.contracts.pilot import scales_of
from physim.evaluator import Episode
from physim.evaluator.scores import references
from physim.evaluator.truth import TruthCache
from physim.generator import checks, drawing
from physim.generator.candidates import Candidate
from physim.generator.draw import Draw, Rejected
from physim.generator.level import Level, Ports
from physim.generator.levels import LEVELS
from physim.interface.client import Client
from physim.interface.program import parse_program
from physim.presets import draw_world, parse_preset, revealing
from physim.presets.generated import generated_preset
from tests.caches import move_cache
from tests.evaluator.support import PERSISTENCE

SEED = 1
EACH_LEVEL = pytest.mark.parametrize("level", physim.level_ids())


def readings(world):
    ramp = physim.ramp(150, [-1] * world.dials, np.linspace(0, 1, world.dials))
    return world.run(world.start(3), [ramp]).gauges


@EACH_LEVEL
@pytest.mark.slow_except("G1")
def test_every_mechanism_matters_and_a_witness_meets_each_preparation(level):
    with Episode(level, SEED, threads=1) as episode:
        lab, preset = Client(episode.handle), episode.preset
        contracts = lab.ready(confirm=True)
        goals = preset.instance.contracts.preparations
        assert len(contracts.predictions) >= 56 and goals
        for contract, goal in zip(contracts.preparations, goals, strict=True):
            lab.answer_prep(contract.id, goal.witness.code(preset.dials.count))
        lab.finish()
    report = episode.report
    assert all(preparation.share >= 0.8 for preparation in report.preparations)
    assert [mechanism.name for mechanism in report.mechanisms] == list(preset.mechanisms)
    assert all(mechanism.cost >= 0.3 for mechanism in report.mechanisms)
    assert not any(mechanism.found for mechanism in report.mechanisms)
    hidden = revealing.facts(preset, episode.world)["hidden_fields"]
    assert len(hidden) == (level != "G1")


@pytest.fixture(scope="module")
def truth():
    preset = physim.draw_preset("G1", SEED)
    return TruthCache(draw_world(preset, SEED), preset, threads=1)


def test_a_mechanism_is_found_by_the_true_world_and_missed_by_its_control(truth):
    assert all(mechanism.found for mechanism in references.true_distribution(truth).mechanisms)
    for number, name in enumerate(truth.preset.mechanisms):
        without = references.altered_world(truth, truth.world.altered(**{name: 0}))
        assert not without.mechanisms[number].found


def test_contracts_that_seemed_to_need_a_mechanism_by_luck_are_rejected(truth):
    world, contracts = truth.world, truth.preset.instance.contracts
    name, measures = next(iter(truth.preset.mechanisms)), [q.measure for q in contracts.questions]
    masks = {}
    for each in contracts.programs:
        if each.mechanism == name:
            dials = parse_program(each.segments, world.dials, 10_000).expand()
            own = np.isin(range(len(measures)), each.questions)
            masks[Candidate(each.stratum, each.segments, dials)] = own
    scale = scales_of(truth.truth().reshape(len(contracts.programs), len(measures), -1))
    draw = Draw(truth.preset, LEVELS["G1"].criteria)
    checks.check_loss_again(draw, name, masks, measures, scale)
    vars(draw)["world"] = world.altered(**{name: 0})
    with pytest.raises(Rejected, match="luck"):
        checks.check_loss_again(draw, name, masks, measures, scale)


def test_slight_errors_are_forgiven_and_unmeasured_constants_are_not(truth):
    assert references.nudged(truth).score.prediction > 0.9
    assert references.redrawn(truth).score.prediction < 0.7


def test_doing_nothing_meets_no_preparation():
    with Episode("G1", SEED, threads=1) as episode:
        lab = Client(episode.handle)
        for contract in lab.ready(confirm=True).preparations:
            lab.answer_prep(
                contract.id, f"def policy(t, y, mem): return [0] * {lab.status().dials}"
            )
        assert lab.finish().preparation == 0


@pytest.mark.parametrize("world", ["G1", "D2", "sirs"])
def test_a_revealed_preset_is_the_same_world_under_any_seed_and_salt(world, tmp_path, monkeypatch):
    salt = "" if world == "G1" else "a secret salt"
    monkeypatch.setenv("PHYSIM_SALT", salt)
    out = tmp_path / "saved.toml"

    def reveal(*arguments):
        result = CliRunner().invoke(app, ["reveal", *map(str, arguments), "--json"])
        return json.loads(result.output)

    facts = reveal(world, "--seed", SEED, "--out", out)
    assert "a secret salt" not in out.read_text("utf-8")
    original = physim.load_world(world, SEED, salt)
    assert np.array_equal(readings(physim.load_world(out, 9, "other")), readings(original))
    assert facts["fields"] == list(original.field_names)
    assert reveal(out)["structure"] == facts["structure"]


def test_a_draw_is_the_same_without_the_cache_and_at_any_thread_count(truth, tmp_path, monkeypatch):
    for name in ("generated", "truth"):
        move_cache(monkeypatch, name, tmp_path / name)
    generated_preset.cache_clear()
    preset = physim.draw_preset("G1", SEED)
    assert preset.source == truth.preset.source
    threaded = TruthCache(draw_world(preset, SEED), preset, threads=3)
    assert np.array_equal(threaded.draws("truth", 9), truth.truth()[..., :9])


@pytest.mark.slow
def test_messages_differ_between_levels_only_in_readings_and_contracts(monkeypatch):
    monkeypatch.setattr(Level, "draw_ports", lambda *_: Ports(5, 14, 21_000))
    calls = [
        {"op": "status"},
        {"op": "run", "program": physim.hold(30, [1] * 5)},
        {"op": "run", "program": physim.hold(30, [1])},
        {"op": "run", "program": physim.hold(10**6, [1] * 5)},
        {"op": "reset"},
        {"op": "analyse", "code": "sorted(globals()), experiments[0].gauges.shape"},
        {"op": "ready"},
        {"op": "status"},
    ]

    def replies(level):
        preset = drawing.draw_level(LEVELS[level], b"test")
        with Episode(preset, threads=1) as episode:
            received = [episode.handle(call) for call in calls]
        unread = [{k: v for k, v in each.items() if not k.startswith("tail_")} for each in received]
        return re.sub(r"seconds_left\W+[\d.]+", "", json.dumps(unread))

    assert replies("G1") == replies("G2")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('input = "input_1"', 'input = "nowhere"', r"instance.dials.\d.input: must be one of"),
        ("senses = {u", "senses = {nothing", r"instance.gauges.\d+.senses: must be one of"),
        (
            r"channel = \d+",
            "channel = 99",
            r"instance.contracts.questions.0.channel: must be one of",
        ),
        (
            r"segments = \[{t = ",
            "segments = [{t = -",
            r"instance.contracts.programs.\d+.segments: ",
        ),
        (r"band = \[.*?\]", "band = [0.5, 0.1]", r"preparations.0.band: is written \[least"),
        (r"band = \[.*?\]", "band = [6, 7]", "preparations.0: band must reach into -5 to 5"),
        (r"(ticks = \d+, hold = )\d+", r"\g<1>3", "preparations.0: window must not be longer"),
        (r"witness = {dial = \d", "witness = {dial = 50", "witness.dial: must be one of 0 to"),
        (r"(witness = .*gauge = )\d+", r"\g<1>99", "witness.gauge: must be one of 0 to"),
        (r"held_out = \[\s+{", 'held_out = [{mechanism = "x", ', "held_out.0.mechanism: must"),
        (r"\[instance.ranges]", "[instance.ranges]\nx = [2, 1]", "ranges.x: is written"),
        (r"ticks = \[200, 400]", "ticks = 1_000_000", "contracts: one can take 1,000,000 ticks"),
        (
            r"(?s)side = 12(.*)truth_starts = 64",
            r"side = 512\1truth_starts = 4096",
            "contracts: .* from each of 4,104 starts on 262,144 cells are over the limit",
        ),
        ('secret = "', 'secret = "x', "instance.secret: "),
        (r"\[gauges]\ncount = ", "[gauges]\ncount = 1", "gauges.count: must be"),
    ],
)
def test_a_damaged_instance_is_refused_by_name(truth, old, new, message):
    with pytest.raises(physim.PhysimError, match=message):
        parse_preset(re.sub(old, new, truth.preset.source, count=1))


def test_a_listed_program_may_outlast_every_recipe(truth):
    longer = f"segments = [{{t = 900, u = {[0] * truth.world.dials}}}, "
    preset = parse_preset(truth.preset.source.replace("segments = [", longer, 1))
    with Episode(preset, threads=1) as episode:
        lab = Client(episode.handle)
        lab.ready(confirm=True)
        assert int(lab.analyse("print(len(contracts[0].dials))")) > 900
        lab.submit_theory(PERSISTENCE)
        assert lab.finish().theory is not None
    assert episode.report.theory.error is None
