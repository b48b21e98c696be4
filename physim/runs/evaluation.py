"""From what a user names to a plan, for `physim eval` and `physim.evaluate` alike."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from physim.environments import environment_of
from physim.environments.protocol import Agent, Environment
from physim.environments.worlds import WorldEnvironment
from physim.errors import PhysimError
from physim.host.console import say
from physim.host.files import data_folder, dated_name
from physim.host.salt import keep_salt, named_salt, only_salt, salt_fingerprint
from physim.interface.tools import TOOLS_NOT_IN_0_1
from physim.runs.execution.agent_spec import AgentSpec
from physim.runs.execution.agents import choose_agents
from physim.runs.execution.command_spec import command_spec
from physim.runs.execution.plan import Plan
from physim.runs.execution.progress import run_with_progress
from physim.runs.execution.selection import Seeds, parse_scales, parse_seeds, parse_worlds
from physim.runs.records.folder import first_records, records_by
from physim.runs.reports.results import Results
from physim.runs.suites import Suite, is_private, suite_named

Names = str | Path | Iterable[str | Path]


def evaluate(
    agent: Agent | str | Iterable[Agent | str] = (),
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **choices: Any,
) -> Results:
    """Play agents as `physim eval` does, and return their results.

    An agent may be a function defined in a notebook's cell. Without `out`, a new folder is made.
    The other keywords are those of `plan_run`: `worlds`, `seeds`, `suite`, `options` and so on.
    """
    agents = [agent] if isinstance(agent, str) or not isinstance(agent, Iterable) else agent
    plan = plan_run(agents, Path(out or data_folder("runs") / dated_name()), **choices)
    if not out:
        say(f"Records go to {plan.folder}. To resume, pass that as `out`.")
    run_with_progress(plan, workers, scheduler)
    return Results(plan.records())


def plan_run(
    agents: Iterable[Agent | str | AgentSpec],
    out: Path,
    *,
    command: str | None = None,
    worlds: Names | None = None,
    seeds: str | int | Iterable[int] | None = None,
    suite: str | None = None,
    salt: str | None = None,
    options: dict[str, Any] | None = None,
    name: str | None = None,
    settings: str | dict[str, Any] | None = None,
    without: Names = (),
    budget_scale: str | float | Iterable[float] = 1.0,
    timeout: float | None = None,
    retry_failed: bool = False,
    allow_changed: bool = False,
    unconfined: bool = False,
) -> Plan:
    if timeout is not None and not 0 < timeout <= 1e6:
        raise PhysimError("--timeout: must be above 0, and at most 1,000,000 seconds")
    fixed = None if suite is None else suite_named(suite)
    if worlds is None and fixed is None:
        raise PhysimError("Name the --worlds to play, or a --suite such as quick-1.")
    conditions: dict[str, Any] = {"tools_off": _joined(without)} if without else {}
    budgets = [{"budget_scale": x} if x != 1 else {} for x in parse_scales(budget_scale)]
    if fixed and conditions:
        raise PhysimError(f"--suite: {fixed.name} has all tools on")
    named = _joined(fixed.versions if fixed and worlds is None else worlds or "")
    chosen_seeds = parse_seeds("0-9" if seeds is None else seeds)

    def worlds_under(**changes: Any) -> list[Environment]:
        return [w for each in budgets for w in parse_worlds(named, settings, **changes, **each)]

    chosen = worlds_under(**conditions)
    agents = [*agents, *([] if command is None else [command_spec(command)])]
    specs = choose_agents(agents, type(chosen[0]), options, name, out, not unconfined)
    may_lose_tools = isinstance(chosen[0], WorldEnvironment) and not (without or fixed)
    if may_lose_tools and any(_is_from_0_1(out, spec.name) for spec in specs):
        say(f"Release 0.1 began this run, so {', '.join(TOOLS_NOT_IN_0_1)} stay off.")
        chosen = worlds_under(tools_off=TOOLS_NOT_IN_0_1)
    if (salt := named_salt(salt)) is None:
        salt = _salt_of_run(out, specs, chosen)
    if chosen[0].is_salted:
        keep_salt(salt)
    plan = Plan(specs, chosen, chosen_seeds, out, salt, timeout, retry_failed, allow_changed)
    return _within(fixed, plan, seeds is None) if fixed else plan


def _within(suite: Suite, plan: Plan, all_seeds: bool) -> Plan:
    """The plan under the suite's conditions. Its worlds and seeds may choose a part."""
    by_world, released = {}, {record.world: record.world_digest for record in suite.baselines()}
    for world in plan.environments:
        # A preset file may claim any id and version, so the name that was given must be the id.
        given = getattr(world.settings, "world", world.id)
        if suite.versions.get(world.id) != world.version or given.lower() != world.id.lower():
            raise PhysimError(f"--suite: {given}, version {world.version}, is not in {suite.name}")
        if released.get(world.id, world.digest) != world.digest:
            raise PhysimError(f"--suite: the preset of {given} is not that of {suite.name}")
        seeds = [seed for seed in suite.seeds[world.id] if all_seeds or seed in plan.seeds]
        by_world[world.id] = Seeds(tuple(range(seed, seed + 1) for seed in seeds))
    union = {seed for seeds in by_world.values() for seed in seeds}
    if not all_seeds and len(union) < len(plan.seeds):
        most = max((suite.seeds[world] for world in by_world), key=len)
        raise PhysimError(f"--seeds: those of {suite.name} are among {most[0]}-{most[-1]}")
    agents, limits = list(plan.agents), {"max_turns": suite.max_turns, "max_tokens": None}
    for place, agent in enumerate(agents):
        if agent.entry == "llm":
            if any(agent.options.get(key, limit) != limit for key, limit in limits.items()):
                raise PhysimError(f"--option: {suite.name} fixes max_turns and max_tokens")
            agents[place] = replace(agent, options=agent.options | limits)
    if plan.salt and plan.salt != suite.salt:
        say(f"Under a salt of your own, this is a private copy of {suite.name}.")
    plan = replace(plan, agents=agents, seeds=parse_seeds(union), fewer_seeds=by_world)
    return replace(plan, salt=plan.salt or suite.salt, suite=suite.name)


def _salt_of_run(folder: Path, agents: list[AgentSpec], worlds: list[Environment]) -> str:
    """That of the folder's episodes which are most like these, or "" if they are public."""
    names, ids = {agent.name for agent in agents}, {world.id for world in worlds}
    played = [r for r in first_records(folder) if environment_of(r.world).is_salted]
    own = [record for record in played if record.agent in names]
    alike = [record for record in own if record.world in ids] or own or played
    salts = {r.salt_fingerprint if is_private(r.salt_fingerprint) else None for r in alike}
    if salt := only_salt(salts, folder) if worlds[0].is_salted else "":
        say(f"Carrying on under this run's salt, {salt_fingerprint(salt)}.")
    return salt


def _is_from_0_1(folder: Path, agent: str) -> bool:
    records = (record for _, record in records_by(folder, agent))
    of_worlds = (record for record in records if environment_of(record.world) is WorldEnvironment)
    alike = takewhile(lambda record: record.tools_off == TOOLS_NOT_IN_0_1, of_worlds)
    return any(record.version == 1 for record in alike)


def _joined(names: Names) -> str:
    return str(names) if isinstance(names, str | Path) else ",".join(map(str, names))
