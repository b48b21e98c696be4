"""Times every live world of a built site in Chromium, against the pace at which its page runs it.

    physim site build --out site
    python benchmarks/live.py site [SCENE ...]

A scene is a folder of site/media, such as live-b0. A tick's cost is processor time of the
browser's page process, while its worker runs the world with dials and gauges on.
"""

import argparse
import json
import shutil
import threading
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from site_builder.serve import site_server

WARM_UP_TICKS, BATCH_TICKS = 100, 100
LEAST_SECONDS = 0.3
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
LOAD = """async ([site, world]) => {
  const { Run } = await import(`${site}assets/js/live/run.js`);
  const run = new Run(world, 1000);
  await run.load();
  await run.restart();
  const move = (_, tick) => ({ dials: Array(world.dials).fill(0.2 * Math.sin(tick / 20)) });
  window.advance = (length) => run.advance(Array.from({ length }, move), null).then(() => {});
}"""


def tick_cost(browser: Browser, page: Page, site: str, world: Any) -> float:
    """In seconds."""
    session = browser.new_browser_cdp_session()

    def seconds() -> float:
        processes: Any = session.send("SystemInfo.getProcessInfo")["processInfo"]
        return float(sum(each["cpuTime"] for each in processes if each["type"] == "renderer"))

    page.goto(f"{site}404.html")
    page.evaluate(LOAD, [site, world])
    page.evaluate("(ticks) => advance(ticks)", WARM_UP_TICKS)
    began, ticks = seconds(), 0
    while (spent := seconds() - began) < LEAST_SECONDS:
        batch = max(BATCH_TICKS, ticks)
        page.evaluate("(ticks) => advance(ticks)", batch)
        ticks += batch
    return spent / ticks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("scenes", nargs="*")
    arguments = parser.parse_args()
    files = {file.parent.name: file for file in sorted(arguments.site.glob("media/*/world.json"))}
    with site_server(arguments.site, 0) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}/"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page()
        for name in arguments.scenes or files:
            world = json.loads(files[name].read_bytes())
            cost, pace = tick_cost(browser, page, site, world), world["speed"]
            print(
                f"{name:20} {1e6 * cost:6,.0f} µs a tick; its normal pace of {pace:3.0f} ticks a "
                f"second takes {cost * pace:4.0%} of one core",
                flush=True,
            )
        server.shutdown()


if __name__ == "__main__":
    main()
