import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftline import Recording, ShaftlineError
from shaftline.atomic import replacing


def test_time_may_run_along_either_axis():
    samples = np.arange(20.0).reshape(2, 10)
    assert Recording(samples.T, rate_hz=5).samples.tolist() == Recording(samples, rate_hz=5).samples.tolist()
    assert Recording(samples, rate_hz=5).duration_s == 2


def test_a_data_frame_gives_its_numeric_columns_or_those_asked_for():
    frame = pd.DataFrame({"when": pd.date_range("2026", periods=3), "ia": [1, 2, 3], "note": "x", "ib": [4.0, 5, 6]})
    assert Recording(frame, rate_hz=1).channels == ("ia", "ib")
    assert Recording(frame, rate_hz=1, channels=["ib"]).samples.tolist() == [[4, 5, 6]]


@pytest.mark.parametrize(
    ("samples", "options", "words"),
    [
        ([1.0, np.nan], {}, "sample 1 of channel 1"),
        ([], {}, "not empty"),
        (["one", "two"], {}, "numbers"),
        ([1, 2], {"rate_hz": 0}, "rate_hz"),
        (np.ones((2, 9)), {"channels": ["a", "b", "c"]}, "3 names"),
    ],
)
def test_bad_samples_are_refused_at_the_door(samples, options, words):
    with pytest.raises(ShaftlineError, match=words):
        Recording(samples, **{"rate_hz": 1} | options)


@given(st.integers(1, 40), st.sets(st.integers(1, 29), max_size=4))
def test_blocks_of_any_size_keep_samples_times_and_gaps(size, cuts):
    gaps = [(at, 100.0 * at) for at in sorted(cuts)]
    recording = Recording(np.arange(30.0), rate_hz=4, start_s=-1, gaps=gaps)
    blocks = list(recording.blocks(size))
    assert np.hstack([block.samples for block in blocks]).tolist() == [list(range(30))]
    assert [(block.samples[0, 0], block.start_s) for block in blocks if block.after_gap] == gaps
    assert [block.start_s for block in blocks] == [recording.times_s[int(block.samples[0, 0])] for block in blocks]


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "model.onnx").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "model.onnx") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("model.onnx", "old")]
