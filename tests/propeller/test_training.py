import json
import pickle
import shutil
import tracemalloc
from functools import partial
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample_poly
from threadpoolctl import threadpool_info, threadpool_limits

import shaftline
from shaftline.datasets import DataSet
from shaftline.errors import InputError, ModelError, ShaftlineWarning
from shaftline.files import write
from shaftline.models.card import CARD_KEY
from shaftline.models.model import Model, sealed
from shaftline.training import evaluation, fitting, shelf
from shaftline.training.classifier import ViewClassifier
from shaftline.training.methods import Fitted


def test_train_keeps_the_score_that_evaluate_gives(pool, model):
    assert model.card.validation == shaftline.evaluate(pool).validation
    assert model.card.validation.recording_accuracy > 0.9
    assert model.card.conditions["speed"] == ("1350", "1400", "1650", "1700")


def test_labels_that_mean_nothing_score_no_better_than_chance(fan):
    """Each recording has a speed of its own, which a leaking split would learn by heart."""
    recordings = [fan("healthy", seed, shaft_hz=25 + 0.8 * seed) for seed in range(20)]
    result = shaftline.evaluate(DataSet.from_recordings(recordings, ["healthy", "bent"] * 10))
    assert result.window_accuracy < 0.65


def test_a_fault_is_known_at_a_speed_that_was_held_out(fan):
    cases = [(label, hertz) for label in ("healthy", "bent") for hertz in (24, 31, 40) for _ in range(2)]
    recordings = [fan(label, seed, shaft_hz=hertz) for seed, (label, hertz) in enumerate(cases)]
    labels, speeds = zip(*cases, strict=True)
    result = shaftline.evaluate(DataSet.from_recordings(recordings, labels, speed=speeds), hold_out="speed")
    assert result.window_accuracy > 0.9
    assert list(result.by_speed) == ["24", "31", "40"]


def test_one_recording_a_label_is_refused_a_score_but_gets_a_model_that_says_so(fan):
    dataset = DataSet.from_recordings([fan("healthy", 0), fan("bent", 1)], ["healthy", "bent"])
    with pytest.raises(InputError, match="record a second, separate run"):
        shaftline.evaluate(dataset)
    with pytest.warns(ShaftlineWarning, match="not validated"):
        model = shaftline.train(dataset)
    diagnosis = shaftline.diagnose(fan("bent", 2), model)
    assert (diagnosis.label, diagnosis.validated) == ("bent", False)
    assert "not validated" in diagnosis.reason


def test_a_copy_in_another_format_and_gain_is_not_a_second_recording(tmp_path, fan):
    for seed, label in enumerate(["healthy", "bent"]):
        write(fan(label, seed), tmp_path / label / "take.wav")
        write(shaftline.Recording(0.5 * fan(label, seed).samples, rate_hz=2000), tmp_path / label / "copy.flac")
    with pytest.warns(ShaftlineWarning, match="duplicate"), pytest.raises(InputError, match="only one recording"):
        shaftline.evaluate(tmp_path)


def test_a_model_is_not_tested_on_what_it_was_trained_on(fan_folder, fan):
    model = shaftline.train(fan_folder, validate=False)
    with pytest.raises(InputError, match="trained on all"):
        shaftline.evaluate(fan_folder, model)
    write(fan("bent", 50), fan_folder / "bent" / "new.wav")
    with pytest.warns(ShaftlineWarning, match="left out"):
        result = shaftline.evaluate(fan_folder, model)
    assert (result.recordings, result.windows_scored, result.window_accuracy) == (1, 4, 1.0)


def test_recordings_at_several_rates_are_used_at_the_lowest(fan):
    labels = ["healthy", "bent"] * 3
    recordings = [fan(label, seed) for seed, label in enumerate(labels)]
    recordings[0] = shaftline.Recording(resample_poly(recordings[0].samples[0], 2, 1), rate_hz=4000)
    with pytest.warns(ShaftlineWarning, match="2000 Hz"):
        model = shaftline.train(DataSet.from_recordings(recordings, labels))
    assert model.card.inputs[0].rate_hz == 2000
    assert [shaftline.diagnose(fan(label, 9), model).label for label in labels[:2]] == labels[:2]


def test_a_table_on_disk_gives_the_same_model_as_one_in_memory(fan_folder, monkeypatch):
    in_memory = shaftline.train(fan_folder)
    monkeypatch.setattr(shelf, "IN_MEMORY_BYTES", 30_000)
    assert shaftline.train(fan_folder).content == in_memory.content


