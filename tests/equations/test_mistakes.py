"""Each kind of mistake gets one line, which names the key and the place."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from latex2mathml.converter import convert

from physim import PhysimError, hold
from physim.engine.backends.grid import Grid
from physim.engine.backends.javascript import module_source
from physim.equations.evaluation import Evaluator
from physim.equations.syntax import parse
from physim.presets import draw_world, parse_preset
from tests.equations.support import WORDS, preset_text


def refusal(text, ticks=0):
    with pytest.raises(PhysimError) as caught:
        world = draw_world(parse_preset(text))
        world.run(world.start(), np.ones((ticks, world.dials)))
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    "rate, place, problem",
    [
        ("u - gama * u", "character 5", "unknown name 'gama'. Did you mean gamma?"),
        ("a * (u + 1", "character 5", "never closed"),
        ("a * u) + 1", "character 6", "closes nothing"),
        ("2 u", "character 3", "an operator is missing"),
        ("a(1 - u)", "character 1", "no function 'a'"),
        ("laplace(u)", "character 1", "Did you mean laplacian?"),
        ("u *", "the end", "expected a number"),
        ("", "the end", "expected a number"),
        ("u − a", "character 3", "expected an operator, not '−'. Write -"),
        ("min(u)", "character 1", "takes 2 arguments, not 1"),
        ("0 < u < 1", "character 7", "cannot be chained"),
        ("u / (2 - 2)", "character 6", "does not give a finite number"),
        ("u + log(0)", "character 5", "does not give a finite number"),
        ("u + 1e40", "character 5", "under 1e30"),
        ("d_dx(normal)", "character 6", "normal is a random number, which a derivative cannot"),
        ("grad(u)", "character 1", "this is a vector. Take its div"),
        ("div(u)", "character 1", "vectors and numbers do not fit"),
        ("div(grad(u) + v)", "character 15", "vectors and numbers do not fit"),
        ("div(grad(u) * grad(v))", "character 15", "vectors and numbers do not fit"),
        ("sinc(u)", "character 1", "put * after it. The functions are abs, acos"),
        ("arctan(u)", "character 1", "Write atan"),
        ("Sin(u)", "character 1", "Write sin"),
        ("sin(time)", "character 5", "The time is t"),
        ("dz", "character 1", "unknown name 'dz'. Give it a value"),
        ("lattice_mean(u * u)", "character 1", "takes the name of a field"),
        ("lattice_uniform", "character 1", "which a rate cannot hold"),
        ("__import__('os')", "character 1", "no function '__import__'"),
        ("(" * 50 + "u" + ")" * 50, "character 41", "nested more than 40 deep"),
        ("-" * 5000 + "u", "character 41", "nested more than 40 deep"),
        ("u" + "^u" * 5000, "character 81", "nested more than 40 deep"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_in_an_expression(rate, place, problem):
    line = refusal(preset_text(rate))
    assert line.startswith(f"fields.u.rate: at {place}") and problem in line


@pytest.mark.parametrize(
    "more, expected",
    [
        ("[fields.w]\nrat = 1", "fields.w.rat: unknown key. Did you mean rate?"),
        ("[fields.w]\nrate = true", "fields.w.rate: must be a number, or an expression"),
        ("[fields.w]\nrate = nan", "fields.w.rate: must be a finite number"),
        ("[fields.w]\nrate = 1\nlimits = 3", "fields.w.limits: must be [low, high]"),
        ("[fields.w]\nrate = 1\nstart = 'w'", "fields.w.start: at character 1 ('w'): w is used"),
        ("[fields.w]\nrate = 1\nstart = 'log(row)'", "fields.w.start: is not a finite number at"),
        ("[fields.a]\nrate = 1", "parameters: a is already the name of a field"),
        ("[fields.'a b']\nrate = 1", "fields: 'a b' is not a name"),
        ("[definitions]\nx = 'y'\ny = 'x'", "definitions.x: at character 1 ('y'): y is used"),
        ("[definitions]\nx = 'u'\n[maps]\nm = 'x'", "map cannot hold (maps.m uses this"),
        ("[regions]\ncount = 2\nconstants.k = [1]", "regions.constants.k: needs one entry for"),
        ("[mechanisms.m]", "mechanisms.m: no expression uses it"),
        ("[clocks.c]\nperiod = 5", "clocks.c.width: is missing"),
        (f"[fields.w]\nrate = '{'u+' * 10_000}u'", "fields.w.rate: has 20,001 characters, over"),
        ("".join(f"[fields.w{n}]\nrate = 1\n" for n in range(40)), "fields: has 42 entries, over"),
        (
            "".join(f"[fields.w{n}]\nrate = '{'u+' * 9000}u'\n" for n in range(3)),
            "fields.w2.rate: takes the preset over the limit of 20,000",
        ),
        (
            f"[definitions]\nx = '{'u+' * 3000}u'\n[fields.w]\nrate = '{'d_dx(x)+' * 2000}u'",
            "the derivatives hold over the limit of 20,000",
        ),
    ],
    ids=lambda value: value[:32],
)
def test_a_mistake_in_a_table(more, expected):
    assert expected in refusal(preset_text("-u", more))


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("\nid", "```toml\nid", "This line is a Markdown fence"),
        ("side = 8", "side\N{NO-BREAK SPACE}= 8", "There is a no-break space (U+00A0)"),
        ('"mine"', "“mine”", "There is a left double quotation mark"),
        ("marked", "β", "A key with β in it needs quotes"),
        ('"mine"', '"my world"', "id: must be 1 to 32 letters from A to Z, digits, hyphens"),
        ('"tests"', '"3d"', "beginning with a letter, not '3d'"),
    ],
)
def test_a_slip_in_copying_is_named(old, new, expected):
    assert expected in refusal(preset_text("-u").replace(old, new))


@pytest.mark.parametrize(
    "rate, stencil, largest, advised",
    [
        ("4 * laplacian(u)", 5, 0.0625, 0.025),
        ("4 * laplacian(u)", 9, 0.0937, 0.025),
        ("(u * v + a * laplacian(u)) / gamma", 5, 0.025, 0.0125),
        ("laplacian(4 * u) + 60 * u * (1 - u)", 5, 0.0625, 0.01),
    ],
)
def test_a_step_too_long_for_the_diffusion_is_refused_with_one_that_suits_the_reaction_too(
    rate, stencil, largest, advised
):
    text = preset_text(rate).replace("dt = 0.1", f"dt = 0.1\nstencil = {stencil}")
    line = refusal(text)
    assert line.startswith("equations.dt: 0.1 is unstable for fields.u.rate")
    assert f"Set equations.dt = {advised} and equations.substeps = {0.2 / advised:.0f}" in line
    parse_preset(text.replace("dt = 0.1", f"dt = {largest}"))


@pytest.mark.parametrize(
    "rate, more, ticks, expected",
    [
        ("100 * u^2", "", 0, r"fields.u.rate: at tick \d of settling, in row \d+ .*, u blew up"),
        ("v", "[fields.w]\nrate = 'input * w^2'\nstart = 1", 200, r"fields.w.rate: at .* blew up"),
        (
            "w - 1",
            "[fields.w]\nrate = '0.01 * sqrt(u + 10)'",
            200,
            r"fields.w.rate: at tick \d+, in row \d+ and column \d+, w stopped being a number",
        ),
    ],
)
def test_a_field_that_blows_up_is_named_with_its_tick_and_cell(rate, more, ticks, expected):
    assert re.search(expected, refusal(preset_text(rate, more), ticks))


def test_operators_bind_as_in_mathematics():
    system = parse_preset(preset_text("-u^2 + 2^-1 * 2**3^2 / 4 / 2 - (1 < 2) - 1 - -1")).system
    assert Evaluator(system, {"u": 3, "v": 0})(system.rates["u"]) == -9 + 32 - 1


@pytest.mark.parametrize(
    "name", ["E", "I", "lambda", "β", "pi", "π", "row", "exp", "tan", "t", "x", "k₁", "_"]
)
def test_any_name_is_the_users(name):
    text = preset_text(f"{name} + 0 * exp(u)").replace("gamma =", f'"{name}" = 2, gamma =')
    world = draw_world(parse_preset(text))
    start = world.start()
    end = world.run(start, [hold(1, [0, 0])]).state
    np.testing.assert_allclose(end.fields[0] - start.fields[0], 0.4, atol=1e-5)


@pytest.mark.parametrize("declared, typed", ["\u00b5\u03bc", "\u03bc\u00b5", "ϕφ"])
def test_two_codes_for_one_letter_are_one_name_unless_both_are_given(declared, typed):
    for more, expected in (("", 2), (f'"{typed}" = 3, ', 3)):
        text = preset_text(typed).replace("gamma =", f'"{declared}" = 2, {more}gamma =')
        world = draw_world(parse_preset(text))
        assert (
            Evaluator(world.family.system, world.parameters)(world.family.system.rates["u"])
            == expected
        )


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=9).map("".join))
def test_any_text_gives_one_line_or_a_rule_that_holds_none_of_it(text):
    try:
        preset = parse_preset(preset_text(text))
    except PhysimError as error:
        assert re.fullmatch(r"(fields\.u\.rate|equations\.dt): [^\n]+", str(error))
        return
    assert parse(text).names <= preset.system.roles.keys()
    assert "marked" not in module_source(preset.physics.plan, Grid(preset.side))
    for line in preset.physics.equations:
        assert "\\" not in "".join(ElementTree.fromstring(convert(line)).itertext())
