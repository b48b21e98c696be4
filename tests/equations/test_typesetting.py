import pytest

from physim.presets import draw_world, parse_preset, revealing
from tests.equations.support import preset_text


@pytest.mark.parametrize(
    ("name", "product"),
    [
        ("k1", r"k_{1} \, v"),
        ("harm_v_2", r"\text{harm}_{v,2} \cdot v"),
        ("most_growth_rate", r"\text{most growth rate} \cdot v"),
    ],
)
def test_a_name_never_looks_like_a_product(name, product):
    preset = parse_preset(preset_text(f"{name} * v", f'[definitions]\n{name} = "a"'))
    assert preset.physics.equations[0] == rf"\partial_t u = {product}"


def test_limits_are_printed_with_the_rate_that_they_bound():
    preset = parse_preset(preset_text("a", "limits = [1e-6, 3]"))
    u, v = preset.physics.equations
    assert "clipped" not in u and v.endswith(r"\text{clipped to } [{10^{-6}}, {3}]")
    assert "dv/dt = -v, clipped to [1e-06, 3]" in revealing.text(preset, draw_world(preset, 0))
