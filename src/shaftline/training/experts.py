"""A kernel machine for one view, with a margin for each pair of labels. Far from all it has seen, they are zero."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack, solve_triangular

from shaftline.models.gate import squared_distances
from shaftline.recording import Floats
from shaftline.training.export import GraphWriter

LANDMARKS = 200
RIDGE = 0.1
NEWTON_STEPS = 4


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


def fit_margins(basis: Floats, label: NDArray[np.intp], pairs: NDArray[np.intp]) -> Floats:
    """Weights (basis, pairs), positive for the first of a pair: the squared hinge loss, by Newton's method."""
    counts = np.bincount(label, minlength=pairs.max() + 1)
    members = [basis[label == k] for k in range(len(counts))]
    grams = [member.T @ member for member in members]
    weights = np.zeros((basis.shape[1], len(pairs)), np.float32)
    ridge = np.float32(RIDGE) * np.eye(basis.shape[1], dtype=np.float32)
    for column, pair in enumerate(pairs):
        balance = np.float32(counts[pair].mean()) / np.maximum(counts[pair], 1).astype(np.float32)
        active, squares = [members[k] for k in pair], [grams[k] for k in pair]
        for step in range(NEWTON_STEPS):
            if step:
                active = [
                    members[k][sign * (members[k] @ weights[:, column]) < 1]
                    for k, sign in zip(pair, (1, -1), strict=True)
                ]
                if not all(map(len, active)):
                    break
                squares = [rows.T @ rows for rows in active]
            target = balance[0] * active[0].sum(axis=0) - balance[1] * active[1].sum(axis=0)
            hessian = balance[0] * squares[0] + balance[1] * squares[1] + ridge
            weights[:, column] = lapack.sposv(hessian.T, target, overwrite_a=True)[1]
    return weights
