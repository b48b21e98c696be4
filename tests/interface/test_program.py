import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from physim.errors import PhysimError
from physim.interface.program import hold, parse_program, ramp, read_program, repeat

settings_of = st.lists(st.floats(-1, 1, width=32), min_size=2, max_size=2)
lengths = st.integers(1, 5)
segments = st.recursive(
    st.builds(hold, lengths, settings_of) | st.builds(ramp, lengths, settings_of, settings_of),
    lambda inner: st.builds(repeat, st.integers(1, 3), st.lists(inner, min_size=1, max_size=3)),
    max_leaves=6,
)


def tick_by_tick(program):
    for part in program:
        if "repeat" in part:
            for _ in range(part["repeat"]):
                yield from tick_by_tick(part["program"])
            continue
        start, end = (np.array(part.get("u") or part[key]) for key in ("u_start", "u_end"))
        for tick in range(part["t"]):
            yield start + (end - start) * (tick / (part["t"] - 1) if part["t"] > 1 else 1)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(segments, min_size=1, max_size=3))
def test_a_program_expands_as_written_and_survives_json(data):
    program = parse_program(data, 2, 10**6)
    np.testing.assert_allclose(program.expand(), list(tick_by_tick(data)), atol=1e-6)
    assert program.ticks == len(program.expand())
    assert parse_program(json.dumps(program.to_json()), 2, 10**6) == program


def test_a_huge_repeat_is_refused_before_it_is_expanded():
    tracemalloc.start()
    with pytest.raises(PhysimError, match="over 10\\^15 ticks"):
        parse_program(repeat(10**9, [repeat(10**9, [hold(1, [0])])]), 1, 1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


def test_segments_are_counted_across_repeats():
    many = repeat(1, [hold(1, [0])] * 30_000)
    with pytest.raises(PhysimError, match="at most 50,000 segments"):
        parse_program([many, many], 1, 10**6)


def test_numpy_values_are_taken_as_they_are():
    data = {"t": np.int64(2), "u": np.array([0.5, -2], np.float32)}
    program = parse_program(data, 2, 10)
    assert program.expand().tolist() == [[0.5, -1]] * 2
    assert program.clipped


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_editors_save_it(tmp_path, encoding):
    path = tmp_path / "program.json"
    text = json.dumps({"program": [hold(3, [1])]}, indent=2).replace("\n", "\r\n")
    path.write_bytes(text.encode(encoding))
    assert read_program(path, 1, 10).to_json() == [hold(3, [1])]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[{"t": 1, "u": [0]},]', "not valid JSON"),
        ('[{"t": 1, "t": 2, "u": [0]}]', "'t' twice"),
        ('[{"t": 0, "u": [0]}]', r"program\[0\].t: must be a whole number, 1 or more"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "is empty"),
    ],
    ids=["comma", "twins", "zero", "deep", "empty"],
)
def test_a_bad_file_is_named(tmp_path, text, complaint):
    path = tmp_path / "bad.json"
    path.write_text(text)
    with pytest.raises(PhysimError, match=f"bad.json: .*{complaint}"):
        read_program(path, 1, 10)
