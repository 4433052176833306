"""The one gate before every model: is the machine running, and is it the machine that the model knows?"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from shaftline.models.card import Profile
from shaftline.models.survey import SPREAD, Survey, Surveyor
from shaftline.recording import Floats


class State(IntEnum):
    JUDGED = 0
    IDLE = 1
    DEAD_SENSOR = 2
    UNRECOGNISED = 3


class Gate:
    def __init__(self, surveyor: Surveyor, profile: Profile) -> None:
        self._surveyor, self._profile = surveyor, profile

    def __call__(self, survey: Survey, described: Floats) -> NDArray[np.int8]:
        states = np.full(len(survey), State.JUDGED, np.int8)
        flat = np.stack([survey[f"level{k}"][:, SPREAD] == 0 for k in range(len(self._surveyor.inputs))], axis=1)
        states[(flat & self._profile.always_varies).any(axis=1)] = State.DEAD_SENSOR
        states[flat.all(axis=1)] = State.IDLE
        return states
