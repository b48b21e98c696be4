"""Which agents and baselines a report shows, and what it calls them."""

from collections.abc import Collection, Iterable, Mapping

from physim.errors import PhysimError, quoted, suggestion
from physim.runs.records.folder import MAX_NAME


def choose_names(
    known: Collection[str], only: Iterable[str], labels: Mapping[str, str]
) -> dict[str, str]:
    """The name under which each chosen agent appears. `only` may use labels too."""
    for agent, label in labels.items():
        _check_known("--label", agent, known)
        if not 0 < len(label.strip()) <= MAX_NAME:
            raise PhysimError(f"--label: must have 1 to {MAX_NAME} characters")
    names = {agent: labels.get(agent, agent) for agent in known}
    agents = {label: agent for agent, label in labels.items()} | {agent: agent for agent in known}
    # A name with options has commas of its own.
    wanted = [name for text in only for name in ([text] if text in agents else _split(text))]
    for name in wanted:
        _check_known("--only", name, agents)
    chosen = {agents[name]: names[agents[name]] for name in wanted} or names
    if len(set(chosen.values())) < len(chosen):
        raise PhysimError("--label: two agents would have the same name")
    return chosen


def parse_labels(pairs: Iterable[str]) -> dict[str, str]:
    """From AGENT=LABEL. A name with options has = of its own, so the last one counts."""
    labels = {}
    for pair in pairs:
        agent, equals, label = pair.rpartition("=")
        if not equals:
            raise PhysimError(f"--label: {quoted(pair)} is not of the form AGENT=LABEL")
        labels[agent.strip()] = label.strip()
    return labels


def _split(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()] or [text]


def _check_known(flag: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        advice = suggestion(name, known) or f" There are {quoted(', '.join(sorted(known)), 400)}."
        raise PhysimError(f"{flag}: no agent {quoted(name)}.{advice}")
