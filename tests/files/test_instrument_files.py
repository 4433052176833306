"""Files as instruments wrote them, against the readings that come with them."""

import csv
import json
import warnings

import pytest

from shaftline.channels import phase_currents
from shaftline.files import open_source
from shaftline.files.inspection import inspect
from shaftline.reports.inspection import to_json


def mismatches(row, found):
    channels = found["channels"]
    rate_hz = float(row["rate_hz"]) if row["rate_hz"][0].isdigit() else None
    names = [name for name in row["channel_names"].split("|") if not name.startswith("(unnamed")]
    units = [unit for unit in row["units"].split("|") if "suffix" not in unit]
    is_mdf = row["file"].endswith(".mf4")  # there the expected units hold texts of states
    checks = {
        "samples": abs(found["samples"] - int(row["n_samples"])) <= ("cfg says" in row["trap"]),
        "rate": found["rate_hz"] == (rate_hz and pytest.approx(rate_hz, rel=2e-5)),
        "channels": len(channels) == int(row["n_channels"]),
        "names": not names or [channel["name"] for channel in channels] == names,
        "units": is_mdf or "suffix" in row["units"] or [c["unit"] or "not in file" for c in channels] == units,
        "first": channels[0]["first"] == pytest.approx(float(row["first_value"]), rel=1e-6, abs=1e-12),
        "last": channels[0]["last"] == pytest.approx(float(row["last_value"]), rel=1e-6, abs=1e-12),
        "rms": channels[0]["rms"] == pytest.approx(float(row["rms_first"]), rel=1e-6),
    }
    return [name for name, passed in checks.items() if not passed]


def test_every_file_reads_as_its_row_says(shared):
    with (shared / "formats/expected.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    wrong = {}
    for row in rows:
        with warnings.catch_warnings(action="ignore"):
            found = json.loads(to_json(inspect([shared / "formats" / row["file"]])))
        wrong[row["file"]] = mismatches(row, found)
    assert len(rows) > 20
    assert {name: checks for name, checks in wrong.items() if checks} == {}


@pytest.mark.filterwarnings("ignore::shaftline.errors.ShaftlineWarning")
@pytest.mark.parametrize(
    ("name", "first_of_a"),
    [
        ("elmo_bldc_3phase.csv", -0.278811306),
        ("elmo_bldc_3phase.xlsx", -0.278811306),
        ("modaq_marine_3phase.csv", -23.213653564),
        ("comtrade_nrates0.cfg", 0.033201),
        ("comtrade_sepam.CFG", 19.857614),
    ],
)
def test_three_phase_files_give_their_currents_unasked(shared, name, first_of_a):
    currents = phase_currents(open_source(shared / "formats" / name))
    assert currents.header.names == ("A", "B", "C")
    assert next(currents.blocks()).samples[0, 0] == pytest.approx(first_of_a, rel=1e-6)
