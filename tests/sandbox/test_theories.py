import numpy as np
import pytest

from physim.sandbox import CodeError

HISTORY = np.array([[0.0, 0.0], [1.0, 2.0]])
INTEGRATOR = """
def init(history):
    print(history)
    return np.array(history[-1])
def step(state, dials):
    state += dials[0]
    return state, state
"""


def theory_returning(result):
    return f"def init(history):\n    return 0\ndef step(t, dials):\n    return {result}\n"


def test_a_theory_is_replayed_over_the_whole_program(sandbox):
    dials = np.random.default_rng(0).uniform(-1, 1, (700, 3))
    replay = sandbox.replay(INTEGRATOR, HISTORY, dials)
    np.testing.assert_allclose(replay.gauges, HISTORY[-1] + dials[:, :1].cumsum(axis=0), atol=1e-9)
    assert replay.output == "[[0.0, 0.0], [1.0, 2.0]]\n"


def test_messages_may_be_larger_than_a_pipe(sandbox):
    history = np.random.default_rng(0).normal(size=(1000, 300))
    replay = sandbox.replay(INTEGRATOR.replace("print", "len"), history, np.zeros((300, 1)))
    assert (replay.gauges == history[-1]).all()


@pytest.mark.parametrize(
    "draw",
    [
        "np.random.rand()",
        "np.random.default_rng().random()",
        "np.random.RandomState().rand()",
        "random.random()",
        "random.Random().random()",
        "random.SystemRandom().random()",
        "int.from_bytes(os.urandom(4))",
    ],
)
def test_chance_repeats_with_the_seed_and_differs_without(sandbox, draw):
    code = "import os, random\n" + theory_returning(f"t, [{draw}, 0]")
    first, again, other = (
        sandbox.replay(code, HISTORY, np.zeros((2, 1)), seed).gauges[:, 0] for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert len({*first, *other}) == 4


def test_replays_carry_nothing_to_each_other(sandbox):
    code = "np.visits = getattr(np, 'visits', 0) + 1\n" + theory_returning("t, [np.visits, 0]")
    visits = [sandbox.replay(code, HISTORY, np.zeros((1, 1))).gauges[0, 0] for _ in range(3)]
    assert visits == [1, 1, 1]


@pytest.mark.parametrize(
    ("code", "line", "tick", "words"),
    [
        ("def init(history):\n    pass", None, None, "must define step(state, dials)"),
        (INTEGRATOR.replace("[-1]", "[9]"), 4, None, "IndexError"),
        (theory_returning("t + 1, [1 / (300 - t), 0]"), 4, 300, "ZeroDivisionError"),
        (theory_returning("None"), 4, 0, "not a pair"),
        (theory_returning("t, [0, 0, 0]"), 4, 0, "2 finite numbers), but got 3"),
        (theory_returning("t + 1, [0, math.inf if t == 5 else 0]"), 4, 5, "entry 1 is inf"),
    ],
    ids=["no step", "init raises", "step raises", "no pair", "wrong length", "infinite"],
)
def test_mistakes_are_explained(sandbox, code, line, tick, words):
    with pytest.raises(CodeError) as caught:
        sandbox.replay(code, HISTORY, np.zeros((400, 1)))
    assert (caught.value.line, caught.value.tick) == (line, tick)
    assert words in str(caught.value)


def test_a_hanging_theory_is_stopped(hasty_sandbox):
    code = "def init(h): pass\ndef step(state, dials):\n    while True: pass"
    with pytest.raises(CodeError, match="line 3, tick 0: the code ran out of time"):
        hasty_sandbox.replay(code, HISTORY, np.zeros((60_000, 1)))


def test_a_worker_that_dies_while_it_is_sent_a_long_history_is_noticed(sandbox):
    code = "import os, sys\nsys.modules['inside.wire'].Channel.receive = lambda _: os._exit(0)\n"
    with pytest.raises(CodeError, match="process ended"):
        sandbox.replay(code + INTEGRATOR, np.zeros((1000, 300)), np.zeros((1, 1)))
