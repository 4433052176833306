"""Views of a description. Each is fragile in its own way, so each gets an expert of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from shaftline.errors import InputError
from shaftline.models import description
from shaftline.models.card import FeatureSettings, Input
from shaftline.models.inputs import is_current
from shaftline.models.survey import FEWEST_FOR_SPECTRUM, Surveyor
from shaftline.recording import Floats
from shaftline.training.export import GraphWriter
from shaftline.training.speeds import POWER_LAW, SPEED_GAP, held_pitches

FEWEST_SAMPLES = 16  # in a window of the fastest input
LOW_ORDERS = 3.5  # of the pitch; blade damage shows at the shaft rate and its first multiples
LINE_SCATTER = 0.7  # nats: what noise alone does to a line's height
SENSOR_ERROR = 0.1  # at the highest speed, against the scatter between healthy runs: 0.5 % against 5 %
TREND_RIDGE = np.diag([1e-3, 1e-3, 3e-3])  # the scatter of pitch within one speed must not set a slope


class DescribedMethod:
    """What the methods that work on the default description share."""

    def window_s(self, inputs: Sequence[Input]) -> float:
        rates = [one.rate_hz for one in inputs]
        return max(1.0, FEWEST_SAMPLES / max(rates), 1 / min(rates))

    def features(self, inputs: Sequence[Input], window_s: float) -> FeatureSettings:
        if not any(one.keeps_level or one.samples(window_s) >= FEWEST_FOR_SPECTRUM for one in inputs):
            raise InputError(f"--window must hold at least {FEWEST_FOR_SPECTRUM} samples of sound, got {window_s:g} s")
        return description.SETTINGS


class Outline(NamedTuple):
    """Which columns a view takes, whether they follow the pitch, and the least spread that it credits them with."""

    kind: str
    input: int  # -1 for the levels of them all
    columns: NDArray[np.intp]  # several rows of them are added together
    detrend: bool = False
    finest: float = 1e-4
    slope: Floats | float = 0.0  # against the pitch, where the recordings cannot show one
    fades: bool = False  # whether a deviation counts for less at a low speed


@dataclass(frozen=True)
class View:
    """Some columns, less what the pitch explains of them, in deviations up to `limit`.

    The trend is a cubic between the pitches that were seen, and goes on as a straight line.
    """

    columns: NDArray[np.intp]
    pitch: tuple[float, float, float]  # its mean, and how far below and above that it was seen
    trend: Floats  # (powers of the pitch, columns)
    centre: Floats
    fades: bool
    scale: Floats
    limit: float

    @classmethod
    def fit(cls, outline: Outline, described: Floats, *, limit: float, label: NDArray[np.intp] | None = None) -> Self:
        """With `label`, the trend is that within each, so that a fault recorded at other speeds does not bend it."""
        columns = outline.columns
        values, mean = _taken(described, columns), float(described[:, 0].mean())
        pitch = (mean, float(described[:, 0].min() - mean), float(described[:, 0].max() - mean))
        trend = np.zeros((3, values.shape[1]), np.float32)
        if outline.detrend:
            powers = _powers(described, pitch)
            trend[0] = outline.slope
            trend += _robust_trend(_within(powers, label), _within(values - powers @ trend, label))
            values = values - powers @ trend
        centre = np.median(values, axis=0)
        if outline.fades:
            values = (values - centre) * _damping(described, pitch)
        ordered = np.sort(values, axis=0)
        low, high = ordered[np.round(np.array([0.16, 0.84]) * (len(values) - 1)).astype(int)]
        spread = np.maximum((high - low) / 2, 0.2 * values.std(axis=0))
        return cls(
            columns, pitch, trend, centre, outline.fades, 1 / np.maximum(spread, np.float32(outline.finest)), limit
        )

    def __call__(self, described: Floats) -> Floats:
        values = _taken(described, self.columns) - _powers(described, self.pitch) @ self.trend - self.centre
        if self.fades:
            values *= _damping(described, self.pitch)
        return np.clip(values * self.scale, -self.limit, self.limit)

    def write(self, op: GraphWriter) -> str:
        values = op("Gather", "features", self.columns, axis=1)
        values = op("Sub", op("ReduceSum", values, [1], keepdims=0) if self.columns.ndim > 1 else values, self.centre)
        if self.trend.any():
            pitch = op("Sub", op("Gather", "features", [0], axis=1), self.pitch[0])
            powers = op("Concat", pitch, op("Pow", op("Clip", pitch, *self.pitch[1:]), [2.0, 3.0]), axis=1)
            values = op("Sub", values, op("MatMul", powers, self.trend))
            if self.fades:
                error = op(
                    "Mul", op("Exp", op("Mul", op("Sub", pitch, self.pitch[2]), -2 * POWER_LAW)), SENSOR_ERROR**2
                )
                values = op("Div", values, op("Sqrt", op("Add", error, 1.0)))
        return op("Clip", op("Mul", values, self.scale), -self.limit, self.limit)


def _taken(described: Floats, columns: NDArray[np.intp]) -> Floats:
    values = described.take(columns, axis=1)
    return values.sum(axis=1) if columns.ndim > 1 else values


def _powers(described: Floats, pitch: tuple[float, float, float]) -> Floats:
    offset = described[:, 0] - np.float32(pitch[0])
    within = np.clip(offset, *pitch[1:])
    return np.column_stack([offset, within * within, within * within * within])


def _damping(described: Floats, pitch: tuple[float, float, float]) -> Floats:
    """A propeller's power goes as the cube of speed, so a sensor's offset matters only when it turns slowly."""
    return 1 / np.sqrt(1 + SENSOR_ERROR**2 * np.exp(-2 * POWER_LAW * (described[:, :1] - (pitch[0] + pitch[2]))))


def _within(values: Floats, label: NDArray[np.intp] | None) -> Floats:
    return (
        values
        if label is None
        else values - np.array([values[label == k].mean(0) for k in range(label.max() + 1)])[label]
    )


def _robust_trend(powers: Floats, values: Floats) -> Floats:
    """Least squares, and again without the windows that fit worst: their pitch was probably misread."""
    kept = np.ones(len(values), bool)
    for _ in range(2):
        given, wanted = powers - powers[kept].mean(axis=0), values - values[kept].mean(axis=0)
        trend = np.linalg.solve(given[kept].T @ given[kept] + kept.sum() * TREND_RIDGE, given[kept].T @ wanted[kept])
        misfit = np.square(wanted - given @ trend)
        misfit = (misfit / (misfit.mean(axis=0) + 1e-12)).mean(axis=1)
        kept = misfit <= 6 * np.median(misfit)
    return trend.astype(np.float32)


def outlines(described: Floats, surveyor: Surveyor, kinds: Sequence[str]) -> list[Outline]:
    """The views of some kinds. No label is used to choose them, so a classifier's inner folds may share them."""
    columns = {(field.kind, field.input): field.columns for field in description.fields(surveyor)}
    found, low = [], description.ORDERS < LOW_ORDERS
    for k in surveyor.axes:
        lines, under = columns["lines", k], columns["under", k]
        found += [Outline("bands", k, columns["bands", k]), Outline("floor", k, columns["floor", k])]
        # The motor's lines outshine the propeller's, so the low orders get a view of their own.
        for own in (_strongest(described[:, lines], 16), _strongest(described[:, lines[low]], 8)):
            found.append(Outline("orders", k, np.r_[lines[own], under[own]], detrend=True, finest=LINE_SCATTER))
        # An unbalance lifts the floor with its line, so of the machine's own tones the whole level is taken.
        own = _strongest(described[:, lines[low]], 3)
        found.append(Outline("tones", k, np.array([lines[own], under[own]]), detrend=True, finest=LINE_SCATTER))
        found.append(Outline("lines", k, lines[low], detrend=True, finest=LINE_SCATTER))
    if levels := {k: places for (kind, k), places in columns.items() if kind == "level"}:
        drawn = [k in surveyor.axes and is_current(surveyor.inputs[k]) for k, own in levels.items() for _ in own]
        one_speed = np.ptp(held_pitches(described[:, 0])) < 2 * SPEED_GAP
        slope = POWER_LAW * one_speed * np.array(drawn)
        found.append(Outline("levels", -1, np.concatenate([*levels.values()]), bool(surveyor.axes), slope=slope))
    return [outline for outline in found if outline.kind in kinds]


def _strongest(lines: Floats, most: int) -> NDArray[np.intp]:
    """The orders at which the machine has lines, in some windows at least."""
    height = np.maximum(lines - 2, 0).mean(axis=0)
    padded = np.pad(height, 1)
    peaks = np.flatnonzero((height >= padded[:-2]) & (height >= padded[2:]))
    return np.sort(peaks[np.argsort(-height[peaks], kind="stable")[:most]])
