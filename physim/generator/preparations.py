"""Finds preparations that a feedback policy meets, and that fixed schedules mostly miss."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from physim.arrays import Floats, Singles
from physim.engine.backends.kernel.stepper import Stepper
from physim.engine.ensemble import Ensemble, Starts
from physim.engine.world import World
from physim.generator.draw import Rejected
from physim.interface.tools import PREPARATION_STARTS
from physim.schema.instance import FEEDBACK_PERIOD, Feedback, FixedPreparation

# The first are those on which a policy is scored. The rest guard against their luck.
STARTS = 3 * PREPARATION_STARTS
_MOST_PREPARATIONS, _MOST_LOOPS = 2, 3
_LEAST_TICKS, _MOST_TICKS = 24, 240
_HOLDS = (16, 32, 64)
WINDOW = 16
# In units of the gauge's noise: the least half-width of a band, and the least spread of starts.
_NARROWEST, _LEAST_VARIETY = 1.0, 2.5
_LEVELS, _MUTATIONS = 3, 24


def find_preparations(
    world: World, subject: Callable[[int], object], threads: int | None = 1
) -> list[FixedPreparation]:
    """`subject` names what a gauge mostly reads. No two preparations are about the same."""
    ensemble, rng = Starts(world, threads).of("truth", STARTS), world.stream("preparations")
    idle = idle_readings(ensemble, _MOST_TICKS)
    found: list[FixedPreparation] = []
    for dial, gauge, way in _loops(ensemble, idle, subject):
        for level in _levels(idle[..., gauge]):
            witness = Feedback(dial=dial, gauge=gauge, level=round(level, 2), gain=10 * way)
            ticks = _deadline(ensemble, witness)
            if ticks and (goal := witnessed_by(ensemble, witness, ticks, idle, rng)):
                found.append(goal)
                break
        if len(found) == _MOST_PREPARATIONS:
            break
    if not found:
        raise Rejected("no preparation needs feedback")
    return found


def idle_readings(ensemble: Ensemble, ticks: int) -> Singles:
    """What doing nothing gives, for any preparation of up to so many ticks."""
    return ensemble.play(np.zeros((ticks + max(_HOLDS), ensemble.world.dials), np.float32))


def witnessed_by(
    ensemble: Ensemble, witness: Feedback, ticks: int, idle: Singles, rng: np.random.Generator
) -> FixedPreparation | None:
    """The preparation that this policy meets in so many ticks, if it takes feedback to meet it."""
    proposal = _proposal(ensemble, witness, ticks, idle)
    if proposal is None or _blind_pushing_passes(ensemble, proposal[0]):
        return None
    return None if _fixed_schedule_passes(ensemble, *proposal, rng) else proposal[0]


def _loops(
    ensemble: Ensemble, idle: Singles, subject: Callable[[int], object]
) -> list[tuple[int, int, float]]:
    """A dial, a gauge that differs between starts, and the sign of one's effect on the other."""
    world, loops = ensemble.world, {}
    noise = np.array([gauge.noise for gauge in world.wiring.gauges])
    low, high = np.quantile(idle[:, :8].mean(axis=1), [0.25, 0.75], axis=0)
    variety = (high - low) / 1.35 / noise
    if variety.max() < _LEAST_VARIETY:
        return []
    effects = np.zeros((world.dials, world.gauges))
    for dial, push in enumerate(np.eye(world.dials, dtype=np.float32)):
        if world.wiring.dials[dial].drive:
            up, down = (ensemble.part(0, 2).play(np.tile(u, (24, 1))) for u in (push, -push))
            effects[dial] = (up - down).mean(axis=(0, 1)) / noise
    promise = variety * np.minimum(np.abs(effects).max(axis=0), 3)
    for gauge in np.argsort(promise, kind="stable").tolist():
        dial = int(np.abs(effects[:, gauge]).argmax())
        if variety[gauge] >= _LEAST_VARIETY and abs(effects[dial, gauge]) > 0.3:
            # The most promising gauge on each subject is kept.
            loops[subject(gauge)] = dial, gauge, float(np.sign(effects[dial, gauge]))
    return sorted(loops.values(), key=lambda loop: -promise[loop[1]])[:_MOST_LOOPS]


def _levels(idle: Singles) -> list[float]:
    """Readings to aim at: amid those of the idle starts, but far from any that is scored."""
    resting = idle[:, 100:140].mean(axis=1, dtype=float)
    low, high = np.quantile(resting, [0.15, 0.85])
    levels, avoided = np.linspace(low, high, 21), list(resting[:PREPARATION_STARTS])
    for _ in range(_LEVELS):
        avoided.append(levels[np.abs(levels[:, None] - avoided).min(axis=1).argmax()])
    return [float(level) for level in avoided[PREPARATION_STARTS:]]


def steer(
    world: World, origin: Stepper, witness: Feedback, ticks: int, stop_within: float = 0.0
) -> tuple[Singles, Singles]:
    """The witness's moves, and the readings at rest after them. It may stop early on arriving."""
    stepper, arrivals = origin.fork(), 0
    moves = np.zeros((ticks + FEEDBACK_PERIOD, world.dials), np.float32)
    gauges = np.empty((FEEDBACK_PERIOD, world.gauges), np.float32)
    for tick in range(FEEDBACK_PERIOD, ticks + 1, FEEDBACK_PERIOD):
        stepper.fill(moves[tick - FEEDBACK_PERIOD : tick], gauges)
        reading = sum(gauges[:, witness.gauge].tolist()) / FEEDBACK_PERIOD
        moves[tick : tick + FEEDBACK_PERIOD, witness.dial] = witness.setting(reading)
        arrivals = arrivals + 1 if abs(reading - witness.level) < stop_within else 0
        if arrivals == 2:
            break
    return moves[:tick], stepper.advance(np.zeros((max(_HOLDS), world.dials), np.float32))


