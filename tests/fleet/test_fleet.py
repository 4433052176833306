import csv
import json
import os
from itertools import islice

import pandas as pd
import pytest

from shaftline import ShaftlineError
from shaftline.files import write
from shaftline.fleet import batch, diagnose_all, recordings_in
from shaftline.parallel import parallel_map
from shaftline.simulation.drive import preset, simulate_drive

FAULTS = {"a": (), "b": ("B-",), "deep/c": ("A+", "X-"), "=cmd|<b>": ("C+",), "e": ()}


@pytest.fixture
def fleet(tmp_path):
    for name, switches in FAULTS.items():
        drive = preset(sensors={"rate_hz": 4000}, open_at_s=dict.fromkeys(switches, 0.1))
        write(simulate_drive(drive, duration_s=0.25), tmp_path / f"{name}.csv")
    (tmp_path / "broken.csv").write_text("no numbers here\n")
    (tmp_path / "deep" / ".checkpoints").mkdir()
    os.link(tmp_path / "b.csv", tmp_path / "deep" / ".checkpoints" / "b.csv")
    return tmp_path


def test_the_summary_lists_the_worst_first_and_keeps_names_as_text(shaftline_command, fleet):
    for _ in range(2):  # the second run must not take the first one's summary for a recording
        done = shaftline_command("diagnose", ".", "--summary", "all.csv", cwd=fleet)
    rows = list(csv.DictReader((fleet / "all.csv").read_text().splitlines()))
    assert (done.returncode, done.stdout) == (3, "all.csv and all.html: 3 fault, 1 error, 2 healthy\n")
    assert [(row["file"], row["found"]) for row in rows[:3]] == [
        ("deep/c.csv", "A+ X-"),
        ("'=cmd|<b>.csv", "C+"),
        ("b.csv", "B-"),
    ]
    assert [row["status"] for row in rows[3:]] == ["error", "healthy", "healthy"]
    assert "=cmd|&lt;b&gt;.csv" in (fleet / "all.html").read_text()
    assert not list(fleet.glob(".*"))


def test_a_parquet_summary_from_two_processes_has_the_same_verdicts(shaftline_command, fleet):
    done = shaftline_command("diagnose", fleet, "--summary", fleet / "all.parquet", "--jobs", 2, "--json")
    printed = [json.loads(line) for line in done.stdout.splitlines()]
    local = diagnose_all(recordings_in([fleet], leave_out=fleet / "all.parquet"))
    assert printed == [json.loads(json.dumps(diagnosis.to_dict())) for diagnosis in local]
    table = pd.read_parquet(fleet / "all.parquet")
    assert dict(zip(table.file, table.status, strict=True)) == {row["file"]: row["status"] for row in printed}


def test_a_summary_never_replaces_a_recording(shaftline_command, fleet):
    before = (fleet / "a.csv").read_bytes()
    done = shaftline_command("diagnose", "--summary", fleet / "a.csv", fleet / "b.csv")
    assert (done.returncode, (fleet / "a.csv").read_bytes()) == (2, before)


def test_the_summarys_page_never_replaces_another(shaftline_command, fleet):
    (fleet / "survey.html").write_text("<title>Our survey</title>")
    done = shaftline_command("diagnose", "b.csv", "--summary", "survey.csv", cwd=fleet)
    assert (done.returncode, (fleet / "survey.html").read_text()) == (2, "<title>Our survey</title>")
    done = shaftline_command("diagnose", "b.csv", "--summary", "new.csv", "--report", "new.html", cwd=fleet)
    assert (done.returncode, done.stdout) == (2, "")


def test_a_worker_that_dies_gives_one_line():
    with pytest.raises(ShaftlineError, match="worker process died"):
        list(parallel_map(os._exit, [1, 1], description="Dying", jobs=2))


def test_an_interrupted_run_redoes_only_what_is_missing_or_changed(fleet, monkeypatch):
    files, journal = recordings_in([fleet]), fleet / ".progress"
    expected = list(diagnose_all(files))
    interrupted = diagnose_all(files, journal=journal)
    assert list(islice(interrupted, 5)) == expected[:5]
    interrupted.close()
    journal.write_bytes(journal.read_bytes()[:-20])  # killed in mid-line
    os.utime(files[1], (0, 0))

    redone, diagnose = [], batch.diagnose
    monkeypatch.setattr(batch, "diagnose", lambda file, *given: redone.append(file) or diagnose(file, *given))
    assert list(diagnose_all(files, journal=journal)) == expected
    assert redone == [files[1], str(fleet / "broken.csv"), *files[4:]]


def test_other_options_do_not_resume(fleet):
    files, journal = [str(fleet / "b.csv")], fleet / ".progress"
    assert next(diagnose_all(files, journal=journal)).blamed == ("B-",)
    assert next(diagnose_all(files, journal=journal, channels="A=-ia,B=-ib")).blamed == ("B+",)
