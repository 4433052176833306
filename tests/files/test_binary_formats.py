"""The same capture in each binary format, with that format's traps."""

import pickle
import tracemalloc

import h5py
import numpy as np
import pandas as pd
import pytest
import soundfile
from files.waves import CURRENTS, TIMES_S, assert_is_the_capture, read, units
from nptdms import ChannelObject, TdmsWriter
from openpyxl import Workbook
from scipy.io import savemat

from shaftline.channels import phase_currents
from shaftline.errors import InputError, ShaftlineWarning
from shaftline.files import is_recording, open_source
from shaftline.files.inspection import inspect

NAMED = dict(zip(("ia", "ib", "ic"), CURRENTS, strict=True))
COUNTS = np.round(CURRENTS * 1000).astype(np.int16)


def tdms(path, groups):
    with TdmsWriter(path) as writer:
        for part in (slice(100), slice(100, None)):
            writer.write_segment(
                [
                    ChannelObject(group, name, values[part], properties)
                    for group, (channels, properties) in groups.items()
                    for name, values in channels.items()
                    if len(values[part])
                ]
            )
    return path


def test_tdms_counts_are_scaled(tmp_path):
    scale = {"NI_Scaling_Status": "unscaled", "NI_Number_Of_Scales": 1, "NI_Scale[0]_Scale_Type": "Linear"}
    scale |= {"NI_Scale[0]_Linear_Slope": 0.001, "NI_Scale[0]_Linear_Y_Intercept": 0.0}
    properties = scale | {"wf_increment": 2e-4, "unit_string": "Amps"}
    recording = read(tdms(tmp_path / "a.tdms", {"g": (dict(zip(NAMED, COUNTS, strict=True)), properties)}))
    assert_is_the_capture(recording, atol=1e-3)
    assert units(recording) == ["Amps"] * 3


@pytest.mark.parametrize("interleaved", [False, True])
def test_tdms_saved_in_one_write_is_read_a_part_at_a_time(tmp_path, monkeypatch, interleaved):
    monkeypatch.setattr("shaftline.files.tdms._VALUES_A_READ", 1)
    path, samples = tmp_path / "a.tdms", np.random.default_rng(0).random((2, 1_500_001))
    stored = samples.T.reshape(2, -1) if interleaved else samples
    with TdmsWriter(path) as writer:
        writer.write_segment([ChannelObject("g", f"i{k}", stored[k], {"wf_increment": 2e-4}) for k in range(2)])
    with path.open("r+b") as file:
        flags = file.read(5)[4]
        file.seek(4)
        file.write(bytes([flags | interleaved << 5]))
    tracemalloc.start()
    first = next(open_source(path).blocks())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert first.samples.size and peak < samples[0].nbytes / 2
    assert np.array_equal(read(path).samples, samples)


def test_tdms_previews_are_reported_but_not_read(tmp_path):
    preview = {name: values[::10] for name, values in NAMED.items()}
    path = tdms(tmp_path / "a.tdms", {"1/2": (preview, {"wf_increment": 2e-3}), "all": (NAMED, {"wf_increment": 2e-4})})
    assert_is_the_capture(read(path))
    assert [(g.name, g.rate_hz, g.preview) for g in inspect([path]).groups] == [
        ("all", 5000, False),
        ("1/2", 500, True),
    ]


@pytest.mark.parametrize("properties", [{}, {"wf_increment": 1.0}])
def test_tdms_without_timing_asks_for_the_rate(tmp_path, properties):
    path = tdms(tmp_path / "a.tdms", {" run ": (NAMED, properties)})
    with pytest.raises(InputError, match="--rate"):
        read(path)
    assert_is_the_capture(read(path, rate_hz=5000))


def test_tdms_may_keep_dates_in_a_channel(tmp_path):
    dates = np.datetime64("2024-05-01T10:00") + (200 * np.arange(300)).astype("timedelta64[us]")
    assert_is_the_capture(read(tdms(tmp_path / "a.tdms", {"g": ({"Time": dates, **NAMED}, {})})))


def test_files_cut_while_being_written_give_their_whole_samples(tmp_path):
    tdms(tmp_path / "a.tdms", {"g": (NAMED, {"wf_increment": 2e-4})})
    soundfile.write(tmp_path / "a.wav", CURRENTS.T, 5000, "DOUBLE")
    for name, lost_bytes in [("a.tdms", 8 * 30), ("a.wav", 24 * 30)]:
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-lost_bytes])
        with pytest.warns(ShaftlineWarning, match="are read"):
            assert read(tmp_path / name).samples.tolist() == CURRENTS[:, :270].tolist()


