"""Whole builds, from an unpacked wheel outside the checkout, of a family that physim lacks."""

import html
import json
import os
import re
import shlex
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from physim.environments.worlds import WorldEnvironment
from tests.runs.support import everything_in, made_up, saved
from tests.site.fixtures import ROOT, SUB_PATH, scroll_through, served
from tests.site.test_every_page import Document, broken_links

FAMILY = """
from physim.engine.family import Family, Parameter, View
from physim.engine.symbols import Constant, Drive, Field, laplacian


def cool(heat: Field, fire: Drive, loss: Constant):
    return {"heat": heat + 0.2 * laplacian(heat) - loss * heat + fire}


class Embers(Family):
    title = "Embers"
    description = "Heat spreads and leaks away."
    rules = (cool,)
    parameters = {"loss": Parameter("share lost each tick", 0, 1)}
    views = (View("Heat", ({"heat": 1},), -1, 1, "diverging"),)

    def start(self, world, rng):
        return {"heat": rng.normal(0, 0.1, (world.side, world.side))}


FAMILY = Embers()
"""
TITLE = '<img src=x onerror="alert(1)"> *not* [a link](gone.md) {: #x} `code` & 🔥'
PRESET = """
id = "{id}"
track = "bulk"
family = "embers.py"
title = {title}
summary = "</p><script>alert(2)</script>\\n\\n# no heading\\n```"
side = 15
budget = 5000
settle = 10
parameters = {{ loss = 0.05 }}
dials = {{ count = 2, radius = 5, strength = 0.1 }}
gauges = {{ count = 5, dead = 1 }}
"""
BOTH = ("--only", "T0.toml", "--only", "T1.toml")
TITLED = (*BOTH, "--title", TITLE, "--results", "runs/a", "runs/b")
PREVIEW = (*BOTH, "--only", "home", "--only", "how", "--only", "worlds")


class Install:
    """A private copy of the package that tests may edit, with its own cache and folder."""

    def __init__(self, folder):
        self.folder, self.package, self.out = folder, folder / "lib", folder / "www" / SUB_PATH
        command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
        subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
        zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(self.package)
        (folder / "embers.py").write_text(FAMILY)
        for name in ("T0", "T1"):
            preset = PRESET.format(id=name, title=json.dumps(TITLE, ensure_ascii=False))
            (folder / f"{name}.toml").write_text(preset, encoding="utf-8")
        digest = WorldEnvironment.of(str(folder / "T0.toml")).digest
        for run, agent in (("a", TITLE), ("b", "plain")):
            current = made_up(agent=agent, world="T0", world_digest=digest)
            saved(folder / "runs" / run, current, made_up(agent=agent, world="T1"))

    def python(self, *arguments, cwd=None):
        places = {"PYTHONPATH": str(self.package), "PHYSIM_CACHE": str(self.folder / "cache")}
        options = {"cwd": cwd or self.folder, "env": os.environ | places, "capture_output": True}
        return subprocess.run([sys.executable, *arguments], text=True, **options)

    def build(self, *options):
        """The names of the scenes that had to be made."""
        done = self.python("-m", "physim", "site", "build", "--out", self.out, *options)
        assert done.returncode == 0, done.stderr
        return set(re.findall(r"\[\d+/\d+\] (\S+)", done.stderr))

    def append(self, path, text):
        with (self.folder / path).open("a", encoding="utf-8") as file:
            file.write(text)

    def page(self, path):
        return (self.out / path / "index.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    install = Install(tmp_path_factory.mktemp("install"))
    assert {"world-t0", "law-t0", "world-t1", "law-t1"} <= install.build(*TITLED)
    return install


def test_a_toy_family_gets_a_whole_page_on_which_its_text_stays_text(install, open_page):
    with served(install.out) as address:
        for path in ("", "leaderboard/", "worlds/t0/"):
            page = open_page(address + path)
            assert page.locator('img[src="x"], article script:text("alert")').count() == 0
        scroll_through(page)
        assert TITLE in page.locator("h1").text_content() and TITLE in page.title()
        assert "# no heading" in page.locator(".lede").first.text_content()
        assert page.locator(".plot .cartesianlayer").count() == 5
        assert page.locator(".map .gauge-marker").count() == 4
        assert "def cool(" in page.locator("article").text_content()
        page.locator(".recording .play").click()
        page.wait_for_function("document.querySelector('.recording video').currentTime > 0.1")


def test_a_titled_site_is_whole_and_its_files_run_anywhere(install, tmp_path):
    documents = {file.resolve(): Document(file) for file in install.out.rglob("index.html")}
    assert len(documents) == 6 and not broken_links(install.out, documents)
    assert "Not in this build" not in everything_in(install.out)
    links = re.findall(r'<th scope="row"><a href="[./]*(worlds/.*?)"', install.page("agents/plain"))
    assert links == ["worlds/t0/"], "T1 was played in another version"

    home = install.page("")
    for address, name in re.findall(r'<a href="([^"]+)" download>(.*?)</a>', home):
        (tmp_path / name).write_bytes((install.out / address).read_bytes())
    (tmp_path / "t0-run.json").write_text('[{"t": 5, "u": [1, 0]}]')
    command = re.search("physim simulate .*?(?= --film)", home)[0]
    done = install.python("-m", *shlex.split(command), cwd=tmp_path)
    assert done.returncode == 0, done.stderr


def test_a_pages_snippets_repeat_the_run_that_it_shows(install):
    text = html.unescape(re.sub("<[^>]+>", "", install.page("worlds/t0").split('"rerun"')[1]))
    snippet = re.search(r"from physim.*finding\.summary\)", text, re.DOTALL)[0]
    done = install.python("-c", snippet)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1] in html.unescape(install.page("worlds/t0"))

    media = install.out / "media" / "world-t0"
    (install.folder / "story.json").write_bytes((media / "story.json").read_bytes())
    done = install.python("-m", *shlex.split(re.search("physim simulate .*", text)[0]))
    assert done.returncode == 0, done.stderr
    gauges = np.load(install.folder / "run.npz")["gauges"]
    shown = np.array(json.loads((media / "samples.json").read_text())["gauge"]).T
    stride = int(re.search(r'data-stride="(\d+)"', install.page("worlds/t0"))[1])
    assert shown == pytest.approx(gauges[stride - 1 :: stride], abs=0.006)


