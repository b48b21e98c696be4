"""Formulas that Python and the browser must treat alike."""

VALUES = {"changes": 120, "area": 16, "population": 7, "generations": 50, "flips": 0}

WORKED = {
    "changes / area": 7.5,
    " (changes - flips)\n/ area ** 0.5 ": 30,
    "changes - area - population": 97,
    "-2 ** 2 + 2 ** -1 + 2 ** 2 ** 0": -1.5,
    "-changes // population + -changes % population": -12,
    "changes % -population + 1 // 0.1": 3,
    "1e2 + .5 + 2. * +generations": 200.5,
    "population * 0.5 ** area": 7 / 65536,
    "changes / flips": 0,
    "1 + changes % flips": 0,
    "1 + (-area) ** 0.5": 0,
    "1 + 1 / (1e308 * changes)": 0,
}

REFUSED = {
    "": "not complete arithmetic",
    "changes /": "not complete arithmetic",
    "(changes": "not complete arithmetic",
    "changes area": "not complete arithmetic",
    "007": "not complete arithmetic",
    "chnages / area": "unknown name 'chnages'",
    "changes ^ 2": "Write a power as **",
    "print('hello')": "is not arithmetic",
    "abs(changes)": "unknown name 'abs'",
    "changes(area)": "arithmetic",
    "changes.area": "arithmetic",
    "changes if area else 1": "unknown name 'if'",
    "True": "unknown name 'True'",
    "0x10": "unknown name",
    "1j": "unknown name",
    "...": "arithmetic",
    "changes < area": "'<' is not arithmetic",
    "<b>area</b>": "'<' is not arithmetic",
    "9 ** 9 ** 9": "too large",
    "(changes ** 8) ** 8": "too large",
    "changes ** area": "could be huge",
    "1e999": "too large",
    "changes / (1 - 1)": "divides by zero",
    "-" * 150 + "1": "nested more than 100",
    "1+" * 300 + "1": "limit of 400 characters",
}