def test_two_runs_in_one_file_must_be_chosen_between(tmp_path):
    timing, negated = {"wf_increment": 2e-4}, {name: -values for name, values in NAMED.items()}
    path = tdms(tmp_path / "a.tdms", {"one": (negated, timing), "two": (NAMED, timing)})
    with pytest.raises(InputError, match=r"--channels.*'one/ia'.*'two/ia'"):
        read(path)
    assert_is_the_capture(read(path, channels="two/ia,two/ib,two/ic"))


def cell(*items):
    return np.array(items, dtype=object)


def structures(*items):
    return np.array([tuple(item.values()) for item in items], dtype=[(key, object) for key in items[0]])


MAT_LAYOUTS = {
    "loose vectors": ({"t": TIMES_S, **NAMED, "gains": [1.0, 2.0], "note": "rig"}, ("ia", "ib", "ic")),
    "time under a meaningless name": ({**NAMED, "Chartver20": TIMES_S}, ("ia", "ib", "ic")),
    "a rate and a matrix": ({"Fs": 5000, "iabc": CURRENTS.T}, ("iabc[0]", "iabc[1]", "iabc[2]")),
    "a scope's interval": ({**dict(zip("ABC", CURRENTS, strict=True)), "Tinterval": np.float32(2e-4)}, ("A", "B", "C")),
    "time as the first row": ({"ans": np.vstack([TIMES_S, CURRENTS])}, ("ans[1]", "ans[2]", "ans[3]")),
    "a matrix with names": (
        {"data": np.vstack([TIMES_S, CURRENTS]).T, "names": cell("time", *NAMED)},
        ("ia", "ib", "ic"),
    ),
    "structure with time": (
        {
            "scope": {
                "time": TIMES_S,
                "signals": structures(
                    {"values": CURRENTS[:2].T, "label": "", "title": "I (A)", "plotStyle": [1, 1]},
                    {"values": CURRENTS[2], "label": "ic", "title": "", "plotStyle": 1},
                ),
            }
        },
        ("I (A)[0]", "I (A)[1]", "ic"),
    ),
    "axes and signals": (
        {
            "exp": {
                "X": structures({"Data": TIMES_S[::10]}, {"Data": TIMES_S}),
                "Y": structures(
                    {"Name": "speed", "Data": TIMES_S[::10] ** 2, "XIndex": 1},
                    *({"Name": name, "Data": values, "XIndex": 2} for name, values in NAMED.items()),
                ),
            }
        },
        ("ia", "ib", "ic"),
    ),
}


@pytest.mark.parametrize("layout", MAT_LAYOUTS)
def test_mat_layouts(tmp_path, layout):
    variables, names = MAT_LAYOUTS[layout]
    savemat(tmp_path / "a.mat", variables)
    recording = read(tmp_path / "a.mat")
    assert_is_the_capture(recording)
    assert recording.channels == names


def test_mat_4(tmp_path):
    savemat(tmp_path / "a.mat", {"time": TIMES_S, **NAMED}, format="4")
    assert_is_the_capture(read(tmp_path / "a.mat"))


def test_mat_73_keeps_structures_behind_references(tmp_path):
    path = tmp_path / "a.mat"
    with h5py.File(path, "w", userblock_size=512) as file:

        def put(name, value):
            is_text = isinstance(value, str)
            dataset = file.create_dataset(
                name, data=np.array([[*map(ord, value)]], "u2").T if is_text else value[:, None]
            )
            dataset.attrs["MATLAB_class"] = np.bytes_("char" if is_text else "double")
            return dataset.ref

        put("exp/X/Data", TIMES_S)
        for field, values in {"Name": NAMED, "Data": CURRENTS, "Unit": "AAA"}.items():
            links = [[put(f"#refs#/{field}{k}", value)] for k, value in enumerate(values)]
            file.create_dataset(f"exp/Y/{field}", data=links, dtype=h5py.ref_dtype)
        for name in ("exp", "exp/X", "exp/Y"):
            file[name].attrs["MATLAB_class"] = np.bytes_("struct")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    recording = read(path)
    assert_is_the_capture(recording)
    assert (recording.channels, units(recording)) == (("ia", "ib", "ic"), ["A"] * 3)


