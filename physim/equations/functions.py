"""The functions that an expression may call."""

from physim.errors import suggestion

STENCILS = ("laplacian", "d_dx", "d_dy", "grad", "div")
MEANS = ("region_mean", "lattice_mean")
ELEMENTARY = ("exp", "log", "sqrt", "abs", "sin", "cos", "tanh", "atan", "floor")
DERIVED = {
    "ln": "log(a)",
    "log10": "log(a) / log(10)",
    "pow": "a^b",
    "tan": "sin(a) / cos(a)",
    "asin": "2 * atan(a / (1 + sqrt(1 - a^2)))",
    "acos": "2 * atan(1) - asin(a)",
    "atan2": "where(b == 0, 2 * atan(1) * sign(a), "
    "atan(a / (b + (b == 0))) + 4 * atan(1) * (b < 0) * (1 - 2 * (a < 0)))",
    "cosh": "(exp(a) + exp(-a)) / 2",
    "sinh": "tanh(a) * cosh(a)",
    "sech": "1 / cosh(a)",
    "sign": "(a > 0) - (a < 0)",
    "heaviside": "(1 + sign(a)) / 2",
    "ceil": "-floor(-a)",
    # The last term mends a quotient that was rounded to just under a whole number.
    "mod": "a - b * floor(a / b) - b * (abs(a - b * floor(a / b)) >= abs(b))",
}
"""Functions of a, or of a and b, that are written in the others."""
FUNCTIONS = {
    **dict.fromkeys((*ELEMENTARY, *DERIVED, *STENCILS, *MEANS), 1),
    **dict.fromkeys(("min", "max", "pow", "atan2", "mod", "vector", "dot"), 2),
    "where": 3,
}
"""How many arguments each takes."""
LEAST_LETTERS_TO_GUESS = 6
"""A shorter name that is like a function's is more often another function than a slip."""
OTHER_SPELLINGS = {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2")},
    **{"minimum": "min", "maximum": "max", "sgn": "sign", "step": "heaviside", "lap": "laplacian"},
    **{"gradient": "grad", "divergence": "div", "dx": "d_dx", "dy": "d_dy"},
}


def function_hint(name: str) -> str:
    """What to say of a name that is none of them."""
    if (known := OTHER_SPELLINGS.get(name.lower(), name.lower())) in FUNCTIONS:
        return f" Write {known}"
    if len(name) >= LEAST_LETTERS_TO_GUESS and (hint := suggestion(name, STENCILS + MEANS)):
        return hint
    return f" If it is a number, put * after it. The functions are {', '.join(sorted(FUNCTIONS))}"
