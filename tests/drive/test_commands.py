import json
import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from shaftline.files import write
from shaftline.simulation.drive import preset, simulate_drive


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    write(simulate_drive(preset(), duration_s=0.2), folder / "healthy.csv")
    write(simulate_drive(preset(open_at_s={"Z-": 0.1}), duration_s=0.2), folder / "<b>fault.csv")
    write(simulate_drive(preset(control={"command_pu": 0}), duration_s=0.2), folder / "still.csv")
    (folder / "empty.csv").touch()
    return folder


def test_a_simulated_fault_is_diagnosed_with_advice(shaftline_command, tmp_path):
    made = shaftline_command(
        "simulate", "drive", "--out", tmp_path / "a.npz", "--open", "vt1,Y-", "--at", "0.2,0.3", "--duration", 0.5
    )
    assert made.returncode == 0
    done = shaftline_command("diagnose", tmp_path / "a.npz", "--json")
    verdict = json.loads(done.stdout)
    assert (done.returncode, done.stderr, verdict["status"], verdict["cannot_tell"]) == (3, "", "fault", [])
    assert {s["switch"]: round(s["onset_s"], 1) for s in verdict["open_switches"]} == {"A+": 0.2, "Y-": 0.3}
    assert verdict["recovery"]["strategies"][0]["name"] == "half-leg"


@pytest.mark.parametrize(
    ("names", "code"),
    [(["healthy"], 0), (["healthy", "still"], 4), (["empty", "still"], 2), (["empty", "<b>fault", "healthy"], 3)],
)
def test_the_exit_status_is_the_worst_and_a_bad_file_stops_nothing(shaftline_command, captures, names, code):
    done = shaftline_command("diagnose", *(captures / f"{name}.csv" for name in names), "--json")
    assert done.returncode == code
    assert [json.loads(line)["file"] for line in done.stdout.splitlines()] == [
        str(captures / f"{n}.csv") for n in names
    ]
    assert done.stderr.count("\n") == names.count("empty")


def test_the_report_is_self_contained_lights_the_switch_and_keeps_names_as_text(shaftline_command, captures, tmp_path):
    shaftline_command("diagnose", captures, "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert re.findall(r'data-switch="(..)" data-state="open"', page) == ["Z-"]
    assert "&lt;b&gt;fault.csv" in page
    assert "How to keep running" in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}


def test_a_report_never_replaces_a_recording(shaftline_command, captures):
    before = (captures / "still.csv").read_bytes()
    done = shaftline_command("diagnose", "--report", captures / "still.csv", captures / "healthy.csv")
    assert (done.returncode, (captures / "still.csv").read_bytes()) == (2, before)


def test_audio_without_a_model_asks_for_one(shaftline_command, tmp_path):
    soundfile.write(tmp_path / "pool.wav", np.random.default_rng(0).normal(0, 0.1, 8000), 8000)
    done = shaftline_command("diagnose", tmp_path / "pool.wav")
    assert done.returncode == 2
    assert re.fullmatch(r"error: .*pool\.wav.*--model.*\n", done.stderr)


@pytest.mark.parametrize(
    "arguments", ["--open Q+", "--phases 4", "--open A+ --at 5", "--duration 0", "--rate -1", "--heal --phases 3"]
)
def test_a_wrong_simulation_option_gets_one_line_and_no_file(shaftline_command, tmp_path, arguments):
    done = shaftline_command("simulate", "drive", "--out", tmp_path / "a.csv", *arguments.split())
    assert (done.returncode, done.stderr.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])


def test_the_demo_diagnoses_and_heals(shaftline_command, tmp_path):
    done = shaftline_command("demo", "--out", tmp_path)
    assert done.returncode == 0
    assert "B- (VT6) is open" in done.stdout
    assert "changes to min-loss" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import shaftline, shaftline.cli", "numpy"),
        ("import shaftline, sys; shaftline.diagnose(sys.argv[1])", "numba scipy sklearn matplotlib torch"),
    ],
)
def test_heavy_libraries_stay_unloaded(captures, code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)", captures / "<b>fault.csv"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not set(loaded) & set(unwanted.split())
