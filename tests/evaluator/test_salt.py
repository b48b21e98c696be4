import re

import numpy as np
from typer.testing import CliRunner

from physim.cli.main import app
from physim.contracts.contract_set import by_program
from physim.interface.client import Client
from physim.interface.program import hold
from tests.caches import move_cache


def test_another_salt_changes_the_wiring_the_starts_and_the_programs(begin):
    one, other = begin("D0", salt="one"), begin("D0", salt="other")
    assert not set(map(str, one.world.wiring.gauges)) & set(map(str, other.world.wiring.gauges))
    for purpose in ("explore", "pilot", "truth"):
        a, b = (
            episode.truth_cache.starts.of(purpose, 1).starts[0].state for episode in (one, other)
        )
        assert a.noise_key != b.noise_key
        assert not np.array_equal(a.fields, b.fields)
    contract_sets = [episode.truth_cache.contract_set() for episode in (one, other)]
    first, second = (
        [
            own[0].program
            for each in (contract_set.predictions, contract_set.held_out)
            for own in by_program(each)
        ]
        for contract_set in contract_sets
    )
    driven = [program for program in first if len(program) > 1 or any(program[0].get("u", [1]))]
    assert len(driven) > 15
    assert not any(program in second for program in driven)


def test_the_same_salt_gives_two_agents_the_same_contracts_and_truth(begin, monkeypatch, tmp_path):
    def play(name, explore, threads):
        # Each has an empty cache of its own, so the second cannot just read the first's.
        (tmp_path / name).mkdir()
        move_cache(monkeypatch, "truth", tmp_path / name)
        with begin(threads=threads) as episode:
            lab = Client(episode.handle)
            explore(lab)
            contracts = lab.ready(confirm=True)
            lab.finish()
        return contracts, [question.truth.tolist() for question in episode.report.questions]

    def busy(lab):
        lab.run(hold(500, [1] * 6))
        lab.reset()

    assert play("idle", lambda lab: None, 1) == play("busy", busy, 2)


def test_no_start_is_shared_between_the_agent_the_pilot_and_the_truth(episode):
    counts = {"explore": 8, "pilot": 8, "truth": 32, "reference": 8}
    starts = [
        s for purpose, n in counts.items() for s in episode.truth_cache.starts.of(purpose, n).starts
    ]
    assert len({start.state.noise_key for start in starts}) == sum(counts.values())


def test_each_reset_is_another_start(episode):
    lab, seen = Client(episode.handle), set()
    for _ in range(3):
        seen.add(lab.run(hold(1, [0] * 6)).tail_mean.tobytes())
        lab.reset()
    assert len(seen) == 3


def test_the_command_makes_a_new_salt_of_256_bits():
    first, second = (CliRunner().invoke(app, ["salt"]).stdout for _ in range(2))
    assert re.fullmatch(r"[0-9a-f]{64}\n", first)
    assert first != second
