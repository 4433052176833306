"""The T200's operating points. Its controller's throttle curve is not published, so it is solved from measurements."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from shaftline.errors import InputError
from shaftline.simulation.thruster import kernel

SUPPLY_V = 20.0
NEUTRAL_US = 1500
DEAD_BAND_US = 28

# Blue Robotics' figures for a healthy thruster at 20 V: PWM in µs, rpm, supply current in A.
REVERSE = (
    (1100, 3783, 32.2), (1150, 3500, 22.7), (1200, 3070, 14.7), (1250, 2660, 9.5), (1300, 2229, 5.16),
    (1350, 1764, 2.2), (1400, 1315, 0.8), (1425, 1060, 0.42), (1450, 720, 0.1), (1472, 310, 0.02),
)  # fmt: skip
FORWARD = (
    (1528, 300, 0.02), (1550, 706, 0.1), (1575, 1040, 0.42), (1600, 1273, 0.8), (1650, 1703, 2.13),
    (1700, 2186, 5.08), (1750, 2640, 9.4), (1800, 3090, 14.6), (1850, 3580, 22.3), (1900, 3931, 31.2),
)  # fmt: skip
THRUST_N_S2 = {True: 3.7e-4, False: 3.0e-4}  # thrust over speed squared, forward and in reverse


class OperatingPoint(NamedTuple):
    duty: float
    speed_rad_s: float
    torque_nm_s2: float  # a healthy propeller's torque over speed squared
    thrust_n_s2: float


@lru_cache(maxsize=1024)
def operating_point(pwm_us: float) -> OperatingPoint:
    """The duty at which the circuit draws the measured current at the measured speed, and the torque it then gives."""
    if not 1100 <= pwm_us <= 1900:
        raise InputError(f"pwm must be from 1100 to 1900 µs (1500 is stopped), got {pwm_us:g}")
    if abs(pwm_us - NEUTRAL_US) < DEAD_BAND_US:
        return operating_point(1550)._replace(duty=0.0, speed_rad_s=0.0)
    forward = pwm_us > NEUTRAL_US
    commands, rpm, amps = np.transpose(FORWARD if forward else REVERSE)
    speed = float(np.interp(pwm_us, commands, rpm)) * math.pi / 30
    supply_a = float(np.interp(pwm_us, commands, np.cbrt(amps))) ** 3  # power goes as the cube of speed
    no_load = speed * kernel.PHASE_V_S * 1.5 / SUPPLY_V
    duty = brentq(lambda duty: _held_at(speed, duty)[0] - supply_a, no_load, 1.5, xtol=1e-6)
    return OperatingPoint(duty, speed, _held_at(speed, duty)[1] / speed**2, THRUST_N_S2[forward])


def _held_at(speed_rad_s: float, duty: float) -> list[float]:
    """Mean supply current and torque over two turns of a shaft that is held at one speed."""
    steps = round(4 * math.pi / speed_rad_s * kernel.STEP_HZ)
    state = np.array([0.0, speed_rad_s, 0, 0, 0, 0])
    electrical, _ = kernel.turn(state, kernel.Shaft(1e9, np.zeros(1), np.ones(1)), duty, SUPPLY_V, np.ones(steps + 256))
    return electrical[:, -steps:].mean(axis=1).tolist()
