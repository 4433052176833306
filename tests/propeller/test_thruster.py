import csv

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

import shaftline
from shaftline.errors import InputError
from shaftline.files import write
from shaftline.simulation.thruster import RATE_HZ, Propeller, Rig, ThrusterRun, thruster_runs


def settled(propeller, pwm_us, seeds=3):
    """Mean rpm and current of a few runs."""
    rigs = [Rig(propeller(seed), pwm_us=pwm_us, seed=seed) for seed in range(seeds)]
    currents = [rig.advance(RATE_HZ // 4)[0].mean() for rig in rigs]
    return np.mean([rig.rpm for rig in rigs]), np.mean(currents)


def line_db(samples, hertz):
    power = np.abs(np.fft.rfft(samples * np.hanning(len(samples)))) ** 2
    bins = np.fft.rfftfreq(len(samples), 1 / RATE_HZ)
    return 10 * np.log10(
        power[np.abs(bins / hertz - 1) < 0.02].max() / np.median(power[np.abs(bins / hertz - 1) < 0.3])
    )


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_speed_and_current_match_the_makers_table_between_the_calibration_points(shared):
    table = CalamineWorkbook.from_path(next((shared / "t200").glob("*.xlsx"))).get_sheet_by_name("20 V").to_python()
    rows = [row for row in table[4::9] if row[1] > 0]
    assert len(rows) > 18
    for pwm_us, rpm, amps, *_ in rows:
        simulated = settled(lambda seed: Propeller("healthy", seed), pwm_us)
        assert simulated[0] == pytest.approx(rpm, rel=0.05)
        assert simulated[1] == pytest.approx(amps, rel=0.05, abs=0.1)


def test_a_lost_blade_unloads_the_motor_and_fouling_loads_it():
    loads = [settled(lambda _, c=c: Propeller(c), 1650) for c in ("fully-broken", "half-broken", "healthy", "fouled")]
    rpm, amps = np.transpose(loads)
    assert (np.diff(rpm) < 0).all()
    assert (np.diff(amps) > 0).all()


def test_the_current_ripples_at_42_commutations_a_turn():
    rig = Rig(Propeller(), pwm_us=1600, seed=0)
    current = rig.advance(RATE_HZ)[0]
    assert np.abs(np.fft.rfft(current - current.mean())).argmax() == pytest.approx(42 * rig.rpm / 60, rel=0.01)


def test_the_shaft_rate_tone_grows_with_the_span_lost():
    heights = []
    for severity in (0.0, 0.1, 0.8):
        rig = Rig(Propeller("half-broken", severity=severity), pwm_us=1700, seed=0)
        heights.append(line_db(rig.advance(2 * RATE_HZ)[1], rig.rpm / 60))
    assert heights[0] + 3 < heights[1] < heights[2] - 6


def test_a_stopped_thruster_draws_nothing(run):
    assert abs(run(pwm_us=1500, duration_s=0.5).samples[0].mean()) < 0.04


def test_the_same_seed_gives_the_same_run_and_each_run_of_a_set_differs():
    first, second = thruster_runs(propellers=2, pwm_us=[1600], conditions=["fouled"], duration_s=0.1)
    assert np.array_equal(first.record().samples, first.record().samples)
    assert all(first.row[column] != second.row[column] for column in ("propeller", "severity", "seed"))


def test_noise_is_mixed_into_the_sound_alone_at_the_ratio_asked_whatever_its_offset(tmp_path, run):
    clip = 0.5 + 0.01 * np.random.default_rng(0).normal(size=24_000)
    write(shaftline.Recording(clip, rate_hz=48_000), tmp_path / "sea.wav")
    clean, noisy = run(duration_s=2).samples, run(duration_s=2, noise=tmp_path / "sea.wav", snr_db=6).samples
    assert np.array_equal(clean[0], noisy[0])
    assert 20 * np.log10(clean[1].std() / np.sqrt(np.mean((noisy[1] - clean[1]) ** 2))) == pytest.approx(6, abs=0.05)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Propeller("bent"),
        lambda: Propeller("healthy", severity=0.5),
        lambda: ThrusterRun(Propeller(), pwm_us=2500),
        lambda: ThrusterRun(Propeller(), duration_s=1e9),
        lambda: ThrusterRun(Propeller(), duration_s=2, onset_s=3),
    ],
)
def test_impossible_settings_are_refused(make):
    with pytest.raises(InputError):
        make()


def test_the_command_writes_a_data_set_and_resumes_it(tmp_path, shaftline_command):
    command = [
        "simulate",
        "dataset",
        "thruster",
        "--out",
        tmp_path,
        "--propellers",
        1,
        "--pwm",
        1600,
        "--duration",
        0.1,
    ]
    assert shaftline_command(*command).returncode == 0
    rows = list(csv.DictReader((tmp_path / "manifest.csv").read_text().splitlines()))
    assert [row["label"] for row in rows] == ["healthy", "half-broken", "fully-broken", "fouled"]
    kept, lost = (tmp_path / row["file"] for row in rows[:2])
    written_ns, samples = kept.stat().st_mtime_ns, shaftline.read(lost).samples
    lost.unlink()
    assert shaftline_command(*command).returncode == 0
    assert kept.stat().st_mtime_ns == written_ns
    assert np.array_equal(shaftline.read(lost).samples, samples)
