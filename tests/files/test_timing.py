"""The rate, and what becomes of time that is rounded, jittered, uneven or broken."""

import numpy as np
import pytest
from files.waves import CURRENTS, TIMES_S, assert_is_the_capture, currents, read, rows, saved

from shaftline.errors import InputError, ShaftlineWarning
from shaftline.files.inspection import inspect
from shaftline.files.text import body

HEADER = "time,ia,ib,ic"


def stamped(folder, stamps_s, template="{t!r},{a},{b},{c}", samples=None):
    return saved(folder, [HEADER, *rows(template, stamps_s, currents(stamps_s) if samples is None else samples)])


@pytest.mark.parametrize(
    ("rate_hz", "spelling"),
    [(3000, ".4f"), (960, ".3f"), (5000, ".3f"), (48000, ".5f"), (1000, ".0f"), (8000, ".2e"), (44100, ".6g")],
)
def test_rounded_stamps_leave_the_samples_as_they_are(tmp_path, rate_hz, spelling):
    times_s = np.arange(6000) / rate_hz
    recording = read(stamped(tmp_path, times_s, f"{{t:{spelling}}},{{a}},{{b}},{{c}}"))
    assert (recording.rate_hz, recording.gaps) == (pytest.approx(rate_hz, rel=2e-3), ())
    assert recording.samples.tolist() == currents(times_s).tolist()


@pytest.mark.parametrize("jitter", [0.001, 0.05, 0.2])
def test_jittered_stamps_leave_the_samples_as_they_are(tmp_path, jitter):
    stamps_s = TIMES_S + np.random.default_rng(0).normal(0, jitter / 5000, len(TIMES_S))
    assert_is_the_capture(read(stamped(tmp_path, stamps_s, samples=CURRENTS)))


@pytest.mark.parametrize(
    ("origin", "scale"), [(1.7e9, 1), (1.7e12, 1e3), (1.7e18, 1e9), (45_000, 1 / 86_400), (45_000, 1)]
)
def test_dates_as_bare_numbers_betray_their_unit(tmp_path, origin, scale):
    recording = read(stamped(tmp_path, origin + TIMES_S * scale, samples=CURRENTS))
    assert_is_the_capture(recording)
    assert recording.start_s == pytest.approx(origin / scale, abs=1e-3)


@pytest.mark.parametrize(
    "steps_s",
    [
        np.random.default_rng(0).uniform(2e-5, 3e-4, 3000),
        np.tile([1e-9, 0, 1e-6, 4e-5, 1.2e-4, 2.3e-4], 500),
        np.repeat([1e-4, 3e-4], 1500),
        np.where(np.arange(3000) % 37 < 2, 0.5e-4, 1e-4),
    ],
    ids=["random", "switching pattern", "two rates", "fixed with events"],
)
@pytest.mark.parametrize("block_bytes", [3000, 1 << 22])
def test_a_solvers_steps_are_resampled(tmp_path, monkeypatch, steps_s, block_bytes):
    monkeypatch.setattr(body, "BLOCK_BYTES", block_bytes)
    path = stamped(tmp_path, np.cumsum(steps_s))
    recording = read(path)
    assert recording.gaps == ()
    assert recording.duration_s == pytest.approx(steps_s.sum(), rel=0.005)
    np.testing.assert_allclose(recording.samples, currents(recording.times_s), atol=0.02)
    group = inspect([path]).groups[0]
    assert (group.samples, group.rate_hz, group.resampled_hz) == (3000, None, recording.rate_hz)


def test_a_rate_that_changes_late_in_a_long_file_is_resampled(tmp_path, monkeypatch):
    monkeypatch.setattr(body, "BLOCK_BYTES", 100_000)
    recording = read(stamped(tmp_path, np.cumsum(np.repeat([1e-4, 2.5e-4], [25_000, 5_000]))))
    assert (recording.rate_hz, recording.gaps) == (10_000, ())
    np.testing.assert_allclose(recording.samples, currents(recording.times_s), atol=0.02)


def test_a_stretch_of_longer_steps_is_resampled_and_is_no_row_of_gaps(tmp_path):
    recording = read(stamped(tmp_path, np.cumsum(np.repeat([2e-4, 1e-5], [200, 4000]))))
    assert (recording.gaps, recording.duration_s) == ((), pytest.approx(0.08, rel=0.01))
    np.testing.assert_allclose(recording.samples, currents(recording.times_s), atol=0.02)


