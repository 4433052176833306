import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import resample_poly

import shaftline
from shaftline import Recording
from shaftline.datasets import DataSet
from shaftline.diagnosis.propeller import ModelDetector
from shaftline.diagnosis.propeller.timeline import MOST_SPANS
from shaftline.errors import InputError, ModelError
from shaftline.files import write
from shaftline.recording import Channel
from shaftline.signals.noise import add_noise
from shaftline.simulation.thruster import RATE_HZ, Propeller, Rig, thruster_runs


def thruster(current, sound, **options):
    return Recording(np.array([current, sound]), rate_hz=RATE_HZ, channels=["current", "sound"], **options)


@pytest.fixture(scope="module")
def episode(run):
    """Healthy, then broken from 8 s to 16 s."""
    parts = [run(condition, duration_s=8).samples for condition in ("healthy", "fully-broken", "healthy")]
    return thruster(*np.hstack(parts), gaps=[(RATE_HZ * 18 + 5, 19.0)])


@pytest.mark.parametrize(
    ("condition", "status"), [("healthy", "healthy"), ("fully-broken", "fault"), ("fouled", "fault")]
)
def test_a_new_propeller_at_a_new_speed_is_named(model, run, condition, status):
    diagnosis = shaftline.diagnose(run(condition, pwm_us=1675), model)
    assert (diagnosis.status, diagnosis.label) == (status, condition)


def test_a_fault_is_raised_after_it_has_lasted_and_ended_after_it_has_gone(model, episode):
    diagnosis = shaftline.diagnose(episode, model)
    raised, ended = diagnosis.findings
    assert (raised.condition, raised.status, raised.onset_s) == ("fully-broken", "fault", 8.0)
    assert 12.9 < raised.detected_s < 15
    assert (ended.condition, ended.status, ended.onset_s) == ("fully-broken", "healthy", 16.0)
    assert diagnosis.status == "fault"


def test_two_bad_seconds_raise_nothing(model, episode):
    diagnosis = shaftline.diagnose(thruster(*episode.samples[:, : 10 * RATE_HZ]), model)
    assert (diagnosis.status, diagnosis.findings) == ("healthy", ())
    assert diagnosis.timeline[-1].label == "fully-broken"


@settings(max_examples=6)
@given(size=st.integers(100, 100_000))
def test_block_size_changes_no_decision(model, episode, size):
    detector, whole = ModelDetector(model, episode.header), shaftline.diagnose(episode, model)
    found = [finding for block in episode.blocks(size) for finding in detector.feed(block)]
    assert [(f.status, f.onset_s, f.detected_s) for f in found] == [
        (f.status, f.onset_s, f.detected_s) for f in whole.findings
    ]
    assert [(s.start_s, s.label) for s in detector.diagnosis().timeline] == [
        (s.start_s, s.label) for s in whole.timeline
    ]


