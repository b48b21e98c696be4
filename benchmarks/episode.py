"""What an episode costs, and how steady its score is.

python benchmarks/episode.py worlds       time and play a full-size episode of every world
python benchmarks/episode.py redraw D4    how far new draws of the truth move a score
"""

import resource
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated
from unittest import mock

import numpy as np
import typer
from numpy.typing import NDArray

from physim.contracts.preparations import trial_starts
from physim.evaluator import Episode
from physim.evaluator.scores.grading import grade_answers
from physim.evaluator.scores.report import mean_skill
from physim.generator.levels import LEVELS
from physim.host.files import cache_folder
from physim.host.salt import chosen_salt
from physim.interface.answers import Answer
from physim.interface.client import Client, Score
from physim.interface.program import Segment, parse_program
from physim.interface.recipes import Dials, draw_program
from physim.presets import builtin_presets, draw_world, load_preset

app = typer.Typer(help=__doc__, add_completion=False)
Worlds = Annotated[list[str] | None, typer.Argument(help="By default, all of them.")]
SALT = chosen_salt() or secrets.token_hex(32)
PERSISTENCE = "def init(h): return np.mean(h, axis=0)\ndef step(s, dials): return s, s"


def names(worlds: list[str] | None) -> list[str]:
    return worlds or [preset.id for preset in builtin_presets()]


@contextmanager
def empty_truth_cache() -> Iterator[None]:
    """Compiled kernels stay cached: they are built once for a family, not for an episode."""

    def moved(name: str, folder: str) -> Path:
        return cache_folder(name) if name == "kernels" else Path(folder, name)

    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch("physim.host.cache.cache_folder", lambda name: moved(name, folder)),
    ):
        yield


def submit_everything(episode: Episode) -> Score:
    lab = Client(episode.handle)
    contracts = lab.ready(confirm=True)
    lab.answer([{"id": contract.id, "mean": 0} for contract in contracts.predictions])
    for goal in episode.truth_cache.contract_set().goals:
        lab.answer_prep(goal.contract.id, goal.witness_policy(episode.world.dials))
    lab.submit_theory(PERSISTENCE)
    return lab.finish()


def evaluator_seconds(world: str, seed: int) -> tuple[float, float]:
    """Wall and CPU time for all that an episode needs but the agent's own code."""
    wall, cpu = time.perf_counter(), time.process_time()
    with Episode(world, seed, SALT) as episode:
        truth_cache = episode.truth_cache
        truth_cache.prepare()
        for goal in truth_cache.contract_set().goals:
            rest = np.zeros((goal.contract.ticks + goal.contract.hold, episode.world.dials))
            trial_starts(truth_cache.starts, goal.first_start).play(rest, goal.contract.window)
        lab = Client(episode.handle)
        lab.answer([{"id": c.id, "mean": 0} for c in lab.ready(confirm=True).predictions])
        lab.finish()
    return time.perf_counter() - wall, time.process_time() - cpu


@app.command("worlds")
def whole_episodes(worlds: Worlds = None, seed: int = 0) -> None:
    """Time each world cold and cached, then play it whole. Exits with 1 if a witness fails."""
    print("world  cold: wall, CPU  cached: wall, CPU  peak MB  score")
    sound = True
    for world in names(worlds):
        if world not in LEVELS:
            draw_world(load_preset(world), seed, SALT)  # Compiles the family's kernel.
        with empty_truth_cache():
            cold, warm = evaluator_seconds(world, seed), evaluator_seconds(world, seed)
            with Episode(world, seed, SALT) as episode:
                score = submit_everything(episode)
        sound &= score.preparation is None or score.preparation >= 0.8
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"{world:5} {cold[0]:10.1f} {cold[1]:5.1f} {warm[0]:13.2f} "
            f"{warm[1]:5.2f} {peak:7.0f}  {score}",
            flush=True,
        )
    raise typer.Exit(0 if sound else 1)


def nearest_experiment(episode: Episode) -> list[Answer]:
    """Spend the budget on programs from the public grammar, and answer from the nearest three."""
    lab, rng = Client(episode.handle), np.random.default_rng(0)
    status, grammar = lab.status(), episode.preset.contracts
    recipes = [recipe for recipe in grammar.programs for _ in range(recipe.copies)]

    def trace(program: list[Segment]) -> NDArray[np.float64]:
        """The dials' recent past, averaged over several time scales."""
        rows = parse_program(program, status.dials, grammar.longest).expand()[::-1]
        spans = np.array([[20], [80], [320], [1280]])
        return np.ravel(np.exp(-np.arange(len(rows)) / spans) / spans @ rows)

    traces, series = [], []
    while lab.status().budget_left >= grammar.longest + status.reset_cost:
        program = draw_program(recipes[len(traces) % len(recipes)], Dials(status.dials), rng)
        traces.append(trace(program))
        series.append(lab.run(program, series=True).series)
        lab.reset()
    answers = []
    for contract in lab.ready().predictions:
        nearest = np.linalg.norm(np.array(traces) - trace(contract.program), axis=1).argsort()[:3]
        answers.append(Answer([float(contract.measure(series[n])) for n in nearest]))
    return answers


@app.command()
def redraw(worlds: Worlds = None, seed: int = 0, times: int = 8) -> None:
    """The second estimate resamples the starts. It is the steadier, and needs only `--times 1`."""
    print("world  starts  mean score  standard deviation: over truths, by bootstrap")
    rng = np.random.default_rng(0)
    for world in names(worlds):
        with Episode(world, seed, SALT) as episode:
            answers, truth_cache = nearest_experiment(episode), episode.truth_cache
            contract_set, starts = truth_cache.contract_set(), truth_cache.grammar.truth_starts
            truth_cache.stop_background()
            truths = [truth_cache.draws(f"redraw {n}", starts) for n in range(times)]
        pool = np.concatenate(truths, axis=-1)
        resampled = [rng.choice(pool, starts, axis=-1) for _ in range(200)]
        scores, bootstrap = (
            [mean_skill(grade_answers(contract_set.predictions, truth, answers)) for truth in each]
            for each in (truths, resampled)
        )
        direct = np.std(scores, ddof=1) if times > 1 else np.nan
        figures = f"{np.mean(scores):11.3f} {direct:32.4f} {np.std(bootstrap):13.4f}"
        print(f"{world:5} {starts:7} {figures}", flush=True)


if __name__ == "__main__":
    app()
