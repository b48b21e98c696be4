"""The leaderboard of the runs that `--results` names, and a page for each of their agents."""

import re
from functools import partial
from typing import Any

from physim.environments.protocol import digest
from physim.environments.worlds import WorldEnvironment
from physim.interface.grouping import group_by
from physim.runs.reports.notes import notes_on
from physim.runs.reports.summary import Row, by_edition
from physim.runs.reports.tables import tabulate, world_names
from site_builder.plan import Page, Site
from site_builder.results.baselines import BASELINES
from site_builder.results.boards import boards_of, read_results, rows_without_headline

PATH = "leaderboard.md"


def pages(site: Site) -> list[Page]:
    if not site.results:
        return []
    results = read_results(site.results)
    boards, names = boards_of(results), world_names(results.rows)
    shipped = [each for board in boards for each in board.headlines if each.is_shipped]
    unranked, agents = rows_without_headline(results), group_by(results.rows, lambda row: row.agent)
    shared: dict[str, Any] = {
        "agent_paths": {agent: f"agents/{_slug(agent)}.md" for agent in agents},
        # By digest, so that a score never links to another version of its world.
        "world_paths": {
            WorldEnvironment.of(site.names.get(p.id, p.id)).digest: f"worlds/{p.id.lower()}.md"
            for p in site.presets
        },
        "world_names": names,
    }
    context = shared | {
        "boards": boards,
        "unranked": by_edition(unranked),
        "baselines": {each.agent: BASELINES.get(each.agent) for each in shipped},
        "notes": notes_on(results.rows, [row for each in shipped for row in each.rows], names),
    }
    # Among physim's own pages, the sidebar leads on to the baselines.
    menu, hide = ((), ("navigation", "toc")) if site.title else (("Results",), ("toc",))
    page = partial(Page, hide=hide)

    def agent_page(agent: str, rows: list[Row]) -> Page:
        played = [(b, h) for b in boards for h in b.headlines if h.agent == agent]
        played = [(board, headline) for board, headline in played if not headline.is_shipped]
        own = {
            "agent": agent,
            "played": played,
            "unranked": by_edition(row for row in unranked if row.agent == agent),
            "notes": notes_on(rows, [], world_names(rows)),
            "citations": tabulate(rows, [headline for _, headline in played], [], None).citations,
        }
        path, about = shared["agent_paths"][agent], f"The scores of {agent}, world by world."
        return page(path, agent, "leaderboard/agent.md.j2", shared | own, (*menu, "Agents"), about)

    about = "Each agent's headline, with its interval and its cost."
    return [
        page(PATH, "Leaderboard", "leaderboard/boards.md.j2", context, menu, about),
        *(agent_page(agent, agents[agent]) for agent in sorted(agents)),
    ]


def _slug(agent: str) -> str:
    """It differs for different names, and stays the same as other agents come and go."""
    plain = re.sub(r"[^a-z0-9]+", "-", agent.lower()).strip("-")[:40]
    return plain if plain == agent else f"{plain or 'agent'}-{digest(agent):.6}"
