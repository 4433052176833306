"""The machine, its shaft and the inverter's legs. SI; angles and speeds are electrical.

The state is flux linkage in the stationary frame, so rotation and saliency need no speed terms. Switches and diodes
are ideal.
"""

import numpy as np

from shaftline.simulation.drive.frames import (
    AXIS,
    AXIS_XY,
    AXIS_Z,
    Record,
    decompose,
    dot,
    kernel,
    per_axis,
    phase_value,
    record_type,
    scaled,
    turn,
)
from shaftline.simulation.drive.settings import Drive

PLANT = record_type(
    c16="flux_ab flux_xy rotor_flux rotor current_ab current_xy",
    f8="""flux_z current_z speed resistance inverse_d inverse_q inverse_xy inverse_z rotor_resistance rotor_decay
        torque_factor acceleration_per_nm propeller_factor rated_torque rated_speed dc_voltage dead_time trip_current
        period longest_step tolerance""",
    legs="voltage upper_opens_at lower_opens_at",
    i8="phases",
    flags="speed_held",
)
MOST_SWEEPS = 40


def build_plant(drive: Drive, *, angle: float, speed: float, current_dq: complex) -> Record:
    """A plant that already turns at `speed` and carries `current_dq`."""
    machine, inverter = drive.machine, drive.inverter
    induction = machine.kind == "induction"
    inductance_d, inductance_xy = machine.inductance_d_h, machine.inductance_xy_h
    inductance_q = inductance_d if induction else machine.inductance_q_h
    flux = machine.magnetising_inductance_h * current_dq.real if induction else machine.flux_wb
    rotor = np.exp(1j * angle)

    plant = np.zeros(1, PLANT).view(np.recarray)[0]
    plant.phases, plant.resistance = machine.phases, machine.resistance_ohm
    plant.inverse_d, plant.inverse_q = 1 / inductance_d, 1 / inductance_q
    plant.inverse_xy = 1 / inductance_xy if machine.phases == 6 else 0
    plant.inverse_z = 1 / inductance_xy if machine.neutrals == "joined" else 0
    plant.rotor_resistance = machine.rotor_resistance_ohm if induction else 0  # without it, the rotor is a magnet
    plant.rotor_decay = plant.rotor_resistance / machine.magnetising_inductance_h
    plant.torque_factor = machine.phases / 2 * machine.pole_pairs
    plant.acceleration_per_nm = machine.pole_pairs / drive.load.inertia_kg_m2
    plant.rated_torque, plant.rated_speed = machine.rated_torque_nm, machine.rated_speed_rad_s
    plant.propeller_factor = drive.load.propeller_pu * plant.rated_torque / plant.rated_speed**2
    plant.speed_held = drive.load.held_speed_pu is not None
    plant.dc_voltage, plant.dead_time, plant.period = (
        inverter.dc_voltage_v,
        inverter.dead_time_s,
        1 / inverter.switching_hz,
    )
    plant.trip_current = inverter.trip_current_pu * machine.rated_current_a
    plant.tolerance = 1e-5 * machine.rated_current_a
    fastest_decay = plant.resistance * max(plant.inverse_d, plant.inverse_q, plant.inverse_xy)
    plant.longest_step = min(0.02 / fastest_decay, 0.05 / plant.rated_speed)
    for leg, phase in enumerate("ABCXYZ"):
        plant.upper_opens_at[leg] = drive.open_at_s.get(f"{phase}+", np.inf)
        plant.lower_opens_at[leg] = drive.open_at_s.get(f"{phase}-", np.inf)

    plant.rotor, plant.speed, plant.rotor_flux, plant.current_ab = rotor, speed, flux * rotor, current_dq * rotor
    plant.flux_ab = complex(flux + inductance_d * current_dq.real, inductance_q * current_dq.imag) * rotor
    return plant


@kernel
def torque(plant: Record) -> float:
    """Equation 8 of the inverter paper, with the magnets' term positive."""
    return plant.torque_factor * (plant.flux_ab.conjugate() * plant.current_ab).imag


@kernel
def phase_current(plant: Record, leg: int) -> float:
    return phase_value(leg, plant.current_ab, plant.current_xy, plant.current_z)


