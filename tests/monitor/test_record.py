"""Recording into a data set."""

import threading

import numpy as np
import pytest
from monitor.harness import raw, sample_server, tcp_source, vessel_of

import shaftline
from shaftline import ShaftlineError, files
from shaftline.datasets import read_dataset
from shaftline.errors import ShaftlineWarning
from shaftline.monitor import Vessel
from shaftline.monitor.recorder import record


def test_recordings_add_up_to_a_data_set_with_their_very_samples(sound_drive, faulty_drive, tmp_path):
    record(vessel_of(sound_drive), tmp_path, label="healthy", duration_s=0.7, columns={"speed": "0.8"})
    record(vessel_of(faulty_drive), tmp_path, label="=open", duration_s=5, channels="ia,ib")
    first, second = read_dataset(tmp_path).examples
    assert (first.label, first.columns["speed"]) == ("healthy", "0.8")
    assert np.array_equal(shaftline.read(first.origins[""]).samples, sound_drive.samples[:, :3500])
    assert np.array_equal(shaftline.read(second.origins[""]).samples, faulty_drive.samples[:2])
    assert ",=open" not in (tmp_path / "manifest.csv").read_text()


def test_several_sources_are_the_sensors_of_one_recording(breaking_thruster, tmp_path):
    sources = {name: files.open_source(breaking_thruster, channels=name) for name in ("current", "sound")}
    record(Vessel(sources=sources), tmp_path, label="healthy", duration_s=1)
    [example] = read_dataset(tmp_path).examples
    assert list(example.origins) == ["current", "sound"]


def test_what_a_data_set_held_is_not_lost(sound_drive, tmp_path):
    files.write(sound_drive, tmp_path / "filed" / "worn" / "old.npz")
    record(vessel_of(sound_drive), tmp_path / "filed", label="healthy", duration_s=0.1)
    assert read_dataset(tmp_path / "filed").labels == ("healthy", "worn")

    (tmp_path / "manifest.csv").write_text(typed := "# pool trials\nFile;Label;Note\nfiled/worn/old.npz;worn;a, b\n")
    record(vessel_of(sound_drive), tmp_path, label="healthy", duration_s=0.1)
    assert read_dataset(tmp_path).examples[0].columns["note"] == "a, b"
    assert [path.read_text() for path in tmp_path.glob("*.bak")] == [typed]


def test_a_source_that_fails_is_an_error_and_what_came_is_saved(sound_drive, tmp_path):
    def send():
        with server.accept()[0] as link:
            link.sendall(raw(sound_drive.samples[:, :1000]))

    with sample_server() as server:
        threading.Thread(target=send).start()
        with pytest.raises(ShaftlineError, match="closed the connection; the samples before that are saved"):
            record(vessel_of(tcp_source(server.getsockname()[1])), tmp_path, label="healthy", duration_s=1)
    assert shaftline.read(read_dataset(tmp_path).examples[0].origins[""]).duration_s == 0.2


def test_a_recording_with_a_gap_is_not_lost_to_a_format_that_cannot_mark_one(mended_drive, tmp_path):
    with pytest.warns(ShaftlineWarning, match="saved as .npz"):
        [path] = record(vessel_of(mended_drive), tmp_path, label="healthy", duration_s=5, suffix=".wav")
    assert read_dataset(tmp_path).examples[0].name == path.name
    with pytest.warns(ShaftlineWarning, match="1 gap"):
        assert np.array_equal(shaftline.read(path).samples, mended_drive.samples)


def test_a_place_that_cannot_take_the_recording_is_refused_before_it_is_made(tmp_path):
    (tmp_path / "taken").touch()
    with sample_server() as mute, pytest.raises(ShaftlineError, match="taken: is no folder"):
        record(vessel_of(tcp_source(mute.getsockname()[1])), tmp_path / "taken" / "pool", label="healthy", duration_s=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "every sample is the same"),
        ({"label": " "}, "--label is empty"),
        ({"sources": ["other"]}, "there is no"),
        ({"duration_s": 80000}, "at most .* fit in one recording"),
        ({"columns": {"label": "x"}}, "filled in by the recorder"),
        ({"channels": "CH9"}, "has no channel"),
    ],
)
def test_a_useless_recording_is_refused_and_nothing_is_written(tmp_path, options, message):
    silence = shaftline.Recording(np.zeros((2, 9000)), rate_hz=9000)
    with pytest.raises(ShaftlineError, match=message):
        record(vessel_of(silence), tmp_path, **{"label": "healthy", "duration_s": 1, **options})
    assert not list(tmp_path.iterdir())
