"""The one gate before every model: is the machine running, are its sensors sound, and is it the one that was learnt?"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from shaftline.models import recognition
from shaftline.models.card import Draw, Profile
from shaftline.models.description import describe
from shaftline.models.survey import MEAN, SPREAD, Survey, Surveyor
from shaftline.recording import Floats
from shaftline.signals.distances import Flags, nearest
from shaftline.signals.spectra import GRID_STEP

MOST_FACTOR = 4.0  # of a current at a given speed: damage explains about 1.6, and the next range of a probe is 10
SURE_SCORE = 5.0  # thresholds: a fault at any speed


class State(IntEnum):
    """Where several objections hold, the first counts."""

    JUDGED = 0
    IDLE = 1
    DEAD_SENSOR = 2
    UNRECOGNISED = 3
    REVERSED_PROBE = 4
    MISSCALED_PROBE = 5
    NEW_SPEED = 6

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


def gate(
    survey: Survey, pitch: NDArray[np.intp], surveyor: Surveyor, profile: Profile
) -> tuple[NDArray[np.int8], NDArray[np.intp]]:
    """Each window's state, and the first input that is in doubt."""
    still = flat(survey, surveyor)
    strange, backwards, misscaled = np.zeros((3, *still.shape), bool)
    for k, watch in profile.watches.items():
        own, series = recognition.traits(survey, k, pitch)
        strange[:, k] = ~recognition.recognised(watch, recognition.likeness(own, watch.exemplars), series)
    for k, draw in profile.draws.items():
        level = survey[f"level{k}"]
        backwards[:, k] = draw.sign * level[:, MEAN] < draw.backwards - level[:, SPREAD] / 2
        misscaled[:, k] = _misscaled(level, pitch * GRID_STEP, draw, profile.speeds)
    if (levels := profile.levels) is not None:
        mean, scale, exemplars = levels.exemplars
        rows = standardised(describe(survey, pitch, surveyor, profile)[:, 1:], mean, scale)
        strange[(nearest(rows, exemplars) > levels.distance) & ~(backwards | misscaled).any(axis=1)] = True
    idle = still.all(axis=1) | _at_rest(survey, strange, surveyor, profile)
    doubts = np.hstack([still & profile.always_varies, strange, backwards, misscaled])
    kind, doubted = np.divmod(doubts.argmax(axis=1), still.shape[1])
    states = np.where(idle, State.IDLE, np.where(doubts.any(axis=1), State.DEAD_SENSOR + kind, State.JUDGED))
    return states.astype(np.int8), doubted


def _misscaled(level: Floats, log_pitch: Floats, draw: Draw, speeds: tuple[float, float] | None) -> Flags:
    """Beyond the speeds of training the law is less sure, so the limit widens."""
    size = log_size(level) - draw.slope * log_pitch
    return np.maximum(draw.low - size, size - draw.high) > np.log(MOST_FACTOR) + _beyond(log_pitch, speeds)


def speed_may_explain(scores: Floats, pitch: NDArray[np.intp], profile: Profile) -> Flags:
    """Healthy-only scores, over their threshold, that a sound machine reaches outside the speeds of training."""
    return (scores > 1) & (scores < SURE_SCORE) & (_beyond(pitch * GRID_STEP, profile.speeds) > 0)


def _beyond(log_pitch: Floats, speeds: tuple[float, float] | None) -> Floats:
    return np.abs(log_pitch - log_pitch.clip(*speeds)) if speeds else np.zeros(len(log_pitch))


def _at_rest(survey: Survey, strange: Flags, surveyor: Surveyor, profile: Profile) -> Flags:
    """Quiet and with no sign of the machine, or like the quiet stretches of the training recordings."""
    resting = np.zeros(len(survey), bool)
    if profile.watches and (unheard := strange[:, list(profile.watches)].all(axis=1)).any():
        resting |= unheard & (sizes(survey, surveyor) < profile.quiet_below).all(axis=1)
    if profile.idle is not None:
        rows = shapes(survey, surveyor)
        to_idle, to_running = (nearest(rows, exemplars) for exemplars in profile.idle.exemplars)
        resting |= to_idle < np.minimum(to_running, profile.idle.distance)
    return resting


def flat(survey: Survey, surveyor: Surveyor) -> Flags:
    """(windows, inputs)."""
    return np.column_stack([survey[f"level{k}"][:, SPREAD] == 0 for k in range(len(surveyor.inputs))])


def log_size(level: Floats) -> Floats:
    return np.log(np.hypot(level[:, MEAN], level[:, SPREAD]) + 1e-30)


def sizes(survey: Survey, surveyor: Surveyor) -> Floats:
    """How large each input with a spectrum is, (windows, inputs). A recorder's offset is no part of a sound."""
    levels = [(survey[f"level{k}"], surveyor.inputs[k].keeps_level) for k in surveyor.axes]
    return np.column_stack([level[:, SPREAD] + np.abs(level[:, MEAN]) * kept for level, kept in levels])


def shapes(survey: Survey, surveyor: Surveyor) -> Floats:
    """Every input's bands side by side, which is how an idle machine is known."""
    return np.hstack([survey[f"bands{k}"] for k in surveyor.axes])


def standardised(levels: Floats, mean: Floats, scale: Floats) -> Floats:
    """Limited, so that one channel that is far out is a fault to be named and not another machine."""
    return np.clip((levels - mean) * scale, -8, 8)
