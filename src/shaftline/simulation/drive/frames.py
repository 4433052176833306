"""The vector space decomposition, amplitude-invariant, and what the compiled kernels share.

Phase quantities map to an alpha-beta vector, which makes torque, an x-y vector, which only makes heat, and `z`, the
zero sequence that flows between joined neutrals. A three-phase machine has the first alone.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from shaftline.windings import AXES_RAD

Record = Any  # one element of a structured array
Doubles = NDArray[np.float64]

# Kernels allocate nothing, so they go without reference counting, which would cost more than their arithmetic.
kernel = njit(error_model="numpy", fastmath={"contract", "arcp"}, _nrt=False, no_cpython_wrapper=True, forceinline=True)

AXIS = np.exp(1j * np.array(AXES_RAD))
AXIS_XY = AXIS**5
AXIS_Z = np.array([1.0, 1.0, 1.0, -1.0, -1.0, -1.0])


def record_type(**fields: str) -> np.dtype[np.void]:
    """A structured type from space-separated names for each NumPy type code; `legs` holds a float for each leg."""
    codes: dict[str, Any] = {"legs": ("f8", (6,)), "flags": "?"}
    return np.dtype(
        [(name, codes.get(code, code)) for code, names in fields.items() for name in names.split()], align=True
    )


@kernel
def dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


@kernel
def scaled(vector: complex, factor: float) -> complex:
    return complex(vector.real * factor, vector.imag * factor)


@kernel
def per_axis(vector_dq: complex, factor_d: float, factor_q: float) -> complex:
    return complex(vector_dq.real * factor_d, vector_dq.imag * factor_q)


@kernel
def turn(angle: float) -> complex:
    """exp(j angle), for the small angle of one step."""
    square = angle * angle
    return complex(1 - square * (0.5 - square / 24), angle * (1 - square / 6))


@kernel
def phase_value(leg: int, ab: complex, xy: complex, z: float) -> float:
    return dot(ab, AXIS[leg]) + dot(xy, AXIS_XY[leg]) + z * AXIS_Z[leg]


@kernel
def decompose(values: Doubles, phases: int) -> tuple[complex, complex, float]:
    ab, xy, z = 0j, 0j, 0.0
    for leg in range(phases):
        ab += scaled(AXIS[leg], values[leg])
        xy += scaled(AXIS_XY[leg], values[leg])
        z += AXIS_Z[leg] * values[leg]
    if phases == 3:
        return scaled(ab, 2 / 3), 0j, 0.0
    return scaled(ab, 1 / 3), scaled(xy, 1 / 3), z / 6


@kernel
def profile_value(points: Doubles, time: float) -> float:
    """Straight lines through (time, value) rows, held beyond the ends."""
    low, high = 0, len(points) - 1
    if time >= points[high, 0]:
        return points[high, 1]
    if time < points[low, 0]:
        return points[low, 1]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if points[middle, 0] <= time else (low, middle)
    share = (time - points[low, 0]) / (points[high, 0] - points[low, 0])
    return points[low, 1] + share * (points[high, 1] - points[low, 1])
