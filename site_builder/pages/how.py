"""The page "How the worlds work", in which real worlds illustrate each principle."""

from physim.interface.tools import RESET_COST
from site_builder.catalogue import featured, scene_of, world_entry
from site_builder.plan import Page, Site
from site_builder.scenes.principles import follow_a_push, forecast_target, sample_gauges


def pages(site: Site) -> list[Page]:
    chosen = {role: featured(site, role) for role in ("ports", "law", "gauges", "forecast")}
    context = {
        "featured": {role: world_entry(preset) for role, preset in chosen.items()},
        "reset_cost": RESET_COST,
        "push": scene_of(chosen["ports"], "how-push", follow_a_push),
        "push_note": site.settings["push_notes"].get(chosen["ports"].id),
        "gauges": scene_of(chosen["gauges"], "how-gauges", sample_gauges),
        "forecast": scene_of(chosen["forecast"], "how-forecast", forecast_target),
    }
    about = "From a dial to a gauge, and why these worlds call for science."
    return [Page("how-it-works.md", "How it works", "how.md.j2", context, description=about)]
