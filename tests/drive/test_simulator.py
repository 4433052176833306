import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaftline.errors import InputError
from shaftline.files.settings import read_toml
from shaftline.recording import Recording
from shaftline.simulation.drive import Drive, DriveSimulator, preset, simulate_drive
from shaftline.switches import SWITCHES
from shaftline.windings import AXES_RAD

IDEAL = {"noise_pu": 0, "offset_pu": 0, "gain_error_pu": 0, "clock_error_ppm": 0, "random_start": False}


def traced(drive, duration_s):
    simulator = DriveSimulator(drive, duration_s=duration_s, keep_trace=True)
    return Recording.from_source(simulator), simulator


def phasors(recording, frequency_hz, cycles):
    count = round(cycles / frequency_hz * recording.rate_hz)
    return (
        2 * recording.samples[:, -count:] @ np.exp(-1j * math.tau * frequency_hz * recording.times_s[-count:]) / count
    )


def test_salient_six_phase_machine_obeys_the_steady_state_equations():
    """The voltage that the controller settles on must be equation 7's, and the torque equation 8's."""
    drive = preset(
        machine={"inductance_q_h": 5e-3},
        inverter={"dead_time_s": 0},
        load={"held_speed_pu": 0.8},
        control={"mode": "torque", "command_pu": 0.6, "current_d_pu": -0.3, "flux_estimate_pu": 0.9},
        sensors=IDEAL,
    )
    recording, simulator = traced(drive, 0.2)
    trace, speed, current_d, current_q = simulator.trace, math.tau * 40, -36, 72

    expected = complex(current_d, current_q) * np.exp(-1j * np.array(AXES_RAD))
    np.testing.assert_allclose(phasors(recording, 40, 4), expected, atol=0.3)
    voltage = 750 * trace.duty @ np.exp(1j * np.array(AXES_RAD)) / 3 * np.exp(-1j * speed * (trace.time_s + 50e-6))
    closed_form = complex(
        0.04 * current_d - speed * 5e-3 * current_q, 0.04 * current_q + speed * (3e-3 * current_d + 1.05)
    )
    assert voltage[-1000:].mean() == pytest.approx(closed_form, rel=0.002)
    assert trace.torque_nm[-1000:].mean() == pytest.approx(3 * 5 * current_q * (current_d * -2e-3 + 1.05), rel=0.002)
    assert trace.copper_loss_w[-1000:].mean() == pytest.approx(3 * 0.04 * (current_d**2 + current_q**2), rel=0.01)


def test_induction_machine_draws_the_current_of_its_equivalent_circuit():
    drive = preset(
        machine={"phases": 3, "kind": "induction", "resistance_ohm": 0.2},
        inverter={"dead_time_s": 0},
        load={"held_speed_pu": 0.78},
        control={"mode": "open-loop", "command_pu": 0.8},
        sensors=IDEAL,
    )
    recording, _ = traced(drive, 1.5)
    speed, magnetising_a = math.tau * 40, 1.05 / 25e-3
    voltage = complex(0.2 * magnetising_a, speed * (1.05 + 3e-3 * magnetising_a))
    rotor = 1 / (1 / (1j * speed * 25e-3) + 0.025 / 0.05)
    assert abs(phasors(recording, 40, 4)[0]) == pytest.approx(
        abs(voltage / (0.2 + 1j * speed * 3e-3 + rotor)), rel=0.005
    )


def test_paper_preset_has_the_torque_speed_and_power_factor_of_its_table():
    drive = preset("paper", control={"command_pu": 1}, inverter={"dead_time_s": 0}, sensors=IDEAL | {"rate_hz": 2e4})
    _, simulator = traced(drive, 0.2)
    trace = simulator.trace
    rotor_angle = 170 * 8 / 60 * math.tau * (trace.time_s + 50e-6)
    voltage_dq = (trace.duty @ np.exp(1j * np.array(AXES_RAD)) * np.exp(-1j * rotor_angle))[-1000:].mean()
    assert trace.torque_nm[-1000:].mean() == pytest.approx(205, rel=0.005)
    assert trace.speed_rpm == pytest.approx(170)
    assert voltage_dq.imag / abs(voltage_dq) == pytest.approx(0.11, abs=0.005)


