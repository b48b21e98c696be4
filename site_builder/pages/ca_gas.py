"""The CA Gas page: the task, the game, films of the baselines and their scores."""

import json
from typing import Any

from site_builder.life import SCORES_FILE
from site_builder.media import Media
from site_builder.plan import Page, Scene, Site

FILM_SEED = 2  # Left alone, this soup launches gliders.
FILMED = ("idle", "random", "toggle", "planner")
DESCRIPTIONS = {
    "idle": "Never flips",
    "random": "Flips two random cells of the viewport",
    "stir": "Flips two random cells of the central 8×8",
    "toggle": "Flips the central cell, over and over",
    "planner": "Tries flips on copies, four generations ahead",
}


def pages(site: Site) -> list[Page]:
    context = {
        "game": Scene("ca-gas", film_baselines),
        "results": Scene("ca-gas-scores", chart_scores, reads=(SCORES_FILE,)),
        "descriptions": DESCRIPTIONS,
    }
    description = "Keep Conway's Game of Life busy and contained, with two flips a generation."
    return [Page("ca-gas.md", "CA Gas", "ca-gas.md.j2", context, description=description)]


def film_baselines(media: Media) -> dict[str, Any]:
    from physim.life import Settings, parse_pattern
    from physim.life.starts import NAMED_PATTERNS
    from site_builder.life.film import Animation, record

    settings, films = Settings(seed=FILM_SEED), {}
    for name in FILMED:
        moments, game = record(name, settings)
        animation = Animation(moments, settings)
        films[name] = {
            "film": media.film(f"{name}.mp4", animation.frames(), fps=20, crf=26),
            "poster": media.picture(f"{name}.png", animation.last_frame()),
            "reward": game.reward,
            "figures": game.figures(),
        }
    patterns = {name: parse_pattern(runs) for name, runs in NAMED_PATTERNS.items()}
    filmed = {name: film["figures"] for name, film in films.items()}
    return {
        "seed": FILM_SEED,
        "films": films,
        "starts": ["soup", *patterns, "empty"],
        "fields": Settings.model_json_schema()["properties"],
        "data": media.data("game.json", {"patterns": patterns, "filmed": filmed}),
    }


def chart_scores(media: Media) -> dict[str, Any]:
    import plotly.graph_objects as go

    from physim.life import Settings, play

    scores = json.loads(SCORES_FILE.read_text(encoding="utf-8"))["scores"]
    figure = go.Figure()
    for row, (name, score) in enumerate(scores.items()):
        rewards, mean = score["rewards"], score["mean"]
        figure.add_scatter(
            x=rewards,
            y=[row + 0.05 * (seed % 7) for seed in range(len(rewards))],
            mode="markers",
            marker={"color": "var(--series-1)", "opacity": 0.55, "size": 6},
            hovertemplate=f"{name}, seed %{{pointNumber}}: %{{x:.1f}}<extra></extra>",
        )
        figure.add_scatter(
            x=[mean],
            y=[row - 0.2],
            error_x={"array": [score["high"] - mean], "color": "var(--ink)"},
            marker={"color": "var(--ink)", "symbol": "diamond", "size": 7},
            hovertemplate=f"{name}, mean: %{{x:.1f}}<extra></extra>",
        )
    figure.update_layout(showlegend=False)
    figure.update_xaxes(type="log", title="Reward (logarithmic)", tickvals=[0.1, 1, 10, 100])
    figure.update_yaxes(
        tickvals=list(range(len(scores))),
        ticktext=list(scores),
        autorange="reversed",
        zeroline=False,
    )
    best_trivial = max(score["mean"] for name, score in scores.items() if name != "planner")
    return {
        "scores": scores,
        "tasks": len(scores["planner"]["rewards"]),
        "lead": scores["planner"]["mean"] / best_trivial,
        "toggling_nothing": play("toggle", Settings(start="empty")).reward,
        "figure": media.figure("scores.json", figure),
    }
