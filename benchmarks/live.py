"""Runs each world's live page at top speed in Chromium, beside the NumPy reference for B0.

    physim site build --out site
    python benchmarks/live.py site [WORLD ...]

The cost of a tick is the processor time of the page's whole process: the worker, the drawing and
the layout. Frames are counted on the page's own thread while the world runs.
"""

import argparse
import shutil
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from physim import load_world
from physim.engine.reference import ReferenceStepper
from physim.presets import builtin_ids
from site_builder.serve import site_server

WARM_UP_MS, ROUND_MS, ROUNDS = 1000, 1000, 3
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


def yardstick(ticks: int = 20) -> float:
    """Microseconds per tick of B0 in NumPy, at its best."""
    world = load_world("B0")
    start, dials, costs = world.start(0), np.zeros((ticks, world.dials)), []
    for _ in range(10):
        stepper, began = ReferenceStepper(world, start), time.process_time()
        stepper.advance(dials)
        costs.append(time.process_time() - began)
    return 1e6 * min(costs) / ticks


def watch(browser: Browser, address: str) -> dict[str, float]:
    session = browser.new_browser_cdp_session()

    def processor_seconds() -> float:
        processes: Any = session.send("SystemInfo.getProcessInfo")["processInfo"]
        return float(sum(each["cpuTime"] for each in processes if each["type"] == "renderer"))

    page = browser.new_page(viewport={"width": 1366, "height": 900})
    page.goto(address)
    page.locator(".live").evaluate("(element) => element.scrollIntoView()")
    page.wait_for_selector('.live[data-state="ready"]')
    page.wait_for_selector('[data-state="loading"]', state="detached")
    page.select_option(".live [data-part=speed]", "Infinity")
    page.evaluate(WATCH, WARM_UP_MS)
    costs, speeds, gaps = [], [], []
    for _ in range(ROUNDS):
        before, seen = processor_seconds(), page.evaluate(WATCH, ROUND_MS)
        costs.append(1e6 * (processor_seconds() - before) / seen["ticks"])
        speeds.append(1000 * seen["ticks"] / np.ptp(seen["frames"]))
        gaps += np.diff(seen["frames"]).tolist()
    page.close()
    return {"cost": min(costs), "speed": max(speeds), "fps": 1000 / np.mean(gaps), "gap": max(gaps)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("worlds", nargs="*", default=builtin_ids())
    arguments = parser.parse_args()
    numpy_cost = yardstick()
    print(f"B0 in NumPy: {numpy_cost:,.0f} µs a tick\n")
    print(
        "| World | µs a tick | Against NumPy's B0 | Ticks a second | Frames a second | Worst frame, ms |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    with site_server(arguments.site, 0) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        for name in arguments.worlds:
            seen = watch(browser, f"http://127.0.0.1:{server.server_port}/worlds/{name.lower()}/")
            print(
                f"| {name} | {seen['cost']:,.0f} | {numpy_cost / seen['cost']:.1f}× "
                f"| {seen['speed']:,.0f} | {seen['fps']:.0f} | {seen['gap']:.0f} |",
                flush=True,
            )
        server.shutdown()


if __name__ == "__main__":
    main()
