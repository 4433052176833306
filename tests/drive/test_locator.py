import csv
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import butter, sosfilt

import shaftline
from shaftline import Recording
from shaftline.diagnosis.locator import SwitchLocator
from shaftline.diagnosis.locator.naming import SetJudge
from shaftline.diagnosis.locator.watch import Look
from shaftline.findings import standing
from shaftline.recording import Block
from shaftline.simulation.drive import preset, simulate_drive
from shaftline.simulation.drive.variety import single_and_double_faults
from shaftline.switches import SWITCHES

RATE_HZ, PERIOD_S, FAULT_S = 8000, 1 / 40, 0.15


def simulated(switches=(), *, phases=3, duration_s=0.35, at_s=FAULT_S, machine=None, **changes):
    drive = preset(machine={"phases": phases} | (machine or {}), sensors={"rate_hz": RATE_HZ}, **changes)
    return simulate_drive(drive.changed({"open_at_s": dict.fromkeys(switches, at_s)}), duration_s=duration_s).samples


def diagnose(currents, channels=None, rate_hz=RATE_HZ, **options):
    return shaftline.diagnose(
        Recording(currents, rate_hz=rate_hz, channels=list(channels or "ABCXYZ"[: len(currents)]), **options)
    )


def named(diagnosis):
    return {found.switch for found in diagnosis.open_switches}


def sines(amplitudes=(1, 1, 1), cycles=20):
    angles = math.tau * (np.arange(cycles * 200) / 200 - np.arange(3)[:, None] / 3)
    return np.array(amplitudes)[:, None] * np.cos(angles) + np.random.default_rng(0).normal(0, 0.01, angles.shape)


