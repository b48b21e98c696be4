"""Which episodes a run holds, and how it takes up those that its folder has already."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from physim.environments.protocol import Environment
from physim.errors import PhysimError, quoted
from physim.runs.execution.agent_spec import AgentSpec
from physim.runs.execution.job import EpisodeJob
from physim.runs.execution.selection import Seeds
from physim.runs.execution.servers import with_server
from physim.runs.records.folder import STARTED, read_record, record_path, records_by, update_layout
from physim.runs.records.record import Record, Status

_SAME_AGENT = {"entry": "another agent of this name", "options": "other options"}
_SAME_WORLD = {
    "suite": "another --suite",
    "salt_fingerprint": "another salt (unset PHYSIM_SALT to carry on under it)",
    "world_version": "another version of the world",
    "scoring_version": "another version of the scoring",
    "world_digest": "another preset or other settings",
    "tools_off": "other tools",
}


@dataclass(frozen=True)
class Plan:
    agents: list[AgentSpec]
    environments: list[Environment]
    seeds: Seeds
    folder: Path
    salt: str = field(default="", repr=False)
    timeout: float | None = None
    retry_failed: bool = False
    """Also call the agent again in the episodes in which it failed."""
    allow_changed: bool = False
    """Carry on although an agent's code or server has changed."""
    suite: str | None = None
    fewer_seeds: Mapping[str, Seeds] = field(default_factory=dict)
    """For worlds that play only some of `seeds`."""

    def __len__(self) -> int:
        return len(self.agents) * sum(len(self.seeds_of(each.id)) for each in self.environments)

    def seeds_of(self, world: str) -> Seeds:
        return self.fewer_seeds.get(world, self.seeds)

    def job(self, agent: AgentSpec, environment: Environment, seed: int) -> EpisodeJob:
        scale = environment.conditions.get("budget_scale", 1)
        path = record_path(self.folder.absolute(), agent.name, environment.id, seed, scale)
        suite = self.suite if scale == 1 else None
        return EpisodeJob(agent, environment, seed, self.salt, path, suite, self.timeout)

    def batches(self) -> Iterator[list[EpisodeJob]]:
        """The jobs that share a truth. Seed by seed, so that a short run covers every world."""
        for seed in self.seeds:
            for environment in self.environments:
                if seed in self.seeds_of(environment.id):
                    yield [self.job(agent, environment, seed) for agent in self.agents]

    def records(self) -> dict[Path, Record]:
        paths = (job.path for batch in self.batches() for job in batch)
        return {path: read_record(path) for path in paths if path.exists()}

    def is_settled(self, record: Record) -> bool:
        if record.status == "agent_failed":
            return record.finished or not self.retry_failed
        return record.status == "ok"


def resumed(plan: Plan) -> tuple[Plan, Counter[Status]]:
    """The plan as it goes on from its folder, and how its settled episodes ended.

    It is an error if a name in the folder stands for another experiment, on any seed.
    """
    update_layout(plan.folder)
    tally, agents = Counter[Status](), []
    for agent in plan.agents:
        models = (plan.job(agent, each, 0).record("ok") for each in plan.environments)
        expected = {(each.world, each.budget_scale): each for each in models}
        pools: dict[str, str | None] = {}
        servers: dict[str, str | None] = {}
        for path, record in records_by(plan.folder, agent.name):
            _check_same(path, record, next(iter(expected.values())), _SAME_AGENT)
            if record.agent_digest:
                pools[record.agent_digest] = record.pooled_with
            if record.server:
                servers[record.server] = record.first_server
            if model := expected.get((record.world, record.budget_scale)):
                _check_same(path, record, model, _SAME_WORLD)
                is_wanted = path.suffix != STARTED and record.seed in plan.seeds_of(record.world)
                tally[record.status] += is_wanted and plan.is_settled(record)
        served = with_server(agent, servers, plan.folder, plan.allow_changed)
        agents.append(_continuing(served, pools, plan))
    return replace(plan, agents=agents), +tally


def _check_same(path: Path, record: Record, expected: Record, keys: Mapping[str, str]) -> None:
    for key, what in keys.items():
        if (was := getattr(record, key)) != (now := getattr(expected, key)):
            raise PhysimError(
                f"{path}: was played with {what}: its {key} is {quoted(was)}, not {quoted(now)}. "
                "Give another --out or --name."
            )


def _continuing(agent: AgentSpec, pools: Mapping[str, str | None], plan: Plan) -> AgentSpec:
    """`pools` has each digest that played under the agent's name, with the one that it joined."""
    if not pools or agent.digest is None:
        return agent
    if agent.digest in pools:
        return replace(agent, pooled_with=pools[agent.digest])
    if not plan.allow_changed:
        raise PhysimError(
            f"The code of {agent.name} has changed since it played in {plan.folder}. Give another "
            "--out or --name, or add --allow-changed to pool the old and the new."
        )
    digest, joined = min(pools.items())
    return replace(agent, pooled_with=joined or digest)
