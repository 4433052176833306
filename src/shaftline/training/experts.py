"""A kernel machine for one view, with a margin for each pair of labels. Far from all it has seen, they are zero."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack, solve_triangular

from shaftline.recording import Floats
from shaftline.signals.distances import squared_distances
from shaftline.training.export import GraphWriter

LANDMARKS = 200
RIDGE = 0.1
COLD_STEPS, WARM_STEPS = 4, 2  # of Newton's method


@dataclass(frozen=True)
class Kernel:
    """Gaussian bumps around some training windows, made orthogonal (Nyström's method)."""

    landmarks: Floats
    sharpness: float
    whitening: Floats

    @classmethod
    def fit(cls, values: Floats) -> Self:
        landmarks = values[np.linspace(0, len(values) - 1, min(LANDMARKS, len(values))).astype(int)]
        sharpness = 1 / max(4 * float(values.var(axis=0).sum()), 1e-6)
        among = cls(landmarks, sharpness, landmarks).bumps(landmarks).astype(np.float64)
        root = np.linalg.cholesky(among + 1e-3 * np.eye(len(among)))
        return cls(landmarks, sharpness, solve_triangular(root, np.eye(len(root)), lower=True).T.astype(np.float32))

    def bumps(self, values: Floats) -> Floats:
        return np.exp(np.float32(-self.sharpness) * squared_distances(values, self.landmarks))

    def write(self, op: GraphWriter, values: str) -> str:
        return op("Exp", op("Mul", op.squared_distances(values, self.landmarks), -self.sharpness))


def fit_margins(basis: Floats, label: NDArray[np.intp], pairs: NDArray[np.intp], start: Floats | None = None) -> Floats:
    """Weights (basis, pairs), positive for the first of a pair: the squared hinge loss, by Newton's method.

    `start` is a solution for much the same windows, which saves steps.
    """
    weights = np.zeros((basis.shape[1], len(pairs)), np.float32) if start is None else start.copy()
    sign = signs(label, pairs)
    counts = np.maximum(np.bincount(label, minlength=pairs.max() + 1), 1)
    root = np.sqrt(counts[pairs].mean(axis=1) / counts[label, None], dtype=np.float32)  # both labels count alike
    for _ in range(COLD_STEPS if start is None else WARM_STEPS):
        short = (sign * (basis @ weights) < 1) & (sign != 0)
        for column, active in enumerate(map(np.flatnonzero, short.T)):
            if abs(sign[active, column].sum()) < len(active):  # some of both labels
                rows = basis.take(active, axis=0)
                rows *= root[active, column, None]
                weights[:, column] = _ridge(rows, sign[active, column] * root[active, column])
    return weights


def _ridge(rows: Floats, target: Floats) -> Floats:
    """Ridge regression, solved for the rows if they are fewer than the columns."""
    few = len(rows) < rows.shape[1]
    gram = blas.ssyrk(1, rows.T, trans=few, lower=True)
    gram.flat[:: len(gram) + 1] += RIDGE
    solved = lapack.sposv(gram, target if few else target @ rows, lower=True, overwrite_a=True)[1]
    return solved @ rows if few else solved


def signs(label: NDArray[np.intp], pairs: NDArray[np.intp]) -> Floats:
    """(windows, pairs): 1 where a window has the first label of a pair, -1 the second, and 0 neither."""
    return (label[:, None] == pairs[:, 0]).astype(np.float32) - (label[:, None] == pairs[:, 1])
