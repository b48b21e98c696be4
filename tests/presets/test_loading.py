import re

import pytest

import physim
from physim.presets import builtin_presets, draw_world

SIZES = """D0 24 6 24 2, D1 24 6 32 4, D2 24 6 36 4, D3 30 8 48 8, D4 32 10 60 10,
C0 64 6 30 2, C1 96 8 36 4, C2 96 8 40 4, C3 96 8 40 4, C4 96 8 40 4,
B0a 96 8 40 4, B0b 96 8 40 4, B0 96 8 40 4, B1 96 8 40 4, B2 96 8 40 4,
E0 96 8 40 4, E1 96 8 40 4, E2 96 8 40 4"""


def edited(tmp_path, world, key, line):
    """A copy of a preset, with the first line that sets `key` replaced."""
    source, count = re.subn(
        rf"^{key} = .*$", lambda _: line, physim.load_preset(world).source, count=1, flags=re.M
    )
    assert count == 1
    path = tmp_path / "mine.toml"
    path.write_text(source, encoding="utf-8")
    return path


def test_the_eighteen_worlds_have_their_published_sizes():
    presets = builtin_presets()
    sizes = [f"{p.id} {p.side} {p.dials.count} {p.gauges.count} {p.gauges.dead}" for p in presets]
    assert sizes == [size.strip() for size in SIZES.split(",")]
    assert min(preset.budget for preset in presets) >= 25_000


@pytest.mark.parametrize(("typed", "meant"), [("DO", "D0"), ("c44", "C4"), ("d_3", "D3")])
def test_an_unknown_id_suggests_the_nearest(typed, meant):
    with pytest.raises(physim.PhysimError, match=f"Did you mean {meant}"):
        physim.load_preset(typed)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_copy_saved_on_windows_is_the_same_world(tmp_path, encoding):
    path = tmp_path / "copy.toml"
    path.write_bytes(physim.load_preset("D2").source.replace("\n", "\r\n").encode(encoding))
    assert physim.load_world(path, 3).fingerprint == physim.load_world("d2", 3).fingerprint


@pytest.mark.parametrize(
    ("key", "line", "message"),
    [
        ("side", 'side = "96"', "side: must be a valid integer"),
        ("side", "side = true", "side: must be a valid integer"),
        ("side", "side = 1000000", "side: must be less than or equal to 512"),
        ("side", "", "side: is missing"),
        ("side", "sied = 96", "sied: unknown key. Did you mean side?"),
        ("side", "side = = 96", "not valid TOML"),
        ("side", "side = " + "[" * 5000, "nested too deeply|not valid TOML"),
        ("side", "side = 96\n#" + "x" * 1_100_000, "over the limit"),
        ("side", 'side = 96\nfolder = "/"', "folder: unknown key"),
        ("format", "format = 2", "format: this physim reads format 1"),
        ("id", 'id = "../x"', "id: "),
        ("family", 'family = "wave"', "family: .* Did you mean waves?"),
        ("family", 'family = "counting"', "family: .* defines no FAMILY"),
        ("family", 'family = "absent.py"', "family: .*cannot be read"),
        ("law", 'law = "waves.pace"', "law: .* Did you mean pacing?"),
        ("diffusion", "diffusion = nan", "parameters.diffusion: must be finite"),
        ("diffusion", "diffusion = [0.7, 2]", "parameters.diffusion: .* stable"),
        ("diffusion", "diffusion = [0.8, 0.7]", "parameters.diffusion: the low end"),
        ("diffusion", 'diffusion = "0.7"', "parameters.diffusion: must be a number"),
        ("diffusion", "difusion = 0.7", "'difusion'. Did you mean diffusion?"),
        ("diffusion", "", "parameters.diffusion: is missing"),
        ("strength", "strength = 50", "dials.strength: .* unstable"),
        ("inverted", "inverted = inf", "dials.inverted: "),
        ("dead", "dead = 40", "gauges.dead: must be fewer"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_preset_gets_one_line_that_names_the_key(tmp_path, key, line, message):
    with pytest.raises(physim.PhysimError, match=message) as error:
        physim.load_preset(edited(tmp_path, "C4", key, line))
    assert "mine.toml" in str(error.value)
    assert "\n" not in str(error.value)


def test_unhealthy_draws_are_replaced_the_same_way_every_time(tmp_path):
    preset = physim.load_preset(edited(tmp_path, "D0", "coupling", "coupling = [0.4, 1.5]"))
    worlds = [draw_world(preset, seed) for seed in range(8)]
    assert sum(world.redraws for world in worlds) > 0
    assert min(world.parameters["coupling"] for world in worlds) > 0.95
    assert [draw_world(preset, seed).fingerprint for seed in range(8)] == [
        world.fingerprint for world in worlds
    ]


def test_a_preset_with_no_healthy_draw_says_why(tmp_path):
    with pytest.raises(physim.PhysimError, match="neither branch"):
        physim.load_world(edited(tmp_path, "D0", "coupling", "coupling = 0.2"))


@pytest.mark.parametrize("seed", [-1, 1.5, "3", True, 2**64])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(physim.PhysimError, match="seed: "):
        physim.load_world("D0", seed)