@pytest.mark.slow
def test_an_edit_redoes_only_what_depends_on_it(install):
    install.build(*PREVIEW)
    assert "<img src=x" not in install.page("tracks/bulk") + install.page("how-it-works")
    install.append("lib/site_builder/bundled/docs/guides/site.md", "\nA new sentence.\n")
    install.append("lib/site_builder/templates/world.md.j2", "\nA new ending.\n")
    install.append("lib/physim/cli/site.py", "# No scene imports this.\n")
    install.append("T1.toml", "showcase_seed = 7\n")
    made = install.build(*PREVIEW)
    assert "world-t1" in made and all(name.endswith("-t1") for name in made)
    assert "A new sentence." in install.page("guides/site")
    assert "A new ending." in install.page("worlds/t0")

    install.append("embers.py", 'FAMILY.views = (View("Glow", ({"heat": 1},), -1, 1),)\n')
    assert "world-t0" in install.build(*BOTH)
    assert "Glow" in install.page("worlds/t0")


def test_a_rebuild_with_nothing_changed_loads_neither_the_engine_nor_mkdocs(install):
    script = (
        "import sys, pathlib; from site_builder.build import build_site\n"
        "from site_builder.request import Request\n"
        "built = build_site(pathlib.Path('manual'), Request(('docs',)))\n"
        "print(built.pages > 0, sorted({'numpy', 'mkdocs'} & set(sys.modules)))"
    )
    assert install.python("-c", script).stdout == "True ['mkdocs', 'numpy']\n"
    assert install.python("-c", script).stdout == "False []\n"


def test_a_build_that_fails_names_the_cause_and_leaves_the_site(install):
    before = install.page("worlds/t0")
    broken = install.package / "site_builder" / "bundled" / "docs" / "guides" / "broken.md"
    broken.write_text("# Broken\n\n![gone](gone.png)\n")
    command = ("-m", "physim", "site", "build", "--out", install.out, "--only")
    failures = {"gone.png": install.python(*command, "docs")}
    broken.unlink()
    failures["Did you mean D0?"] = install.python(*command, "do")
    for cause, done in failures.items():
        assert done.returncode == 2 and cause in done.stderr
        assert len(done.stderr.strip().splitlines()) == 1
    assert install.page("worlds/t0") == before
