"""Whatever is written reads back, and files given together read as one."""

import numpy as np
import pytest
import soundfile
from files.waves import CURRENTS, TIMES_S, assert_is_the_capture, read, saved

from shaftline.channels import phase_currents
from shaftline.errors import InputError, ShaftlineWarning
from shaftline.files import open_source, write
from shaftline.recording import Channel, Recording

SUFFIXES = ["csv", "wav", "flac", "npz", "parquet"]
CHANNELS = (Channel("current", "A"), Channel("sound", "Pa"), Channel('=odd, "name"'))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("rate_hz", [1.0, 44100.0, 1234.5678])
def test_names_units_rate_and_start_survive(tmp_path, suffix, rate_hz):
    samples = CURRENTS * [[1], [1e-5], [300]]
    write(Recording(samples, rate_hz=rate_hz, channels=CHANNELS, start_s=2.0), tmp_path / f"a.{suffix}")
    recording = read(tmp_path / f"a.{suffix}")
    assert (recording.header.channels, recording.start_s) == (CHANNELS, 2.0)
    assert recording.rate_hz == pytest.approx(rate_hz, rel=1e-8)
    assert np.all(np.abs(recording.samples - samples).max(axis=1) <= 3e-7 * np.abs(samples).max(axis=1))


def test_csv_has_a_plain_header_and_no_formulas(tmp_path):
    write(Recording(CURRENTS, rate_hz=5000, channels=[Channel(f"i{p}", "A") for p in "abc"]), tmp_path / "a.csv")
    write(Recording(CURRENTS, rate_hz=5000, channels=CHANNELS), tmp_path / "b.csv")
    lines = (tmp_path / "a.csv").read_text().splitlines()
    assert (lines[0], lines[4]) == ("time,ia,ib,ic", ",".join(map(str, [0.0006, *CURRENTS[:, 3]])))
    assert (tmp_path / "b.csv").read_text().startswith("time,current / A,sound / Pa,\"'=odd")


@pytest.mark.filterwarnings("ignore::shaftline.errors.ShaftlineWarning")
@pytest.mark.parametrize("suffix", ["csv", "npz", "parquet"])
def test_gaps_survive(tmp_path, suffix):
    write(Recording(CURRENTS, rate_hz=5000, gaps=[(120, 7.0)]), tmp_path / f"a.{suffix}")
    assert read(tmp_path / f"a.{suffix}").gaps == ((120, 7.0),)


@pytest.mark.parametrize(("name", "complaint"), [("a.wav", "gap"), ("a.xyz", "suffix")])
def test_a_failed_write_leaves_the_old_file(tmp_path, name, complaint):
    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=complaint):
        write(Recording(CURRENTS, rate_hz=5000, gaps=[(120, 7.0)]), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_file_from_a_newer_version_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", format_version=99, samples=CURRENTS)
    with pytest.raises(InputError, match="newer shaftline"):
        read(tmp_path / "a.npz")


def one_channel(folder, name, title, k, part=slice(None), stretch=1):
    lines = [f"{t * stretch:.4f},{x}" for t, x in zip(TIMES_S[part], CURRENTS[k, part], strict=True)]
    return saved(folder, [f"time,{title}", *lines], f"{name}.csv")


@pytest.mark.parametrize(
    ("names", "titles"),
    [("xyz", ["CH1", "CH2", "CH3"]), (["ia", "ib", "ic"], ["Ampl"] * 3), (["F1CH1", "F1CH2", "F1CH3"], "vvv")],
)
def test_one_file_a_channel_is_one_recording(tmp_path, names, titles):
    paths = [one_channel(tmp_path, names[k], titles[k], k) for k in range(3)]
    assert_is_the_capture(read(phase_currents(open_source(paths))))


def test_joined_sound_files_are_named_after_their_files(tmp_path):
    for name, values in zip(("ia", "ib", "ic"), CURRENTS, strict=True):
        soundfile.write(tmp_path / f"{name}.wav", values, 5000, "DOUBLE")
    assert_is_the_capture(read(phase_currents(open_source(sorted(tmp_path.iterdir(), reverse=True)))))


def test_joined_files_are_lined_up_by_time(tmp_path):
    paths = [one_channel(tmp_path, "a", "ia", 0, slice(250)), one_channel(tmp_path, "b", "ib", 1, slice(20, None))]
    with pytest.warns(ShaftlineWarning, match="cover different times"):
        recording = read(paths)
    assert (recording.samples.tolist(), recording.start_s) == (CURRENTS[:2, 20:250].tolist(), pytest.approx(0.004))


@pytest.mark.parametrize(
    ("other", "complaint"), [({"stretch": 2}, "different rates"), ({"part": slice(200, None)}, "do not overlap")]
)
def test_files_not_taken_together_are_not_joined(tmp_path, other, complaint):
    with pytest.raises(InputError, match=complaint):
        read([one_channel(tmp_path, "a", "ia", 0, slice(100)), one_channel(tmp_path, "b", "ib", 1, **other)])
