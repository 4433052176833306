"""Means over a look's few points, where `np.mean`'s own overhead would cost more than the sum."""

from typing import Any

import numpy as np

from shaftline.recording import Floats

Axes = int | tuple[int, ...] | None


def mean(values: Floats, axis: Axes = None) -> Any:
    total = np.add.reduce(values, axis)
    return total * (total.size / values.size)


def power(values: Floats, axis: Axes = None) -> Any:
    return mean(values * values, axis)


def amplitude(values: Floats, axis: Axes = None) -> Any:
    """Of a sine with the same power."""
    return np.sqrt(2 * power(values, axis))