@kernel
def copper_loss(plant: Record) -> float:
    squares = dot(plant.current_ab, plant.current_ab) + dot(plant.current_xy, plant.current_xy) + 2 * plant.current_z**2
    return plant.phases / 2 * plant.resistance * squares


@kernel
def current_from_flux(plant: Record, flux: complex) -> complex:
    return per_axis(flux * plant.rotor.conjugate(), plant.inverse_d, plant.inverse_q) * plant.rotor


@kernel
def advance_machine(plant: Record, step: float) -> None:
    """Equation 1 of the inverter paper, under the legs' present voltages."""
    rotation = turn(plant.speed * step)
    plant.rotor *= rotation
    rotor_emf = scaled(plant.current_ab, plant.rotor_resistance) - scaled(plant.rotor_flux, plant.rotor_decay)
    plant.rotor_flux = (plant.rotor_flux + scaled(rotor_emf, step)) * rotation

    voltage_ab, voltage_xy, voltage_z = decompose(plant.voltage, plant.phases)
    plant.flux_ab += scaled(voltage_ab - scaled(plant.current_ab, plant.resistance), step)
    plant.flux_xy += scaled(voltage_xy - scaled(plant.current_xy, plant.resistance), step)
    plant.flux_z += (voltage_z - plant.current_z * plant.resistance) * step
    plant.current_ab = current_from_flux(plant, plant.flux_ab - plant.rotor_flux)
    plant.current_xy = scaled(plant.flux_xy, plant.inverse_xy)
    plant.current_z = plant.flux_z * plant.inverse_z


@kernel
def settle_diodes(plant: Record, leg: int, step: float) -> float:
    """A leg with no switch on takes the voltage that stops its current; past a rail, that rail's diode conducts.

    Corrects the step just taken, and returns the change in the leg's current.
    """
    current, voltage = phase_current(plant, leg), plant.voltage[leg]
    if (current >= 0 and voltage == 0) or (current <= 0 and voltage == plant.dc_voltage):
        return 0.0
    share = 2 * step / plant.phases
    flux_ab, flux_xy, flux_z = scaled(AXIS[leg], share), scaled(AXIS_XY[leg], share), AXIS_Z[leg] * share / 2  # a volt
    ab, xy, z = current_from_flux(plant, flux_ab), scaled(flux_xy, plant.inverse_xy), flux_z * plant.inverse_z
    amperes_per_volt = phase_value(leg, ab, xy, z)

    plant.voltage[leg] = min(max(voltage - current / amperes_per_volt, 0.0), plant.dc_voltage)
    change = plant.voltage[leg] - voltage
    plant.flux_ab += scaled(flux_ab, change)
    plant.flux_xy += scaled(flux_xy, change)
    plant.flux_z += flux_z * change
    plant.current_ab += scaled(ab, change)
    plant.current_xy += scaled(xy, change)
    plant.current_z += z * change
    return abs(change) * amperes_per_volt


@kernel
def advance_circuit(plant: Record, upper_on: int, lower_on: int, step: float) -> None:
    """One step in which no switch changes. `upper_on` and `lower_on` hold a bit for each leg."""
    undriven = ~(upper_on | lower_on) & ((1 << plant.phases) - 1)
    for leg in range(plant.phases):
        if not undriven >> leg & 1:
            plant.voltage[leg] = plant.dc_voltage * (upper_on >> leg & 1)
    advance_machine(plant, step)
    if undriven:
        coupled = undriven & (undriven - 1)  # several such legs pull on each other
        for _ in range(MOST_SWEEPS if coupled else 1):
            change = 0.0
            for leg in range(plant.phases):
                if undriven >> leg & 1:
                    change += settle_diodes(plant, leg, step)
            if change < plant.tolerance:
                break


@kernel
def advance_shaft(plant: Record, mean_torque: float, load_pu: float) -> None:
    """One PWM period of the equation of motion. The propeller acts on the new speed, so a light shaft is stable."""
    gain = plant.acceleration_per_nm * plant.period
    driven = plant.speed + gain * (mean_torque - load_pu * plant.rated_torque)
    plant.speed = driven / (1 + gain * plant.propeller_factor * abs(plant.speed))