def _deadline(ensemble: Ensemble, witness: Feedback) -> int | None:
    """A little longer than the witness needs from all starts but one, so that time is short."""
    world, needs = ensemble.world, []
    near = 1.5 * world.wiring.gauges[witness.gauge].noise
    for origin in ensemble.origins:
        needs.append(len(steer(world, origin, witness, _MOST_TICKS, near)[0]))
        if needs.count(_MOST_TICKS) > 1:
            return None
    return min(_MOST_TICKS, max(_LEAST_TICKS, 8 * round(1.15 * sorted(needs)[-2] / 8 + 1)))


def _proposal(
    ensemble: Ensemble, witness: Feedback, ticks: int, idle: Singles
) -> tuple[FixedPreparation, Singles] | None:
    """A band round the witness's results, after the hold that suits it best, and its moves."""
    world, gauge = ensemble.world, witness.gauge
    runs = [steer(world, origin, witness, ticks) for origin in ensemble.origins]
    moves, after = (np.stack(parts) for parts in zip(*runs, strict=True))
    goals = []
    for hold in _HOLDS:
        results = after[:, hold - WINDOW : hold, gauge].mean(axis=1, dtype=float)
        untouched = idle[:, ticks + hold - WINDOW : ticks + hold, gauge].mean(axis=1, dtype=float)
        centre = float(np.median(results))
        # The band holds all results but the worst, with a margin.
        reach = 1.2 * float(np.sort(np.abs(results - centre))[-2])
        reach = max(reach, _NARROWEST * world.wiring.gauges[gauge].noise)
        hits = np.abs(untouched - centre) <= reach + 0.001
        if hits.mean() < 0.3 and not hits[:PREPARATION_STARTS].any():
            band = [round(centre - reach, 3), round(centre + reach, 3)]
            goal = FixedPreparation(
                channel=gauge,
                stat="mean",
                window=WINDOW,
                band=band,
                ticks=ticks,
                hold=hold,
                witness=witness,
            )
            goals.append((reach / hold**0.15, goal))
    return (min(goals, key=lambda pair: pair[0])[1], moves) if goals else None


def _blind_pushing_passes(ensemble: Ensemble, goal: FixedPreparation) -> bool:
    """Whether it is enough to push every dial, one way and then the other, until in the band."""
    world, contract, passes = ensemble.world, goal.contract(0), 0
    (low, high), rest = goal.band, np.zeros((goal.hold, world.dials), np.float32)
    for origin in ensemble.origins[:PREPARATION_STARTS]:
        stepper, gauges = origin.fork(), np.full((1, world.gauges), np.inf, np.float32)
        for tick in range(goal.ticks):
            way = (
                0 if low <= gauges[0, goal.channel] <= high else 1 if tick < goal.ticks // 2 else -1
            )
            stepper.fill(rest[:1] + way, gauges)
        passes += int(contract.passes(stepper.advance(rest)))
    return passes > PREPARATION_STARTS / 2


def _fixed_schedule_passes(
    ensemble: Ensemble, goal: FixedPreparation, moves: Singles, rng: np.random.Generator
) -> bool:
    """Whether any schedule that is tried brings most of the starts into the band.

    It tries the witness's own moves, steady pushes, and a full push followed by its opposite or by
    rest. Then it climbs from the best, changing one dial over one stretch at a time.
    """
    world, contract = ensemble.world, goal.contract(0)
    middle, reach = np.mean(goal.band), np.ptp(goal.band) / 2
    rest = np.zeros((goal.hold, world.dials), np.float32)

    def misses(schedule: Singles, starts: Ensemble) -> Floats:
        readings = starts.play(np.concatenate([schedule, rest]), goal.window)
        return np.asarray(np.abs(contract.measure(readings) - middle) / reach)

    best, record, scored = moves[0], -1.0, ensemble.part(0, PREPARATION_STARTS)
    planned = [moves.mean(axis=0), *moves[:3], *_schedules(goal, world.dials)]
    for number in range(len(planned) + _MUTATIONS):
        schedule = planned[number] if number < len(planned) else _mutated(best, goal, rng)
        missed = misses(schedule, scored)
        if (missed <= 1).mean() > 0.3 and (misses(schedule, ensemble) <= 1).mean() > 0.5:
            return True
        if (closeness := float((1 / (1 + missed**2)).mean())) > record:
            best, record = schedule, closeness
    return False


def _schedules(goal: FixedPreparation, dials: int) -> Iterator[Singles]:
    times, push = np.arange(goal.ticks) / goal.ticks, np.eye(dials)[goal.witness.dial]
    shapes: list[Floats] = [np.full(goal.ticks, level) for level in (0.3, 0.6, 1)]
    turns = product((0.25, 0.45, 0.6, 0.7, 0.8, 0.9), (-1, 0))
    shapes += [np.where(times < turn, 1, then) for turn, then in turns]
    for shape, sign in product(shapes, (1, -1)):
        yield np.outer(sign * shape, push).astype(np.float32)


def _mutated(schedule: Singles, goal: FixedPreparation, rng: np.random.Generator) -> Singles:
    changed = schedule.copy()
    dial = goal.witness.dial if rng.random() < 0.6 else rng.integers(schedule.shape[1])
    first, last = np.sort(rng.integers(-goal.ticks // 4, 5 * goal.ticks // 4, 2)).clip(0)
    changed[first : last + 1, dial] += rng.normal(0, 0.5)
    return changed.clip(-1, 1)
