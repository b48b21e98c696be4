"""One episode's result."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Status = Literal["ok", "agent_failed", "infrastructure_failed"]
Kind = Literal["agent", "reference", "check"]


class Record(BaseModel):
    """One episode's result. It holds neither the salt nor the truth."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, strict=True)

    format: Literal["physim-record"] = "physim-record"
    version: int = 1
    agent: str
    entry: str
    """The built-in name or `module:callable` that played under the name in `agent`."""
    kind: Kind
    options: dict[str, Any] = {}
    briefed: bool = False
    world: str
    world_version: int
    world_digest: str
    scoring_version: int
    package_version: str
    seed: int
    salt_fingerprint: str | None
    status: Status
    error: str | None = None
    attempts: int = 1
    prediction: float | None = None
    preparation: float | None = None
    theory: float | None = None
    reward: float | None = None
    """The score of an environment other than the worlds."""
    answered: int | None = None
    questions: int | None = None
    coverage: float | None = None
    strata: dict[str, float] = {}
    theory_on_contracts: float | None = None
    ticks_used: int = 0
    budget: int | None = None
    confined: bool | None = None
    seconds: float = 0.0
    details: dict[str, bool | int | float | str | None] = {}
    """The numbers and short texts that the agent returned. The story has all that it returned."""
