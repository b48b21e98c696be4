"""From page to Python: share links, the program file and the snippets."""

import json
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

from tests.live.harness import Widget, link_to

D0 = "worlds/d0/"
MARKUP = '<img src=x id=planted onerror="document.title=1">'
REST = {"t": 5, "u": [0] * 6}


def run_of(*program, **changes):
    return {"world": "D0", "laws": "", "program": list(program), **changes}


def altered_link(constants):
    return link_to(run_of(parts=[{"constants": constants, "program": [REST]}]), version=2)


def experiment(live):
    """Takes the dials in the middle of the story's ramp, so the run has every kind of segment."""
    live.speed.select_option("4")
    live.root.evaluate(
        """(root) => new Promise((done) => {
          const part = (name) => root.querySelector(`[data-part=${name}]`);
          const watcher = new MutationObserver(() => {
            if (!part("caption").textContent.includes("ramp")) return;
            watcher.disconnect();
            done(part("play").click());
          });
          watcher.observe(part("tick"), { childList: true });
          part("showMe").click();
        })"""
    )
    live.root.get_by_label("Dial 1", exact=True).fill("-0.35")
    live.wait_for_caption("You have the dials")
    live.pause()
    live.run_for(20)


def test_a_run_repeats_from_its_link_its_command_and_its_snippet(still, arrive, tmp_path):
    live = still(D0)
    experiment(live)
    program = json.loads(live.save_program(tmp_path).read_text())
    assert "u_end" in program[-2] and program[-1]["u"][1] == -0.35
    gauge = live.gauge.evaluate("(select) => select.selectedIndex")

    def python(*arguments):
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    python("-m", *shlex.split(live.command.text_content()))
    gauges = np.load(tmp_path / "run.npz")["gauges"]
    assert len(gauges) == live.ticks and (tmp_path / "run.mp4").stat().st_size
    assert gauges[-1, gauge] == pytest.approx(live.last_reading, abs=0.006)
    printed = python("-c", live.snippet.text_content()).strip().strip("[]").split()
    assert np.array(printed, float) == pytest.approx(gauges[-1], abs=1e-6)

    live.share.click()
    live.taken.filter(has_text="It replays").wait_for()
    friend = Widget(arrive(live.link.input_value()), scroll=False)
    friend.speed.select_option("Infinity")
    friend.wait_for_caption("That was the shared run. Press Play")
    friend.pause()
    assert (friend.ticks, friend.last_reading) == (live.ticks, live.last_reading)
    assert (friend.picture == live.picture).all()


BAD_LINKS = [
    ("#run=", "damaged"),
    (link_to(run_of(REST), version=3), "newer version"),
    (link_to(run_of(REST))[:-6], "damaged"),
    ("#run=1." + "A" * 60_000, "at most 60,000 characters"),
    (f"#run=1.{MARKUP}", "damaged"),
    (link_to(b" " * 30_000_000), "at most 4,000,000 bytes"),
    (link_to(b"[" * 100_000), "damaged"),
    (link_to(run_of(*[REST] * 50_001)), "at most 50,000 segments"),
    (link_to(None), "damaged"),
    (link_to(run_of(REST, world=MARKUP)), "another world"),
    (link_to(run_of(None)), "damaged"),
    (link_to(run_of({**REST, "t": 10**300})), "at most 1,000,000 ticks"),
    (link_to(run_of({**REST, "t": MARKUP})), "damaged"),
    (link_to(run_of({**REST, "t": -1})), "damaged"),
    (link_to(run_of({**REST, "u": [0] * 5})), "damaged"),
    (link_to(run_of({**REST, "u": [2] * 6})), "damaged"),
    (link_to(run_of({**REST, "u": [MARKUP] * 6})), "damaged"),
    (link_to(run_of({"repeat": 10**9, "program": [REST]})), "damaged"),
    (link_to(run_of(REST), version=2), "damaged"),
    (altered_link(None), "damaged"),
    (altered_link({"coupling": 40}), "does not offer"),
    (altered_link({"coupling": "1"}), "does not offer"),
    (altered_link({"tilt": 0}), "does not offer"),
    (altered_link({MARKUP: 1}), "does not offer"),
]


def test_a_bad_link_gets_a_message_and_leaves_the_world_usable(arrive):
    page = arrive(D0 + BAD_LINKS[0][0], reduced_motion="reduce")
    live = Widget(page, scroll=False)
    live.wait_for_caption("damaged")
    for fragment, message in BAD_LINKS[1:]:
        live.caption.evaluate("(caption) => { caption.textContent = '…' }")
        page.evaluate("(fragment) => { location.hash = fragment }", fragment)
        live.caption.filter(has_not_text="…").wait_for()
        assert message in live.caption.text_content(), fragment[:80]
        assert "planted" not in page.content() and live.ticks == 0
    live.run_for(5)
    assert "problem" not in live.caption.get_attribute("class")


def test_a_link_opens_with_its_equals_signs_escaped_and_reset_leaves_it(arrive):
    fragment = (link_to(run_of(REST)) + "=").replace("=", "%3D")
    live = Widget(arrive(D0 + fragment), scroll=False)
    live.wait_for_caption("That was the shared run")
    assert live.ticks == 5
    live.open_sharing()
    live.share.click()
    live.link.wait_for()
    live.reset.click()
    assert not live.link.is_visible() and not live.taken.is_visible() and "#" not in live.page.url
    live.root.evaluate("(root) => root.scrollIntoView()")
    live.tick.filter(has_text=re.compile(r"tick [1-9]")).wait_for()
    assert live.play.text_content() == "Pause"


@pytest.mark.slow
def test_a_link_from_older_laws_warns_and_survives_a_full_stop_after_it(arrive):
    fragment = link_to(run_of(REST, laws=MARKUP)) + "."
    live = Widget(arrive(D0 + fragment), scroll=False)
    live.wait_for_caption("That was the shared run. The world has changed")
    assert live.ticks == 5 and "planted" not in live.page.content()


def test_a_run_too_large_for_a_link_says_so_and_an_empty_one_is_not_saved(still):
    live = still(D0)
    live.open_sharing()
    live.download.click()
    assert "Nothing has happened yet" in live.taken.text_content()
    refusal = live.page.evaluate(
        """async () => {
          const { writeLink } = await import("../../assets/js/live/link.js");
          const program = Array.from({ length: 20000 }, (_, t) => ({ t: 1, u: [Math.sin(t)] }));
          return writeLink({ id: "D0", laws: "" }, { program }).catch((error) => error.message);
        }"""
    )
    assert "at most 60,000 characters" in refusal
