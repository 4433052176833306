"""The shipped Res-BiLSTM, and the window that it sees. Training and diagnosis share this code.

Renaming the phases or inverting them all turns one fault into another. Of these twelve views of a set the network sees
only one: that in which the currents turn forward and the most suspect switch is A+. It has so much less to learn.
"""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from shaftline.diagnosis.locator.levels import amplitude
from shaftline.diagnosis.locator.watch import LOOK_POINTS, POINTS_PER_CYCLE
from shaftline.models.runtime import Graph
from shaftline.recording import Floats

WINDOW_POINTS = 48
WINDOW_CHANNELS = 8  # three currents, the same a cycle earlier, what fails to sum to zero, and the other set's size
OLDEST_ONSET_CYCLES = 2.5

# What a phase lacks: mostly its mean over the last cycle, and how far it has just fallen short of the cycle before.
_LACK = np.zeros(LOOK_POINTS)
_LACK[-POINTS_PER_CYCLE:] = -1 / POINTS_PER_CYCLE
_LACK[-2:] -= 0.15
_LACK[-POINTS_PER_CYCLE - 2 : -POINTS_PER_CYCLE] = 0.2
_FORWARD = np.array([[0.0, 1, -1], [-1, 0, 1], [1, -1, 0]])


def stray_current(currents: Floats) -> Floats:
    """Each set's sum, (sets, points); or the sum of both where that is less, as it is with joined neutrals."""
    each = currents.sum(axis=1)
    if len(each) == 1:
        return each
    both = each[0] + each[1]
    return np.array([both if both @ both < own @ own else own for own in each])


def windows(currents: Floats) -> tuple[NDArray[np.float32], list[list[int]]]:
    """The network's input for each set of a look, free of scale, and which of the set's switches each output means."""
    levels = amplitude(currents, (1, 2)).tolist()
    gains = [2 / max(level, 0.2 * max(levels), 1e-300) for level in levels]  # an idle set's noise stays small
    batch, meanings = np.zeros((len(currents), WINDOW_CHANNELS, WINDOW_POINTS), np.float32), []
    for window, own, stray, gain in zip(batch, currents, stray_current(currents), gains, strict=True):
        order, inverted = _view(own)
        signed_gain = -gain if inverted else gain
        viewed = own.take(order, axis=0) * signed_gain
        window[:3], window[3:6] = viewed[:, -WINDOW_POINTS:], viewed[:, :-POINTS_PER_CYCLE]
        window[6] = stray[-WINDOW_POINTS:] * signed_gain
        meanings.append([2 * phase + (side ^ inverted) for phase in order for side in (0, 1)])
    if len(batch) == 2:  # a manoeuvre changes both sets alike
        batch[::-1, 7] = amplitude(batch[:, :3], 1)
    return np.arcsinh(batch, out=batch), meanings  # the evidence lies near zero current


def _view(currents: Floats) -> tuple[list[int], bool]:
    """The order in which to show a set's phases, and whether to invert them."""
    lacks = (currents @ _LACK).tolist()
    lacks = [lack - sum(lacks) / 3 for lack in lacks]
    first = max(range(3), key=lambda phase: abs(lacks[phase]))
    step = 1 if np.vdot(currents[:, :-2], _FORWARD @ currents[:, 2:]) >= 0 else -1
    return [first, (first + step) % 3, (first - step) % 3], lacks[first] < 0


@cache
def shipped_graph() -> Graph:
    return Graph(files("shaftline.models").joinpath("locator.onnx").read_bytes(), name="the shipped locator")


def assess(currents: Floats) -> list[tuple[list[float], list[float]]]:
    """For each set of a look: the log-odds that each of its switches is open, and the cycles since that showed."""
    batch, meanings = windows(currents)
    log_odds, ages = (output.tolist() for output in shipped_graph().run(windows=batch))
    return [
        ([odds[meaning.index(k)] for k in range(6)], [max(age[meaning.index(k)], 0) for k in range(6)])
        for odds, age, meaning in zip(log_odds, ages, meanings, strict=True)
    ]
