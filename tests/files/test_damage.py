"""Holes, marks and broken files: each is a gap, a warning or one clear line, and never a wrong sample."""

import gzip
import os

import numpy as np
import pytest
from files.waves import CURRENTS, TIMES_S, assert_is_the_capture, read, rows, saved

from shaftline.channels import phase_currents
from shaftline.errors import InputError, ShaftlineWarning
from shaftline.files import open_source
from shaftline.recording import Recording

HEADER = "time,ia,ib,ic"


def with_cell(cell, at=(100,), column=1):
    table = [row.split(",") for row in rows()]
    for k in at:
        table[k][column] = cell
    return [HEADER, *map(",".join, table)]


@pytest.mark.parametrize("mark", ["", "NaN", "nan", "#N/A", "---", " "])
@pytest.mark.parametrize("column", [0, 1, 3])
def test_a_missing_value_is_a_gap(tmp_path, mark, column):
    with pytest.warns(ShaftlineWarning, match=r"1 gap.*at 0\.02 s"):
        recording = read(saved(tmp_path, with_cell(mark, (100, 101), column)))
    assert recording.samples.tolist() == np.delete(CURRENTS, [100, 101], axis=1).tolist()
    assert recording.gaps == ((100, pytest.approx(TIMES_S[102])),)


@pytest.mark.parametrize("mark", ["nan", "NA"])
def test_a_row_marked_missing_is_a_gap_even_without_times(tmp_path, mark):
    lines = rows("{a},{b},{c}")
    with pytest.warns(ShaftlineWarning, match="1 gap"):
        recording = read(saved(tmp_path, [*lines[:99], ",".join([mark] * 3), *lines[100:]]), rate_hz=5000)
    assert recording.gaps == ((99, 0.02),)


def test_holes_in_other_channels_are_no_gaps_in_the_currents(tmp_path):
    lines = [row + ("," if 50 < n < 90 else ",48.1") for n, row in enumerate(rows())]
    source = phase_currents(open_source(saved(tmp_path, [f"{HEADER},vdc", *lines])))
    assert_is_the_capture(Recording.from_source(source))


def test_a_channel_that_starts_late_is_still_a_channel(tmp_path):
    recording = read(saved(tmp_path, with_cell("", range(250), column=2)))
    assert (recording.channels, recording.start_s) == (("ia", "ib", "ic"), pytest.approx(0.05))


@pytest.mark.parametrize(
    ("high", "low"), [("∞", "-∞"), ("inf", "-Infinity"), ("9.9E+37", "-9.9E+37"), ("+OVER", "-OVER")]
)
def test_over_range_marks_clip_at_the_furthest_value_seen(tmp_path, high, low):
    first = CURRENTS[0]
    cells = np.where(first > 8, high, np.where(first < -8, low, first.astype(str)))
    with pytest.warns(ShaftlineWarning, match=f"{np.sum(abs(first) > 8)} values are over range"):
        recording = read(saved(tmp_path, ["time,ia", *(f"{t:.4f},{c}" for t, c in zip(TIMES_S, cells, strict=True))]))
    within = first[abs(first) <= 8]
    assert recording.samples[0].tolist() == first.clip(within.min(), within.max()).tolist()


@pytest.mark.parametrize("spelling", [".4f", ".5e"])
@pytest.mark.parametrize("lost", [1, 2, 4, 6, 9, 15])
def test_a_last_line_cut_short_is_left_out(tmp_path, spelling, lost):
    path = saved(tmp_path, [HEADER, *rows(f"{{t:.4f}},{{a}},{{b}},{{c:{spelling}}}")])
    path.write_bytes(path.read_bytes()[: -1 - lost])
    with pytest.warns(ShaftlineWarning, match="cut short"):
        np.testing.assert_allclose(read(path).samples, CURRENTS[:, :-1], atol=1e-9)


