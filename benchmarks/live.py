"""Times each live world in Chromium, beside the NumPy reference for B0.

    physim site build --out site
    python benchmarks/live.py site [WORLD ...]

A tick's cost is processor time of the browser's page process, while its worker runs the world
with dials and gauges on. Then the world's page runs at top speed, and its frames are timed.
"""

import argparse
import shutil
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from physim import load_world
from physim.engine.backends.reference import ReferenceStepper
from physim.presets import builtin_ids, load_preset
from site_builder.serve import site_server

ROUNDS = 3
ROUND_CELL_TICKS = 2_000_000
WATCH_MS = 2000
FLAGS = ["--disable-background-networking", "--disable-gpu"]
LOAD = """async ([site, name]) => {
  const { Run } = await import(`${site}assets/js/live/run.js`);
  const world = await (await fetch(`${site}media/live-${name}/world.json`)).json();
  const run = new Run(world, 1000);
  await run.load();
  await run.restart();
  const move = (_, tick) => ({ dials: Array(world.dials).fill(0.2 * Math.sin(tick / 20)) });
  window.advance = (length) => run.advance(Array.from({ length }, move), null).then(() => {});
}"""
WATCH = """async (milliseconds) => {
  const label = document.querySelector(".live [data-part=tick]");
  const ticks = () => Number(label.textContent.replace(/\\D/g, ""));
  const [first, frames] = [ticks(), [performance.now()]];
  while (frames.at(-1) - frames[0] < milliseconds) {
    await new Promise(requestAnimationFrame);
    frames.push(performance.now());
  }
  return { ticks: ticks() - first, frames };
}"""


def numpy_cost(ticks: int = 20) -> float:
    """Microseconds per tick of B0, at its best."""
    world = load_world("B0")
    start, dials, costs = world.start(0), np.zeros((ticks, world.dials)), []
    for _ in range(10):
        stepper, began = ReferenceStepper(world, start), time.process_time()
        stepper.advance(dials)
        costs.append(time.process_time() - began)
    return 1e6 * min(costs) / ticks


def tick_cost(browser: Browser, page: Page, site: str, name: str) -> float:
    session = browser.new_browser_cdp_session()

    def seconds() -> float:
        processes: Any = session.send("SystemInfo.getProcessInfo")["processInfo"]
        return float(sum(each["cpuTime"] for each in processes if each["type"] == "renderer"))

    page.goto(f"{site}assets/js/live/run.js")
    page.evaluate(LOAD, [site, name.lower()])
    ticks, costs = ROUND_CELL_TICKS // load_preset(name).side ** 2, []
    for _ in range(ROUNDS):
        began = seconds()
        page.evaluate("(ticks) => advance(ticks)", ticks)
        costs.append(seconds() - began)
    return 1e6 * min(costs) / ticks


def watch_page(page: Page, site: str, name: str) -> tuple[float, float, float]:
    """Ticks a second, frames a second, and the page thread's milliseconds of work in each frame."""
    page.goto(f"{site}worlds/{name.lower()}/")
    page.locator(".live").evaluate("(element) => element.scrollIntoView()")
    page.wait_for_selector('.live[data-state="ready"]')
    page.wait_for_selector('[data-state="loading"]', state="detached")
    page.select_option(".live [data-part=speed]", "Infinity")
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        metrics: Any = session.send("Performance.getMetrics")["metrics"]
        return float(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))

    page.evaluate(WATCH, WATCH_MS / 2)
    began, seen = busy(), page.evaluate(WATCH, WATCH_MS)
    frames, seconds = len(seen["frames"]) - 1, np.ptp(seen["frames"]) / 1000
    return seen["ticks"] / seconds, frames / seconds, 1000 * (busy() - began) / frames


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("worlds", nargs="*", default=builtin_ids())
    parser.add_argument("--ticks-only", action="store_true", help="leave the pages out")
    arguments = parser.parse_args()
    yardstick = numpy_cost()
    print(f"B0 in NumPy: {yardstick:,.0f} µs a tick")
    with site_server(arguments.site, 0) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}/"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1366, "height": 900})
        page.set_default_timeout(120_000)
        for name in arguments.worlds:
            cost = tick_cost(browser, page, site, name)
            line = f"{name:4} {cost:5,.0f} µs a tick, {yardstick / cost:4.1f} times as fast"
            if not arguments.ticks_only:
                speed, frames, work = watch_page(page, site, name)
                line += f"; page: {speed:,.0f} ticks/s, {frames:.0f} frames/s, {work:.1f} ms each"
            print(line, flush=True)
        server.shutdown()


if __name__ == "__main__":
    main()
