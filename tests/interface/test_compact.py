import json

import numpy as np
import pytest

from physim.interface.compact import for_model
from physim.interface.contracts import Contract
from physim.interface.limits import MAX_REPLY_BYTES
from physim.interface.observe import parse_observe
from physim.interface.program import hold


def reply_with(readings, **observe):
    return parse_observe({"series": True, **observe}, readings.shape[1]).report(readings)


@pytest.mark.parametrize(("ticks", "gauges", "stride"), [(25_000, 60, 1), (9_000, 1, 2)])
def test_a_long_series_is_thinned_and_says_by_how_much(ticks, gauges, stride):
    readings = np.random.default_rng(0).normal(size=(ticks, gauges))
    text = for_model(reply_with(readings, stride=stride) | {"printed": "\U0001f600" * 2000})
    shown = json.loads(text.partition("\n")[0])
    assert 0.7 * MAX_REPLY_BYTES < len(text.encode()) < MAX_REPLY_BYTES
    assert "thinned" in shown
    np.testing.assert_allclose(shown["series"]["0"], readings[:: shown["stride"], 0], atol=6e-4)


def test_a_short_series_is_left_whole():
    shown = json.loads(for_model(reply_with(np.full((50, 2), 0.25))))
    assert shown["series"] == {"0": [0.25] * 50, "1": [0.25] * 50}
    assert "thinned" not in shown


def test_grouped_contracts_lose_nothing_even_when_two_programs_are_equal():
    programs = [[hold(9, [0.5])], [hold(9, [0.5])], [hold(7, [0])]]
    flat = [
        Contract(id=2 * n + k, program=program, channel=k, stat="mean", window=5).to_json()
        for n, program in enumerate(programs)
        for k in range(2)
    ]
    grouped = json.loads(for_model({"contracts": flat}))["contracts"]
    assert flat == [
        {"id": id, "program": group["program"], **question}
        for group in grouped["programs"]
        for id, question in zip(group["ids"], grouped["questions"], strict=True)
    ]


def test_printed_lines_are_real_lines_below_the_json():
    table = "a  b\n1  2\n"
    reply = {"printed": table, "calls": [{"printed": "one\n"}, {"op": "x", "printed": table}]}
    head, own, of_call = for_model(reply).split("\n\n")
    assert json.loads(head) == {"calls": [{"printed": "one\n"}, {"op": "x"}]}
    assert (own, of_call) == ("Printed:\na  b\n1  2", "Printed in calls[1]:\na  b\n1  2")
    assert len(for_model({"printed": "\u2588\ud83d\n" * 9000}).encode()) < MAX_REPLY_BYTES
