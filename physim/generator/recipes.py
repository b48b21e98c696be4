"""The public recipes from which G1 to G5 draw their programs and questions."""

from physim.interface.grammar import Grammar

_PUSH = {"level": [0.2, 1], "count": [1, 2], "flip": 0.3}
_HARD = {"level": [0.7, 1], "count": [1, 2], "flip": 0.2}
_TOGETHER = {"level": [0.85, 1], "count": [2, 3], "flip": 0.1}
_RECIPES = [
    ("rest", [{"ticks": [200, 400]}]),
    ("sustained", [{"ticks": [200, 550], **_PUSH}]),
    ("sustained", [{"ticks": [300, 600], **_HARD, "level": [-1, -0.2], "to": [0.2, 1]}]),
    ("pulse", [{"ticks": [150, 200]}, {"ticks": [20, 120], **_HARD}, {"ticks": [30, 150]}]),
    ("pulse", [{"ticks": [140, 350], **_PUSH}, {"ticks": [60, 250]}]),
    ("pulse", [{"ticks": [300, 600], **_HARD, "period": [70, 220], "width": [20, 60]}]),
    ("history", [{"ticks": [160, 350], **_HARD}, {"ticks": [40, 200], **_PUSH, "dials": "others"}]),
    (
        "history",
        [
            {"ticks": [150, 300], **_HARD},
            {"ticks": [30, 200]},
            {"ticks": [20, 120], "level": [0.3, 1], "dials": "same", "flip": 0.3},
        ],
    ),
    (
        "history",
        [
            {"ticks": [120, 250], **_HARD},
            {"ticks": [60, 200], **_HARD, "dials": "others"},
            {"ticks": [20, 200], **_PUSH},
        ],
    ),
    ("law", [{"ticks": [250, 600], **_TOGETHER}]),
    ("law", [{"ticks": [250, 500], **_TOGETHER}, {"ticks": [30, 200], **_PUSH}]),
    ("law", [{"ticks": [250, 500], **_TOGETHER}, {"ticks": [30, 200]}]),
]

GRAMMAR = Grammar.model_validate(
    {
        "programs": [{"stratum": stratum, "steps": steps} for stratum, steps in _RECIPES],
        "questions": [
            {"stat": "mean", "window": 20},
            {"stat": "mean", "window": 100},
            {"stat": "sd", "window": 200},
            {"stat": "first_crossing", "window": 200},
        ],
        # The shape of a preparation, for agents that rehearse. Real ones are met by feedback.
        "preparations": [
            {"steps": [{"ticks": [40, 200], **_PUSH}], "hold": 32, "window": 16},
            {"steps": [{"ticks": [20, 80], **_HARD}] * 2, "hold": 64, "window": 16},
        ],
        "truth_starts": 64,
    }
)
