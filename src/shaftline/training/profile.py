"""Learning what the machine looks like, without labels: its pitch, its idle sound, and the gate's limits.

Each limit lies a margin below what training windows reach when their own recording, or their own speed, is hidden.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from shaftline.models import gate, recognition
from shaftline.models.card import Draw, Input, Neighbourhood, Profile, Watch
from shaftline.models.description import describe, find_pitch
from shaftline.models.inputs import is_current
from shaftline.models.survey import MEAN, SPREAD, Survey, Surveyor
from shaftline.recording import Floats
from shaftline.signals.distances import Flags, nearest
from shaftline.signals.spectra import GRID_STEP
from shaftline.training.speeds import POWER_LAW, SPEED_GAP, held_pitches, is_steady
from shaftline.training.splits import Numbers

EXEMPLARS = 96
TRIAL_WINDOWS = 600
SHORTEST_WATCHED_S = 0.25  # a shorter window cannot resolve a machine's lines
IDLE_DB, SILENT_DB = 12.0, 35.0  # under the rest of its recording: with no harmonic series, and with one
CLEAR_SERIES = 5.0  # white noise stays under 4.5
NEVER = 1e30


def is_running(surveys: Sequence[Survey], surveyor: Surveyor) -> Flags:
    """For each window of one recording: it is not flat, nor far quieter than most and without a harmonic series."""
    if not surveys:
        return np.zeros(0, bool)
    running = np.concatenate([~gate.flat(survey, surveyor).all(axis=1) for survey in surveys])
    if not _watches(surveyor):
        return running
    size = np.concatenate([gate.sizes(survey, surveyor) for survey in surveys]).astype(np.float64) + 1e-30
    series = np.concatenate([survey["series"].max(axis=1) for survey in surveys])
    drop_db = 20 * np.log10(np.sort(size, axis=0)[len(size) * 4 // 5] / size).max(axis=1)
    return running & (drop_db <= np.where(series < CLEAR_SERIES, IDLE_DB, SILENT_DB))


def learn_profile(survey: Survey, recording: Numbers, idle: Survey, surveyor: Surveyor) -> tuple[Profile, Floats]:
    """The profile, and the description of `survey` that follows from it."""
    levels = np.stack([survey[f"level{k}"][:, [MEAN, SPREAD]] for k in range(len(surveyor.inputs))], axis=1)
    varies = (levels[..., SPREAD] > 0).mean(axis=0) > 0.98
    low, high = np.quantile(held_pitches(survey["series"].argmax(axis=1) * GRID_STEP), [0.1, 0.9]) / GRID_STEP
    profile = Profile(
        pitch_range=(low, high),
        resolution=_resolution(levels, surveyor),
        always_varies=tuple(k in surveyor.axes and bool(varies[k]) for k in range(len(varies))),
    )
    described = describe(survey, find_pitch(survey, profile.pitch_range), surveyor, profile)
    trial = _spaced(len(survey), TRIAL_WINDOWS)
    exemplar = _spaced(len(trial), EXEMPLARS)
    own = recording[trial, None] == recording[trial[exemplar]]
    own = np.arange(len(trial))[:, None] == exemplar if own.all() else own
    steady = bool(surveyor.axes) and is_steady(recording, described[:, 0])
    currents = [k for k, one in enumerate(surveyor.inputs) if is_current(one) and levels[:, k].any()]
    learnt: dict[str, object] = {"draws": {k: _draw(levels[:, k], described[:, 0], steady=steady) for k in currents}}
    if steady:
        seen = np.quantile(held_pitches(described[:, 0]), [0.01, 0.99])
        learnt["speeds"] = (float(seen.min()) - SPEED_GAP, float(seen.max()) + SPEED_GAP)
    if _watches(surveyor):
        tried = survey[trial]
        learnt["watches"] = {k: _watch(tried, k, exemplar, own, surveyor, profile) for k in surveyor.axes if varies[k]}
        learnt["quiet_below"] = _quiet_below(survey, surveyor)
        learnt["idle"] = _idle(gate.shapes(idle, surveyor), gate.shapes(survey, surveyor)) if len(idle) else None
    elif not surveyor.axes and described.shape[1] > 1:
        learnt["levels"] = _levels(described[trial, 1:], exemplar, own)
    return profile.model_copy(update=learnt), described


def _watches(surveyor: Surveyor) -> bool:
    return bool(surveyor.axes) and surveyor.window_s >= SHORTEST_WATCHED_S


def _spaced(count: int, most: int) -> Numbers:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def _resolution(levels: Floats, surveyor: Surveyor) -> Floats:
    """For each input, the smallest value and the smallest spread that matter. Telemetry stays nearly linear."""
    size = np.abs(levels[..., MEAN]) + levels[..., SPREAD]
    fast = np.array([k in surveyor.axes for k in range(levels.shape[1])])
    of_value = np.where(fast, 0.03 * np.median(size, axis=0), 3 * size.mean(axis=0))
    resolution = np.column_stack([of_value, 0.1 * levels[..., SPREAD].mean(axis=0)])
    return np.where(resolution > 0, resolution, 1.0)


def _draw(level: Floats, log_pitch: Floats, *, steady: bool) -> Draw:
    """A line through the logarithms of size and speed. At one speed it is the cube law; with none, flat."""
    size, mean = gate.log_size(level), level[:, MEAN]
    held = np.isin(log_pitch, held_pitches(log_pitch))
    offset, rise = log_pitch[held] - log_pitch[held].mean(), size[held] - size[held].mean()
    slope = steady * (np.mean(offset * rise) + POWER_LAW * SPEED_GAP**2) / (offset.var() + SPEED_GAP**2)
    low, high = np.quantile(size - slope * log_pitch, (0.05, 0.95) if steady else (0, 1))
    sign = np.sign(mean.sum()) * (abs(mean.sum()) > level[:, SPREAD].sum() / 2)  # zero for an alternating current
    return Draw(slope=slope, low=low, high=high, sign=sign, backwards=2 * min((sign * mean).min(), 0))


def _watch(survey: Survey, k: int, exemplar: Numbers, own: Flags, surveyor: Surveyor, profile: Profile) -> Watch:
    pitch = find_pitch(survey, profile.pitch_range)
    traits, series = recognition.traits(survey, k, pitch)
    exemplars = tuple(trait[exemplar] for trait in traits)
    like = recognition.likeness(traits, exemplars, own)
    same_speed = own | (np.abs(pitch[:, None] - pitch[exemplar]) * GRID_STEP < SPEED_GAP)
    has_others = ~same_speed.all(axis=1)
    at_other_speeds = recognition.likeness(traits, exemplars, same_speed).moving[has_others]
    moving = at_other_speeds if has_others.mean() > 0.5 else like.moving / 2

    noise = _white_noise(surveyor.inputs, surveyor.window_s)
    by_chance, series_by_chance = recognition.traits(noise, k, find_pitch(noise, profile.pitch_range))
    chance = 1.1 * float(series_by_chance.max())
    always_a_series = np.quantile(series, 0.03) > chance
    fixed = max(
        min(0.82 * float(np.quantile(like.fixed, 0.02)), 0.5),
        1.1 * float(recognition.likeness(by_chance, exemplars).fixed.max()),
    )
    watch = Watch(
        exemplars=exemplars,
        fixed=NEVER if always_a_series else fixed,
        series=max(min(0.8 * float(np.quantile(series, 0.02)), 2.5), chance)
        if np.median(series) > 1.2 * chance
        else NEVER,
        moving=min(0.9 * np.quantile(moving, 0.05), 0.85),
    )
    if recognition.recognised(watch, like, series).mean() > 0.9:
        return watch
    return watch.model_copy(
        update={"distance": min(2 * float(np.quantile(like.distance, 0.98, method="lower")), NEVER)}
    )


@lru_cache(maxsize=2)
def _white_noise(inputs: tuple[Input, ...], window_s: float) -> Survey:
    """What chance alone scores."""
    rng, surveyor = np.random.default_rng(0), Surveyor(inputs, window_s)
    batches = [[rng.standard_normal((8, one.samples(window_s)), np.float32) for one in inputs] for _ in range(6)]
    return np.concatenate([surveyor(batch) for batch in batches])


def _quiet_below(survey: Survey, surveyor: Surveyor) -> tuple[float, ...]:
    """A current says whether the machine runs. Without one, sound must be quieter than a change of gain explains."""
    kept = np.array([surveyor.inputs[k].keeps_level for k in surveyor.axes])
    lowest = np.quantile(gate.sizes(survey, surveyor), 0.01, axis=0)
    return tuple(np.where(kept, 0.8 * lowest, NEVER if kept.any() else 0.25 * lowest).tolist())


def _idle(idle: Floats, running: Floats) -> Neighbourhood:
    exemplars = idle[_spaced(len(idle), EXEMPLARS)], running[_spaced(len(running), 4 * EXEMPLARS)]
    scatter = float(np.sqrt(idle.var(axis=0).mean()))
    return Neighbourhood(exemplars=exemplars, distance=max(2 * scatter, 0.5))


def _levels(levels: Floats, exemplar: Numbers, own: Flags) -> Neighbourhood:
    mean, scale = levels.mean(axis=0), 1 / np.maximum(levels.std(axis=0), 0.01)
    rows = gate.standardised(levels, mean, scale)
    furthest = float(np.quantile(nearest(rows, rows[exemplar], own), 0.99, method="lower"))
    return Neighbourhood(exemplars=(mean, scale, rows[exemplar]), distance=min(max(2 * furthest, 3.0), NEVER))
