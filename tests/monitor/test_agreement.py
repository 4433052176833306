"""The monitor says what `diagnose` says of the same samples."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from monitor.harness import InBlocks, played, running, state_of, story, vessel_of, wait_for

import shaftline
from shaftline import files
from shaftline.monitor.ready_made import demo_vessel, replay_vessel


def told(changes):
    return [(change["alarm"], change["state"], pytest.approx(change["at_s"], abs=1e-8)) for change in changes]


def found(diagnosis):
    return [(f.condition, "cleared" if f.status == "healthy" else "raised", f.detected_s) for f in diagnosis.findings]


def replayed(*paths, model=None):
    vessel = replay_vessel(paths, model)
    return played(vessel.with_dashboard(enabled=False))


@settings(max_examples=6)
@given(size=st.integers(20, 9000))
def test_a_drive_has_the_findings_of_diagnose_whatever_the_block_size(mended_drive, size):
    changes = played(vessel_of(InBlocks(mended_drive, size)))
    assert story(changes) == [("A+", "raised"), ("A+", "cleared")]
    assert found(shaftline.diagnose(mended_drive)) == told(changes)


def test_coarse_samples_that_often_repeat_still_have_the_findings_of_diagnose(faulty_drive):
    coarse = np.repeat(np.round(faulty_drive.samples[:3] / 4), 8, axis=1)
    recording = shaftline.Recording(coarse, rate_hz=40_000, channels=["ia", "ib", "ic"])
    expected = found(shaftline.diagnose(recording))
    assert expected
    assert expected == told(played(vessel_of(InBlocks(recording, 50))))


def test_a_thruster_has_the_findings_of_diagnose(breaking_thruster, thruster_model):
    changes = played(vessel_of(breaking_thruster, thrusters={"bow": {"source": "in", "model": thruster_model}}))
    assert story(changes) == [("fully-broken", "raised")]
    assert found(shaftline.diagnose(breaking_thruster, thruster_model)) == told(changes)


def test_two_recorders_files_are_judged_together(breaking_thruster, thruster_model, tmp_path):
    paths = [tmp_path / "current.npz", tmp_path / "sound.npz"]
    for path in paths:
        files.write(files.open_source(breaking_thruster, channels=path.stem), path)
    expected = found(shaftline.diagnose(paths, thruster_model))
    assert expected
    assert expected == told(replayed(*paths, model=thruster_model))


def test_a_fault_too_short_to_last_is_raised_at_the_end_as_diagnose_gives_it(breaking_thruster, thruster_model):
    short = shaftline.Recording(breaking_thruster.samples[:, -25600:], rate_hz=12800, channels=["current", "sound"])
    diagnosis = shaftline.diagnose(short, thruster_model)
    assert (diagnosis.label, diagnosis.findings) == ("fully-broken", ())
    vessel = vessel_of(short, thrusters={"bow": {"source": "in", "model": thruster_model}})
    assert story(played(vessel)) == [("fully-broken", "raised")]


def test_measured_drives_have_the_findings_of_diagnose(shared):
    paths = sorted(filter(files.is_recording, (shared / "inverter").glob("lab-drive-*")))[:4]
    expected = [found(shaftline.diagnose(path)) for path in paths]
    assert any(expected)
    assert expected == [told(replayed(path)) for path in paths]


def test_a_sound_drive_raises_nothing(sound_drive):
    assert played(vessel_of(sound_drive)) == []


def test_a_fault_is_the_state_and_its_waveform_is_the_recording_around_it(faulty_drive):
    with running(vessel_of(faulty_drive)) as monitor:
        kept = wait_for(lambda: monitor.board.history.waveform(1))
        [alarm] = monitor.board.standing
        assert state_of(monitor) == "fault"
    assert kept.start_s < 0.45 and kept.start_s + kept.duration_s == pytest.approx(alarm.at_s + 0.25, abs=1e-3)
    first = round(kept.start_s * 5000)
    assert kept.samples == pytest.approx(faulty_drive.samples[:, first : first + kept.samples.shape[1]], abs=1e-4)
    assert alarm.evidence["bridge"]["open_switches"] == ("A+",)
    assert "58%" in alarm.evidence["advice"]["summary"]  # 1 / sqrt(3), with one leg of six lost


def test_the_demo_raises_the_faults_that_it_simulates_and_no_others(tmp_path):
    vessel = demo_vessel(tmp_path)
    with running(vessel.with_dashboard(enabled=False)) as monitor:
        wait_for(lambda: len(monitor.board.standing) >= 3)
        raised = [(alarm.asset, alarm.alarm, round(alarm.onset_s, -1)) for alarm in monitor.board.standing]
    assert raised == [("port drive", "B-", 10), ("bow thruster", "fully-broken", 20), ("starboard pod", "fouled", 30)]


def test_the_command_prints_json_lines_and_nothing_else(faulty_drive, shaftline_command, tmp_path):
    files.write(faulty_drive, tmp_path / "port.csv")
    result = shaftline_command("monitor", "--replay", tmp_path / "port.csv", "--fast", "--json", cwd=tmp_path)
    [line] = map(json.loads, result.stdout.splitlines())
    assert (result.returncode, line["asset"], line["alarm"], line["state"]) == (0, "port", "A+", "raised")
    assert 0.5 < line["at_s"] < 0.56
    assert [path.name for path in tmp_path.iterdir()] == ["port.csv"]