def test_a_hole_among_uneven_steps_is_a_gap(tmp_path):
    steps_s = np.random.default_rng(0).uniform(2e-5, 3e-4, 1000)
    steps_s[600] = 0.01
    with pytest.warns(ShaftlineWarning, match="1 gap"):
        recording = read(stamped(tmp_path, np.cumsum(steps_s)))
    np.testing.assert_allclose(recording.samples, currents(recording.times_s), atol=0.02)


@pytest.mark.parametrize(
    "lost", [[100], [1], [298], list(range(100, 150)), [50, 52, 200, 201], list(range(9, 300, 23))[:3]]
)
def test_lost_rows_are_gaps_and_the_rest_keep_their_times(tmp_path, lost):
    kept = np.delete(np.arange(300), lost)
    with pytest.warns(ShaftlineWarning, match="gap"):
        recording = read(stamped(tmp_path, TIMES_S[kept], "{t:.4f},{a},{b},{c}"))
    assert recording.rate_hz == 5000
    assert recording.samples.tolist() == CURRENTS[:, kept].tolist()
    np.testing.assert_allclose(recording.times_s, TIMES_S[kept], atol=1e-9)


def test_many_scattered_losses_are_all_gaps(tmp_path):
    kept = np.flatnonzero(np.random.default_rng(1).random(5000) > 0.04)
    with pytest.warns(ShaftlineWarning, match="gap"):
        recording = read(stamped(tmp_path, kept / 5000, "{t:.4f},{a},{b},{c}"))
    assert len(recording.gaps) == np.sum(np.diff(kept) > 1)


def test_a_gap_is_found_among_coarsely_rounded_stamps(tmp_path):
    kept = np.delete(np.arange(3000), range(1000, 1100))
    with pytest.warns(ShaftlineWarning, match="1 gap"):
        recording = read(stamped(tmp_path, kept / 5000, "{t:.3f},{a},{b},{c}"))
    assert [at for at, _ in recording.gaps] == [1000]


@pytest.mark.parametrize("between", [[], ["", HEADER]])
def test_time_that_starts_over_is_a_gap(tmp_path, between):
    with pytest.warns(ShaftlineWarning, match="1 gap"):
        recording = read(saved(tmp_path, [HEADER, *rows(), *between, *rows()]))
    assert (recording.rate_hz, recording.gaps) == (5000, ((300, 0.0),))


def measurement(count, start_s=0.0, clock="10:00:00.0"):
    keyed = {"Samples": count, "Time": clock, "X0": start_s, "Delta_X": 0.0002}
    return [*(key + f"\t{value}" * 3 for key, value in keyed.items()), "***End_of_Header***", "X_Value\tia\tib\tic"]


def test_a_whole_multiple_of_the_stated_count_is_joined_acquisitions(tmp_path):
    with pytest.warns(ShaftlineWarning, match="says 100 samples, but it holds 300"):
        recording = read(saved(tmp_path, measurement(100) + rows("\t{a}\t{b}\t{c}"), "a.lvm"))
    assert [at for at, _ in recording.gaps] == [100, 200]


@pytest.mark.parametrize(("order", "gaps"), [([0, 1, 2, 3, 4, 5], 0), ([0, 1, 2, 4, 3, 5], 5)])
def test_a_loggers_buffers_are_one_acquisition_only_if_no_seam_shows(tmp_path, order, gaps):
    table = [row for k in order for row in rows("\t{a}\t{b}\t{c}")[50 * k : 50 * k + 50]]
    with pytest.warns(ShaftlineWarning, match="says 50 samples"):
        assert len(read(saved(tmp_path, measurement(50) + table, "a.lvm")).gaps) == gaps


@pytest.mark.parametrize("stated", [1, 299, 310])
def test_another_count_than_the_stated_one_only_warns(tmp_path, stated):
    with pytest.warns(ShaftlineWarning, match=f"says {stated} samples, but it holds 300"):
        assert_is_the_capture(read(saved(tmp_path, measurement(stated) + rows("\t{a}\t{b}\t{c}"), "a.lvm")))


