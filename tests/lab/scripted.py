"""A model with no shell that studies D2 by tool calls alone.

It is told the form of the law (three coupled switches behind six dials). The wiring and the
constants it fits inside `analyse`. It reads no reply, so its calls are a plain list.
"""

import numpy as np

from physim.interface.program import hold

WORLD, SEED = "D2", 1

FIT = '''
from scipy.optimize import least_squares

gauges = np.concatenate([e.gauges for e in experiments])
dials = np.concatenate([e.dials for e in experiments])
noise = np.median(np.abs(np.diff(gauges, axis=0)), axis=0) / 0.954

# Gauges mix three switches. The purest three are the corners of the cloud of gauges.
white = (gauges - gauges.mean(axis=0)) / noise
axes = np.linalg.eigh(white.T @ white)[1][:, -3:]
clean = white @ axes @ axes.T
low, high = np.quantile(clean, [0.005, 0.995], axis=0)
corners, pure = axes * ((high - low > 4) / (high - low))[:, None], []
for _ in range(3):
    pure.append(np.linalg.norm(corners, axis=1).argmax())
    corner = corners[pure[-1]]
    corners = corners - np.outer(corners @ corner, corner) / (corner @ corner)
states = ((2 * clean - low - high) / (high - low))[:, pure]

def simulate(law, x, rows):
    speed, size, centre, bias = law[:4]
    path = []
    for u in rows:
        x = x + speed * (size * np.tanh(x @ law[4:7] + u @ law[7:] + bias) + centre - x)
        path.append(x)
    return np.array(path)

def fit(law, length):
    """Pieces of this length, each simulated from its measured state."""
    ends = np.cumsum([0] + [len(e.dials) for e in experiments])
    firsts = np.concatenate([range(a, b - length - 1, length) for a, b in zip(ends, ends[1:])])
    ticks = firsts + np.arange(1, length + 1)[:, None]
    x, rows, seen = states[firsts], dials[ticks], states[ticks]
    misses = lambda p: (simulate(p.reshape(13, 3), x, rows) - seen)[length // 4 :: 4].ravel()
    found = least_squares(misses, law.ravel(), loss="soft_l1", f_scale=0.1, max_nfev=12)
    return found.x.reshape(13, 3)

pushes = np.linalg.lstsq(np.c_[dials, np.ones(len(dials))], states)[0][:6]
law = np.vstack([[0.4] * 3, [1] * 3, np.zeros((2, 3)), 1.4 * np.eye(3), 0.4 * pushes])
law = fit(fit(law, 16), 60)
readout = np.linalg.lstsq(np.c_[states, np.ones(len(states))], gauges)[0]

theory = f"""
LAW, READOUT = np.array({law.round(5).tolist()}), np.array({readout.round(5).tolist()})

def init(history):
    return np.linalg.lstsq(READOUT[:3].T, np.mean(history[-20:], axis=0) - READOUT[3])[0]

def step(x, dials):
    speed, size, centre, bias = LAW[:4]
    x = x + speed * (size * np.tanh(x @ LAW[4:7] + dials @ LAW[7:] + bias) + centre - x)
    return x, x @ READOUT[:3] + READOUT[3]
"""
test_theory(theory)
law.round(2)
'''

ANSWER = """
rng = np.random.default_rng(0)
firsts = np.cumsum([0] + [len(e.dials) for e in experiments[:-1]])
share_up = ((states[firsts + 20] > 0).sum(axis=0) + 0.5) / (len(firsts) + 1)
starts = np.where(rng.random((200, 3)) < share_up, 0.8, -0.8)
starts = simulate(law, starts, np.zeros((50, 6)))[-1]

def read(rows):
    tail = simulate(law, starts, rows)[-60:].swapaxes(0, 1)
    return tail @ readout[:3] + readout[3]

for c in contracts:
    spread = np.hypot(noise[c.channel] / c.window**0.5, 0.01)
    answer(c.id, samples=c.measure(read(c.dials)) + spread * rng.normal(size=len(starts)))

for p in preparations:
    way = np.sign(law[7:] @ readout[:3, p.channel])
    def passed(u):
        value = p.measure(read(np.r_[np.tile(u, (p.ticks, 1)), np.zeros((p.hold, 6))]))
        return np.mean((p.band[0] <= value) & (value <= p.band[1]))
    answer_prep(p.id, f"def policy(t, y, mem): return {max([way, -way], key=passed).tolist()}")
submit_theory(theory)
"""


def _program(rng):
    """A rest that shows the start, then pushes of every strength, with rests among them."""
    settings = rng.uniform(-1.2, 1.2, (28, 6)).clip(-1, 1).round(2)
    settings *= (rng.random(settings.shape) < 0.7) * (rng.random((28, 1)) < 0.8)
    return [hold(30, [0] * 6), *map(hold, rng.integers(30, 110, 28), settings + 0.0)]


def _calls():
    rng = np.random.default_rng(0)
    yield "status", {}
    for number in range(9):
        if number:
            yield "reset", {}
        yield "run", {"program": _program(rng), "observe": {"channels": [0]}}
    yield "analyse", {"code": FIT}
    yield "ready", {}
    yield "analyse", {"code": ANSWER}
    yield "finish", {}


CALLS = list(_calls())
