"""How far windows lie from healthy ones, in one view."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from shaftline.recording import Floats
from shaftline.signals.distances import nearest
from shaftline.training.export import GraphWriter
from shaftline.training.views import Outline, View

MOST_DEVIATIONS = 1000.0
SHRINKAGE = {"levels": 0.5, "bands": 1.5, "floor": 4.0}  # a few recordings do not settle a covariance
STRETCH_WINDOWS = 24
MOST_CENTRES = 256  # clean ones, and as many noisy


@dataclass(frozen=True)
class Mahalanobis:
    """To the nearest centre: the mean of a stretch of a recording or, where a trend covers the speeds, of them all.

    Noisy windows are centres too, and shape the metric, so that what noise can do counts for little.
    """

    view: View
    whitening: Floats
    centres: Floats

    @classmethod
    def fit(cls, outline: Outline, clean: Floats, noisy: Floats, recording: NDArray[np.intp]) -> Self:
        view = View.fit(outline, clean, limit=MOST_DEVIATIONS)
        values, disturbed = view(clean), view(noisy)
        alike = np.concatenate([np.full(len(rows), 1 / max(len(rows), 1)) for rows in (values, disturbed)])
        covariance = np.atleast_2d(np.cov(np.vstack([values, disturbed]).T, aweights=alike, bias=True))
        if outline.kind == "levels":  # each in its own unit
            starts, variance = np.zeros(1, np.intp), np.ones(len(covariance))
        else:
            starts, variance = _stretches(recording), view.scale**2 * np.mean(view.scale**-2.0)
        covariance += SHRINKAGE[outline.kind] * np.diag(variance)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T.astype(np.float32)
        centres = np.add.reduceat(values, starts) / np.diff(starts, append=len(values))[:, None]
        centres = np.vstack([some[:: max(-(-len(some) // MOST_CENTRES), 1)] for some in (centres, disturbed)])
        return cls(view, whitening, centres.astype(np.float32) @ whitening)

    def __call__(self, described: Floats) -> Floats:
        return nearest(self.view(described) @ self.whitening, self.centres)

    def write(self, op: GraphWriter) -> str:
        squares = op.squared_distances(op("MatMul", self.view.write(op), self.whitening), self.centres)
        return op("Sqrt", op("Div", op("Relu", op("ReduceMin", squares, axes=[1])), float(len(self.whitening))))


@dataclass(frozen=True)
class Excess:
    """The most that any one line stands above its healthy height. Noise can hide a line, which is no fault."""

    view: View

    @classmethod
    def fit(cls, outline: Outline, clean: Floats, noisy: Floats, recording: NDArray[np.intp]) -> Self:
        return cls(View.fit(outline, clean, limit=MOST_DEVIATIONS))

    def __call__(self, described: Floats) -> Floats:
        return self.view(described).max(axis=1)

    def write(self, op: GraphWriter) -> str:
        return op("ReduceMax", self.view.write(op), axes=[1])


def _stretches(recording: NDArray[np.intp]) -> NDArray[np.intp]:
    firsts = np.flatnonzero(np.diff(recording, prepend=-1))
    sizes = np.diff(firsts, append=len(recording))
    parts = -(-sizes // STRETCH_WINDOWS)
    return np.concatenate(
        [first + np.arange(n) * size // n for first, size, n in zip(firsts, sizes, parts, strict=True)]
    )
