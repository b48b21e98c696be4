"""The runs behind "How the worlds work"."""

from typing import Any

import numpy as np

from physim.display.film import paint
from physim.laws import law_of
from physim.laws.law import program_of
from physim.presets import Preset, draw_world
from site_builder.media import Media
from site_builder.scenes.charts import figure, line
from site_builder.scenes.traces import liveliest_gauges, sampled, sparkline
from site_builder.scenes.wiring import describe_wiring

PUSH_TICKS, PUSH, MOMENT = 120, slice(30, 38), 46
STARTS = 12


def follow_a_push(media: Media, preset: Preset) -> dict[str, Any]:
    """One dial is pushed, and followed to a gauge. The pair is the one that answers most."""
    world = draw_world(preset, preset.showcase_seed, salt="")
    wiring, start = world.wiring, world.start(0)
    pushes = np.zeros((world.dials, PUSH_TICKS, world.dials), np.float32)
    pushes[:, PUSH] = np.eye(world.dials)[:, None]
    twin = world.run(start, 0 * pushes[0]).gauges
    answers = np.array([world.run(start, push).gauges - twin for push in pushes])
    change = np.abs(answers[:, MOMENT - 1])
    change[[dial.sign <= 0 for dial in wiring.dials]] /= 100
    change[[device.dial for device in wiring.devices]] = -1
    change[:, [n for n, gauge in enumerate(wiring.gauges) if gauge.dead]] = -1
    change[:, [device.gauge for device in wiring.devices]] /= 100
    dial, number = map(int, np.unravel_index(change.argmax(), change.shape))
    run = world.run(start, pushes[dial], frame_stride=1)
    gauge = wiring.gauges[number]
    patch = gauge.patch(world.side)
    truth = [gauge.signal(world.named(fields), patch) / gauge.gain for fields in run.frames[1:]]
    frame = paint(world.family.views[0], world.named(run.frames[MOMENT]))
    ports = describe_wiring(media, world)
    return {
        "dial": {**ports["dials"][dial], "number": dial, "line": sparkline(run.dials[:, dial], 2)},
        "gauge": {**ports["gauges"][number], "number": number},
        "lattice": media.lattice("lattice.png", frame),
        "moment": MOMENT,
        "pushed": PUSH.stop - PUSH.start,
        "truth": sparkline(truth),
        "reading": sparkline(run.gauges[:, number]),
    }


def sample_gauges(media: Media, preset: Preset) -> dict[str, Any]:
    """The most and least faithful gauges of one run, and what each was really reading."""
    world = draw_world(preset, preset.showcase_seed, salt="")
    run = world.run(world.start(0), program_of(law_of(preset).story(world)))
    gauges = world.wiring.gauges
    live = sorted((n for n, g in enumerate(gauges) if not g.dead), key=lambda n: gauges[n].gain)
    weakest = min(live, key=lambda n: abs(gauges[n].gain) / (gauges[n].noise or 1))
    dead = [n for n, gauge in enumerate(gauges) if gauge.dead][:1]
    chosen = sorted({live[0], live[-1], weakest, *dead})
    readings = sampled(run.gauges, 300)[1]
    span = float(np.ptp(readings[:, chosen], axis=0).max())
    described = describe_wiring(media, world)["gauges"]
    samples = [
        {**described[n], "number": n, "line": sparkline(readings[:, n], span)} for n in chosen
    ]
    return {"samples": samples}


def forecast_target(media: Media, preset: Preset) -> dict[str, Any]:
    """One gauge under one program, from many starts."""
    world = draw_world(preset, preset.showcase_seed, salt="")
    program = program_of(law_of(preset).story(world))
    runs = world.ensemble(world.starts(range(STARTS), threads=1), program, threads=1)
    gauge = liveliest_gauges(runs[0].gauges)[0]
    lines = [line(f"start {n}", *sampled(r.gauges[:, gauge], 500)) for n, r in enumerate(runs)]
    drawn = figure(lines, "tick", f"reading of gauge {gauge}").update_layout(showlegend=False)
    drawn.update_traces(line={"color": "var(--god)", "width": 1}, opacity=0.4)
    return {"figure": media.figure("starts.json", drawn), "gauge": gauge, "starts": STARTS}