@pytest.mark.parametrize("samples", [CURRENTS.astype(np.float32), COUNTS - 7])
def test_hdf5_takes_timing_from_the_parent_and_scales_only_counts(tmp_path, samples):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for k, values in enumerate(samples, 1):
            file[f"Waveforms/Channel {k}/Channel {k}Data"] = values
            attributes = {"XInc": 2e-4, "XOrg": -0.01, "YInc": 1e-3, "YOrg": 0.007, "YUnits": np.bytes_("Ampere")}
            file[f"Waveforms/Channel {k}"].attrs.update(attributes)
    recording = read(tmp_path / "a.h5")
    assert_is_the_capture(recording, atol=1e-3)
    assert (recording.channels[0], units(recording)[0], recording.start_s) == ("Channel 1", "Ampere", -0.01)


def test_hdf5_time_keeps_its_unit_and_serves_the_groups_below(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("time", data=1e3 * TIMES_S).attrs["units"] = "ms"
        for name, values in NAMED.items():
            file.create_dataset(f"drive/{name}", data=values).attrs["units"] = "A"
        file["drive/loop"], file["elsewhere"] = file["/"], h5py.ExternalLink("other.h5", "/")
    recording = read(tmp_path / "a.h5")
    assert_is_the_capture(recording)
    assert (recording.channels, units(recording)) == (("ia", "ib", "ic"), ["A"] * 3)


@pytest.mark.parametrize("layout", ["rows", "columns", "records"])
def test_long_hdf5_arrays_are_read_in_pieces(tmp_path, layout):
    long = np.tile(CURRENTS, 300)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["data"] = {"rows": long, "columns": long.T, "records": np.rec.fromarrays(long, names=list(NAMED))}[layout]
        file["data"].attrs.update({"sample_rate": 5000, "channel_names": list(NAMED)})
    recording = read(tmp_path / "a.h5")
    assert (recording.channels, recording.rate_hz) == (("ia", "ib", "ic"), 5000)
    np.testing.assert_array_equal(recording.samples, long)


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2024-01-01", periods=300, freq="200us", tz="Europe/Oslo"),
        pd.to_timedelta(200 * np.arange(300), "us"),
        pd.Index(TIMES_S, name="time"),
        pd.date_range("2024-01-01", periods=300, freq="200us").strftime("%d.%m.%Y %H:%M:%S.%f"),
    ],
)
def test_parquet_finds_time_in_a_frames_index(tmp_path, index):
    pd.DataFrame({**NAMED, "state": "run", "empty": None}, index=index).to_parquet(tmp_path / "a.parquet")
    assert_is_the_capture(read(tmp_path / "a.parquet"))


def test_a_workbook_is_read_like_text_and_its_sheet_of_notes_passed_over(tmp_path):
    book = Workbook()
    book.active.append(["Gain", 2.5])
    sheet = book.create_sheet("log")
    for row in [["Bench run"], [], [None, "Time (ms)", *NAMED]]:
        sheet.append(row)
    for k, row in enumerate(np.vstack([1e3 * TIMES_S, CURRENTS]).T.tolist()):
        sheet.append([None, *row, None, *(["max", 9.5] if 3 < k < 9 else [])])
    book.save(tmp_path / "a.xlsx")
    recording = read(tmp_path / "a.xlsx")
    assert_is_the_capture(recording)
    assert recording.channels == ("ia", "ib", "ic")


def test_numpy_files(tmp_path):
    np.save(tmp_path / "a.npy", CURRENTS.T)
    np.save(tmp_path / "b.npy", np.rec.fromarrays([TIMES_S, *CURRENTS], names=["t", *NAMED]))
    np.savez(tmp_path / "c.npz", samples=CURRENTS, rate_hz=5000, channels=list(NAMED))
    np.savez_compressed(tmp_path / "d.npz", time=TIMES_S, **NAMED)
    for name in ("a.npy", "b.npy", "c.npz", "d.npz"):
        source = open_source(tmp_path / name, rate_hz=5000 if name == "a.npy" else None)
        assert_is_the_capture(read(phase_currents(source)))


def test_nothing_is_unpickled(tmp_path, monkeypatch):
    objects = np.array([{"a": 1}, None], dtype=object)
    np.save(tmp_path / "a.npy", objects)
    np.savez(tmp_path / "a.npz", time=TIMES_S, extra=objects, **NAMED)
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("unpickled"))
    assert_is_the_capture(read(tmp_path / "a.npz"))
    with pytest.raises(InputError, match="Object arrays"):
        read(tmp_path / "a.npy")


@pytest.mark.parametrize(("name", "kind"), [("a.wav", "WAV"), ("b.WAV", "RF64"), ("a.flac", "FLAC")])
def test_sound_is_in_full_scale_with_its_offset_kept(tmp_path, name, kind):
    soundfile.write(tmp_path / name, (CURRENTS.T + 16) / 32, 5000, "PCM_24", format=kind)
    recording = read(tmp_path / name)
    np.testing.assert_allclose(recording.samples, (CURRENTS + 16) / 32, atol=2e-7)
    assert (recording.rate_hz, units(recording)) == (5000, ["full scale"] * 3)