@pytest.mark.filterwarnings("ignore::shaftline.errors.ShaftlineWarning")
@pytest.mark.parametrize(
    ("start_s", "clock", "gaps"), [(0.03, "10:00:00.0", []), (0, "10:00:00.03", []), (0, "10:00:07.0", [150])]
)
def test_segments_join_only_where_their_headers_say_they_follow_on(tmp_path, start_s, clock, gaps):
    table = rows("\t{a}\t{b}\t{c}")
    recording = read(saved(tmp_path, measurement(150) + table[:150] + measurement(150, start_s, clock) + table[150:]))
    assert recording.samples.tolist() == CURRENTS.tolist()
    assert [at for at, _ in recording.gaps] == gaps


def test_an_index_counts_from_the_stated_start(tmp_path):
    lines = ["X,CH1,Start,Increment,", "Sequence,Volt,-1.4e-03,2e-06,", *(f"{k},0.5," for k in range(22, 60))]
    recording = read(saved(tmp_path, lines))
    assert (recording.rate_hz, recording.start_s) == (5e5, pytest.approx(-1.4e-3 + 22 * 2e-6))


def test_the_stamps_outrank_a_header_that_contradicts_them(tmp_path):
    with pytest.warns(ShaftlineWarning, match="says 10000 Hz.*give 5000 Hz"):
        assert_is_the_capture(read(saved(tmp_path, ["Sampling Time,0.0001", HEADER, *rows()])))


@pytest.mark.parametrize(
    "lines",
    [
        ["ia,ib,ic", *rows("{a},{b},{c}")],
        ["sample,ia,ib,ic", *rows("{n},{a},{b},{c}")],
        [HEADER, *rows("{n},{a},{b},{c}")],
        [HEADER, *rows("0,{a},{b},{c}")],
        rows("{n},{a},{b},{c}"),
    ],
    ids=["no time", "an index", "a time that counts", "a time that stands", "no titles"],
)
def test_a_rate_is_asked_for_and_never_guessed(tmp_path, lines):
    path = saved(tmp_path, lines)
    with pytest.raises(InputError, match="--rate"):
        read(path)
    assert_is_the_capture(read(path, rate_hz=5000))


def test_a_given_rate_may_agree_with_the_file_but_not_contradict_it(tmp_path):
    path = saved(tmp_path, [HEADER, *rows()])
    assert_is_the_capture(read(path, rate_hz=5001))
    for what in (path, read(path)):
        with pytest.raises(InputError, match=r"5000 Hz.*--rate says 4000"):
            read(what, rate_hz=4000)


def test_a_given_rate_shows_that_bare_stamps_are_milliseconds(tmp_path):
    assert_is_the_capture(read(saved(tmp_path, [HEADER, *rows("{ms:.1f},{a},{b},{c}")]), rate_hz=5000))


def test_a_slow_channel_in_the_same_table_is_a_group_of_its_own(tmp_path):
    lines = [row + (f",{40 + n}" if n % 50 == 7 else ",") for n, row in enumerate(rows())]
    path = saved(tmp_path, [f"{HEADER},temp", *lines])
    assert_is_the_capture(read(path))
    assert read(path, channels="temp").rate_hz == 100
    with pytest.raises(InputError, match="not sampled together"):
        read(path, channels="ia,temp")


def test_currents_filled_in_on_the_same_few_rows_stay_together(tmp_path):
    lines = [line for t, row in zip(TIMES_S, rows(), strict=True) for line in (f"{row},48", f"{t + 1e-4:.4f},,,,48")]
    assert_is_the_capture(read(saved(tmp_path, [f"{HEADER},vdc", *lines])))


def test_currents_whose_own_time_columns_agree_stay_together(tmp_path):
    lines = ["time,vdc,time,ia,time,ib,time,ic", *rows("{ms:.1f},48,{t},{a},{t},{b},{t},{c}")]
    assert_is_the_capture(read(saved(tmp_path, lines)))


def test_channels_with_their_own_time_columns_are_not_made_one_table(tmp_path):
    path = saved(tmp_path, ["time,CH1,time,CH2", *(f"{k / 100},{k % 3},{k / 500},{k % 5}" for k in range(50))])
    assert [(group.rate_hz, group.channels[0].name) for group in inspect([path]).groups] == [(100, "CH1"), (500, "CH2")]
