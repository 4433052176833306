"""Widely randomised drives and what they are asked to do, drawn in per-unit terms so that each one is plausible."""

import math
from itertools import combinations
from typing import Any

import numpy as np
from numpy.random import Generator

from shaftline.simulation.drive.settings import Drive
from shaftline.switches import SWITCHES


def single_and_double_faults(phases: int) -> list[tuple[str, ...]]:
    """All 21 of three phases, or all 78 of six."""
    return [fault for count in (1, 2) for fault in combinations(SWITCHES[: 2 * phases], count)]


def log_uniform(random: Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def random_drive(random: Generator, *, phases: int) -> Drive:
    """A surface- or interior-magnet, induction or BLDC machine, with an inverter and gains to suit it."""
    kind = random.choice(["pmsm", "induction", "bldc"], p=[0.5, 0.38, 0.12] if phases == 3 else [0.88, 0.12, 0])
    induction, six_step = kind == "induction", kind == "bldc"
    rated_hz, emf_v, current_a = (log_uniform(random, *span) for span in ((12, 300), (10, 900), (3, 900)))
    speed, base_ohm, pole_pairs = math.tau * rated_hz, emf_v / current_a, int(random.integers(1, 9))

    reactance = log_uniform(random, *((0.1, 0.4) if induction else (0.04, 0.4) if six_step else (0.1, 0.9)))
    if kind == "pmsm" and random.random() < 0.12:
        reactance = log_uniform(random, 1, 14)  # as far as the inverter paper's machine
    saliency = random.uniform(1, 2.2) if kind == "pmsm" and random.random() < 0.5 else 1
    resistance = log_uniform(random, 0.008, 0.4 if six_step else 0.15)
    magnetising = random.uniform(0.3, 0.9)
    needed_v = emf_v * math.hypot(1.05 + resistance + induction * magnetising * reactance, reactance * saliency)
    switching_hz = rated_hz * log_uniform(random, 40, 300)
    current_bandwidth_hz = max(switching_hz / log_uniform(random, 14, 70), 1.5 * rated_hz)
    run_up_s = log_uniform(random, 2.5, 120) / rated_hz  # to rated speed under rated torque
    torque_nm = phases / 2 * pole_pairs * emf_v / speed * current_a
    inductance_h = reactance * base_ohm / speed

    machine = {
        "kind": "induction" if induction else "pmsm",
        "phases": phases,
        "pole_pairs": pole_pairs,
        "rated_speed_rpm": rated_hz * 60 / pole_pairs,
        "rated_current_a": current_a,
        "resistance_ohm": resistance * base_ohm,
        "inductance_d_h": inductance_h,
        "inductance_q_h": inductance_h * saliency,
        "inductance_xy_h": inductance_h * log_uniform(random, 0.08, 0.7),
        "flux_wb": emf_v / speed,
        "magnetising_inductance_h": base_ohm / speed / magnetising,
        "rotor_resistance_ohm": log_uniform(random, 0.01, 0.08) * base_ohm,
    }
    inverter = {
        "dc_voltage_v": needed_v * math.sqrt(3) * random.uniform(1.05, 1.7),
        "switching_hz": switching_hz,
        "dead_time_s": random.choice([0, 0.01, 0.025]) * random.random() / switching_hz,
        "trip_current_pu": 100,
    }
    control = {
        "six_step": bool(six_step),
        "current_d_pu": -random.uniform(0, 0.4) if kind == "pmsm" and random.random() < 0.3 else 0,
        "current_limit_pu": random.uniform(1.1, 2),
        "current_bandwidth_hz": current_bandwidth_hz,
        "integral_pu": log_uniform(random, 0.025, 0.33),
        "speed_bandwidth_hz": min(rated_hz * log_uniform(random, 0.015, 0.3), current_bandwidth_hz / 15),
        "xy_control": bool(random.random() < 0.75),
        "inductance_estimate_pu": random.uniform(0.75, 1.25),
        "flux_estimate_pu": random.uniform(0.9, 1.1),
    }
    load = {"inertia_kg_m2": torque_nm * run_up_s * pole_pairs / speed}
    sensors = {"noise_pu": 0, "offset_pu": 0, "gain_error_pu": 0.02, "clock_error_ppm": random.uniform(-100, 100)}
    return Drive.checked(
        {"machine": machine, "inverter": inverter, "control": control, "load": load, "sensors": sensors}
    )


def cruising(random: Generator, drive: Drive, *, torque_pu: float, samples_per_cycle: float) -> tuple[Drive, float]:
    """The drive at a random steady speed, either way round, and its period in seconds. Negative torque brakes."""
    speed = random.uniform(0.2, 1) * random.choice([-1, 1])
    torque = torque_pu * np.sign(speed)
    mode = _random_mode(random, drive)
    if mode == "torque":
        load, command = {"held_speed_pu": speed}, torque
    else:
        on_propeller = random.choice([0, 1, random.random()]) * (torque_pu > 0)
        load = {"propeller_pu": on_propeller * abs(torque) / speed**2, "torque_pu": (1 - on_propeller) * torque}
        command = speed
    period_s = math.tau / abs(speed * drive.machine.rated_speed_rad_s)
    control: dict[str, Any] = {"mode": mode, "command_pu": command}
    if mode == "open-loop":  # with no feedback, a wrong estimate would spoil the steady start
        control |= {"flux_estimate_pu": 1, "inductance_estimate_pu": 1}
    sensors = {"rate_hz": samples_per_cycle / period_s}
    return drive.changed({"load": load, "control": control, "sensors": sensors}), period_s


def manoeuvring(random: Generator, drive: Drive, *, duration_s: float, samples_per_cycle: float) -> Drive:
    """The drive through starts, stops, reversals, and steps and ramps of speed and load.

    `samples_per_cycle` is at rated speed.
    """
    period_s = math.tau / drive.machine.rated_speed_rad_s
    mode = _random_mode(random, drive)
    pace_s = period_s * log_uniform(random, 6, 40)
    load: dict[str, Any] = {"propeller_pu": random.choice([0.1, 1]) * random.uniform(0.5, 1)}
    if mode == "torque" and random.random() < 0.5:
        load["held_speed_pu"] = _random_profile(random, duration_s, 2 * pace_s, steps=False)
    elif mode == "torque":
        load["propeller_pu"] = random.uniform(1, 1.5)
    elif random.random() < 0.5:
        load["torque_pu"] = [(time, 0.7 * value) for time, value in _random_profile(random, duration_s, pace_s)]
    command = _random_profile(random, duration_s, pace_s, steps=mode != "open-loop")
    sensors = {"rate_hz": samples_per_cycle / period_s}
    return drive.changed({"load": load, "control": {"mode": mode, "command_pu": command}, "sensors": sensors})


def with_observer(random: Generator, drive: Drive) -> Drive:
    """The drive with a flux observer, and half the time no encoder, if it is under vector control."""
    if drive.control.six_step or drive.control.mode == "open-loop" or drive.machine.inductance_q_h > _base_h(drive):
        return drive
    observer_hz = drive.machine.rated_speed_rad_s / math.tau * log_uniform(random, 0.04, 0.8)
    control = {"observer_hz": observer_hz, "sensorless": bool(random.random() < 0.5), "flux_estimate_pu": 1}
    control["inductance_estimate_pu"] = random.uniform(0.95, 1)
    return drive.changed({"control": control, "inverter": {"dead_time_s": drive.inverter.dead_time_s / 10}})


def _base_h(drive: Drive) -> float:
    """The inductance whose flux at rated current equals the rotor's; past it an observer has little to go on."""
    return drive.machine.flux_wb / drive.machine.rated_current_a


def _random_mode(random: Generator, drive: Drive) -> str:
    if (drive.machine.kind == "induction" or drive.control.six_step) and random.random() < 0.3:
        return "open-loop"
    return "torque" if random.random() < 0.35 else "speed"


def _random_profile(
    random: Generator, duration_s: float, pace_s: float, *, steps: bool = True
) -> list[tuple[float, float]]:
    def level() -> float:
        return 0.0 if random.random() < 0.18 else random.uniform(0.1, 1) * random.choice([-1, 1])

    points = [(0.0, level())]
    while points[-1][0] < duration_s:
        time, value = points[-1]
        time += pace_s * random.uniform(0.1, 1)
        ramp_s = pace_s * random.uniform(0.2, 1)
        if steps and random.random() < 0.65:
            ramp_s *= random.choice([0, log_uniform(random, 0.005, 0.2)])
        points += [(time, value), (time + ramp_s, level())]
    return points
