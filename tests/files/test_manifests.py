"""Manifests and settings as people type them, and which files in a folder are recordings."""

import pytest
from files.waves import saved

from shaftline.errors import InputError
from shaftline.files import is_recording, read_table, read_text

ROWS = [{"file": "a 1.wav", "label": "hélice cassée"}, {"file": "b.wav", "label": ""}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("above", [[], ["Trials, March; harbour, calm, cold", ""], ["sep=;"]])
def test_a_manifest_reads_the_same_however_it_is_saved(tmp_path, encoding, separator, above):
    lines = [" File |LABEL |", "||", '"a 1.wav"| hélice cassée|', "", "# spare", " File |LABEL |", "b.wav"]
    path = saved(tmp_path, above + [line.replace("|", separator) for line in lines], encoding=encoding, newline="\r\n")
    assert read_table(path, required=["file"]) == ROWS


@pytest.mark.parametrize("header", ["Filename,Class", "File name,Fault type", "audio_path,condition"])
def test_file_and_label_go_by_other_names(tmp_path, header):
    assert read_table(saved(tmp_path, [header, "a.wav,bent"]), required=["file"]) == [
        {"file": "a.wav", "label": "bent"}
    ]


def test_a_column_keeps_its_name_beside_the_one_that_it_could_stand_for(tmp_path):
    rows = read_table(saved(tmp_path, ["file,label,condition", "a.wav,bent,calm"]))
    assert rows == [{"file": "a.wav", "label": "bent", "condition": "calm"}]


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        (["name,label", "a,b"], "no header row with the columns file"),
        (["file,label,Label", "a,b,c"], "'label' and 'Label' both mean 'label'"),
        (["file,Class,Condition", "a,b,c"], "'Class' and 'Condition' both mean 'label'"),
        (["file,label", "a.wav,bent, badly"], "line 2 has more cells"),
    ],
)
def test_a_manifest_in_doubt_is_explained(tmp_path, lines, complaint):
    with pytest.raises(InputError, match=complaint):
        read_table(saved(tmp_path, lines), required=["file"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_loses_its_byte_order_mark_and_carriage_returns(tmp_path, encoding):
    path = saved(tmp_path, ["step = 5  # µs", "x = 1"], encoding=encoding, newline="\r\n")
    assert read_text(path) == "step = 5  # µs\nx = 1\n"


def test_recordings_are_told_by_their_names():
    recordings = ["a.CSV", "b.tdms", "run.txt", "c.flac", "d.dat", "e.csv.GZ"]
    others = ["Manifest.CSV", ".a.csv", "~$a.xlsx", "README.txt", "setup.cfg", "a.png", "a.tdms_index", "a.tar.gz"]
    assert [name for name in recordings + others if is_recording(name)] == recordings
