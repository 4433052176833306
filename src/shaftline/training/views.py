"""Views of a description. Each is fragile in its own way, so each gets an expert of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from shaftline.errors import InputError
from shaftline.models import description
from shaftline.models.card import FeatureSettings, Input
from shaftline.models.survey import FEWEST_FOR_SPECTRUM, Surveyor
from shaftline.recording import Floats
from shaftline.training.export import GraphWriter

FEWEST_SAMPLES = 16  # in a window of the fastest input
MOST_DEVIATIONS = 5.0
LINES_KEPT = 16
PITCH_POWERS = np.arange(1.0, 4.0)


class DescribedMethod:
    """What the methods that work on the default description share."""

    most_windows = 3000

    def window_s(self, inputs: Sequence[Input]) -> float:
        rates = [one.rate_hz for one in inputs]
        return max(1.0, FEWEST_SAMPLES / max(rates), 1 / min(rates))

    def features(self, inputs: Sequence[Input], window_s: float) -> FeatureSettings:
        if not any(one.keeps_level or one.samples(window_s) >= FEWEST_FOR_SPECTRUM for one in inputs):
            raise InputError(f"--window must hold at least {FEWEST_FOR_SPECTRUM} samples of sound, got {window_s:g} s")
        return description.SETTINGS


@dataclass(frozen=True)
class View:
    """Some columns, less what the pitch explains of them, in standard deviations."""

    name: str
    columns: NDArray[np.intp]
    pitch: tuple[float, float, float]  # its mean, and how far below and above that the trend is followed
    trend: Floats  # (powers of the pitch, columns)
    mean: Floats
    scale: Floats

    @classmethod
    def fit(cls, name: str, columns: NDArray[np.intp], described: Floats, *, detrend: bool) -> Self:
        values, centre = described[:, columns], float(described[:, 0].mean())
        pitch = (centre, float(described[:, 0].min() - centre), float(described[:, 0].max() - centre))
        trend = np.zeros((len(PITCH_POWERS), len(columns)), np.float32)
        if detrend:
            powers = _powers(described, pitch)
            centred = powers - powers.mean(axis=0)
            ridge = len(values) * np.diag(1e-4 * PITCH_POWERS**3)
            trend = np.linalg.solve(centred.T @ centred + ridge, centred.T @ values).astype(np.float32)
            trend[:, columns == 0] = 0
            values = values - powers @ trend
        spread = values.std(axis=0)
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-5)
        return cls(name, columns, pitch, trend, values.mean(axis=0), scale)

    def __call__(self, described: Floats) -> Floats:
        values = described[:, self.columns] - _powers(described, self.pitch) @ self.trend - self.mean
        return np.clip(values * self.scale, -MOST_DEVIATIONS, MOST_DEVIATIONS)

    def write(self, op: GraphWriter) -> str:
        values = op("Sub", op("Gather", "features", self.columns, axis=1), self.mean)
        if self.trend.any():
            pitch = op("Clip", op("Sub", op("Gather", "features", [0], axis=1), self.pitch[0]), *self.pitch[1:])
            values = op("Sub", values, op("MatMul", op("Pow", pitch, PITCH_POWERS), self.trend))
        return op("Clip", op("Mul", values, self.scale), -MOST_DEVIATIONS, MOST_DEVIATIONS)


def _powers(described: Floats, pitch: tuple[float, float, float]) -> Floats:
    return np.cumprod(np.repeat(np.clip(described[:, :1] - np.float32(pitch[0]), *pitch[1:]), len(PITCH_POWERS), 1), 1)


def fit_views(described: Floats, surveyor: Surveyor) -> list[View]:
    """No label is used here, so the experts' inner folds may share these."""
    columns = {(field.kind, field.input): field.columns for field in description.fields(surveyor)}
    views = []
    for k in surveyor.axes:
        title, pitch = surveyor.inputs[k].title, columns["pitch", -1]
        lines = _strongest(described[:, columns["lines", k]])
        orders = np.r_[pitch, columns["lines", k][lines], columns["under", k][lines]]
        views += [
            View.fit(f"{title} spectrum", np.r_[columns["bands", k], columns["shape", k]], described, detrend=False),
            View.fit(f"{title} floor", columns["floor", k], described, detrend=False),
            View.fit(f"{title} orders", orders, described, detrend=True),
        ]
    if levels := [found for (kind, _), found in columns.items() if kind == "level"]:
        views.append(View.fit("levels", np.concatenate([[0], *levels]), described, detrend=bool(surveyor.axes)))
    return views


def _strongest(lines: Floats) -> NDArray[np.intp]:
    """The orders at which the machine has lines, in some windows at least."""
    height = np.maximum(lines - 2, 0).mean(axis=0)
    padded = np.pad(height, 1)
    peaks = np.flatnonzero((height >= padded[:-2]) & (height >= padded[2:]))
    return np.sort(peaks[np.argsort(-height[peaks], kind="stable")[:LINES_KEPT]])
