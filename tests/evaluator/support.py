"""Small episodes, and code for them."""

import re

from physim.interface.program import hold
from physim.presets import load_preset

SALT = "a salt for tests 5f1c0d"
IDLE = "def policy(t, y, mem):\n    return [0.0] * {dials}\n"
PERSISTENCE = """\
def init(history):
    return np.mean(history, axis=0)

def step(state, dials):
    return state, state
"""
_HINTS = re.compile(
    r"\b(?:grid|lattice|torus|cell|pixel|patch|field|region|object|spot|wave|pacemaker|species"
    r"|organism|population|gene|genotype|trait|tissue|substrate|resource|food|storm|climate"
    r"|stage|apparatus|device|fatigue|branch|branche|host|tenant|site|neighbour|space|spatial"
    r"|bulk|spin|chemistry|ecology|evolution|hysteresis|diffusion|excitable|[bcde][0-4][ab]?)s?\b"
)


def hints_in(text):
    return set(_HINTS.findall(text.lower()))


def reduced(world, programs=4, **changes):
    """A preset with fewer programs, starts and preparations, but otherwise the same grammar."""
    preset = load_preset(world)
    grammar = preset.contracts
    recipes = [recipe.model_copy(update={"copies": 1}) for recipe in grammar.programs]
    smaller = {
        "programs": (recipes[0], *recipes[1:][1 - programs :]),
        "preparations": grammar.preparations[:1],
        "held_out": 1,
        "truth_starts": 5,
        "pilot_starts": 4,
    }
    return preset.model_copy(update={"contracts": grammar.model_copy(update=smaller | changes)})


def everything_received(episode):
    """Plays a whole episode with every tool, and with witnesses for policies. Gives the replies."""
    replies, dials = [], episode.world.dials

    def send(op, **arguments):
        replies.append(episode.handle({"op": op, **arguments}))
        return replies[-1]

    send("status")
    send("run", program=hold(30, [2] * dials), observe={"series": True, "stride": 10})
    send("run", program=hold(30, [0]))
    send("run_policy", code=f"def policy(t, y, mem): return [1 / (5 - t)] * {dials}", t=9)
    send("reset")
    means = send("run_policy", code=IDLE.format(dials=dials), t=30)["tail_mean"]
    send("readings", experiment=0, observe={"series": True})
    send("test_theory", code=PERSISTENCE)
    send("analyse", code="experiments[0].gauges.mean()")
    send("ready")
    contracts = send("ready", confirm=True)
    answers = [{"id": c["id"], "mean": means[str(c["channel"])]} for c in contracts["contracts"]]
    send("answer", answers=answers)
    for goal in episode.truth_cache.contract_set().goals:
        send("answer_prep", id=goal.contract.id, code=goal.witness_policy(dials))
    send("submit_theory", code=PERSISTENCE)
    send("status")
    send("finish")
    send("finish")
    return replies
