import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from shaftline.datasets import Example
from shaftline.training.metrics import Prediction, auroc, interval, summarise
from shaftline.training.splits import SplitError, even_sample, split

rows = st.tuples(st.sampled_from("ab"), st.integers(0, 11), st.integers(0, 3), st.integers(0, 3))


@given(st.lists(rows, min_size=6, max_size=40), st.sampled_from([None, "speed", "Speed, propeller"]), st.integers(0, 9))
def test_nothing_held_out_is_ever_on_both_sides(table, hold_out, seed):
    examples = [
        Example("", label, "", {}, {"speed": f"{s}.0" if r % 2 else str(s), "propeller": str(p)})
        for label, r, s, p in table
    ]
    try:
        folds = split(examples, np.array([row[1] for row in table]), hold_out, learnt="ab", seed=seed).folds
    except SplitError:
        return
    assert sorted(k for fold in folds for k in fold.test) == list(range(len(table)))
    for fold in folds:
        assert {table[k][0] for k in fold.train} == {"a", "b"}
        for column in {None: [1], "speed": [1, 2]}.get(hold_out, [1, 2, 3]):
            assert not {table[k][column] for k in fold.train} & {table[k][column] for k in fold.test}


def test_folds_by_recording_hold_each_label_evenly():
    examples = [Example("", label, "", {}) for label in "a" * 10 + "b" * 5]
    folds = split(examples, np.arange(15), None, learnt="ab", seed=3).folds
    assert [sorted(examples[k].label for k in fold.test) for fold in folds] == [["a", "a", "b"]] * 5


@given(st.lists(st.integers(1, 60), min_size=1, max_size=12), st.integers(12, 100))
def test_a_sample_is_bounded_and_leaves_out_no_recording(sizes, most):
    group = np.repeat(np.arange(len(sizes)), sizes)
    places = even_sample(group, most)
    assert len(places) <= most
    assert (np.diff(places) > 0).all()
    assert set(group[places]) == set(group)


@pytest.mark.parametrize("right", [20, 17, 3])
def test_windows_that_err_together_are_worth_one_trial_a_recording(right):
    wilson = binomtest(right, 20).proportion_ci(method="wilson")
    assert interval(np.repeat(np.arange(20) < right, 50), np.repeat(np.arange(20), 50)) == pytest.approx(
        wilson, abs=1e-4
    )


def test_scores_agree_with_scikit_learn_and_undetermined_counts_as_wrong():
    rng = np.random.default_rng(0)
    truth, said, scores = rng.integers(0, 3, 30), rng.integers(-1, 3, (30, 10)), rng.integers(0, 9, (30, 10))
    made = [
        Prediction(Example("", "", "", {}), k, truth[k], said[k, 0], said[k], np.ones(10), None, 2) for k in range(30)
    ]
    result = summarise(made, ["healthy", "bent", "fouled"], dataset="", method="", split="", picture=None)
    expected = precision_recall_fscore_support(np.repeat(truth, 10), said.ravel(), labels=[0, 1, 2])
    assert [list(row.values()) for row in result.per_class.values()] == pytest.approx(np.transpose(expected))
    assert (result.windows_scored, result.window_accuracy) == (300, np.mean(said == truth[:, None]))
    assert result.missed_faults["count"] == np.sum((truth > 0) & (said[:, 0] == 0))
    assert result.false_alarms["count"] == np.sum((truth == 0) & (said[:, 0] > 0))
    assert auroc(scores[:, 0], truth > 0) == pytest.approx(roc_auc_score(truth > 0, scores[:, 0]))
