"""The six-step drive and its shaft, compiled. The 24 kHz PWM is averaged: the recorder's filter would remove it."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from shaftline.recording import Floats
from shaftline.simulation.compiling import cached

STEP_HZ = 51_200.0
POLE_PAIRS = 7
PHASE_OHM = 0.18 / 2  # the data sheet's figures are between two leads
PHASE_H = 0.077e-3 / 2
# 490 rpm/V is the mean line voltage over a sector, which is 3 sqrt(3) / pi of the phase's peak.
PHASE_V_S = 60 / (2 * math.pi * 490) * math.pi / (3 * math.sqrt(3))
LINK_S = 25e-6  # the controller's capacitor behind the supply's leads
SECTOR = math.pi / 3
HIGH = (2, 0, 0, 1, 1, 2)  # in each sector, the phase switched to the supply
LOW = (1, 1, 2, 2, 0, 0)

ANGLE, SPEED, SUPPLY, PHASES = 0, 1, 2, 3  # the state: rad, rad/s, A, then three phase currents in A


class Shaft(NamedTuple):
    """What the motor works against. Each table holds one turn, and is read at the shaft's angle."""

    inertia_kg_m2: float
    load_nm_s2: Floats  # torque over speed squared
    flux_pu: Floats  # magnet scatter and air-gap eccentricity


@njit(inline="always")
def around(table: Floats, angle: float) -> float:
    place = angle * (len(table) / (2 * math.pi))
    index = int(place)
    first = table[index % len(table)]
    return first + (place - index) * (table[(index + 1) % len(table)] - first)


@njit(inline="always")
def conduct(
    current: Floats, emf: Floats, sector: int, duty: float, supply_v: float, span_s: float
) -> tuple[float, float]:
    """Advance the phase currents by `span_s`, or until the idle phase's diode stops. Gives the time and the charge."""
    high, low = HIGH[sector], LOW[sector]
    idle = 3 - high - low
    was_high, was_idle = current[high], current[idle]
    if was_idle == 0.0:
        drive_v = (duty * supply_v - emf[high] + emf[low]) / 2
        current[high] += (drive_v - PHASE_OHM * was_high) * span_s / (PHASE_H + PHASE_OHM * span_s / 2)
    else:
        idle_v = supply_v if was_idle < 0 else 0.0
        star_v = (duty * supply_v + idle_v - emf[0] - emf[1] - emf[2]) / 3
        effective_h = PHASE_H + PHASE_OHM * span_s / 2
        change = (idle_v - star_v - emf[idle] - PHASE_OHM * was_idle) * span_s / effective_h
        if (was_idle + change) * was_idle <= 0:
            span_s *= -was_idle / change
            change = -was_idle
        current[idle] += change
        current[high] += (duty * supply_v - star_v - emf[high] - PHASE_OHM * was_high) * span_s / effective_h
    current[low] = -current[high] - current[idle]
    return span_s, span_s * (duty * (was_high + current[high]) + min(was_idle + current[idle], 0.0)) / 2


@cached(fastmath=True)
def turn(state: Floats, shaft: Shaft, duty: float, supply_v: float, load_pu: Floats) -> tuple[Floats, Floats]:
    """Advance `state` by a step for each value of `load_pu`.

    Gives the supply current in A and the motor's torque in N m, then the shaft's angle and speed, at each step.
    """
    electrical, motion = np.empty((2, len(load_pu))), np.empty((2, len(load_pu)))
    current, emf = state[PHASES:], np.empty(3)
    angle, speed, supply_a = state[ANGLE], state[SPEED], state[SUPPLY]
    settling = 1 - math.exp(-1 / (STEP_HZ * LINK_S))
    for step in range(len(load_pu)):
        middle = POLE_PAIRS * (angle + speed / (2 * STEP_HZ))
        flux = PHASE_V_S * around(shaft.flux_pu, angle)
        sine, cosine = flux * math.sin(middle - SECTOR / 2), flux * math.cos(middle - SECTOR / 2)
        flux_a, flux_b = sine, -sine / 2 - cosine * math.sqrt(0.75)
        emf[0], emf[1], emf[2] = speed * flux_a, speed * flux_b, -speed * (flux_a + flux_b)
        left_s, charge, impulse = 1 / STEP_HZ, 0.0, 0.0
        while left_s > 1e-12:  # a step is cut at each commutation, so that its timing is not rounded
            sectors = POLE_PAIRS * angle / SECTOR + 1e-9
            to_next_s = (int(sectors) + 1 - sectors + 1e-9) * SECTOR / (POLE_PAIRS * max(speed, 1e-3))
            before = flux_a * (current[0] - current[2]) + flux_b * (current[1] - current[2])
            span_s, drawn = conduct(current, emf, int(sectors) % 6, duty, supply_v, min(left_s, to_next_s))
            after = flux_a * (current[0] - current[2]) + flux_b * (current[1] - current[2])
            impulse += span_s * (before + after) / 2
            charge += drawn
            angle += speed * span_s
            left_s -= span_s
        if angle >= 2 * math.pi:
            angle -= 2 * math.pi
        load_nm = around(shaft.load_nm_s2, angle) * load_pu[step] * speed * speed
        speed = max(speed + (impulse - load_nm / STEP_HZ) / shaft.inertia_kg_m2, 0.0)
        supply_a += settling * (charge * STEP_HZ - supply_a)
        electrical[0, step], electrical[1, step] = supply_a, impulse * STEP_HZ
        motion[0, step], motion[1, step] = angle, speed
    state[ANGLE], state[SPEED], state[SUPPLY] = angle, speed, supply_a
    return electrical, motion
