"""Which recordings share a speed, by the manifest and by the pitch."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shaftline.datasets import Example
from shaftline.recording import Floats
from shaftline.training.splits import Numbers, canonical

SPEED_COLUMNS = ("speed", "pwm", "rpm", "throttle")
SPEED_GAP = 0.08  # between the pitches of two recordings that count as different speeds
POWER_LAW = 3.0  # a propeller's power, and so the supply current, goes as this power of the speed
STEADY_SHARE = 0.7  # of the windows, in which the pitch is that of the window before


def speed_column(examples: Sequence[Example]) -> str | None:
    named = dict.fromkeys(column for example in examples for column in example.columns)
    return next((column for word in SPEED_COLUMNS for column in named if column.startswith(word)), None)


def speed_groups(examples: Sequence[Example], example: Numbers, log_pitch: Floats) -> Numbers:
    """A number for each example's speed, from the manifest and from the pitch, where that is steady.

    Commands that give the same pitch, such as ahead and astern, are one speed.
    """
    column = speed_column(examples)
    stated = np.unique([canonical(e.columns.get(column or "", "")) for e in examples], return_inverse=True)[1]
    if not is_steady(example, log_pitch):
        return stated
    group = stated if column else np.arange(len(examples))
    pitch = _medians(group[example], log_pitch)
    ordered = np.sort(pitch[np.unique(group[example])])
    speed = np.searchsorted(ordered[1:][np.diff(ordered) > SPEED_GAP], pitch.take(group, mode="clip"), side="right")
    return speed if speed.any() else stated


def is_steady(recording: Numbers, log_pitch: Floats) -> bool:
    """Whether the pitch means anything: in a machine with no clear series it leaps from window to window."""
    alike = np.abs(np.diff(log_pitch))[np.diff(recording) == 0] < SPEED_GAP / 2
    return bool(len(alike) and alike.mean() > STEADY_SHARE)


def held_pitches(log_pitch: Floats) -> Floats:
    """The pitches that stayed for three windows running: a misreading or a change of throttle does not."""
    if len(log_pitch) < 3:
        return log_pitch
    held = np.ptp(sliding_window_view(log_pitch, 3), axis=1) < SPEED_GAP / 2
    return log_pitch[1:-1][held] if held.any() else log_pitch


def _medians(group: Numbers, values: Floats) -> Floats:
    sizes = np.bincount(group)
    return values[np.lexsort((values, group))].take(np.cumsum(sizes) - (sizes + 1) // 2, mode="clip")