def test_memory_does_not_grow_with_the_data_set(fan, monkeypatch):
    monkeypatch.setattr(shelf, "IN_MEMORY_BYTES", 1 << 20)
    monkeypatch.setattr(fitting, "SAMPLED_WINDOWS", 200)
    monkeypatch.setattr(evaluation, "PICTURED_WINDOWS", 200)

    def peak_bytes(count):
        labels = ["healthy", "bent"] * (count // 2)
        runs = [SimpleNamespace(record=partial(fan, label, k, seconds=60)) for k, label in enumerate(labels)]
        tracemalloc.start()
        shaftline.train(DataSet.from_recordings(runs, labels))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    small = peak_bytes(8)
    assert peak_bytes(40) < small + (2 << 20)  # the 32 more take 15 MB as samples, and as much when measured


def test_fitting_keeps_every_blas_library_to_one_thread_and_then_lets_go(fan_folder):
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    class Watched(ViewClassifier):
        def fit(self, lesson, *, seed):
            seen.append(threads())
            return super().fit(lesson, seed=seed)

    seen = []
    with threadpool_limits(2, "blas"):
        shaftline.train(fan_folder, method=Watched(), validate=False)
        assert (seen, threads()) == ([{1}], {2})


def test_a_shelf_gives_the_rows_that_an_array_would(monkeypatch):
    monkeypatch.setattr(shelf, "IN_MEMORY_BYTES", 100)
    array, stored = np.arange(120.0).reshape(10, 3, 4), shelf.Shelf()
    for part in np.array_split(array, 3):
        stored.append(part)

    @given(st.lists(st.integers(0, 9)))
    def check(rows):
        rows = np.array(rows, np.intp)
        np.testing.assert_array_equal(stored[rows], array[rows])
        np.testing.assert_array_equal(stored.reshape(-1, 1, 4)[3 * rows], array.reshape(-1, 1, 4)[3 * rows])

    check()


def test_an_export_that_disagrees_is_refused_and_the_old_file_stays(fan_folder, tmp_path):
    class Faulty(ViewClassifier):
        def fit(self, lesson, *, seed):
            fitted = super().fit(lesson, seed=seed)
            return Fitted(fitted.graph, lambda features: fitted.predict(features) + 1)

    (tmp_path / "old.onnx").write_text("precious")
    with pytest.raises(ModelError, match="does not agree"):
        shaftline.train(fan_folder, tmp_path / "old.onnx", method=Faulty())
    assert (tmp_path / "old.onnx").read_text() == "precious"


def test_a_model_is_never_written_over_a_recording(fan_folder):
    with pytest.raises(InputError, match="is no model file"):
        shaftline.train(fan_folder, fan_folder / "bent" / "1.wav")


def test_a_model_survives_a_file_and_a_trip_to_another_process(model, tmp_path, run):
    model.save(tmp_path / "model.onnx")
    expected = shaftline.diagnose(run("fouled"), model)
    assert shaftline.diagnose(run("fouled"), tmp_path / "model.onnx") == expected
    assert shaftline.diagnose(run("fouled"), pickle.loads(pickle.dumps(model))) == expected


def test_a_model_file_with_any_byte_changed_or_cut_short_is_refused(model):
    for at in np.random.default_rng(0).integers(len(model.content), size=8):
        for content in (
            model.content[:at],
            model.content[:at] + bytes([model.content[at] ^ 4]) + model.content[at + 1 :],
        ):
            with pytest.raises(ModelError):
                Model(content)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format_version": 99}, "newer"), ({"features": {"name": "description", "version": 99}}, "version 99")],
)
def test_a_newer_model_asks_for_an_upgrade(model, change, cause):
    proto = onnx.load_from_string(model.content)
    card = next(entry for entry in proto.metadata_props if entry.key == CARD_KEY)
    card.value = json.dumps(json.loads(card.value) | change)
    with pytest.raises(ModelError, match=f"{cause}.*upgrade"):
        Model(sealed(proto.SerializeToString()))


def test_the_commands_train_diagnose_and_report_with_users_text_left_as_text(
    fan_folder, fan, tmp_path, shaftline_command
):
    label = "<b>$bent$ [red]"
    shutil.move(fan_folder / "bent", fan_folder / label)
    trained = shaftline_command("train", fan_folder, "--out", tmp_path / "fan.onnx")
    assert (trained.returncode, trained.stderr) == (0, "")
    assert label in trained.stdout

    scored = shaftline_command("evaluate", fan_folder, "--json", "--report", tmp_path / "scores.html")
    result = json.loads(scored.stdout)
    assert (result["windows_scored"], result["confusion"][label][label]) == (24, 12)
    assert f"Window accuracy: {result['window_accuracy']:.3f}" in trained.stdout

    for month, state in enumerate(["healthy", "bent"], start=1):
        write(fan(state, 9 + month), tmp_path / "log" / f"2026-0{month}-01.wav")
    options = ["--model", tmp_path / "fan.onnx", "--json", "--report", tmp_path / "log.html"]
    judged = shaftline_command("diagnose", tmp_path / "log", *options)
    assert judged.returncode == 3
    assert [json.loads(line)["label"] for line in judged.stdout.splitlines()] == ["healthy", label]

    scores, log = ((tmp_path / page).read_text() for page in ("scores.html", "log.html"))
    assert (scores.count("<img"), log.count("<img")) == (3, 3)
    assert "<b>" not in scores + log
    assert "Trend" in log
