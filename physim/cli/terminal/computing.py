"""The commands that run the player's code on their own readings."""

from physim.cli.terminal.exploring import read_code
from physim.cli.terminal.screen import Screen
from physim.errors import PhysimError
from physim.interface.client import Client
from physim.interface.tools import Message

_GAUGES_ON_SHOW = 8


class Computing:
    def __init__(self, lab: Client, screen: Screen) -> None:
        self._lab, self._screen = lab, screen

    def analyse(self, text: str) -> None:
        if not text:
            raise PhysimError("Give a line of Python, or a file: analyse experiments[0].gauges")
        is_file = text.strip("'\"").endswith(".py")
        self._show(self._lab.call({"op": "analyse", "code": read_code(text) if is_file else text}))

    def test(self, text: str) -> None:
        self._show(self._lab.call({"op": "test_theory", "code": read_code(text)}))

    def _show(self, reply: Message) -> None:
        screen = self._screen
        if reply.get("printed"):
            screen.say(reply["printed"].rstrip())
        if "rmse" in reply:
            self._show_errors(reply)
        elif "accepted" in reply:
            screen.say(reply.get("received", f"{reply['op']}: accepted."))
        if "error" in reply:
            screen.say(reply["error"]["message"], "red")
        for key in sorted(reply.keys() & {"note", "warning"}):
            screen.hint(reply[key])
        for call in reply.get("calls", []):
            self._show(call)

    def _show_errors(self, reply: Message) -> None:
        rmse, noise, each = reply["rmse"], reply["noise"], reply["rmse_by_experiment"]
        rows = []
        for gauge in sorted(rmse, key=lambda g: -rmse[g] / noise[g])[:_GAUGES_ON_SHOW]:
            error, number = max((row[int(gauge)], int(n)) for n, row in each.items())
            worst = f"{error:.3f} in experiment {number + 1}"
            rows.append((f"gauge {gauge}", f"{rmse[gauge]:.3f}", f"{noise[gauge]:.3f}", worst))
        self._screen.heading("The gauges on which your theory errs most, for their noise")
        self._screen.table(["", ">error", ">noise", "worst"], rows)
