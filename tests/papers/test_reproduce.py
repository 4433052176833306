import json

import numpy as np
import pytest
from typer.testing import CliRunner

from shaftline.cli import app
from shaftline.errors import InputError
from shaftline.papers import published, rocket
from shaftline.papers.propeller import PropellerExperiment

pytest.importorskip("torch")

from shaftline.training.nets import learning

TINY = ["--windows", "10", "--jobs", "1", "--option", "batch=2"]


def reproduce(paper, out, *arguments):
    ran = CliRunner().invoke(app, ["reproduce", paper, "--out", str(out), *map(str, arguments)], catch_exceptions=False)
    assert ran.exit_code == 0, ran.output
    return json.loads((out / "results.json").read_text()), (out / "report.html").read_text(), ran.stdout


def layout(cells):
    return {row: list(columns) for row, columns in cells.items()}


def test_the_propeller_paper_gives_every_cell_of_its_tables(tmp_path):
    results, page, shown = reproduce("propeller", tmp_path, *TINY, "--option", "epochs=1", "--no-harder", "--seed", 2)
    tables = results["tables"]
    assert list(tables) == ["table_2", "table_3", "table_4"]
    assert all(layout(table["ours"]) == layout(table["paper"]) for table in tables.values())
    assert results["accuracy"] == pytest.approx(
        {name: row["average"] for name, row in tables["table_2"]["ours"].items()}
    )
    assert np.mean([row["average"] for row in tables["table_3"]["ours"].values()]) == results["accuracy"]["cnn-merged"]
    assert (results["seed"], results["windows"]) == (2, {"train": 224, "validation": 32, "test": 64})
    for text in (page, shown):
        assert all(words in text for words in ("(99.88)", "simulated", "on both sides", "The ranking"))
    assert page.count("<img") == 2
    assert not list(tmp_path.rglob("*.npy"))


def test_the_inverter_paper_gives_its_tables_and_a_second_run_trains_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(rocket, "installed", lambda: False)
    monkeypatch.setattr("shaftline.papers.reproduction.render", lambda _, reproduction: str(len(reproduction.plates)))
    arguments = [*TINY, "--option", "iterations=2", "--wavelet", "haar", "--window", 0.032, "--speed", 1.5]
    results, plates, shown = reproduce("inverter", tmp_path, *arguments)
    tables = results["tables"]
    assert list(results["accuracy"]) == [*published.SEQUENCE_NETWORKS, "res-bilstm-noise-trained", "default"]
    assert all(layout(tables[key]["ours"]) == layout(tables[key]["paper"]) for key in ("table_3", "table_5"))
    assert list(tables["harder"]["ours"]) == list(tables["table_4"]["ours"]) == list(results["accuracy"])
    counts = np.array(results["confusion"]["19 dB"]["res-bilstm"])
    assert np.trace(counts) / 22 == tables["table_4"]["ours"]["res-bilstm"]["19 dB"]
    assert [row["19 dB recall"] for row in tables["table_5"]["ours"].values()] == list(np.diag(counts) / counts.sum(1))
    assert results["accuracy"]["default"] > 0.5
    assert results["networks"]["lstm"]["features"]["options"]["wavelet"] == "haar"
    assert (plates, rocket.ABSENT in shown) == ("9", True)

    monkeypatch.delattr(learning, "learn")
    assert reproduce("inverter", tmp_path, *arguments)[0] == results


def test_a_run_claims_the_papers_size_only_if_it_has_it():
    assert "is of the paper's size" in PropellerExperiment(full=True).describe()
    altered = PropellerExperiment(full=True, windows=20, options={"epochs": 1}).describe()
    assert "another size" in altered
    assert "epochs=1" in altered


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inverter", "--wavelet", "morlet"], "must be a discrete wavelet"),
        (["inverter", "--window", "60"], "window_s"),
        (["inverter", "--option", "epochs=3"], "epochs is not a setting"),
        (["propeller", "--option", "epochs"], "NAME=VALUE"),
        (["propeller", "--windows", "3"], "windows"),
        (["propeller", "--sea-noise", "nowhere"], "holds no recordings"),
        (["propeller", "--drone", "nowhere"], "does not exist"),
    ],
)
def test_bad_settings_are_refused_before_any_work(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        reproduce(arguments[0], tmp_path, *arguments[1:])
    assert not list(tmp_path.iterdir())
