"""The browser's engine with no page around it, and a live widget as a visitor works it."""

import base64
import json
import math
import shutil
import zlib
from contextlib import contextmanager

import numpy as np

from physim.engine.backends.grid import Grid
from site_builder.live.export import export_world
from site_builder.media import Media
from tests.site.fixtures import ROOT, SUB_PATH, served

RUN = """async ({files, stretches}) => {
  const { loadPacked, loadRule } = await import("./js/live/packed.js");
  const { paint } = await import("./js/live/paint.js");
  const { Simulation } = await import("./js/live/simulation.js");
  const encoded = ({ buffer }) =>
    btoa(Array.from(new Uint8Array(buffer), (byte) => String.fromCharCode(byte)).join(""));
  const [laws, start] = await Promise.all([files.laws, files.starts[0]].map(loadPacked));
  const simulation = new Simulation(await loadRule(files.rule), laws, start);
  return JSON.parse(stretches).map((dials) => ({
    gauges: encoded(simulation.advance(Float32Array.from(dials))),
    fields: encoded(simulation.fields),
    apparatus: [...simulation.apparatus],
    pictures: laws.views.map((view) => encoded(paint(view, simulation.fields, laws))),
  }));
}"""
PIXELS = """(canvas) =>
  canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.join()"""
# Resolves once no picture is on its way: the worker answers in order, so a new one comes last.
STILL = """(root) => new Promise((done) => {
  const context = root.querySelector("[data-part=dialMap]").getContext("2d");
  context.putImageData = (...given) => {
    CanvasRenderingContext2D.prototype.putImageData.apply(context, given);
    if (--context.awaited === 0) done();
  };
  context.awaited = 2;
  const view = root.querySelector("[data-part=view]");
  for (const _ of [1, 2]) view.dispatchEvent(new Event("change"));
})"""


class Engine:
    def __init__(self, page, folder):
        self.page, self.folder, self.exports = page, folder, 0

    def run(self, world, state, *stretches):
        """What the browser holds after each table of dials, run one after another."""
        self.exports += 1
        folder = self.folder / "media" / str(self.exports)
        folder.mkdir(parents=True)
        files = export_world(Media(folder, folder.name), world, [state])
        flat = json.dumps([dials.ravel().tolist() for dials in stretches])
        return [
            {
                "gauges": _array(end["gauges"], "<f4").reshape(-1, world.gauges),
                "fields": Grid(world.side).interior(_array(end["fields"], "<f4")),
                "apparatus": end["apparatus"],
                "pictures": [_rgb(_array(each, "u1")) for each in end["pictures"]],
            }
            for end in self.page.evaluate(RUN, {"files": files, "stretches": flat})
        ]


@contextmanager
def bare_engine(open_page, tmp_path):
    folder = tmp_path / SUB_PATH
    shutil.copytree(ROOT / "assets" / "js", folder / "js")
    (folder / "index.html").write_text('<!doctype html><link rel="icon" href="data:,">')
    with served(folder) as address:
        yield Engine(open_page(address), folder)


class Widget:
    """The live world or the challenge of a page. `widget.play` is its visible part "play"."""

    def __init__(self, page, scroll=True):
        self.page, self.root = page, page.locator(".live")
        if scroll:
            self.root.evaluate("(root) => root.scrollIntoView()")
        page.wait_for_selector('.live[data-state="ready"]')

    def __getattr__(self, part):
        return self.root.locator(f'[data-part="{part}"]:visible').first

    @property
    def ticks(self):
        return int(self.tick.text_content().removeprefix("tick ").replace(",", ""))

    @property
    def picture(self):
        pixels = np.array(self.screen.evaluate(PIXELS).split(","), int)
        return _rgb(pixels)

    @property
    def last_reading(self):
        return number(self.reading.text_content())

    def pause(self):
        self.play.evaluate('(button) => button.textContent === "Pause" && button.click()')
        self.root.evaluate(STILL)

    def run_for(self, ticks):
        """At least this many, and then pauses."""
        goal = self.ticks + ticks
        self.play.evaluate('(button) => button.textContent === "Play" && button.click()')
        self.page.wait_for_function(
            """(goal) => {
              const part = (name) => document.querySelector(`.live [data-part=${name}]`);
              if (part("tick").textContent.replace(/\\D/g, "") < goal) return false;
              part("play").click();
              return true;
            }""",
            arg=goal,
        )
        self.pause()

    def wait_for_caption(self, words):
        self.caption.filter(has_text=words).wait_for()

    def open_sharing(self):
        self.root.locator("details:has([data-part=share])").evaluate(
            "(details) => { details.open = true }"
        )

    def save_program(self, folder):
        self.open_sharing()
        with self.page.expect_download() as saving:
            self.download.click()
        path = folder / saving.value.suggested_filename
        saving.value.save_as(path)
        return path


def number(text):
    return float(text.split()[-1].replace("−", "-").replace(",", ""))


def link_to(run, version=1):
    """A share link's fragment, made as docs/guides/live.md describes."""
    content = run if isinstance(run, bytes) else json.dumps(run).encode()
    return f"#run={version}." + base64.urlsafe_b64encode(zlib.compress(content)).decode().strip("=")


def _array(text, dtype):
    return np.frombuffer(base64.b64decode(text), dtype)


def _rgb(pixels):
    side = math.isqrt(len(pixels) // 4)
    return pixels.reshape(side, side, 4)[..., :3].astype(int)
