"""The optimisations behind the strategies.

Sinusoidal phase currents are six phasors: at rotor angle theta, phase k carries Re(phasor[k] exp(j theta)). Every
solution makes the sound drive's unit current vector on the q axis, so torque is smooth and there is no d-axis current.
"""

from collections.abc import Collection
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from shaftline.recording import Floats
from shaftline.windings import AXES_RAD

Phasors = NDArray[np.complex128]

TOLERANCE = 1e-9
NEGLIGIBLE_PU = 1e-3


def least_loss(legs_out: Collection[int], *, joined: bool) -> Phasors | None:
    """The phasors with the least sum of squares, or None if the legs that are left cannot turn the vector."""
    matrix, wanted = _constraints(legs_out, joined)
    phasors = np.linalg.pinv(matrix) @ wanted
    return phasors if np.allclose(matrix @ phasors, wanted, atol=TOLERANCE) else None


def least_peak(legs_out: Collection[int], *, joined: bool) -> Phasors | None:
    """The phasors with the least largest amplitude; among equals, those with the least loss."""
    start = least_loss(legs_out, joined=joined)
    if start is None:
        return None
    _, strengths, directions = np.linalg.svd(_constraints(legs_out, joined)[0])
    freedom = directions[np.count_nonzero(strengths > TOLERANCE) :].T
    phasors = _minimise_peak(start, np.hstack([freedom, 1j * freedom]))
    # A phase that the optimum leaves unused comes out merely tiny: take it out of use exactly.
    unused = set(np.flatnonzero(np.abs(phasors) < NEGLIGIBLE_PU).tolist())
    return phasors if unused <= set(legs_out) else least_peak(unused, joined=joined)


def least_loss_one_way(
    legs_out: Collection[int], lost_sign: dict[int, int], angles_rad: Floats, *, joined: bool
) -> Floats | None:
    """The least-loss currents at each angle when some legs have lost one sign of current.

    At the optimum each such leg is either free or held at zero, so trying every choice finds it exactly.
    """
    best, best_loss = np.zeros((6, len(angles_rad))), np.full(len(angles_rad), np.inf)
    legs, signs = list(lost_sign), np.array(list(lost_sign.values()))[:, None]
    for held in (held for count in range(len(legs) + 1) for held in combinations(legs, count)):
        matrix, wanted = _constraints([*legs_out, *held], joined)
        currents = waveforms(np.linalg.pinv(matrix) @ wanted, angles_rad)
        exact = np.abs(matrix @ currents - waveforms(wanted, angles_rad)).max(axis=0) < TOLERANCE
        loss = (currents**2).sum(axis=0)
        better = exact & (signs * currents[legs] < TOLERANCE).all(axis=0) & (loss < best_loss)
        best[:, better], best_loss[better] = currents[:, better], loss[better]
    return best if np.isfinite(best_loss).all() else None


def waveforms(phasors: Phasors, angles_rad: Floats) -> Floats:
    return np.outer(phasors, np.exp(1j * angles_rad)).real


def _constraints(legs_out: Collection[int], joined: bool) -> tuple[Floats, Phasors]:
    """Rows for alpha, beta, each neutral and each unused leg, and the phasor that each must come to."""
    neutrals = np.ones((1, 6)) if joined else np.kron(np.eye(2), np.ones(3))
    matrix = np.vstack([np.cos(AXES_RAD) / 3, np.sin(AXES_RAD) / 3, neutrals, np.eye(6)[list(legs_out)]])
    return matrix, np.concatenate([[1j, 1], np.zeros(len(matrix) - 2)])


def _minimise_peak(start: Phasors, moves: Phasors) -> Phasors:
    """Minimise `bound` subject to |start + moves @ x|^2 <= bound, by Newton's method on a logarithmic barrier.

    The optimum lies in a nearly flat valley, which general solvers leave percents short of the right loss. This also
    keeps SciPy's import off the path of `diagnose`.
    """
    tie_break = 1e-6  # weight of the loss
    phasors, bound = start, 2 * np.abs(start).max() ** 2
    curvatures = 2 * np.einsum("ki,kj->kij", moves.conj(), moves).real
    for sharpness in np.logspace(0, 10, 11):
        for _ in range(50):
            slack = bound - np.abs(phasors) ** 2
            slopes = 2 * (phasors.conj()[:, None] * moves).real
            weights = 1 / slack + sharpness * tie_break
            gradient = np.append(weights @ slopes, sharpness - (1 / slack).sum())
            rows = np.column_stack([slopes, -np.ones(6)]) / slack[:, None]
            hessian = rows.T @ rows
            hessian[:-1, :-1] += np.tensordot(weights, curvatures, 1)
            step = -np.linalg.solve(hessian, gradient)
            decrement = np.sqrt(max(-gradient @ step, 0))
            step /= 1 + decrement  # the damped step of a self-concordant barrier stays feasible
            phasors, bound = phasors + moves @ step[:-1], bound + step[-1]
            if decrement < 0.05:
                break
    return phasors