def test_speed_control_settles_on_the_propeller_curve():
    _, simulator = traced(preset(control={"command_pu": [(0.1, 0.3), (0.1, 0.9)]}), 1.5)
    assert simulator.trace.speed_rpm[-1] == pytest.approx(540, rel=0.005)
    assert simulator.trace.torque_nm[-200:].mean() == pytest.approx(0.81 * 3 * 5 * 1.05 * 120, rel=0.01)


@pytest.mark.parametrize("switch", SWITCHES)
def test_an_open_switch_loses_its_own_half_wave(switch):
    recording = simulate_drive(preset(open_at_s={switch: 0.05}), duration_s=0.15)
    current = recording.samples[SWITCHES.index(switch) // 2] * (1 if switch[1] == "+" else -1)
    assert current[:1000].max() > 70
    assert current[1500:].max() < 20
    assert current[1500:].min() < -70


def test_diodes_go_on_conducting_while_braking():
    drive = preset(load={"held_speed_pu": 0.9}, control={"mode": "torque", "command_pu": -0.8}, open_at_s={"A+": 0})
    assert simulate_drive(drive, duration_s=0.2).samples[0, 2000:].max() > 30


def test_overcurrent_turns_every_gate_off():
    control = {"command_pu": [(0.05, 0.5), (0.05, 1.0)], "current_limit_pu": 1.5}
    recording, simulator = traced(preset(control=control, inverter={"trip_current_pu": 1.1}, sensors=IDEAL), 0.1)
    assert 0.05 < simulator.tripped_at_s < 0.06
    assert np.abs(recording.samples).max() > 1.1 * 120
    assert np.abs(recording.samples[:, -500:]).max() < 0.05


def test_sensors_add_the_noise_and_clock_error_asked_for():
    steady = {"load": {"held_speed_pu": 0.8}, "control": {"mode": "torque", "command_pu": 0.5}}
    exact = simulate_drive(preset(**steady, sensors=IDEAL), duration_s=0.5)
    noisy = simulate_drive(preset(**steady, sensors=IDEAL | {"noise_pu": 0.05}), duration_s=0.5)
    fast = simulate_drive(preset(**steady, sensors=IDEAL | {"clock_error_ppm": 1e4}), duration_s=0.5)
    assert (noisy.samples - exact.samples).std() == pytest.approx(6, rel=0.02)
    assert abs(phasors(fast, 40 / 1.01, 18)[0]) == pytest.approx(60, rel=0.01)


@settings(max_examples=25)
@given(st.lists(st.integers(1, 400), min_size=1, max_size=8), st.sampled_from([900, 10_000, 20_000, 333_333]))
def test_block_size_changes_no_sample(sizes, rate_hz):
    drive = preset(open_at_s={"B-": 0.001}, sensors={"rate_hz": rate_hz})
    simulator = DriveSimulator(drive, seed=3)
    pieces = np.hstack([simulator.advance(size).samples for size in sizes])
    np.testing.assert_array_equal(pieces, DriveSimulator(drive, seed=3).advance(sum(sizes)).samples)


def test_settings_come_from_toml_in_any_letter_case(tmp_path):
    path = tmp_path / "drive.toml"
    path.write_text(
        '[Machine]\nPhases = 3\nkind = "Induction"\n[open_at_s]\nVT4 = 0.2\n"b+" = 0.3\n', encoding="utf-8-sig"
    )
    drive = Drive().changed(read_toml(path))
    assert (drive.machine.phases, drive.machine.kind, drive.open_at_s) == (3, "induction", {"A-": 0.2, "B+": 0.3})


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"machine": {"resistance": 1}}, "machine.resistance is not a setting"),
        ({"inverter": {"dc_voltage_v": -1}}, "inverter.dc_voltage_v"),
        ({"machine": {"phases": 3}, "open_at_s": {"X+": 0}}, "no switch of a 3-phase drive"),
        ({"control": {"command_pu": [(1, 0), (0, 1)]}}, "control.command_pu"),
        ({"control": {"six_step": True}}, "control.six_step"),
    ],
)
def test_a_wrong_setting_is_named(changes, named):
    with pytest.raises(InputError, match=named):
        preset(**changes)
