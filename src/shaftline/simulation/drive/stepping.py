"""Steps the plant from one switching edge to the next, under the controller, and samples its currents."""

import hashlib
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shaftline.simulation.compiling import cached
from shaftline.simulation.drive.controller import GATES_OFF, control
from shaftline.simulation.drive.frames import (
    Doubles,
    Record,
    dot,
    kernel,
    phase_value,
    profile_value,
    record_type,
    scaled,
)
from shaftline.simulation.drive.plant import advance_circuit, advance_shaft, copper_loss, phase_current, torque

CLOCK = record_type(f8="first_sample sample_interval tripped_at", i8="periods samples written")
TRACE = record_type(f8="time_s torque_nm speed_rad_s copper_loss_w", legs="duty")
EDGES_PER_LEG = 4  # lower off, upper on, upper off, lower on


@kernel
def schedule_edges(plant: Record, duty: Doubles, times: Doubles, order: NDArray[np.int64]) -> int:
    """Time each gate edge of a centred period and sort them. Returns the lower gates that start it on."""
    lower_gates = 0
    for leg in range(plant.phases):
        rise, fall = (1 - duty[leg]) / 2 * plant.period, (1 + duty[leg]) / 2 * plant.period
        if duty[leg] == GATES_OFF:
            rise = fall = np.inf
        else:
            lower_gates |= 1 << leg
        first = EDGES_PER_LEG * leg
        times[first], times[first + 1] = rise, rise + plant.dead_time
        times[first + 2], times[first + 3] = fall, fall + plant.dead_time
    for sorted_count in range(1, len(order)):  # insertion sort: the last period's order is nearly right
        edge, place = order[sorted_count], sorted_count
        while place and times[order[place - 1]] > times[edge]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = edge
    return lower_gates


@kernel
def sound_switches(plant: Record, start: float, time: float) -> tuple[int, int, float]:
    """The upper and lower switches that can still conduct, and when the next one opens; times run from `start`."""
    upper, lower, next_fault = 0, 0, np.inf
    for leg in range(plant.phases):
        upper_opens, lower_opens = plant.upper_opens_at[leg] - start, plant.lower_opens_at[leg] - start
        if upper_opens > time:
            upper, next_fault = upper | 1 << leg, min(next_fault, upper_opens)
        if lower_opens > time:
            lower, next_fault = lower | 1 << leg, min(next_fault, lower_opens)
    return upper, lower, next_fault


@kernel
def next_sample_time(clock: Record) -> float:
    return clock.first_sample + clock.samples * clock.sample_interval


@kernel
def sample_step(
    plant: Record, clock: Record, before: tuple[complex, complex, float], start: float, step: float, samples: Doubles
) -> None:
    """Write the samples that fall in the step just taken, over which the currents ran straight."""
    while next_sample_time(clock) < start + step:
        share = (next_sample_time(clock) - start) / step
        ab = before[0] + scaled(plant.current_ab - before[0], share)
        xy = before[1] + scaled(plant.current_xy - before[1], share)
        z = before[2] + (plant.current_z - before[2]) * share
        for leg in range(plant.phases):
            samples[clock.written, leg] = phase_value(leg, ab, xy, z)
        clock.samples += 1
        clock.written += 1


@kernel
def switch_period(
    plant: Record, clock: Record, row: Record, times: Doubles, order: NDArray[np.int64], samples: Doubles
) -> None:
    """One PWM period under `row.duty`. Fills in the row's mean torque and loss."""
    start = row.time_s
    upper_gates, lower_gates = 0, schedule_edges(plant, row.duty, times, order)
    upper_sound, lower_sound, next_fault = sound_switches(plant, start, 0.0)
    time, passed, impulse, heat = 0.0, 0, 0.0, 0.0
    torque_before, loss_before = torque(plant), copper_loss(plant)
    while time < plant.period:
        while passed < len(order) and times[order[passed]] <= time:
            leg, edge = order[passed] >> 2, order[passed] & 3
            is_upper = (edge ^ edge >> 1) & 1
            upper_gates ^= is_upper << leg
            lower_gates ^= (1 - is_upper) << leg
            passed += 1
        if time >= next_fault:
            upper_sound, lower_sound, next_fault = sound_switches(plant, start, time)
        next_edge = times[order[passed]] if passed < len(order) else np.inf
        end = min(next_edge, next_fault, time + plant.longest_step, plant.period)

        before = plant.current_ab, plant.current_xy, plant.current_z
        advance_circuit(plant, upper_gates & upper_sound, lower_gates & lower_sound, end - time)
        sample_step(plant, clock, before, start + time, end - time, samples)
        torque_after, loss_after = torque(plant), copper_loss(plant)
        impulse += (torque_before + torque_after) * (end - time)
        heat += (loss_before + loss_after) * (end - time)
        time, torque_before, loss_before = end, torque_after, loss_after
    row.torque_nm, row.copper_loss_w = impulse / 2 / plant.period, heat / 2 / plant.period


@kernel
def overcurrent(plant: Record) -> bool:
    highest = 0.0
    for leg in range(plant.phases):
        highest = max(highest, abs(phase_current(plant, leg)))
    return highest > plant.trip_current


def _compile(source_digest: str) -> Callable[..., None]:
    @cached(nogil=True, error_model="numpy", _nrt=False)
    def run_periods(
        plant: Record,
        controller: Record,
        clock: Record,
        profiles: tuple[Doubles, Doubles],
        sharing: Doubles,
        edges: tuple[Doubles, NDArray[np.int64]],
        samples: Doubles,
        trace: NDArray[np.void],
    ) -> None:
        """Run a period for each row of `trace`. `profiles` are the command, and the held speed or the load."""
        _ = source_digest  # Numba keys its cache on captured values, but would miss a change in another file
        for index in range(len(trace)):
            row: Record = trace[index]
            row.time_s = clock.periods * plant.period
            if plant.speed_held:
                plant.speed = profile_value(profiles[1], row.time_s) * plant.rated_speed
            if clock.tripped_at > row.time_s and overcurrent(plant):
                clock.tripped_at = row.time_s
            for leg in range(plant.phases):
                row.duty[leg] = controller.duty[leg] if row.time_s < clock.tripped_at else GATES_OFF
            control(controller, plant, profile_value(profiles[0], row.time_s), sharing)
            if clock.periods == 0:  # a drive that is already running has its first duties ready
                for leg in range(plant.phases):
                    row.duty[leg] = controller.duty[leg]

            switch_period(plant, clock, row, edges[0], edges[1], samples)
            plant.rotor = scaled(plant.rotor, 1 / math.sqrt(dot(plant.rotor, plant.rotor)))
            row.speed_rad_s = plant.speed
            if not plant.speed_held:
                advance_shaft(plant, row.torque_nm, profile_value(profiles[1], row.time_s))
            clock.periods += 1

    return run_periods


_KERNEL_FILES = [Path(__file__).with_name(f"{name}.py") for name in ("frames", "plant", "controller")]
run_periods = _compile(hashlib.sha256(b"".join(path.read_bytes() for path in _KERNEL_FILES)).hexdigest())
