import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from physim.cli.terminal.notation import parse_steps, written
from physim.errors import PhysimError
from physim.interface.program import hold, ramp, repeat

REST = [0, 0, 0]


@pytest.mark.parametrize(
    ("text", "segments"),
    [
        ("wait 5", [hold(5, REST)]),
        ("HOLD 5 0 = 1, 2=−.5", [hold(5, [1, 0, -0.5])]),
        ("hold 5 all=1 1=0", [hold(5, [1, 0, 1])]),
        ("hold 5 0,2=1", [hold(5, [1, 0, 1])]),
        ("hold 5 1 0 -1", [hold(5, [1, 0, -1])]),
        ("hold 5 [1, 0, -1]", [hold(5, [1, 0, -1])]),
        ("ramp 9 to 1=1;", [ramp(9, REST, [0, 1, 0])]),
        ("hold 1 0=1 wait 2", [hold(1, [1, 0, 0]), hold(2, REST)]),
        (
            "repeat 2 (wait 1; repeat 3 (wait 2)); wait 4",
            [repeat(2, [hold(1, REST), repeat(3, [hold(2, REST)])]), hold(4, REST)],
        ),
    ],
)
def test_steps_are_read_as_people_type_them(text, segments):
    assert parse_steps(text, dials=3) == segments
    assert parse_steps(written(segments), dials=3) == segments


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("hold", "Expected the ticks to hold"),
        ("hold 0=1", "not '0=1'"),
        ("wait 0", "from 1 up"),
        ("hold 5 3=1", "a dial, a whole number from 0 to 2"),
        ("hold 5 0=nan", "not a number"),
        ("hold 5 0=0,5", "not a number"),
        ("hold 5 1", "names no dial"),
        ("wait 5 0=1", "use hold"),
        ("ramp 5 0=1", "from one setting to another"),
        ("repeat 2 wait 1", "in brackets"),
        ("repeat 2 (wait 1", "in brackets"),
        ("wait 1)", "no ( before"),
        ("wait 1; hodl 2", "Did you mean hold?"),
        ("repeat 2 (" * 2000, "nest at most"),
    ],
    ids=lambda text: text[:20],
)
def test_a_slip_is_explained(text, words):
    with pytest.raises(PhysimError) as caught:
        parse_steps(text, dials=3)
    assert words in str(caught.value)


WORDS = st.sampled_from(["hold", "wait", "ramp", "repeat", "to", "all", *"();=,012", "-1", "²"])


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(WORDS, max_size=10))
def test_any_words_are_refused_or_read_back_the_same(words):
    try:
        segments = parse_steps(" ".join(["hold 1", *words]), dials=3)
    except PhysimError:
        return
    assert parse_steps(written(segments), dials=3) == segments
