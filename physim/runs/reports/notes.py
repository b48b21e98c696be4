"""All that a reader must know before trusting a report's figures."""

from collections import Counter
from collections.abc import Iterator, Mapping

from physim.environments import environment_of
from physim.interface.grouping import group_by
from physim.runs.records.record import Record
from physim.runs.reports.summary import Edition, Row
from physim.runs.suites import SUITES, suite_salted

_BRIEFED = "A briefing is the world's track and the public recipes of its contracts."
_FAILURES = {
    "agent_failed": "the agent failed in {} of {}, scored on what it had submitted",
    "infrastructure_failed": "infrastructure failed in {} of {}, left out of the means",
}


def notes_on(rows: list[Row], shipped: list[Row], worlds: Mapping[Edition, str]) -> list[str]:
    kinds = dict.fromkeys(environment_of(row.edition.world) for row in rows)
    notes = [kind.explanation for kind in kinds]
    notes += [
        row.disclosure[1] if row.disclosure else _BRIEFED for row in rows + shipped if row.told
    ]
    notes += [f"{row.agent} on {worlds[row.edition]}: {n}" for row in rows for n in _of_row(row)]
    for agent, own in group_by(rows, lambda row: row.agent).items():
        notes += [f"{agent}: {n}" for n in _of_agent([r for row in own for r in row.records])]
    if len(worlds) > len({edition.world for edition in worlds}):
        notes.append("Versions of a world, salts, sets of tools and budgets are never pooled.")
    draws = {
        (row.edition, r.seed, r.draw_digest) for row in rows for r in row.scored if r.draw_digest
    }
    if len(draws) > len({(edition, seed) for edition, seed, _ in draws}):
        notes.append("One seed drew two different worlds, so physim changed. It is never paired.")
    if any(row.agent.startswith(f"{row.records[0].agent} #") for row in rows):
        notes.append(
            "One name stood for several agents, options, codes or servers. A # tells them apart."
        )
    if any(edition.shell for edition in worlds):
        notes.append("Agents with a shell are never pooled or ranked with those that had none.")
    if any(edition.practice for edition in worlds):
        notes.append("Worlds played without PHYSIM_SALT are practice: anyone can rebuild them.")
    played = ((record.suite, record.salt_fingerprint) for row in rows for record in row.records)
    for name, salt in dict.fromkeys(played):
        if suite := SUITES.get(name or "") or suite_salted(salt):
            notes.append(
                f"The salt of {suite.name} is public: anyone can rebuild its worlds."
                if salt == suite.fingerprint
                else f"Under PHYSIM_SALT, {suite.name} ran as a private copy. Its worlds are "
                "others, so its shipped baselines do not apply."
            )
    return list(dict.fromkeys(notes))


def _of_row(row: Row) -> Iterator[str]:
    scored = row.scored
    for status, count in row.failures.items():
        errors = Counter(record.error for record in row.records if record.status == status)
        yield f"{_FAILURES[status].format(count, len(row.records))}. {errors.most_common(1)[0][0]}"
    if refused := sum(record.is_refused for record in row.records):
        yield f"the provider refused to go on in {refused} of {len(row.records)} episodes."
    for score, text in (("theory", "has a theory score"), ("preparation", "had preparations")):
        if 0 < (count := sum(getattr(r, score) is not None for r in scored)) < len(scored):
            yield f"{text} in only {count} of {len(scored)} episodes."
    if 0 < (count := sum(r.tokens is not None for r in scored)) < len(scored):
        yield f"counted tokens in only {count} of {len(scored)} episodes. Its means are of those."
    if blank := sum(r.status == "ok" and r.answered != r.questions for r in scored):
        yield f"left questions unanswered in {blank} of {len(scored)} episodes."
    if any(record.confined is False for record in scored):
        yield "its code was not confined."


def _of_agent(records: list[Record]) -> Iterator[str]:
    if free := sum(record.confinement == "none" for record in records):
        yield (
            f"its own process was not confined in {free} of {len(records)} episodes, so it could "
            "have read their worlds."
        )
    if any(record.entry == "served" for record in records):
        yield "it played through a server, which cannot tell what else it saw."
    if retried := [record.attempts for record in records if record.attempts > 1]:
        yield f"{len(retried)} of {len(records)} episodes were resumed: {sum(retried)} attempts."
    if old := sum(record.lacks_findings for record in records):
        yield (
            f"release 0.2 judged the mechanisms of {old} of {len(records)} episodes by another "
            "rule, so no share is given. `physim replay` judges an episode again."
        )
    if (codes := len({record.agent_digest for record in records} - {None})) > 1:
        yield f"its code changed during the run. {codes} versions are pooled, by request."
    if (servers := len({record.server for record in records} - {None})) > 1:
        yield f"its server changed during the run. {servers} addresses are pooled, by request."
    said = (str(record.details.get("warning") or "").splitlines() for record in records)
    for warning, count in Counter(line for lines in said for line in set(lines)).most_common(10):
        yield f"in {count} of {len(records)} episodes: {warning}"
