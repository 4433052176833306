"""The inspect command."""

import json
import subprocess
import sys

import numpy as np
import pytest
from files.waves import CURRENTS, rows, saved
from typer.testing import CliRunner

from shaftline.cli import app
from shaftline.files import write
from shaftline.files.inspection import inspect
from shaftline.recording import Recording

pytestmark = pytest.mark.filterwarnings("ignore::shaftline.errors.ShaftlineWarning")


def run(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)], catch_exceptions=False).stdout


def test_json_gives_the_samples_as_stored(tmp_path):
    path = saved(tmp_path, ["time,ia (A),ib,ic", *rows()[:100], *rows()[150:], "0.06,,,"])
    found = json.loads(run(path, "--json"))
    assert (found["samples"], found["rate_hz"], found["rate_from"]) == (250, 5000, "the column 'time'")
    assert found["gaps"] == [{"from_s": pytest.approx(0.02), "to_s": pytest.approx(0.03)}]
    first = found["channels"][0]
    assert (first["name"], first["unit"], first["first"], first["last"]) == ("ia (A)", "A", *CURRENTS[0, [0, -1]])
    assert found["phases"] == {"A": "ia (A)", "B": "ib", "C": "ic"}


def test_a_file_without_a_rate_is_shown_with_a_request_for_one(tmp_path):
    path = saved(tmp_path, rows("{a},{b},{c}"))
    assert "--rate" in run(path)
    assert json.loads(run(path, "--json"))["rate_hz"] is None
    found = json.loads(run(path, "--json", "--rate", 100, "--channels", "B=-CH3"))
    assert (found["rate_hz"], [(c["name"], c["first"]) for c in found["channels"]]) == (100, [("B", -CURRENTS[2, 0])])


def test_joined_files_are_inspected_as_one(tmp_path):
    paths = [saved(tmp_path, [f"time,i{p}", *rows(f"{{t}},{{{p}}}")], f"{p}.csv") for p in "ab"]
    assert json.loads(run(*paths, "--join", "--json"))["phases"] == {"A": "ia", "B": "ib"}


def test_names_reach_the_terminal_and_the_plot_as_text(tmp_path):
    path = saved(tmp_path, ["time,[red]$a^{,b\x07,电流", *rows()[:100], *rows()[150:]])
    shown = run(path, "--plot", tmp_path / "a.png")
    assert "[red]$a^{" in shown
    assert "\x07" not in shown
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_flat_tops_are_clipping_but_peaks_diodes_and_logic_are_not(tmp_path):
    wave = 10 * np.sin(0.0317 * np.arange(200_000))
    samples = np.stack([wave.clip(-8, 9), np.round(wave * 12) / 12, wave.clip(0), np.sign(wave - 1)])
    write(Recording(samples, rate_hz=1000), tmp_path / "a.npz")
    group = inspect([tmp_path / "a.npz"]).groups[0]
    assert [channel.clipped for channel in group.channels] == [np.sum((wave <= -8) | (wave >= 9)), 0, 0, 0]
    assert len(group.envelope.times) < 5000
    assert (group.envelope.lows[0].min(), group.envelope.highs[0].max()) == (-8, 9)


def test_reading_text_loads_no_other_formats_library(tmp_path):
    path = saved(tmp_path, ["time,ia,ib,ic", *rows("2024-01-01 10:00:{t:07.4f},{a},{b},{c}")])
    script = f"import sys, shaftline.files as f; list(f.open_source({str(path)!r}).blocks()); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "pyarrow" in modules
    assert not {"pandas", "scipy", "h5py", "soundfile", "nptdms", "comtrade", "matplotlib", "numpy.ma"} & set(modules)
