"""The runs that a user publishes, as boards: tables of agents that can fairly be ranked."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from physim.interface.grouping import group_by
from physim.runs.records.record import Record
from physim.runs.reports.headline import Headline, rankings
from physim.runs.reports.results import Results, load_results
from physim.runs.reports.summary import Edition, Row
from physim.runs.suites import is_private

_WITHHELD = "Its message is not published."


@dataclass(frozen=True)
class Board:
    """Headlines on the very same episodes, of one suite and under one set of conditions."""

    title: str
    headlines: list[Headline]
    """Highest first."""

    @property
    def episodes(self) -> int:
        return self.headlines[0].episodes

    @property
    def edition(self) -> Edition:
        """That of its first world. All share their salt, tools and budget."""
        return self.headlines[0].rows[0].edition

    @property
    def is_private(self) -> bool:
        return is_private(self.edition.salt_fingerprint)

    def rank_of(self, headline: Headline) -> int | None:
        """A reference is made from the true world, so it takes no place. Equals share one."""
        if not headline.score or _is_reference(headline):
            return None
        scores = (each.score for each in self.headlines if not _is_reference(each))
        return 1 + sum(score.mean > headline.score.mean for score in scores if score)


def read_results(folders: Iterable[Path]) -> Results:
    """Without the texts that agents returned or raised, which may tell of a private world."""

    def published(record: Record) -> Record:
        details = {k: v for k, v in record.details.items() if k == "stopped" or type(v) is not str}
        return record.model_copy(update={"details": details, "error": record.error and _WITHHELD})

    return Results(map(published, load_results(*folders).records))


def boards_of(results: Results) -> list[Board]:
    """The standard conditions come first, and among those the most episodes."""
    groups = [
        group
        for ranking in rankings(results.headlines)
        for group in group_by(ranking, _conditions).values()
        if not all(each.is_shipped for each in group)
    ]
    boards = [Board(_title(group[0]), group) for group in groups]
    return _told_apart(sorted(boards, key=lambda board: bool(board.edition.handicaps)))


def rows_without_headline(results: Results) -> list[Row]:
    """Those of other environments, and of an agent that played two versions of one world."""
    covered = {id(record) for each in results.headlines for record in each.records}
    return [row for row in results.rows if any(id(r) not in covered for r in row.records)]


def _is_reference(headline: Headline) -> bool:
    return headline.records[0].kind == "reference"


def _conditions(headline: Headline) -> tuple[object, ...]:
    return headline.records[0].suite, headline.rows[0].edition.conditions


def _title(headline: Headline) -> str:
    return ", ".join([f"On {headline.scope}", *headline.rows[0].edition.handicaps])


def _told_apart(boards: list[Board]) -> list[Board]:
    """Boards of the same worlds may differ in their seeds, salts or versions."""
    uses, seen = Counter(board.title for board in boards), Counter[str]()
    named = []
    for board in boards:
        seen[board.title] += 1
        number = f", set {seen[board.title]}" * (uses[board.title] > 1)
        named.append(replace(board, title=board.title + number))
    return named
