"""Distances between rows of numbers."""

import numpy as np
from numpy.typing import NDArray

from shaftline.recording import Floats

Flags = NDArray[np.bool_]


def squared_distances(rows: Floats, points: Floats) -> Floats:
    return np.vecdot(rows, rows)[:, None] + np.vecdot(points, points) - 2 * rows @ points.T


def nearest(rows: Floats, exemplars: Floats, hidden: Flags | None = None) -> Floats:
    """The RMS difference from each row to the nearest exemplar."""
    squares = squared_distances(rows, exemplars)
    squares = squares if hidden is None else np.where(hidden, np.inf, squares)
    return np.sqrt(np.maximum(squares.min(axis=1), 0) / rows.shape[1])
