from physim.evaluator import Episode
from physim.interface.client import Client
from physim.presets import parse_preset

RUNAWAY = """
id = "runaway"
track = "toy"
side = 8
budget = 1000
settle = 0
equations = { dt = 0.1 }
fields.u = { rate = "u^2 - u + input" }
dials = { count = 1, radius = 100, strength = 1 }
gauges = { count = 1 }

[contracts]
questions = [{ stat = "mean", window = 20 }]
programs = [{ stratum = "sustained", copies = 4, steps = [{ ticks = 50, level = [-1, 0] }] }]
preparations = [{ hold = 2, window = 2, steps = [{ ticks = 200, level = -1 }] }]
"""


def test_a_policy_that_blows_the_world_up_only_fails_its_trials():
    with Episode(parse_preset(RUNAWAY), threads=1) as episode:
        lab = Client(episode.handle)
        (goal,) = lab.ready(confirm=True).preparations
        lab.answer_prep(goal.id, "def policy(t, y, mem): return [1]")
        assert lab.finish().preparation == 0
    assert ["overflowed" in trial.error for trial in episode.report.preparations[0].trials] == [
        True
    ] * 5
