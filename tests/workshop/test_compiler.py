"""The workshop's compiler against Python's: the same verdicts, and the same readings."""

import json
import random
import re
import tomllib

import numpy as np
import pytest
import tomlkit

from physim import PhysimError
from physim.equations.functions import FUNCTIONS
from physim.equations.syntax import COMPARISONS
from physim.presets import draw_world, example_presets, parse_preset
from site_builder.generated.atlas import draws, kept_preset
from site_builder.live.language import language
from tests.equations.support import WHOLE, WORDS, preset_text, tables_of
from tests.live.harness import bare_engine

VERDICTS = """async ([language, texts]) => {
  const { readPreset } = await import("./js/workshop/preset.js");
  const { Mistake } = await import("./js/workshop/mistake.js");
  const { moduleSource } = await import("./js/workshop/rule.js");
  const { Grid } = await import("./js/workshop/grid.js");
  language = JSON.parse(language);
  return JSON.parse(texts).map((text) => {
    try {
      const source = moduleSource(readPreset(language, text).plan, 1, new Grid(8), language);
      return { code: source.slice(language.prelude.length) };
    } catch (error) {
      if (error instanceof Mistake) return { mistake: error.message };
      throw error;
    }
  });
}"""
RUN = """async ([language, text, seed, dials]) => {
  const { readPreset } = await import("./js/workshop/preset.js");
  const { drawWorld } = await import("./js/workshop/world.js");
  language = JSON.parse(language);
  try {
    const world = await drawWorld(language, readPreset(language, text), seed);
    const { simulation, advance } = world.run(await world.start(0));
    const gauges = [...advance(Float32Array.from(JSON.parse(dials)))];
    const fields = world.plan.fields.map((_, at) => [...world.grid.plane(simulation.fields, at)]);
    return JSON.stringify({ gauges, fields });
  } catch (error) {
    return JSON.stringify({ mistake: error.message });
  }
}"""
TOML = """async (texts) => {
  const { readToml } = await import("./js/workshop/toml.js");
  return JSON.stringify(JSON.parse(texts).map((text) => {
    try {
      return readToml(text).data;
    } catch (error) {
      if ("offset" in error) return null;
      throw error;
    }
  }));
}"""
LANGUAGE = json.dumps(language())
# All that generated code may hold, besides numbers and punctuation.
CODE_WORDS = (
    r"(v|sweep)\d+|function|const|let|for|export|sweeps|old|next|inputs|scalars|key[AB]|row|column|"
    r"cell|fround|Math|abs|sqrt|floor|(from|to)Bits|bell|chance|Infinity|NaN"
)
SMOOTH = "u", "v", "a", "row", "input"


@pytest.fixture
def page(open_page, tmp_path):
    with bare_engine(open_page, tmp_path) as engine:
        yield engine.page


def expression(rng, depth, names=("u", "v", "a", "marked", "input", "x", "t", "uniform", "normal")):
    def part():
        return expression(rng, depth - 1, names)

    if depth <= 0 or rng.random() < 0.1:
        return rng.choice([*names, "u", "u", "0", "1", "2", "0.5", "3.7e-1", "pi"])
    if rng.random() < 0.4:
        function = rng.choice(list(FUNCTIONS))
        if function in ("div", "dot") and rng.random() < 0.8:
            flux = (
                f"{expression(rng, depth - 1, SMOOTH)} * grad({expression(rng, depth - 2, SMOOTH)})"
            )
            return f"div({flux})" if function == "div" else f"dot({flux}, vector(a, {part()}))"
        if function.endswith("mean"):
            return f"{function}({rng.choice('uv')})"
        if function in ("laplacian", "d_dx", "d_dy"):
            return f"{function}({expression(rng, depth - 1, SMOOTH)})"
        return f"{function}({', '.join(part() for _ in range(FUNCTIONS[function]))})"
    sign = rng.choice([*"++--**/^", rng.choice(COMPARISONS)])
    return rng.choice(["({} {} {})", "(-{} {} {})", "{} {} {}"]).format(part(), sign, part())


def damaged(rng, text, words):
    at = rng.randrange(len(text) + 1)
    return text[:at] + rng.choice(["", *words]) + text[at + rng.randrange(3) :]


def python_verdict(text):
    try:
        parse_preset(text)
    except PhysimError as error:
        return str(error)
    return None


