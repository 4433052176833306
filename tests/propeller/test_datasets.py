from datetime import datetime

import pytest

import shaftline
from shaftline.datasets import read_dataset, write_dataset
from shaftline.datasets.dates import recording_dates
from shaftline.errors import InputError, ShaftlineWarning
from shaftline.parallel import parallel_map
from shaftline.simulation.thruster import thruster_runs


def listing(dataset):
    return sorted((str(next(iter(e.origins.values()))), e.label.lower()) for e in dataset.examples)


def test_a_manifest_as_people_type_it_reads_like_a_folder_a_label(fan_folder):
    by_folder = read_dataset(fan_folder)
    rows = [
        f"{e.name.upper().replace('/', chr(92))} ; {e.label.title() if k % 2 else e.label}\n\n"
        for k, e in enumerate(by_folder.examples)
    ]
    (fan_folder / "Manifest.CSV").write_text("Pool test, März\nFile ; Label\n" + "".join(rows), encoding="utf-16")
    typed = read_dataset(fan_folder)
    assert listing(typed) == listing(by_folder)
    assert len(typed.labels) == 2


@pytest.mark.parametrize("remark", [",,rpm", "-,-,rpm", "(name),(text),[rpm]", "Total,6,", ",,9000", "A note " * 50])
def test_units_totals_and_notes_in_a_manifest_are_passed_over(fan_folder, remark):
    by_folder = read_dataset(fan_folder)
    rows = [f"{e.name.removesuffix('.wav')},{e.label},1500" for e in by_folder.examples]
    (fan_folder / "manifest.csv").write_text("\n".join(["file,label,speed", remark, *rows, "#9.wav,bent,0", remark]))
    with pytest.warns(ShaftlineWarning, match="name no file"):
        assert listing(read_dataset(fan_folder)) == listing(by_folder)


def test_one_label_in_several_spellings_is_one_label_but_a_sign_counts(fan_folder):
    labels = ["half-broken", "Half Broken", "half_broken", "half-broken", "A-", "A"]
    rows = [f"{e.name},{label}" for e, label in zip(read_dataset(fan_folder).examples, labels, strict=True)]
    (fan_folder / "manifest.csv").write_text("\n".join(["file,label", *rows]))
    assert read_dataset(fan_folder).labels == ("A", "A-", "half-broken")


def test_labels_are_at_the_level_of_the_folder_named_healthy(fan_folder):
    with pytest.warns(ShaftlineWarning, match="deeper"):
        assert listing(read_dataset(fan_folder.parent)) == listing(read_dataset(fan_folder))


def test_a_dash_names_no_recording_and_a_column_is_held_out_without_its_unit(fan_folder):
    rows = [f"{e.name},{e.label},-,{k % 3}" for k, e in enumerate(read_dataset(fan_folder).examples)]
    (fan_folder / "manifest.csv").write_text("\n".join(["file,label,recording,Speed (rpm)", *rows]))
    assert shaftline.evaluate(fan_folder, hold_out="speed").split == "by speed, 3 folds"


def test_rows_of_one_recording_are_its_sensors_or_its_pieces(fan_folder):
    (fan_folder / "manifest.csv").write_text(
        "file,label,recording,sensor\n"
        "bent/1.wav,bent,a,sound\nbent/3.wav,,a,current\n"
        "healthy/0.wav,healthy,b,sound\nhealthy/2.wav,healthy,b,sound\n"
    )
    examples = read_dataset(fan_folder).examples
    assert [(e.recording, list(e.origins)) for e in examples] == [("a", ["current", "sound"]), *[("b", ["sound"])] * 2]


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ("file,label\nbent/9.wav,bent\n", "bent/9.wav, which is not there"),
        ("file,label\nbent/1.wav,\n", "has no label"),
        ("file,label\nbent/1.wav,bent\n,bent\n", "names no file"),
        ("file,label\nbent/1.wav,bent\nbent/9,bent\n", "bent/9, which is not there"),
        ("file,label\nbent/1.wav,bent\nbent/9.wav,chipped\n", "bent/9.wav, which is not there"),
        ("file,kind\nbent/1.wav,bent\n", "file, label"),
        ("file,label\n", "holds no recordings"),
        ("file,label,shaftline_format\nbent/1.wav,bent,99\n", "newer"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_cause(fan_folder, manifest, cause):
    (fan_folder / "manifest.csv").write_text(manifest)
    with pytest.raises(InputError, match=cause):
        read_dataset(fan_folder)


def test_a_simulated_set_never_replaces_another_manifest(tmp_path):
    (tmp_path / "manifest.csv").write_text("file,label\nmine.wav,healthy\n")
    with pytest.raises(InputError, match="another data set"):
        write_dataset(thruster_runs(), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["file,label\nmine.wav,healthy\n"]


@pytest.mark.parametrize("spelling", ["2026-04-03", "3.4.2026", "3 Apr 2026", "April 3rd 2026", "2026/04/03"])
def test_a_date_is_read_however_it_is_spelt(tmp_path, spelling):
    (tmp_path / "manifest.csv").write_text(f"file,Date\na.wav,{spelling}\n")
    files = [str(tmp_path / name) for name in ("a.wav", "port_20260403T0930.wav", "take-12.wav")]
    assert recording_dates(files) == [datetime(2026, 4, 3), datetime(2026, 4, 3, 9, 30), None]


def test_dates_that_could_be_read_two_ways_are_settled_by_the_others_or_not_at_all(tmp_path):
    (tmp_path / "manifest.csv").write_text("file,date\na.wav,03/04/2026\nb.wav,25/04/2026\n")
    assert recording_dates([str(tmp_path / "a.wav"), str(tmp_path / "b.wav")])[0] == datetime(2026, 4, 3)
    with pytest.warns(ShaftlineWarning, match="day or the month"):
        assert recording_dates([str(tmp_path / "a.wav")]) == [None]


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_parallel_map_keeps_order_and_recalls_what_is_done(jobs):
    results = parallel_map(abs, range(-20, 0), description="", jobs=jobs, recall=lambda n: "kept" if n == -5 else None)
    assert list(results) == [*range(20, 5, -1), "kept", 4, 3, 2, 1]
