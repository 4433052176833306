"""The shipped Res-BiLSTM, and the window that it sees. Training and diagnosis share this code."""

from functools import cache
from importlib.resources import files
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from shaftline.diagnosis.locator.levels import amplitude
from shaftline.diagnosis.locator.watch import POINTS_PER_CYCLE
from shaftline.models.runtime import Graph
from shaftline.recording import Floats

WINDOW_POINTS = 48
WINDOW_CHANNELS = 7  # three currents, the same a cycle earlier, and what fails to sum to zero
OLDEST_ONSET_CYCLES = 2.5

# Renaming the phases or inverting them all turns one fault into another: twelve views of any window.
_VIEWS = [(np.array(order), sign) for order in permutations(range(3)) for sign in (1, -1)]
VIEW_CHANNELS = np.array([[*order, *(order + 3), 6] for order, _ in _VIEWS])
VIEW_SIGNS = np.array([sign for _, sign in _VIEWS], dtype=np.float32)
VIEW_SWITCHES = np.array(
    [[2 * phase + (side ^ (sign < 0)) for phase in order for side in (0, 1)] for order, sign in _VIEWS]
)


def stray_current(currents: Floats) -> Floats:
    """Each set's sum, (sets, points); or the sum of both where that is less, as it is with joined neutrals."""
    each = currents.sum(axis=1)
    if len(each) == 1:
        return each
    both = each[0] + each[1]
    return np.array([both if both @ both < own @ own else own for own in each])


def windows(currents: Floats) -> NDArray[np.float32]:
    """The network's input for each set of a look, free of the drive's amplitude."""
    now, before = currents[..., -WINDOW_POINTS:], currents[..., :-POINTS_PER_CYCLE]
    levels = amplitude(currents, (1, 2))[:, None, None]
    scale = np.maximum(levels, 0.2 * levels.max() + 1e-300)  # an idle set's noise stays small
    stacked = np.concatenate([now, before, stray_current(currents)[:, None, -WINDOW_POINTS:]], axis=1)
    return np.arcsinh(2 * stacked / scale).astype(np.float32)  # the evidence lies near zero current


@cache
def shipped_graph() -> Graph:
    return Graph(files("shaftline.models").joinpath("locator.onnx").read_bytes(), name="the shipped locator")


def glance(graph: Graph, batch: NDArray[np.float32]) -> Floats:
    """The log-odds that each of each set's six switches is open."""
    return graph.run(windows=batch)[0]


def study(graph: Graph, window: NDArray[np.float32]) -> tuple[Floats, Floats]:
    """One set's log-odds, and the cycles since each switch first showed, as means over all twelve views."""
    outputs = graph.run(windows=window[VIEW_CHANNELS] * VIEW_SIGNS[:, None, None])
    log_odds, ages = (
        np.take_along_axis(output, VIEW_SWITCHES.argsort(axis=1), axis=1).mean(axis=0) for output in outputs
    )
    return log_odds, ages