def test_both_accept_and_refuse_the_same_expressions_at_the_same_place(page):
    rng = random.Random(1)
    sound = [expression(rng, 3) for _ in range(400)]
    rates = sound + [damaged(rng, text, [*WORDS, "β", "−", "😀", "\0"]) for text in sound]
    rates += ["".join(rng.choices(WORDS, k=rng.randrange(6))) for _ in range(200)]
    rates += [f"{'(' * depth}u{')' * depth}" for depth in (39, 40)]
    texts = [preset_text(rate) for rate in rates]
    accepted = 0
    for rate, text, theirs in zip(
        rates, texts, page.evaluate(VERDICTS, [LANGUAGE, json.dumps(texts)]), strict=True
    ):
        ours, place = python_verdict(text), r"[\w.]+: (at (character \d+|the end))?"
        assert (ours is None) == ("code" in theirs), (rate, ours, theirs)
        if ours:
            assert re.match(place, ours)[0] == re.match(place, theirs["mistake"])[0], rate
        else:
            accepted += 1
            words = re.findall(r"\b[^\W\d]\w*", theirs["code"])
            assert all(re.fullmatch(CODE_WORDS, word) for word in words), rate
    assert 300 < accepted < len(rates) - 300


@pytest.mark.slow
def test_both_accept_and_refuse_the_same_damaged_presets(page):
    rng, words = random.Random(2), [*"\"'[]{}=,.#\n -019ex", "true", "nan", "1.0", "u", "[1, 2]"]
    texts = [damaged(rng, WHOLE, words) for _ in range(700)]
    verdicts = page.evaluate(VERDICTS, [LANGUAGE, json.dumps(texts)])
    for text, theirs in zip(texts, verdicts, strict=True):
        ours = python_verdict(text)
        # Python mends some slips in a dial program, which the workshop refuses.
        if ".program" not in theirs.get("mistake", ""):
            assert (ours is None) == ("code" in theirs), (
                set(text.split("\n")) - set(WHOLE.split("\n")),
                ours,
                theirs.get("mistake"),
            )
    assert 30 < sum("code" in verdict for verdict in verdicts) < 600


def test_toml_is_read_as_python_reads_it(page):
    rng, words = random.Random(3), [*"\"'[]{}=,.#\n\r\t\\ -_09ea", '"""', "[a]", "a.b"]
    sample = (
        "a.b = 1_0 # c\n'__proto__'.\"é\" = [+1.5e-3, 0x1f, 0o7, 0b1, [true], # c\n"
        " {x.y = 'z\\'},]\n"
        's = """\nq "" \\\n  \\u00e9\\t"""""\r\nl = \'\'\'\'x\n\'\'\'\n'
        "[t.u]\nk = {}\n[t]\nv.w = -0\n[[t.r]]\n[t.r.s]\n[[t.r]]\nn = 2\n[a.c]\n"
    )
    texts = [sample, *(damaged(rng, sample, words) for _ in range(1500))]

    def read(text):
        try:
            return tomllib.loads(text)
        except ValueError:
            return None

    for text, theirs in zip(texts, json.loads(page.evaluate(TOML, json.dumps(texts))), strict=True):
        assert theirs == read(text), text
    assert read(sample)