def test_a_live_detector_shows_each_window_as_it_is_completed(model, run):
    parts = [run(pwm_us=1500, duration_s=1), run(duration_s=1), run("fouled", duration_s=1)]
    recording = thruster(*np.hstack([part.samples for part in parts]))
    detector, shown = ModelDetector(model, recording.header), []
    for block in recording.blocks(RATE_HZ // 2):
        detector.feed(block)
        shown.append([(window.state.name, window.health and round(window.health)) for window in detector.latest])
    assert shown == [[], [("IDLE", None)], [], [("JUDGED", 1)], [], [("JUDGED", 0)]]


def test_damage_late_in_a_long_recording_is_found_with_a_bounded_timeline(fan_folder, fan):
    samples = np.hstack([fan("healthy", 20, seconds=60).samples] * 10 + [fan("bent", 21, seconds=8).samples])
    diagnosis = shaftline.diagnose(Recording(samples, rate_hz=2000), shaftline.train(fan_folder, validate=False))
    assert (diagnosis.label, diagnosis.onset_s) == ("bent", 600)
    assert len(diagnosis.timeline) <= MOST_SPANS
    assert (diagnosis.timeline[0].start_s, diagnosis.timeline[-1].end_s) == (0, 608)
    assert any(evidence.low_hz <= 30 <= evidence.high_hz for evidence in diagnosis.evidence[:2])


@pytest.mark.parametrize("gain_db", [-12, 12])
def test_microphone_gain_changes_nothing_but_a_current_keeps_its_level(model, run, gain_db):
    current, sound = run().samples
    plain, louder = (shaftline.diagnose(thruster(current, sound * gain), model) for gain in (1, 10 ** (gain_db / 20)))
    assert (louder.label, louder.confidence) == (plain.label, pytest.approx(plain.confidence, abs=1e-3))
    assert shaftline.diagnose(thruster(current * 1.35, sound), model).label == "fouled"


def test_milliamperes_and_the_order_of_channels_change_nothing(model, run):
    current, sound = run("fouled").samples
    other = Recording(
        [sound, 1000 * current], rate_hz=RATE_HZ, channels=[Channel("Sound", "Pa"), Channel("CURRENT", "mA")]
    )
    assert shaftline.diagnose(other, model).confidence == pytest.approx(
        shaftline.diagnose(run("fouled"), model).confidence, abs=1e-3
    )


def test_each_sensor_may_come_from_its_own_file_at_its_own_rate(model, run, tmp_path):
    current, sound = run("fully-broken").samples
    write(Recording(current, rate_hz=RATE_HZ, channels=["current"]), tmp_path / "hall.csv")
    write(Recording(resample_poly(sound, 15, 4), rate_hz=48_000), tmp_path / "hydrophone.wav")
    diagnosis = shaftline.diagnose([tmp_path / "hydrophone.wav", tmp_path / "hall.csv"], model)
    expected = shaftline.diagnose(run("fully-broken"), model)
    assert (diagnosis.label, diagnosis.confidence) == (expected.label, pytest.approx(expected.confidence, abs=0.02))


def test_too_low_a_rate_or_a_missing_sensor_is_refused(model, run):
    with pytest.raises(ModelError, match="record at 11264 Hz or more"):
        shaftline.diagnose(Recording(run().samples[:, ::2], rate_hz=6400, channels=["current", "sound"]), model)
    with pytest.raises(InputError, match="needs 'current'"):
        shaftline.diagnose(run(), model, channels="sound")


@pytest.mark.parametrize("which", ["model", "healthy_model"])
def test_what_is_not_the_running_machine_is_undetermined(request, which, run, fan):
    current, sound = run().samples
    noise = np.random.default_rng(0).normal(size=(2, len(sound)))
    other = fan("bent", 0, seconds=6, rate_hz=RATE_HZ).samples[0]
    cases = [
        (thruster(0 * current, 0 * sound), "silent"),
        (run(pwm_us=1500), "idle"),
        (thruster(*noise), "cannot be made out"),
        (thruster(other + 2, other), "cannot be made out"),
        (thruster(current, sound + 30 * noise[0]), "cannot be made out in 'sound'"),
        (thruster(current, 0 * sound), "'sound' is flat"),
        (run(duration_s=0.5), "shorter"),
    ]
    for recording, cause in cases:
        diagnosis = shaftline.diagnose(recording, request.getfixturevalue(which))
        assert (diagnosis.status, diagnosis.label) == ("undetermined", None)
        assert cause in diagnosis.reason


@pytest.mark.parametrize("which", ["model", "healthy_model"])
@pytest.mark.parametrize(("factor", "cause"), [(-1, "backwards"), (10, "factor"), (0.1, "factor"), (1000, "factor")])
def test_a_probe_that_is_reversed_or_on_another_range_is_no_fault(request, which, run, factor, cause):
    for condition, pwm_us in [("healthy", 1425), ("healthy", 1675), ("fouled", 1375), ("fully-broken", 1750)]:
        current, sound = run(condition, pwm_us).samples
        diagnosis = shaftline.diagnose(thruster(factor * current, sound), request.getfixturevalue(which))
        assert diagnosis.status == "undetermined"
        assert cause in diagnosis.reason.partition("'current'")[2]
        assert [finding.status for finding in diagnosis.findings] == ["undetermined"]


def test_a_logged_current_is_checked_too_but_other_telemetry_may_change_its_sign():
    def log(seed, current=1.0, roll=1.0):
        noise = np.random.default_rng(seed).normal(1, 0.05, (2, 160))
        return Recording(noise * [[current], [roll]], rate_hz=20, channels=["current", "roll"])

    dataset = DataSet.from_recordings([log(seed) for seed in range(6)], ["healthy"] * 6)
    model = shaftline.train(dataset, healthy_only=True, validate=False)
    assert "'current' runs backwards" in shaftline.diagnose(log(9, current=-1), model).reason
    assert "'current' is off by" in shaftline.diagnose(log(9, current=10), model).reason
    assert "probe" not in shaftline.diagnose(log(9, roll=-1), model).reason


def test_idle_stretches_are_skipped(model, run):
    diagnosis = shaftline.diagnose(thruster(*np.hstack([run(pwm_us=1500, duration_s=9).samples, run().samples])), model)
    assert (diagnosis.status, diagnosis.idle_s, diagnosis.judged_s) == ("healthy", 9, 6)


def test_slow_telemetry_is_fused_with_sound_from_another_recorder(fan):
    def recording(label, seed):
        warmth = np.random.default_rng(seed).normal(45 if label == "hot" else 40, 0.5, 20)
        return {"sound": fan(label, seed), "log": Recording(warmth, rate_hz=5, channels=["temperature"])}

    labels = ["healthy", "bent", "hot"] * 4
    model = shaftline.train(DataSet.from_recordings([recording(*pair[::-1]) for pair in enumerate(labels)], labels))
    assert model.card.validation.recording_accuracy == 1
    for label, sensor in (("hot", "temperature"), ("bent", "sound")):
        diagnosis = shaftline.diagnose(list(recording(label, 99).values()), model)
        assert (diagnosis.label, diagnosis.evidence[0].sensor) == (label, sensor)


def test_healthy_only_finds_damage_at_new_speeds_and_takes_no_rain_for_it(healthy_model):
    rng = np.random.default_rng(0)
    for run in thruster_runs(propellers=2, pwm_us=(1375, 1675), conditions=("healthy", "fully-broken"), seed=5):
        current, sound = run.record().samples
        rain = np.diff(rng.laplace(size=RATE_HZ))
        diagnosis = shaftline.diagnose(thruster(current, add_noise(sound, rain, snr_db=10, rng=rng)), healthy_model)
        assert diagnosis.status == ("healthy" if run.row["label"] == "healthy" else "fault")
        assert (diagnosis.score > diagnosis.threshold) == (diagnosis.status == "fault")


def test_a_model_of_one_speed_does_not_take_the_current_of_another_for_a_fault(run):
    runs = thruster_runs(pwm_us=[1700], conditions=["healthy"], seed=3)
    model = shaftline.train(DataSet.from_runs(runs), healthy_only=True, validate=False)
    cases = [run(pwm_us=1650), run(pwm_us=1780), run("fully-broken", pwm_us=1700)]
    assert [shaftline.diagnose(case, model).status for case in cases] == ["healthy", "healthy", "fault"]


def test_a_mild_oddity_outside_the_speeds_of_training_is_undetermined():
    runs = thruster_runs(propellers=4, pwm_us=[1700], conditions=["healthy"], duration_s=6, seed=1)
    model = shaftline.train(DataSet.from_runs(runs), healthy_only=True, validate=False)
    faster = thruster_runs(propellers=2, pwm_us=[1675, 1750], conditions=["healthy"], duration_s=6, seed=50)
    diagnoses = [shaftline.diagnose(run.record(), model) for run in faster]
    assert "fault" not in {diagnosis.status for diagnosis in diagnoses}
    assert any("outside their speeds" in diagnosis.reason for diagnosis in diagnoses)


def test_a_tone_that_meets_a_resonance_at_a_new_speed_is_no_fault(healthy_model):
    """At these commands a commutation line lies on a mode of the housing."""
    runs = thruster_runs(propellers=4, pwm_us=(1425, 1575), conditions=["healthy"], duration_s=3, seed=6)
    assert {shaftline.diagnose(run.record(), healthy_model).status for run in runs} == {"healthy"}


def test_a_model_that_has_learnt_nothing_does_not_say_healthy():
    def log(seed):
        return Recording(np.tile(np.arange(20.0), 4) + 1e-7 * seed, rate_hz=20, channels=["depth"])

    model = shaftline.train(DataSet.from_recordings(list(map(log, range(0, 400, 100))), ["healthy", "bent"] * 2))
    diagnosis = shaftline.diagnose(log(150), model)
    assert diagnosis.status == "undetermined"
    assert "chance" in diagnosis.reason


def test_a_speed_outside_those_of_training_is_judged_and_said_to_be(healthy_model, run):
    inside, outside = (shaftline.diagnose(run(pwm_us=pwm_us), healthy_model) for pwm_us in (1675, 1780))
    assert inside.status == outside.status == "healthy"
    assert ("outside" in inside.reason, "outside" in outside.reason) == (False, True)


def test_healthy_only_learns_from_dives_with_a_changing_throttle():
    def dive(condition, seed):
        rig, parts = Rig(Propeller(condition, seed), pwm_us=1500, seed=seed), []
        for rig.pwm_us in np.random.default_rng(seed).permutation([1500, 1320, 1370, 1410, 1590, 1640, 1690]):
            parts.append(rig.advance(round(4.4 * RATE_HZ)))
        return thruster(*np.hstack(parts))

    dives = DataSet.from_recordings([dive("healthy", seed) for seed in range(4)], ["healthy"] * 4)
    model = shaftline.train(dives, healthy_only=True, validate=False)
    assert [shaftline.diagnose(dive(name, 9), model).status for name in ("healthy", "fully-broken")] == [
        "healthy",
        "fault",
    ]
