from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from physim.errors import PhysimError
from tests.sandbox.helpers import IDLE, failure_of, policy_doing, printed_by

COUNTER = """
calls = 0
def policy(t, y, mem):
    global calls
    calls += 1
    mem["calls"] = mem.get("calls", 0) + 1
    math.calls = getattr(math, "calls", 0) + 1
    return [calls / 8, mem["calls"] / 8, math.calls / 8]
"""


def test_a_policy_gets_its_tick_and_readings_as_plain_values(sandbox):
    code = policy_doing("print(repr(t), y, mem)\nreturn [t / 8, y[1]]")
    with sandbox.policy(code, dials=2) as policy:
        dials = policy.act(3, np.array([0.5, -0.25], np.float32))
    assert dials.dtype == np.float32
    assert dials.tolist() == [0.375, -0.25]
    assert policy.output == "3 [0.5, -0.25] {}\n"
    assert not policy.clipped


def test_memory_lasts_between_ticks_and_is_never_shared(sandbox):
    with sandbox.policy(COUNTER, dials=3) as first, sandbox.policy(COUNTER, dials=3) as second:
        first.act(0, [0])
        assert first.act(1, [0]).tolist() == [0.25] * 3
        assert second.act(0, [0]).tolist() == [0.125] * 3
    with sandbox.policy(COUNTER, dials=3) as later:
        assert later.act(0, [0]).tolist() == [0.125] * 3


@pytest.mark.parametrize(
    "result", ["(1, 0)", "np.array([1, 0])", "[np.float32(1), np.int64(0)]", "[2 > 1, 0.0]"]
)
def test_any_ordinary_vector_will_do(sandbox, result):
    with sandbox.policy(policy_doing(f"return {result}"), dials=2) as policy:
        assert policy.act(0, [0]).tolist() == [1, 0]


def test_dials_are_clipped_and_the_policy_says_so(sandbox):
    with sandbox.policy(policy_doing("return [1e300, -2, 0.5]"), dials=3) as policy:
        assert policy.act(0, [0]).tolist() == [1, -1, 0.5]
        assert policy.clipped


def test_numpy_and_the_standard_library_work(sandbox):
    body = """
import statistics, fractions, heapq, dataclasses, unicodedata, numpy.polynomial, numpy.ma
@dataclasses.dataclass
class Gain:
    value: "float"
slope = np.polyfit(np.arange(300), 2 * np.arange(300), 1)[0]
print(Gain(round(float(slope), 6)), statistics.median([1, 2, 9]), np.fft.rfft([1, 1])[0].real, "é")
"""
    assert printed_by(sandbox, body).endswith("Gain(value=2.0) 2 2.0 é")


def test_a_main_block_does_not_run(sandbox):
    with sandbox.policy(IDLE + "if __name__ == '__main__':\n    print(1)", dials=2) as policy:
        assert policy.output == ""


def test_printing_on_every_tick_works_and_is_capped(sandbox):
    with sandbox.policy(policy_doing("print(t, 'x' * 5000)"), dials=2) as policy:
        for tick in range(300):
            policy.act(tick, [0])
    assert policy.output == "0 " + "x" * 1998 + "\n[further output was cut]"


def test_an_exception_names_its_line_and_tick_and_keeps_the_output(sandbox):
    code = "def share(t):\n    return 1 / (3 - t)\n" + policy_doing("print(t)\nshare(t)")
    error = failure_of(sandbox, code)
    assert str(error) == "line 2, tick 3: ZeroDivisionError: division by zero"
    assert (error.kind, error.line, error.tick, error.output) == ("exception", 2, 3, "0\n1\n2\n3\n")


@pytest.mark.parametrize(
    ("code", "kind", "line", "words"),
    [
        ("x = 1\ndef policy(t, y, mem)\n    pass", "syntax", 2, "SyntaxError: expected ':'"),
        ("", "syntax", None, "must define policy(t, y, mem)"),
        ("\ndef policy(t, y):\n    pass", "syntax", 2, "must define policy(t, y, mem)"),
        ("x = '\ud800'", "syntax", None, "not plain text"),
        ("x = " + "-" * 50_000 + "1", "syntax", None, "nested too deeply"),
        ("#" * 100_001, "syntax", None, "limit of 100,000 characters"),
        ("\nimport scipy", "exception", 2, "only numpy and the standard library"),
        (policy_doing("np.linalg.inv(np.zeros((2, 2)))"), "exception", 2, "Singular matrix"),
        (policy_doing("raise SystemExit"), "exception", 2, "SystemExit"),
        (policy_doing("input()"), "exception", 2, "EOFError"),
        (policy_doing("policy(t, y, mem)"), "exception", 2, "RecursionError"),
        (policy_doing("if t == 2:\n    return [0]"), "result", 3, "2 finite numbers, but got 1"),
        (policy_doing("return [0, math.nan]"), "result", 2, "entry 1 is nan"),
        (policy_doing("return [10**400, 0]"), "result", 2, "entry 0 is 1000"),
        (policy_doing("return ['1', 0]"), "result", 2, "entry 0 is '1'"),
        (policy_doing("return {0: 1, 1: 1}"), "result", 2, "got {0: 1, 1: 1}"),
        (policy_doing("return np.zeros((1, 2))"), "result", 2, "shape (1, 2)"),
        ("def policy(t, y, mem):\n    if t < 2:\n        return [0, 0]", "result", 1, "got None"),
    ],
    ids=lambda value: ascii(value)[-24:],
)
def test_mistakes_are_explained(sandbox, code, kind, line, words):
    error = failure_of(sandbox, code)
    assert (error.kind, error.line) == (kind, line)
    assert words in str(error)


def test_an_error_is_one_short_inert_line(sandbox):
    message = str(failure_of(sandbox, r"raise ValueError('\x1b[2J\n\ud800' * 100_000)"))
    assert message.isprintable()
    assert len(message) < 500


def test_a_closed_policy_refuses_to_act(sandbox):
    policy = sandbox.policy(IDLE, dials=2)
    policy.close()
    with pytest.raises(PhysimError, match="is over"):
        policy.act(0, [0])


def test_threads_can_share_a_sandbox(sandbox):
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda n: printed_by(sandbox, f"print({n})"), range(16)))
    assert outputs == [str(n) for n in range(16)]