def relay(folder, rates, data, kind, suffixes=("cfg", "dat")):
    channels = [f"{k},{name},,,A,0.001,-0.007,0,-32767,32767,1000,1,S" for k, name in enumerate(NAMED, 1)]
    lines = ["подстанция северная,терминал защиты,1999", "4,3A,1D", *channels, "1,пуск защиты,,,0", "50", *rates]
    lines += ["04/12/2014,07:01:48.813000"] * 2 + [kind, "1"]
    (folder / f"a.{suffixes[0]}").write_text("\n".join(lines) + "\n", "cp1251")
    (folder / f"a.{suffixes[1]}").write_bytes(data)
    return folder / f"a.{suffixes[0]}"


def records(stamps):
    layout = [("n", "<u4"), ("t", "<u4"), ("values", "<i2", 3), ("bits", "<u2")]
    return np.array([(k + 1, stamps[k], COUNTS[:, k] + 7, 0) for k in range(300)], layout).tobytes()


def test_comtrade_pair_is_read_by_either_file_and_counted_once(tmp_path):
    path = relay(tmp_path, ["1", "5000,300"], records([0xFFFFFFFF] * 300), "BINARY", ("CFG", "DAT"))
    for own in (path, path.with_suffix(".DAT")):
        assert_is_the_capture(read(own), atol=1e-3)
    assert [own for own in tmp_path.iterdir() if is_recording(own)] == [path]


@pytest.mark.parametrize("stated", [299, 400])
def test_comtrade_invents_no_samples_where_the_counts_disagree(tmp_path, stated):
    with pytest.warns(ShaftlineWarning, match=f"says {stated} samples, but it holds 300"):
        recording = read(relay(tmp_path, ["1", f"5000,{stated}"], records([0] * 300), "BINARY"))
    np.testing.assert_allclose(recording.samples, CURRENTS[:, : min(stated, 300)], atol=1e-3)


def test_comtrade_without_rates_follows_its_stamps(tmp_path):
    assert_is_the_capture(read(relay(tmp_path, ["0", "0,300"], records(200 * np.arange(300)), "BINARY")), atol=1e-3)


def test_comtrade_text_with_blank_lines_and_several_rates_is_uneven(tmp_path):
    text = "".join(f"{k + 1},0,{','.join(map(str, COUNTS[:, k] + 7))},0\r\n\r\n" for k in range(300))
    group = inspect([relay(tmp_path, ["2", "5000,150", "4990,300"], text.encode(), "ASCII")]).groups[0]
    assert (group.samples, group.rate_hz, group.channels[0].last) == (
        300,
        None,
        pytest.approx(CURRENTS[0, -1], abs=1e-3),
    )


def test_mdf_groups_keep_their_own_rates(tmp_path):
    asammdf = pytest.importorskip("asammdf")
    with asammdf.MDF() as file:
        states = {"val_0": 0, "text_0": b"off", "val_1": 1, "text_1": b"on"}
        file.append([asammdf.Signal(np.arange(30, dtype="u1") % 2, TIMES_S[::10], name="relay", conversion=states)])
        scaled = {"a": 0.001, "b": 0.0}
        file.append([asammdf.Signal(v, TIMES_S, "A", n, conversion=scaled) for n, v in zip(NAMED, COUNTS, strict=True)])
        file.save(tmp_path / "a.mf4")
    assert [(group.samples, group.rate_hz) for group in inspect([tmp_path / "a.mf4"]).groups] == [
        (30, 500),
        (300, 5000),
    ]
    assert_is_the_capture(read(tmp_path / "a.mf4"), atol=1e-3)
    assert read(tmp_path / "a.mf4", channels="relay").samples[0, :3].tolist() == [0, 1, 0]


def test_mdf_formulas_are_applied_only_if_they_are_arithmetic(tmp_path):
    asammdf = pytest.importorskip("asammdf")
    for name, formula in {"sum": "2 * X + 1", "code": "X + len('abc')"}.items():
        with asammdf.MDF() as file:
            file.append([asammdf.Signal(CURRENTS[0], TIMES_S, name="ia", conversion={"formula": formula})])
            file.save(tmp_path / f"{name}.mf4")
    np.testing.assert_allclose(read(tmp_path / "sum.mf4").samples[0], 2 * CURRENTS[0] + 1)
    with pytest.raises(InputError, match="not plain arithmetic"):
        read(tmp_path / "code.mf4")
