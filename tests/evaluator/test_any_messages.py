"""Arbitrary messages in arbitrary order."""

import json
import math

from hypothesis import HealthCheck, event, given, settings
from hypothesis import strategies as st

from physim.interface.compact import for_model
from physim.interface.limits import MAX_REPLY_BYTES
from physim.interface.program import hold, ramp, repeat
from physim.interface.tools import RESET_COST, TOOLS, is_refusal
from tests.evaluator.support import IDLE, PERSISTENCE

KEYS = ["op", "t", "u", "u_start", "repeat", "program", "id", "mean", "quantiles", "0.5", "code"]
junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=6)
        | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
        | inner.map(json.dumps)
    ),
    max_leaves=6,
)
finite = st.floats(allow_nan=False, allow_infinity=False)
dials = st.lists(finite, min_size=6, max_size=6)
ticks = st.integers(1, 40) | st.sampled_from([2_000, 10**6])
plain = st.builds(hold, ticks, dials) | st.builds(ramp, ticks, dials, dials)
segment = plain | st.builds(repeat, st.integers(1, 3), st.lists(plain, min_size=1, max_size=2))
observe = st.fixed_dictionaries(
    {},
    optional={
        "channels": st.lists(st.integers(0, 24), max_size=3),
        "window": st.integers(1, 10**30),
        "series": st.booleans(),
        "stride": st.integers(1, 10**30),
    },
)
quantiles = st.lists(st.tuples(st.floats(0, 1), finite), min_size=1, max_size=4).map(
    lambda pairs: dict(zip(*map(sorted, zip(*pairs, strict=True)), strict=True))
)
forms = {"mean": finite, "samples": st.lists(finite, max_size=3), "quantiles": quantiles}
answer = st.one_of(
    st.fixed_dictionaries({"id": st.integers(0, 20), key: form}) for key, form in forms.items()
)
policy = st.sampled_from([IDLE.format(dials=6), "def policy(t, y, mem): return [1 / (3 - t)] * 6"])
wild_theory = "def init(h): pass\ndef step(s, u): return s, [1e308 * (1 if u[0] else -1)] * 24"
ARGUMENTS = {
    "run": {"program": st.lists(segment, min_size=1, max_size=2), "observe": observe},
    "run_policy": {"code": policy, "t": st.integers(1, 9), "observe": observe},
    "readings": {"experiment": st.integers(0, 1), "start": st.integers(0, 3), "observe": observe},
    "analyse": {"code": st.sampled_from(["len(experiments)", "answer(0, mean=1)", "1 / 0"])},
    "test_theory": {"code": st.sampled_from([PERSISTENCE, wild_theory, "x ="])},
    "ready": {"confirm": st.booleans()},
    "answer": {"answers": st.lists(answer, min_size=1, max_size=3)},
    "answer_prep": {"id": st.integers(19, 20), "code": policy},
    "submit_theory": {"code": st.sampled_from([PERSISTENCE, wild_theory, "x ="])},
}
sound = st.one_of(
    st.fixed_dictionaries({"op": st.just(name), **ARGUMENTS.get(name, {})}) for name in TOOLS
)


@st.composite
def damaged(draw):
    """A sound message, with junk put in at one place of any depth."""

    def damage(value):
        if not value or not isinstance(value, list | dict) or draw(st.integers(0, 4)) == 0:
            return draw(junk)
        copy = value.copy()
        key = draw(st.sampled_from(list(copy if isinstance(copy, dict) else range(len(copy)))))
        copy[key] = damage(copy[key])
        return copy

    return damage(draw(sound))


messages = st.lists(sound | damaged(), min_size=3, max_size=10)
READY, FINISH = {"op": "ready", "confirm": True}, {"op": "finish"}


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
@given(messages, messages)
def test_no_messages_can_break_an_episode(begin, early, late):
    # The twin never sees a refused message, so it shows whether one changed anything.
    with begin() as episode, begin() as twin:
        spent, score = 0, None
        for message in [*early, READY, *late, FINISH]:
            reply = episode.handle(message)
            json.dumps(reply, allow_nan=False)
            assert len(for_model(reply).encode()) < MAX_REPLY_BYTES
            event(reply["error"]["code"] if "error" in reply else f"accepted {message['op']}")
            if not is_refusal(reply):
                untimed = {"analysis_seconds_left": None}
                assert twin.handle(message) | untimed == reply | untimed
                spent += reply.get("ticks_run", RESET_COST if list(reply) == ["budget_left"] else 0)
                score = reply.get("score", score)
            left = episode.handle({"op": "status"})["budget_left"]
            assert 0 <= left == episode.preset.budget - spent
        assert math.isfinite(score["prediction"])
        assert all(value is None or math.isfinite(value) for value in score.values())
