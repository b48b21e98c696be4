"""One episode's result."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Status = Literal["ok", "agent_failed", "infrastructure_failed"]
Kind = Literal["agent", "reference", "check"]


class Record(BaseModel):
    """One episode's result. It holds no salt, no key and no draw of the truth."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, strict=True)

    format: Literal["physim-record"] = "physim-record"
    version: int = 2
    agent: str
    entry: str
    """The built-in name or `module:callable` that played under the name in `agent`."""
    kind: Kind
    options: dict[str, Any] = {}
    briefed: bool = False
    shell: bool = False
    """Whether the agent had a shell, or may have had one, and not the lab alone."""
    confinement: Literal["bubblewrap", "landlock", "none"] | None = None
    """What kept the world from the agent's own process, if physim started one."""
    agent_digest: str | None = None
    """Of the code of a user's own agent."""
    pooled_with: str | None = None
    """The digest of earlier code, if the user insisted that this is the same agent."""
    server: str | None = None
    """A digest of the address at which the agent's model was served."""
    first_server: str | None = None
    """That of the first server under this name. Another joins it only if the user insists."""
    suite: str | None = None
    track: str | None = None
    tools_off: list[str] = []
    budget_scale: float = 1.0
    world: str
    world_version: int
    world_digest: str
    """Of the preset or the level."""
    draw_digest: str | None = None
    """Of the world that this seed and salt drew from it. Releases before 0.3 kept none."""
    scoring_version: int
    package_version: str
    seed: int
    salt_fingerprint: str | None
    status: Status
    error: str | None = None
    attempts: int = 1
    """How often the episode was begun. Each attempt carries on where the last one stopped."""
    finished: bool = False
    """Whether the agent itself ended the episode. Its score then stands, whatever came after."""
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
    findings: list[dict[str, Any]] = []
    """The `name`, `kind` and `skill` of each mechanism, and whether `explored` and `found`."""
    mechanisms: list[dict[str, Any]] = []
    """Release 0.2's findings, by a rule that a blind guess often met. No report shows them."""
    bounded: dict[str, float] = {}
    """The parts of the bounded reward."""
    ticks_used: int = 0
    budget: int | None = None
    confined: bool | None = None
    """Whether the code that the agent submitted was."""
    seconds: float = 0.0
    details: dict[str, bool | int | float | str | None] = {}
    """The numbers and short texts that the agent returned. The story has all that it returned."""

    @property
    def is_scored(self) -> bool:
        return self.status != "infrastructure_failed"

    @property
    def is_refused(self) -> bool:
        """Whether the model's provider would not let it go on."""
        return self.details.get("stopped") == "refused"

    @property
    def mechanisms_found(self) -> int:
        return sum(bool(finding.get("found")) for finding in self.findings)

    @property
    def mechanisms_tested(self) -> int:
        return sum(finding.get("found") is not None for finding in self.findings)

    @property
    def lacks_findings(self) -> bool:
        return bool(self.mechanisms) and not self.findings

    def has_draw_of(self, other: "Record") -> bool:
        """Of two records of one world, seed and salt: whether nothing shows that they differ."""
        return len({self.draw_digest, other.draw_digest} - {None}) < 2

    @property
    def tokens(self) -> float | None:
        """In and out, if the agent returned them."""
        counts = map(self.details.get, ("input_tokens", "output_tokens"))
        return sum(count for count in counts if isinstance(count, int | float)) or None