def test_packed_text_cut_short_is_refused(tmp_path):
    path = tmp_path / "capture.csv.gz"
    path.write_bytes(gzip.compress(saved(tmp_path, [HEADER, *rows()]).read_bytes())[:-40])
    with pytest.raises(InputError, match="ended before"):
        read(path)


@pytest.mark.parametrize("ending", [b"", b"\n\x1a", b"\n" + bytes(200)])
def test_a_whole_last_line_needs_no_line_end(tmp_path, ending):
    path = saved(tmp_path, [HEADER, *rows()])
    path.write_bytes(path.read_bytes()[:-1] + ending)
    assert_is_the_capture(read(path))


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        ([], "is empty"),
        (["", " "], "no rows of numbers"),
        ([HEADER], "no rows of numbers"),
        (["CH1,CH2"], "no rows of numbers"),
        (["name,colour", "bolt,red"], "no rows of numbers"),
        (["time", "0.1", "0.2"], "no channels"),
        (with_cell("1.2x"), "line 102 has '1.2x' where a number belongs"),
        (with_cell("oops", (0,)), "line 2 has 'oops'"),
        (with_cell("oops", (3,), column=3), "line 5 has 'oops'"),
        ([HEADER, *rows("{t},{a} A,{b},{c}"), "0.06,2 V,0,0"], "line 302 has '2 V'"),
        ([HEADER, *rows("{t},{a}m,{b},{c}"), "0.06,1.2,0,0"], "line 302 has '1.2'"),
        ([HEADER, *rows()[::-1]], "does not rise"),
        (["time (fortnights),ia,ib,ic", *rows()], "is in 'fortnights'"),
        ([HEADER, *(row.replace(".", ",") for row in rows())], "decimal commas"),
        ([HEADER, *rows(), "time,va,vb,vc", *rows()], "line 302 starts a second table"),
        ([",".join(["0.5"] * 5000)] * 3, "transpose"),
        (
            [HEADER, *(row if n % 2 else "nan,nan,nan,nan" for n, row in enumerate(rows("{t},nan,nan,nan")))],
            "no channels",
        ),
        ([HEADER, *rows("{t},{a},nan,{c}")[:150], *rows("{t},nan,{b},{c}")[150:]], "--channels"),
    ],
)
def test_bad_text_gets_one_line_that_names_the_file_and_the_cause(tmp_path, lines, complaint):
    path = saved(tmp_path, lines)
    with pytest.raises(InputError, match=complaint) as caught:
        read(path)
    assert str(caught.value).startswith(f"{path}: ")


@pytest.mark.parametrize(
    "suffix", ["csv", "wav", "flac", "npy", "npz", "parquet", "tdms", "mat", "h5", "xlsx", "cfg", "mf4", "bin", "gz"]
)
def test_a_file_of_noise_gets_one_line_whatever_its_suffix(tmp_path, suffix):
    path = tmp_path / f"noise.{suffix}"
    path.write_bytes(np.random.default_rng(0).bytes(3000))
    with pytest.raises(InputError) as caught:
        read(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)
    assert list(tmp_path.iterdir()) == [path]


def test_what_is_no_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    for name, complaint in [("absent.csv", "cannot be opened"), ("", "is a folder"), ("pipe.csv", "pipe")]:
        with pytest.raises(InputError, match=complaint):
            read(tmp_path / name)


@pytest.mark.parametrize("rate_hz", [0, -5, float("nan"), float("inf")])
def test_a_rate_must_be_a_positive_number(tmp_path, rate_hz):
    with pytest.raises(InputError, match="--rate must be"):
        read(saved(tmp_path, rows("{a},{b},{c}")), rate_hz=rate_hz)


@pytest.mark.parametrize("suffix", ["npy", "mat", "xlsx", "mf4"])
def test_a_format_that_loads_whole_is_refused_past_its_limit(tmp_path, suffix):
    path = tmp_path / f"huge.{suffix}"
    with path.open("wb") as file:
        file.truncate(3 << 30)
    with pytest.raises(InputError, match=r"3072 MB, over the \d+ MB limit"):
        read(path)