def both_runs(page, text, seed, ticks, level=1.0):
    preset = parse_preset(text)
    dials = level * np.random.default_rng(seed).uniform(-1, 1, (3, preset.dials.count)).round(2)
    dials = np.repeat(dials, ticks // 3, axis=0)
    flat = json.dumps(dials.ravel().tolist())
    theirs = json.loads(page.evaluate(RUN, [LANGUAGE, text, seed, flat]))
    try:
        world = draw_world(preset, seed)
        return world.run(world.start(0), dials), theirs
    except PhysimError as error:
        return str(error), theirs


@pytest.mark.slow_except("brusselator")
@pytest.mark.parametrize("preset", example_presets(), ids=lambda preset: preset.id)
def test_an_example_gives_the_same_readings(page, preset):
    ours, theirs = both_runs(page, preset.source, 5, 150)
    np.testing.assert_allclose(theirs["gauges"], ours.gauges.ravel(), atol=1e-4)


@pytest.mark.slow
def test_the_first_draw_of_each_level_gives_the_same_readings(page):
    levels = [draw["level"].id for draw in draws() if draw["seed"] == 0]
    for level in levels:
        ours, theirs = both_runs(page, kept_preset(level, 0).source, 5, 60)
        np.testing.assert_allclose(theirs["gauges"], ours.gauges.ravel(), atol=1e-4, err_msg=level)
    assert levels


def test_every_draw_of_the_atlas_is_accepted(page):
    texts = [kept_preset(draw["level"].id, draw["seed"]).source for draw in draws()]
    verdicts = page.evaluate(VERDICTS, [LANGUAGE, json.dumps(texts)])
    assert texts and [verdict.get("mistake") for verdict in verdicts] == [None] * len(texts)


def test_every_way_of_drawing_a_world_gives_the_same_readings(page):
    apparatus = "[apparatus]\ndevices = ['stage', 'any', 'any']\nticks = 20\ntravel = 6\n[gauges]"
    for seed, (layout, placement) in enumerate(
        [("stripes", "scatter"), ("patches", "regions"), ("patches", "tile")]
    ):
        text = (
            WHOLE.replace("count = 3", f"count = 3\nlayout = '{layout}'")
            .replace("count = 4", f"count = 7\ninverted = 0.5\nplacement = '{placement}'")
            .replace("[1, 1, 1, 1]", "[1, 1, 1, 1, 1, 1, 1]")
            .replace("[gauges]", apparatus)
            .replace("settle = 0", "settle = 9")
            .replace("width = 5", "width = 5\njitter = 20")
            .replace("u + region", "u + region_uniform + 0.1 * normal")
        )
        ours, theirs = both_runs(page, text, seed, 90)
        np.testing.assert_allclose(theirs["gauges"], ours.gauges.ravel(), atol=1e-4)


@pytest.mark.parametrize("method", ["euler", "rk4"])
def test_time_fluxes_and_each_method_give_the_same_bits(page, method):
    fields = {
        "u": {
            "rate": "laplacian(μ) + 0.1 * sin(x - t / a) + 0.1 * normal",
            "start": "0.1 * normal",
        },
        "v": {"rate": "div((1 + u^2) * grad(v) - vector(a, u) * v) + (mod(t, 0.3) < 0.1)"},
        "w": {"rate": "d_dx(v * d_dy(u)) + atan2(u, v) - w", "noise": 0.1, "limits": [-1, 0.1]},
    }
    fields["w"] |= {"compensated": True, "substeps": 1 if method == "rk4" else 3}
    more = {"definitions": {"µ": "u^3 - u - laplacian(u)"}, "parameters": {"a": 0.7}, "settle": 4}
    text = tomlkit.dumps(tables_of(fields, 0.01, 12, more=more, substeps=3, method=method))
    ours, theirs = both_runs(page, text, 0, 30, level=0)
    assert theirs["fields"] == ours.state.fields.reshape(3, -1).tolist()


def test_both_stop_a_checkerboard_unless_it_is_a_map(page):
    fields = {"u": ("laplacian(u) + u * (1 - u)", "0.1 * uniform")}
    ours, theirs = both_runs(page, tomlkit.dumps(tables_of(fields, 0.24)), 0, 600)
    assert "overshoots" in ours and "overshoots" in theirs["mistake"]
    ours, theirs = both_runs(page, tomlkit.dumps(tables_of(fields, 0.24, method="map")), 0, 600)
    assert theirs["fields"] == ours.state.fields.reshape(1, -1).tolist()


def test_both_give_the_same_hints(page):
    rates = ["sinc(u)", "arctan(u)", "laplace(u)", "time", "div(u)", "4 * laplacian(u)"]
    texts = [*map(preset_text, rates), preset_text("u").replace('"mine"', '"my world"')]
    verdicts = page.evaluate(VERDICTS, [LANGUAGE, json.dumps(texts)])
    assert [verdict["mistake"] for verdict in verdicts] == list(map(python_verdict, texts))


def test_regional_rules_are_declined_in_one_line(page):
    text = preset_text("-u", "[rules.own]\nregions = [0]\nfields.w = { rate = '-w' }")
    [verdict] = page.evaluate(VERDICTS, [LANGUAGE, json.dumps([text])])
    assert python_verdict(text) is None
    assert re.fullmatch(r"rules: needs Python\. .+", verdict["mistake"])


@pytest.mark.slow
def test_random_rules_give_the_same_bits(page):
    rng, compared = random.Random(4), 0
    while compared < 30:
        rate = expression(rng, 4)
        text = preset_text(rate).replace("dt = 0.1", f"dt = 0.01\nstencil = {rng.choice([5, 9])}")
        text = text.replace('rate = "-v"', 'rate = "u - v"\nstart = "normal"\nnoise = "a"')
        # Means and inputs are summed in another order, which may change the last bit.
        if python_verdict(text) or "mean" in rate:
            continue
        ours, theirs = both_runs(page, text, compared, 3, level=0)
        if isinstance(ours, str):
            assert "mistake" in theirs or "Set " in ours, rate
        else:
            compared += 1
            assert theirs["fields"] == ours.state.fields.reshape(2, -1).tolist(), rate
