"""The drive simulator as a source of samples."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shaftline.errors import InputError
from shaftline.recording import BLOCK_SAMPLES, Block, Channel, Floats, Header, Recording
from shaftline.simulation.drive.controller import build_controller
from shaftline.simulation.drive.plant import build_plant
from shaftline.simulation.drive.settings import Drive
from shaftline.simulation.drive.stepping import CLOCK, EDGES_PER_LEG, TRACE, run_periods
from shaftline.windings import PHASES


@dataclass(frozen=True)
class Trace:
    """What no current probe sees, as means over each PWM period."""

    time_s: Floats
    torque_nm: Floats
    speed_rpm: Floats
    copper_loss_w: Floats
    duty: Floats  # (periods, phases); negative where a leg's gates are off


class DriveSimulator:
    """A drive that starts in the steady state of its first command and advances block by block.

    Block size changes no sample. As a Source it runs for `duration_s`, by default for ever, and only once.

    >>> simulator = DriveSimulator(Drive(open_at_s={"A+": 0.05}), seed=1)
    >>> simulator.advance(2000).samples.shape
    (6, 2000)
    """

    def __init__(self, drive: Drive, *, duration_s: float = math.inf, seed: int = 0, keep_trace: bool = False) -> None:
        machine, sensors = drive.machine, drive.sensors
        if not duration_s * sensors.rate_hz >= 1:
            raise InputError(f"the duration must be at least one sample ({1 / sensors.rate_hz:g} s), got {duration_s}")
        self.drive, self.duration_s = drive, duration_s
        channels = tuple(Channel(f"i{phase.lower()}", "A") for phase in PHASES[: machine.phases])
        self.header = Header("simulated drive", sensors.rate_hz, channels)

        self._random = np.random.default_rng(seed)
        angle, first_sample = self._random.random(2) * sensors.random_start
        self._gain = 1 + sensors.gain_error_pu * self._random.uniform(-1, 1, machine.phases)
        self._offset_a = sensors.offset_pu * machine.rated_current_a * self._random.uniform(-1, 1, machine.phases)

        speed, current_dq = _steady_state(drive)
        self._plant = build_plant(drive, angle=angle * math.tau, speed=speed, current_dq=current_dq)
        # Open-loop control sets the stator's flux; vector control follows the rotor's.
        followed = self._plant.flux_ab if drive.control.mode == "open-loop" else self._plant.rotor
        self._controller = build_controller(drive, angle=np.angle(followed), speed=speed, current_dq=current_dq)
        self._clock = np.zeros(1, CLOCK).view(np.recarray)[0]
        self._clock.first_sample, self._clock.tripped_at = first_sample * self._plant.period, math.inf
        self._clock.sample_interval = 1 / (sensors.rate_hz * (1 + sensors.clock_error_ppm * 1e-6))
        self._profiles = (
            np.array(drive.control.command_pu),
            np.array(drive.load.held_speed_pu or drive.load.torque_pu),
        )
        self._edges = (np.zeros(EDGES_PER_LEG * machine.phases), np.arange(EDGES_PER_LEG * machine.phases))
        self._sharing = np.zeros((0, 6))
        self._early = np.zeros((0, machine.phases))  # samples of a period that the last block ended in
        self._given = 0
        self._rows: list[np.ndarray] | None = [np.zeros(0, TRACE)] if keep_trace else None

    @property
    def tripped_at_s(self) -> float | None:
        return float(self._clock.tripped_at) if math.isfinite(self._clock.tripped_at) else None

    @property
    def trace(self) -> Trace:
        if self._rows is None:
            raise InputError("the trace is kept only with keep_trace=True")
        rows, machine = np.concatenate(self._rows), self.drive.machine
        speed_rpm = rows["speed_rad_s"] / machine.rated_speed_rad_s * machine.rated_speed_rpm
        return Trace(
            rows["time_s"], rows["torque_nm"], speed_rpm, rows["copper_loss_w"], rows["duty"][:, : machine.phases]
        )

    def replace_references(self, currents_pu: Floats) -> None:
        """From now on, follow these six phase currents, shaped (6, angles), scaled by the current asked for.

        They are the currents for a unit q-axis current at evenly spaced rotor angles from 0. A leg's gates are off
        wherever its reference is zero, and torque is limited so that no phase passes the current limit.
        """
        if self.drive.machine.phases != 6 or self.drive.control.mode == "open-loop":
            raise InputError("references can be replaced only in a six-phase drive under speed or torque control")
        if currents_pu.ndim != 2 or len(currents_pu) != 6 or currents_pu.shape[1] % 4:
            raise InputError(f"currents_pu must be 6 by a multiple of 4 angles, got shape {currents_pu.shape}")
        limit_a = self.drive.control.current_limit_pu * self.drive.machine.rated_current_a
        self._controller.current_limit = limit_a / np.abs(currents_pu).max()
        self._controller.integral_xy_forward = self._controller.integral_xy_backward = 0  # wound up against the fault
        # The controller looks them up by the angle of the current vector, a quarter turn ahead of the rotor.
        self._sharing = np.ascontiguousarray(np.roll(currents_pu, currents_pu.shape[1] // 4, axis=1).T, dtype=float)

    def advance(self, count: int) -> Block:
        """The next `count` samples."""
        clock, period = self._clock, self._plant.period
        last_sample_s = clock.first_sample + (self._given + count - 1) * clock.sample_interval
        periods = max(int(last_sample_s / period + 1e-6) + 1 - clock.periods, 0)
        clock.written = len(self._early)
        exact = np.empty((clock.written + int(periods * period / clock.sample_interval) + 2, len(self._gain)))
        exact[: clock.written] = self._early
        rows = np.zeros(periods, TRACE)
        run_periods(self._plant, self._controller, clock, self._profiles, self._sharing, self._edges, exact, rows)
        if not np.isfinite(self._plant.flux_ab):
            raise InputError("the simulation ran away: check that the load, inertia and control gains suit the machine")
        if self._rows is not None:
            self._rows.append(rows)

        self._early = exact[count : clock.written]
        sensed = exact[:count] * self._gain + self._offset_a
        if noise_a := self.drive.sensors.noise_pu * self.drive.machine.rated_current_a:
            sensed += noise_a * self._random.standard_normal(sensed.shape)
        self._given += count
        return Block(np.ascontiguousarray(sensed.T), (self._given - count) / self.header.rate_hz)

    def blocks(self, size: int = BLOCK_SAMPLES) -> Iterator[Block]:
        rate_hz = self.header.rate_hz
        size = min(size, math.ceil(5 * rate_hz))  # a slow recorder's block would otherwise span hours of periods
        while (left := self.duration_s * rate_hz - self._given) >= 0.5:
            yield self.advance(round(min(size, left)))


def simulate_drive(drive: Drive, *, duration_s: float = 1.0, seed: int = 0) -> Recording:
    """The sensed phase currents of one run.

    >>> simulate_drive(Drive(), duration_s=0.1).channels
    ('ia', 'ib', 'ic', 'ix', 'iy', 'iz')
    """
    return Recording.from_source(DriveSimulator(drive, duration_s=duration_s, seed=seed))


def _steady_state(drive: Drive) -> tuple[float, complex]:
    """The electrical speed and the d-q current at which the first command balances the load."""
    machine, load, control = drive.machine, drive.load, drive.control
    command, load_pu = control.command_pu[0][1], load.torque_pu[0][1]
    if control.mode == "torque":
        spare = command - load_pu
        speed = math.copysign(math.sqrt(abs(spare) / load.propeller_pu), spare) if load.propeller_pu else 0.0
    else:
        speed = command
    if load.held_speed_pu:
        speed = load.held_speed_pu[0][1]
    torque = command if control.mode == "torque" else load.propeller_pu * speed * abs(speed) + load_pu
    current_q = min(max(torque, -control.current_limit_pu), control.current_limit_pu)
    magnetising_a = machine.flux_wb / machine.magnetising_inductance_h if machine.kind == "induction" else 0
    current_dq = complex(control.current_d_pu, current_q) * machine.rated_current_a + magnetising_a
    slips = machine.kind == "induction" and control.mode == "open-loop"
    slip = slips * machine.rotor_resistance_ohm * current_dq.imag / machine.flux_wb
    return speed * machine.rated_speed_rad_s - slip, current_dq
