"""Learning what the machine looks like, without labels: its pitch, its idle sound, and the gate's limits."""

import numpy as np

from shaftline.models.card import Profile
from shaftline.models.description import describe
from shaftline.models.survey import MEAN, SPREAD, Survey, Surveyor
from shaftline.recording import Floats
from shaftline.training.table import Rows, Table


def running_rows(table: Table, rows: Rows, surveyor: Surveyor) -> tuple[Rows, Rows]:
    """Part `rows` into those where the machine runs and those where it idles."""
    spreads = np.stack([table.survey[f"level{k}"][rows, SPREAD] for k in range(len(surveyor.inputs))], axis=1)
    idle = (spreads == 0).all(axis=1)
    return rows[~idle], rows[idle]


def learn_profile(survey: Survey, recording: Rows, idle: Survey, surveyor: Surveyor) -> tuple[Profile, Floats]:
    """The profile, and the description of `survey` that follows from it."""
    levels = np.stack([survey[f"level{k}"] for k in range(len(surveyor.inputs))], axis=1)
    low, high = np.quantile(survey["series"].argmax(axis=1), [0.15, 0.85])
    profile = Profile(
        pitch_range=(low, high),
        always_varies=tuple(
            k in surveyor.axes and bool((levels[:, k, SPREAD] > 0).mean() > 0.98) for k in range(levels.shape[1])
        ),
        arrays={"resolution": _resolution(levels, surveyor)},
    )
    return profile, describe(survey, surveyor, profile)


def _resolution(levels: Floats, surveyor: Surveyor) -> Floats:
    """For each input, the smallest value and the smallest spread that matter. Telemetry stays nearly linear."""
    size = np.abs(levels[..., MEAN]) + levels[..., SPREAD]
    fast = np.array([k in surveyor.axes for k in range(levels.shape[1])])
    of_value = np.where(fast, 0.1 * np.median(size, axis=0), 3 * size.mean(axis=0))
    resolution = np.column_stack([of_value, 0.1 * levels[..., SPREAD].mean(axis=0)])
    return np.where(resolution > 0, resolution, 1.0)
