"""The drive's controller, run once a PWM period on its own estimates of the machine. Its duties act a period later."""

import math

import numpy as np

from shaftline.simulation.drive.frames import (
    AXIS,
    Doubles,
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

SPEED, TORQUE, OPEN_LOOP = range(3)
MODES = {"speed": SPEED, "torque": TORQUE, "open-loop": OPEN_LOOP}
GATES_OFF = -1.0  # in place of a duty

CONTROLLER = record_type(
    c16="""frame integral_dq integral_xy_forward integral_xy_backward
        observed_frame stator_flux voltage_acting voltage_next""",
    f8="""flux rated_flux resistance inductance_d inductance_q inductance_xy rotor_resistance rotor_decay
        rated_current rated_speed dc_voltage period duty_margin
        current_d current_limit current_bandwidth integral_rate xy_bandwidth
        speed_bandwidth speed_gain speed_integral observer_bandwidth observed_speed""",
    legs="duty scratch",
    i8="phases mode",
    flags="induction six_step joined sensorless",
)


def build_controller(drive: Drive, *, angle: float, speed: float, current_dq: complex) -> Record:
    """A controller that has settled on `current_dq`."""
    machine, control, inverter = drive.machine, drive.control, drive.inverter
    induction = machine.kind == "induction"
    controller = np.zeros(1, CONTROLLER).view(np.recarray)[0]
    controller.phases, controller.mode = machine.phases, MODES[control.mode]
    controller.induction, controller.six_step = induction, control.six_step
    controller.joined = machine.neutrals == "joined"
    controller.rated_flux = controller.flux = machine.flux_wb * control.flux_estimate_pu
    controller.resistance = machine.resistance_ohm
    controller.inductance_d = machine.inductance_d_h * control.inductance_estimate_pu
    controller.inductance_q = (
        machine.inductance_d_h if induction else machine.inductance_q_h
    ) * control.inductance_estimate_pu
    controller.inductance_xy = machine.inductance_xy_h * control.inductance_estimate_pu
    controller.rotor_resistance = machine.rotor_resistance_ohm
    controller.rotor_decay = machine.rotor_resistance_ohm / machine.magnetising_inductance_h
    controller.rated_current, controller.rated_speed = machine.rated_current_a, machine.rated_speed_rad_s
    controller.current_d, controller.speed_integral = current_dq.real, current_dq.imag
    controller.current_limit = control.current_limit_pu * machine.rated_current_a
    controller.current_bandwidth = math.tau * control.current_bandwidth_hz
    controller.xy_bandwidth = controller.current_bandwidth * control.xy_control
    controller.speed_bandwidth = math.tau * control.speed_bandwidth_hz
    acceleration_per_ampere = (
        machine.pole_pairs * machine.rated_torque_nm / machine.rated_current_a / drive.load.inertia_kg_m2
    )
    controller.speed_gain = controller.speed_bandwidth / acceleration_per_ampere
    controller.dc_voltage, controller.period = inverter.dc_voltage_v, 1 / inverter.switching_hz
    controller.duty_margin = 2 * inverter.dead_time_s * inverter.switching_hz  # a dead time ends within its period
    controller.integral_rate = control.integral_pu * controller.current_bandwidth * controller.period
    controller.frame = controller.observed_frame = np.exp(1j * angle)
    controller.sensorless, controller.observer_bandwidth = control.sensorless, math.tau * (control.observer_hz or 0)
    controller.observed_speed = speed
    flux_dq = complex(controller.inductance_d * current_dq.real, controller.inductance_q * current_dq.imag)
    controller.stator_flux = (controller.flux + flux_dq) * controller.frame
    controller.voltage_acting = controller.voltage_next = 1j * speed * controller.stator_flux
    return controller


@kernel
def speed_controller(controller: Record, error: float) -> float:
    """The q-axis current to ask for."""
    wanted = controller.speed_gain * error + controller.speed_integral
    limited = min(max(wanted, -controller.current_limit), controller.current_limit)
    if limited == wanted:
        controller.speed_integral += controller.speed_gain * controller.speed_bandwidth / 4 * controller.period * error
    return limited


@kernel
def follow_rotor_flux(controller: Record, current_dq: complex, speed: float) -> float:
    """An induction machine's current model: updates the flux estimate and returns the speed of its frame."""
    change = controller.rotor_resistance * current_dq.real - controller.rotor_decay * controller.flux
    controller.flux = max(controller.flux + change * controller.period, 0.1 * controller.rated_flux)
    return speed + controller.rotor_resistance * current_dq.imag / controller.flux


@kernel
def observe(controller: Record, current_ab: complex, encoder_frame: complex) -> complex:
    """The rotor flux's direction: the integral of the commanded voltage, drawn toward what the currents imply.

    An open switch makes that voltage false, which is why drives with observers go so far astray.
    """
    active_flux = controller.stator_flux - scaled(current_ab, controller.inductance_q)
    frame = scaled(active_flux, 1 / max(abs(active_flux), 1e-3 * controller.rated_flux))
    turned = (frame * controller.observed_frame.conjugate()).imag / controller.period
    slip = controller.induction * controller.rotor_resistance * (current_ab * frame.conjugate()).imag / controller.flux
    smoothing = controller.current_bandwidth / 4 * controller.period
    controller.observed_speed += smoothing * (turned - slip - controller.observed_speed)
    controller.observed_frame = frame

    model_frame = frame if controller.sensorless else encoder_frame
    current_dq = current_ab * model_frame.conjugate()
    modelled = (per_axis(current_dq, controller.inductance_d, controller.inductance_q) + controller.flux) * model_frame
    pull = scaled(modelled - controller.stator_flux, controller.observer_bandwidth)
    emf = controller.voltage_acting - scaled(current_ab, controller.resistance)
    controller.stator_flux += scaled(emf + pull, controller.period)
    return frame


@kernel
def steady_voltage(controller: Record, current_dq: complex, speed: float) -> complex:
    """Equation 7 of the inverter paper, without its derivative."""
    flux = per_axis(current_dq, controller.inductance_d, controller.inductance_q) + controller.flux
    return scaled(current_dq, controller.resistance) + complex(0, speed) * flux


@kernel
def current_controller(controller: Record, error_dq: complex) -> complex:
    """PI control in the rotor frame."""
    proportional = scaled(
        per_axis(error_dq, controller.inductance_d, controller.inductance_q), controller.current_bandwidth
    )
    controller.integral_dq += scaled(proportional, controller.integral_rate)
    return proportional + controller.integral_dq


@kernel
def xy_controller(controller: Record, error_xy: complex, frame: complex) -> complex:
    """PI control of both senses of rotation. The integrals leak, since an open leg leaves an error that cannot go."""
    proportional = scaled(error_xy, controller.inductance_xy * controller.xy_bandwidth)
    rate = controller.xy_bandwidth / 16 * controller.period
    controller.integral_xy_forward += scaled(
        proportional * frame.conjugate() - controller.integral_xy_forward / 20, rate
    )
    controller.integral_xy_backward += scaled(proportional * frame - controller.integral_xy_backward / 20, rate)
    return proportional + controller.integral_xy_forward * frame + controller.integral_xy_backward * frame.conjugate()


@kernel
def shared_currents(controller: Record, sharing: Doubles, vector: complex) -> tuple[complex, float]:
    """The x-y and zero-sequence currents with which the table carries an alpha-beta `vector`.

    Leaves the phase currents in `controller.scratch`.
    """
    place = math.atan2(vector.imag, vector.real) / math.tau % 1.0 * len(sharing)
    row, share = int(place) % len(sharing), place - int(place)
    for leg in range(6):
        before, after = sharing[row, leg], sharing[(row + 1) % len(sharing), leg]
        controller.scratch[leg] = abs(vector) * (before + share * (after - before))
    _, xy, z = decompose(controller.scratch, 6)
    return xy, z


@kernel
def modulate(controller: Record, ab: complex, xy: complex, z: float) -> complex:
    """Space-vector PWM, by centring the voltages of each neutral's legs. Returns the alpha-beta voltage obtained."""
    duty, legs = controller.duty, 6 if controller.joined else 3
    for first in range(0, controller.phases, legs):
        highest, lowest = -np.inf, np.inf
        for leg in range(first, first + legs):
            duty[leg] = phase_value(leg, ab, xy, z) / controller.dc_voltage
            highest, lowest = max(highest, duty[leg]), min(lowest, duty[leg])
        for leg in range(first, first + legs):
            duty[leg] = within_margin(controller, duty[leg] + (1 - highest - lowest) / 2)
    return scaled(decompose(duty, controller.phases)[0], controller.dc_voltage)


@kernel
def within_margin(controller: Record, duty: float) -> float:
    return min(max(duty, controller.duty_margin), 1 - controller.duty_margin)


@kernel
def commutate(controller: Record, current_q: float, current_ab: complex, speed: float, frame: complex) -> None:
    """Six-step: drive the two phases with the most back-EMF and let the third float."""
    axis_q, high, low = 1j * frame, 0, 0
    for leg in range(1, 3):
        high = leg if dot(axis_q, AXIS[leg]) > dot(axis_q, AXIS[high]) else high
        low = leg if dot(axis_q, AXIS[leg]) < dot(axis_q, AXIS[low]) else low
    voltage = speed * controller.flux
    if controller.mode != OPEN_LOOP:
        error = current_q - dot(current_ab, AXIS[high] - AXIS[low]) / math.sqrt(3)
        voltage += current_controller(controller, complex(0, error)).imag
    swing = within_margin(controller, 0.5 + voltage * math.sqrt(3) / 2 / controller.dc_voltage) - 0.5
    if controller.mode != OPEN_LOOP:
        controller.integral_dq += complex(0, swing * controller.dc_voltage * 2 / math.sqrt(3) - voltage) / 8
    controller.duty[3 - high - low], controller.duty[high], controller.duty[low] = GATES_OFF, 0.5 + swing, 0.5 - swing


@kernel
def control(controller: Record, plant: Record, command_pu: float, sharing: Doubles) -> None:
    """Set the next period's duties. Of the plant it reads only what a drive measures: currents, angle and speed.

    `sharing` holds the six phase currents that carry a unit alpha-beta vector, against that vector's angle; empty,
    the sets share equally. A leg whose reference is zero has its gates turned off.
    """
    frame = controller.frame if controller.induction else plant.rotor
    encoder_frame, speed = frame, plant.speed
    if controller.observer_bandwidth:
        controller.voltage_acting = controller.voltage_next
        frame = observe(controller, plant.current_ab, encoder_frame)
    if controller.sensorless:
        encoder_frame, speed = frame, controller.observed_speed
    current_dq, current_q = plant.current_ab * frame.conjugate(), 0.0
    if controller.mode == OPEN_LOOP:
        speed = command_pu * controller.rated_speed
    elif controller.mode == SPEED:
        current_q = speed_controller(controller, command_pu * controller.rated_speed - speed)
    else:
        current_q = min(max(command_pu * controller.rated_current, -controller.current_limit), controller.current_limit)
    if controller.induction and controller.mode != OPEN_LOOP:
        speed = follow_rotor_flux(controller, plant.current_ab * encoder_frame.conjugate(), speed)
    controller.frame = encoder_frame * turn(speed * controller.period)
    controller.frame = scaled(controller.frame, 1 / math.sqrt(dot(controller.frame, controller.frame)))
    acting_frame = frame * turn(1.5 * speed * controller.period)  # the middle of the period in which the duties act
    if controller.six_step:
        commutate(controller, current_q, plant.current_ab, speed, acting_frame)
        return

    reference_dq = complex(controller.current_d, current_q)
    voltage_dq = steady_voltage(controller, reference_dq, speed)
    if controller.mode == OPEN_LOOP:
        modulate(controller, voltage_dq * acting_frame, 0j, 0.0)
        return

    voltage_ab = (voltage_dq + current_controller(controller, reference_dq - current_dq)) * acting_frame
    error_xy, error_z, voltage_xy, voltage_z = -plant.current_xy, -plant.current_z, 0j, 0.0
    if len(sharing):
        now_xy, now_z = shared_currents(controller, sharing, reference_dq * frame)
        from_xy, from_z = shared_currents(controller, sharing, reference_dq * frame * turn(speed * controller.period))
        to_xy, to_z = shared_currents(controller, sharing, reference_dq * frame * turn(2 * speed * controller.period))
        error_xy, error_z = error_xy + now_xy, error_z + now_z
        reactance = controller.inductance_xy / controller.period
        voltage_xy = scaled(to_xy, controller.resistance) + scaled(to_xy - from_xy, reactance)
        voltage_z = to_z * controller.resistance + (to_z - from_z) * reactance
    voltage_xy += xy_controller(controller, error_xy, frame)
    voltage_z += error_z * controller.inductance_xy * controller.xy_bandwidth

    controller.voltage_next = modulate(controller, voltage_ab, voltage_xy, voltage_z)
    shortfall_dq = (voltage_ab - controller.voltage_next) * acting_frame.conjugate()
    controller.integral_dq -= scaled(shortfall_dq, controller.integral_rate)
    if len(sharing) and reference_dq != 0:
        for leg in range(6):  # the references say which way each current flows, so dead time can be made good
            made_good = controller.duty[leg] + math.copysign(controller.duty_margin / 2, controller.scratch[leg])
            controller.duty[leg] = GATES_OFF if controller.scratch[leg] == 0 else within_margin(controller, made_good)