@pytest.mark.parametrize("phases", [3, 6])
def test_every_single_and_double_fault_is_named_from_two_probes_a_set(phases):
    probes = [0, 1, 3, 4][: phases * 2 // 3]
    for fault in single_and_double_faults(phases):
        diagnosis = diagnose(simulated(fault, phases=phases)[probes], "ABXY"[: len(probes)])
        assert (diagnosis.status, named(diagnosis)) == ("fault", set(fault))
        assert all(FAULT_S - PERIOD_S / 4 < found.onset_s <= found.detected_s for found in diagnosis.open_switches)


@pytest.mark.parametrize("switch", SWITCHES[:6])
def test_onset_is_where_the_current_departs_from_the_sound_drives(switch):
    sound, phase = simulated(), SWITCHES.index(switch) // 2
    idle_at = 1200 + np.argmin(
        sound[phase, 1200:1400] * (1 if switch[1] == "+" else -1)
    )  # its partner carries the peak
    faulty = simulated([switch], at_s=idle_at / RATE_HZ)
    shows_s = (np.abs(faulty[phase] - sound[phase]) > 0.1 * sound.max()).argmax() / RATE_HZ
    (found,) = diagnose(faulty).open_switches
    assert found.onset_s == pytest.approx(shows_s, abs=0.06 * PERIOD_S)
    assert found.detected_s - shows_s < 0.4 * PERIOD_S


def test_the_decision_uses_no_sample_after_detected_s():
    currents = simulated(["B-"])
    (found,) = diagnose(currents).open_switches
    last = round(found.detected_s * RATE_HZ)
    assert diagnose(currents[:, : last + 1]).open_switches == (found,)
    assert diagnose(currents[:, :last]).open_switches == ()


def test_two_upper_switches_hide_the_third_lower_one():
    diagnosis = diagnose(simulated(["A+", "B+"]))
    assert (named(diagnosis), diagnosis.cannot_tell, diagnosis.category) == ({"A+", "B+"}, ("C-",), "SSUBADT")
    assert "positive into the motor" in diagnosis.reason


def test_a_fault_older_than_the_capture_dates_from_its_start():
    (found,) = diagnose(simulated(["C+"])[:, 1800:], start_s=5.0).open_switches
    assert (found.switch, found.onset_s) == ("C+", pytest.approx(5.0, abs=PERIOD_S))


@pytest.mark.parametrize("leg", "ABCXYZ")
def test_an_old_open_leg_is_named_though_it_leaves_little_of_the_fundamental(leg):
    loaded = {"control": {"mode": "torque", "command_pu": 0.7}, "load": {"held_speed_pu": 0.84}}
    currents = simulated([leg + "+", leg + "-"], phases=6, duration_s=0.6, **loaded)[:, 3000:]
    assert named(diagnose(currents)) == {leg + "+", leg + "-"}


def test_a_switch_that_conducts_again_is_intermittent():
    diagnosis = diagnose(np.hstack([simulated(["A-"]), simulated()]))
    assert [(found.condition, found.status) for found in diagnosis.findings] == [("A-", "fault"), ("A-", "healthy")]
    assert diagnosis.status == "fault"
    assert 0.35 < diagnosis.open_switches[0].ended_s < 0.35 + 4 * PERIOD_S


@settings(max_examples=15)
@given(st.lists(st.integers(1, 3000), min_size=1, max_size=6), st.sampled_from([RATE_HZ, 250_000]))
def test_block_size_changes_no_finding(sizes, rate_hz):
    drive = preset(sensors={"rate_hz": rate_hz}, open_at_s={"Y+": 0.11, "A-": 0.16})
    recording = Recording(simulate_drive(drive, duration_s=0.25).samples, rate_hz=rate_hz, channels=list("ABCXYZ"))
    locator, edges = SwitchLocator(recording.header), np.cumsum(np.resize([*sizes, rate_hz // 100], 5000))
    edges = [0, *edges[edges < recording.samples.shape[1]].tolist()]
    pieces = np.split(recording.samples, edges[1:], axis=1)
    streamed = [
        found for at, piece in zip(edges, pieces, strict=True) for found in locator.feed(Block(piece, at / rate_hz))
    ]
    assert [found.condition for found in streamed] == ["Y+", "A-"]
    assert tuple(streamed) == shaftline.diagnose(recording).findings


@settings(max_examples=25)
@given(st.floats(-6, 6), st.floats(-1.5, 1.3), st.integers(1, 12), st.permutations(range(3)), st.booleans())
def test_scale_speed_rate_phase_order_and_sign_only_rename_the_fault(decades, faster, stride, order, inverted):
    currents = simulated(["A+"])[list(order), ::stride] * 10**decades * (-1 if inverted else 1)
    expected = "ABC"[order.index(0)] + "+-"[inverted]
    assert named(diagnose(currents, rate_hz=RATE_HZ / stride * 10**faster)) == {expected}


@pytest.mark.parametrize("machine", [{}, {"kind": "induction"}, {"inductance_q_h": 5e-3}])
@pytest.mark.parametrize(
    "command",
    [
        [(0.1, 0), (0.1, 0.8)],
        [(0.3, 0.8), (0.3, 0)],
        [(0.3, 0.8), (0.3, -0.8)],
        [(0.3, 0.9), (0.3, 0.3), (0.9, 0.3), (0.9, 0.7)],
    ],
    ids=["start", "stop", "reversal", "steps"],
)
def test_healthy_manoeuvres_are_healthy(machine, command):
    currents = simulated(duration_s=1.6, machine=machine, control={"command_pu": command}, load={"inertia_kg_m2": 3})
    diagnosis = diagnose(currents)
    assert (diagnosis.status, diagnosis.cannot_tell) == ("healthy", ())


def test_torque_through_zero_is_healthy():
    control = {"mode": "torque", "command_pu": [(0.2, 0.6), (0.6, -0.6), (0.8, -0.6), (0.8, 0.6)]}
    assert diagnose(simulated(duration_s=1, control=control, load={"held_speed_pu": 0.8})).status == "healthy"


@pytest.mark.parametrize("switches", [(), ("B+",)])
def test_six_step_currents_are_judged_like_any_others(switches):
    machine = {"inductance_d_h": 1e-3, "inductance_q_h": 1e-3}
    diagnosis = diagnose(simulated(switches, machine=machine, control={"six_step": True}))
    assert (diagnosis.status, named(diagnosis)) == ("fault" if switches else "healthy", set(switches))


@pytest.mark.parametrize("kind", ["zero", "direct", "white", "brown", "hum", "short", "ripple"])
def test_no_running_machine_is_undetermined(kind):
    noise = np.random.default_rng(1).standard_normal((2, 20_000))
    idle = preset(machine={"phases": 3}, load={"held_speed_pu": 0}, control={"mode": "torque", "command_pu": 0.5})
    currents = {
        "zero": lambda: 0 * noise,
        "direct": lambda: noise / 100 + [[3], [-1]],
        "white": lambda: noise,
        "brown": lambda: noise.cumsum(axis=1),
        "hum": lambda: noise + np.sin(np.arange(20_000) / 16) * [[0.7], [0.5]],
        "short": lambda: sines()[:2, :250],
        "ripple": lambda: simulate_drive(idle.changed({"sensors": {"rate_hz": 2e5}}), duration_s=0.1).samples,
    }[kind]()
    diagnosis = diagnose(currents)
    assert (diagnosis.status, diagnosis.open_switches) == ("undetermined", ())


@pytest.mark.parametrize(
    ("gain", "from_sample", "words"), [(0, 0, "reads nothing"), (0, 1234, "reads nothing"), (-1, 0, "reversed")]
)
def test_a_bad_probe_among_three_is_a_sensor_problem(gain, from_sample, words):
    currents = simulated()
    currents[1, from_sample:] *= gain
    diagnosis = diagnose(currents)
    assert (diagnosis.status, diagnosis.open_switches) == ("undetermined", ())
    assert "phase B" in diagnosis.reason
    assert words in diagnosis.reason


def test_with_two_probes_a_phase_flat_from_the_start_cannot_be_told_from_a_dead_probe():
    currents = simulated(["B+", "B-"])
    assert named(diagnose(currents[:2])) == named(diagnose(currents[:, 1600:])) == {"B+", "B-"}
    diagnosis = diagnose(currents[:2, 1600:])
    assert (diagnosis.status, diagnosis.open_switches) == ("undetermined", ())
    assert "dead probe" in diagnosis.reason


def test_one_of_two_probes_reversed_blames_no_switch():
    diagnosis = diagnose(simulated(["B+"])[:2] * [[1], [-1]])
    assert (diagnosis.status, diagnosis.open_switches) == ("undetermined", ())
    assert "reversed" in diagnosis.reason


@pytest.mark.parametrize("corner_hz", [1.5, 10])
def test_ac_coupled_probes_never_give_a_wrong_switch(corner_hz):
    high_pass = butter(1, corner_hz, "highpass", fs=RATE_HZ, output="sos")
    for fault in single_and_double_faults(3):
        currents = sosfilt(high_pass, simulated(fault, duration_s=0.8))
        for diagnosis in (diagnose(currents), diagnose(currents[:, -2000:])):
            assert named(diagnosis) <= set(fault)
            assert diagnosis.status != "healthy"


@pytest.mark.parametrize(("strongest", "status"), [(1.12, "healthy"), (1.27, "undetermined")])
def test_lasting_unbalance_is_undetermined_with_its_time(strongest, status):
    diagnosis = diagnose(np.hstack([sines(), sines((1, strongest, 1))]))
    assert diagnosis.status == status
    if status == "undetermined":
        assert "shorted turns" in diagnosis.reason
        assert diagnosis.findings[0].onset_s == pytest.approx(0.5, abs=3 * PERIOD_S)


def test_a_surge_that_ends_in_a_trip_is_undetermined_but_a_plain_stop_is_not():
    silence = sines((0, 0, 0), 8)
    assert diagnose(np.hstack([sines(), silence])).status == "healthy"
    diagnosis = diagnose(np.hstack([sines(), sines((3, 3, 3), 1), silence]))
    assert diagnosis.status == "undetermined"
    assert (diagnosis.findings[0].condition, diagnosis.findings[0].onset_s) == ("trip", pytest.approx(0.525, abs=0.003))


def test_a_spike_after_a_stop_is_no_trip_wherever_it_falls():
    for at in range(100, 200, 3):
        silence = sines((0, 0, 0), 8)
        silence[:, at : at + 5] += [[6], [-3], [-3]]
        assert "trip" not in [found.condition for found in diagnose(np.hstack([sines(cycles=5), silence])).findings]


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.sampled_from([0, 1e-9, 0.1, 1, 5, 1e9]), st.floats(0, 0.6), st.integers(1, 900), st.booleans()),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from(["AB", "ABC", "ABXY", "ABCXYZ"]),
)
def test_any_run_of_sound_stretches_stops_and_noise_gets_a_verdict(stretches, channels):
    random, lags = np.random.default_rng(3), np.radians([[0], [120], [240], [30], [150], [270]])
    parts = [
        size * (random.standard_normal((6, length)) if noise else np.cos(step * np.arange(length) - lags))
        for size, step, length, noise in stretches
    ]
    currents = np.hstack([sines(cycles=4)[[0, 1, 2, 0, 1, 2]], *parts])[["ABCXYZ".index(name) for name in channels]]
    diagnosis = diagnose(currents, channels)
    assert 0 <= diagnosis.confidence <= 1
    assert all(0 <= found.onset_s <= found.detected_s <= currents.shape[1] / RATE_HZ for found in diagnosis.findings)


def test_a_switch_found_before_a_trip_stays_reported():
    currents = simulated(["A+"], inverter={"trip_current_pu": 0.95}, duration_s=0.6)
    assert np.abs(currents[:, -500:]).max() < 5
    assert named(diagnose(currents)) == {"A+"}


def test_irregular_currents_after_long_steady_running_are_not_healthy():
    for cycles in (33, 38, 43):  # so that some begin long after the last checkpoint
        noise = sosfilt(butter(2, 150, fs=RATE_HZ, output="sos"), np.random.default_rng(2).normal(0, 9, (2, 4000)))
        assert diagnose(np.hstack([sines(cycles=cycles)[:2], noise])).status == "undetermined"


def test_a_recorder_that_sticks_blames_no_switch():
    sound = simulated(phases=6)
    for at in range(1500, 1700, 7):
        stuck = np.hstack([sound[:, :at], np.repeat(sound[:, at : at + 1], 600, axis=1)])
        assert diagnose(stuck).findings == ()


def test_a_set_that_falls_silent_is_undetermined_from_then():
    currents = simulated(phases=6, duration_s=0.8)
    currents[3:, 4000:] = np.random.default_rng(0).normal(0, 0.5, currents[3:, 4000:].shape)
    diagnosis = diagnose(currents)
    assert (diagnosis.status, [found.condition for found in diagnosis.findings]) == ("undetermined", ["silent XYZ"])
    assert diagnosis.findings[0].onset_s == pytest.approx(0.5, abs=PERIOD_S)


def test_a_switch_that_two_later_ones_explain_is_withdrawn():
    judge, look = SetJudge("ABC", set()), Look(np.zeros((1, 3, 80)), 1.0, PERIOD_S, False, None, True, 1.0, False)
    findings = [
        found
        for odds in ([-9, -9, -9, -9, -9, 9], [9, -9, 9, -9, -9, 0])
        for found in judge.judge(look, odds, [0.1] * 6, running_since_s=0)
    ]
    assert {found.condition for found in standing(findings)} == judge.open == {"A+", "B+"}
    assert judge.hidden("C-")


def test_a_gap_is_no_fault_and_times_follow_it():
    currents = np.hstack([simulated()[:, :1111], simulated(["C-"])[:, 333:]])
    (found,) = diagnose(currents, gaps=[(1111, 10.0)]).open_switches
    assert (found.switch, found.onset_s) == ("C-", pytest.approx(10 + FAULT_S - 333 / RATE_HZ, abs=0.6 * PERIOD_S))


def test_memory_does_not_grow_with_length():
    recording = Recording(sines(cycles=200), rate_hz=RATE_HZ, channels=list("ABC"))
    locator, held = SwitchLocator(recording.header), []
    tracemalloc.start()
    for repeat in range(30):
        locator.feed(Block(recording.samples, 5.0 * repeat))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[4] < 50_000
    assert (locator.diagnosis().status, locator.judged_s) == ("healthy", pytest.approx(150, abs=0.05))


@pytest.mark.parametrize("folder", ["inverter", "foreign-drives"])
def test_outside_recordings_get_the_switches_of_their_manifest(shared, folder):
    for row in csv.DictReader((shared / folder / "manifest.csv").read_text().splitlines()):
        diagnosis = shaftline.diagnose(shared / folder / row["file"])
        assert named(diagnosis) == set(row["open_switches"].split()), row["file"]
        if "healthy" in row.get("note", "") or row.get("manoeuvre", "fault") != "fault":
            assert diagnosis.status == "healthy", row["file"]
