"""The closed loop: the streaming locator watches a simulated drive, whose controller acts on what it says."""

import math
from dataclasses import dataclass, replace

import numpy as np

from shaftline.advice import STRATEGIES, Strategy
from shaftline.channels import phase_currents
from shaftline.diagnosis.locator import DriveDiagnosis, SwitchLocator
from shaftline.errors import InputError
from shaftline.findings import Status
from shaftline.healing import with_advice
from shaftline.recording import Recording
from shaftline.recovery import recover, references
from shaftline.simulation.drive import Drive, DriveSimulator, Trace

REACTION_PERIODS = 2  # of the PWM: how often the controller hears from the locator


@dataclass(frozen=True)
class Change:
    at_s: float
    open_switches: tuple[str, ...]
    strategy: Strategy | None  # None where no smooth torque is left, and the controller carries on as it was


@dataclass(frozen=True)
class HealedRun:
    drive: Drive
    recording: Recording
    diagnosis: DriveDiagnosis
    changes: tuple[Change, ...]
    trace: Trace
    unhealed: Recording  # the same drive, gains and fault, left alone
    unhealed_trace: Trace
    tripped_at_s: float | None


def heal(drive: Drive, *, strategy: str = "min-loss", duration_s: float = 1.0, seed: int = 0) -> HealedRun:
    """Simulate a six-phase drive that changes to `strategy` when the locator names a switch.

    The locator sees only the sensed currents. Where `strategy` is not possible, the coolest possible one serves.

    >>> run = heal(Drive(open_at_s={"Y-": 0.1}), strategy="set-off", duration_s=0.2)
    >>> run.changes[0].open_switches, run.diagnosis.cannot_tell
    (('Y-',), ('X+', 'X-', 'Y+', 'Z+', 'Z-'))
    """
    if strategy not in STRATEGIES:
        raise InputError(f"strategy must be one of {', '.join(STRATEGIES)}, got {strategy!r}")
    if drive.machine.phases != 6 or drive.control.mode == "open-loop" or not drive.control.xy_control:
        raise InputError("healing needs six phases, and speed or torque control with control.xy_control on")
    simulator, twin = (DriveSimulator(drive, duration_s=duration_s, seed=seed, keep_trace=True) for _ in range(2))
    locator, neutrals = SwitchLocator(phase_currents(simulator).header), drive.machine.neutrals
    samples, changes = [], []
    size = math.ceil(REACTION_PERIODS * drive.sensors.rate_hz / drive.inverter.switching_hz)
    for block in simulator.blocks(size):
        samples.append(block.samples)
        if any(finding.status is Status.FAULT for finding in locator.feed(block)):
            blamed = locator.diagnosis().blamed
            possible = {found.name: found for found in recover(blamed, neutrals=neutrals).strategies}
            chosen = possible.get(strategy) or min(possible.values(), key=lambda s: s.copper_loss_pu, default=None)
            if chosen and (currents := references(chosen.name, blamed, neutrals=neutrals)) is not None:
                simulator.replace_references(currents)
                locator.expect(chosen)
            changes.append(Change(block.start_s + size / drive.sensors.rate_hz, blamed, chosen))

    header = simulator.header
    recording = Recording(np.hstack(samples), rate_hz=header.rate_hz, channels=header.channels, name=header.name)
    diagnosis = with_advice(replace(locator.diagnosis(), neutrals=neutrals))
    unhealed = Recording.from_source(twin)
    return HealedRun(
        drive, recording, diagnosis, tuple(changes), simulator.trace, unhealed, twin.trace, simulator.tripped_at_s
    )
