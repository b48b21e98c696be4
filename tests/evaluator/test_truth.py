import stat
from dataclasses import replace

import numpy as np
import pytest

from physim.contracts.contract_set import by_program
from physim.engine.ensemble import Ensemble
from physim.errors import PhysimError
from physim.evaluator.scores import references
from physim.evaluator.truth import TruthCache
from physim.interface.client import Client
from physim.interface.grammar import Grammar
from physim.presets import draw_world, load_preset
from physim.runs.suites import SUITES
from tests.caches import move_cache
from tests.evaluator.support import IDLE, SALT, reduced


@pytest.fixture
def ensembles(monkeypatch, tmp_path):
    """An empty cache, and the size of every ensemble that is run."""
    sizes, real = [], Ensemble._tails

    def counted(ensemble, *rest):
        sizes.append(len(ensemble.starts))
        return real(ensemble, *rest)

    monkeypatch.setattr(Ensemble, "_tails", counted)
    move_cache(monkeypatch, "truth", tmp_path)
    return sizes


def truth_cache_of(preset, grammar=None):
    preset = preset.model_copy(update={"contracts": grammar or preset.contracts})
    return TruthCache(draw_world(preset, 1, SALT), preset, threads=1)


def test_a_second_episode_reads_the_private_cache(ensembles, tmp_path):
    first, second = truth_cache_of(reduced("D0")), truth_cache_of(reduced("D0"))
    first.prepare()
    ensembles.clear()
    second.prepare()
    assert ensembles == []
    assert len(second.starts._settled) == 1  # It shows that the engine has not changed.
    assert second.contract_set() == first.contract_set()
    assert np.array_equal(second.truth(), first.truth())
    assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.rglob("*.bin")} == {0o600}


@pytest.mark.parametrize(
    "damage", [lambda raw: raw[:-40], lambda raw: raw[:300] + b"?" + raw[301:]]
)
def test_a_damaged_cache_is_made_again(ensembles, tmp_path, damage):
    truth = truth_cache_of(reduced("D0")).truth()
    for file in tmp_path.rglob("*.bin"):
        file.write_bytes(damage(file.read_bytes()))
    assert np.array_equal(truth_cache_of(reduced("D0")).truth(), truth)


def test_another_grammar_never_reads_the_same_entry(ensembles):
    assert truth_cache_of(reduced("D0")).truth().shape[-1] == 5
    assert truth_cache_of(reduced("D0", truth_starts=6)).truth().shape[-1] == 6


def test_the_slow_work_is_done_before_ready_is_called(ensembles, begin):
    episode = begin(reduced("D0"))
    episode.truth_cache._worker.join()
    ensembles.clear()
    lab = Client(episode.handle)
    lab.answer_prep(lab.ready(confirm=True).preparations[0].id, IDLE.format(dials=6))
    lab.finish()
    assert ensembles == []


def test_held_out_programs_are_not_among_the_contracts(begin):
    episode = begin("D0")
    contract_set = episode.truth_cache.contract_set()
    assert len(by_program(contract_set.held_out)) == episode.preset.contracts.held_out
    shown = [each.contract.program for each in contract_set.predictions]
    assert not any(each.contract.program in shown for each in contract_set.held_out)


def test_a_table_of_answers_does_not_pass_for_a_theory(begin):
    """This theory knows every contract's truth, by the first setting of its program."""
    answering = begin(reduced("D0", held_out=4))
    answering.handle({"op": "ready", "confirm": True})
    contract_set, truth = answering.truth_cache.contract_set(), answering.truth_cache.truth()
    table = {}
    for contracts in by_program(contract_set.predictions):
        program, gauges = contracts[0].program, [0.0] * 24
        for contract in contracts:
            if contract.stat == "mean":
                gauges[contract.channel] = float(np.median(truth[contract.id]))
        first = program[0].get("u") or program[0]["u_start"]
        table[tuple(round(dial, 2) for dial in first)] = gauges
    lab = Client(answering.handle)
    lab.submit_theory(
        f"TABLE = {table}\ndef init(history): return None\ndef step(known, dials):\n"
        "    known = known or TABLE.get(tuple(round(dial, 2) for dial in dials), [0] * 24)\n"
        "    return known, known"
    )
    score, theory = lab.finish(), answering.report.theory
    seen, unseen = (
        np.mean([q.skill for q in results if q.contract.stat == "mean"])
        for results in (theory.seen, theory.unseen)
    )
    assert seen > 0.8
    assert max(unseen, score.theory) < 0.1


def test_the_references_rank_as_they_should(begin):
    episode = begin("D0")
    truth_cache = episode.truth_cache
    true = references.true_distribution(truth_cache)
    replay = references.one_replay(truth_cache).score.prediction
    lawless = references.altered_world(truth_cache, episode.world.altered(coupling=0.9))
    assert true.score.prediction > max(0.95, replay)
    assert replay > lawless.score.prediction + 0.3
    assert true.coverage == pytest.approx(0.8, abs=0.12)
    assert set(true.strata) == {"rest", "sustained", "pulse", "history", "law"}


def test_a_blank_is_scored_as_a_flat_forecast_and_counted(begin, answering):
    blank = Client(answering.handle).finish()
    lab = Client(begin().handle)
    contracts = lab.ready(confirm=True).predictions
    lab.answer([{"id": c.id, "quantiles": dict(enumerate(c.range))} for c in contracts])
    assert (blank.answered, blank.preparation, blank.theory) == (0, 0, None)
    assert lab.finish() == replace(blank, answered=len(contracts))
    assert blank.prediction < 0


def test_a_world_whose_dials_do_nothing_says_so():
    faint = {"stratum": "law", "copies": 3, "steps": [{"ticks": [200, 201], "level": 0}]}
    with pytest.raises(PhysimError, match="nothing to ask"):
        truth_cache_of(load_preset("D0"), Grammar(programs=[faint])).contract_set()


@pytest.mark.parametrize("world", ["D3", "C0"])
def test_the_default_grammar_gives_contracts_of_both_kinds(world):
    contract_set = truth_cache_of(load_preset(world), Grammar(pilot_starts=4)).contract_set()
    assert len({each.measure for each in contract_set.predictions}) >= 4
    assert contract_set.goals


@pytest.mark.slow
def test_a_poor_draw_of_b1_has_enough_to_ask():
    preset = load_preset("B1")
    world = draw_world(preset, 2003, SUITES["classic-1"].salt)
    assert world.parameters["regrowth"] < 0.00065
    grammar = preset.contracts.model_copy(update={"preparations": ()})
    preset = preset.model_copy(update={"contracts": grammar})
    assert len({each.measure for each in TruthCache(world, preset).contract_set().predictions}) >= 4


def test_a_large_truth_does_not_enlarge_the_held_out_one():
    truth_cache = truth_cache_of(reduced("D0", truth_starts=40))
    assert (truth_cache.truth().shape[-1], truth_cache.held_out_truth().shape[-1]) == (40, 32)
