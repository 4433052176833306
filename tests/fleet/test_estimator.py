import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from shaftline.errors import InputError
from shaftline.estimator import ShaftlineClassifier

RATE_HZ = 2000


def machines(classes, seed=0):
    """Half a second of a blade tone, with a line of its own for each class."""
    random, times_s = np.random.default_rng(seed), np.arange(RATE_HZ // 2) / RATE_HZ
    places = np.tile(np.arange(len(classes)), 12)
    tones = [np.sin(2 * np.pi * hz * times_s + random.uniform(0, 6, (len(places), 1))) for hz in (120, 360)]
    own = np.sin(2 * np.pi * (200 + 230 * places[:, None]) * times_s)
    return sum(tones) + 0.5 * own + random.normal(0, 0.2, own.shape), np.array(classes)[places]


@pytest.mark.parametrize("classes", [["worn", "healthy", "chipped"], [10, 2, 7]])
def test_probabilities_follow_classes_whatever_the_labels(classes):
    classifier = ShaftlineClassifier(rate_hz=RATE_HZ).fit(*machines(classes))
    X, y = machines(classes, seed=1)
    probabilities = pickle.loads(pickle.dumps(classifier)).predict_proba(X)
    assert classifier.classes_.tolist() == sorted(classes)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (classifier.classes_[probabilities.argmax(axis=1)] == y).all()
    assert (classifier.predict(X) == y).all()


def test_it_works_in_a_cross_validated_pipeline_on_several_channels():
    X, y = machines([0, 1])
    pipeline = make_pipeline(
        FunctionTransformer(np.tanh), ShaftlineClassifier(rate_hz=RATE_HZ, channels=["sound", "current"])
    )
    scores = cross_val_score(pipeline, np.stack([X / 4, X / 5], axis=1), y, groups=np.arange(24) // 4, cv=GroupKFold(3))
    assert scores.tolist() == [1, 1, 1]


def test_misuse_is_named():
    X, y = machines([0, 1])
    fitted = ShaftlineClassifier(rate_hz=RATE_HZ).fit(X, y)
    with pytest.raises(NotFittedError):
        clone(fitted).predict(X)
    with pytest.raises(InputError, match=r"window of 0\.5 s"):
        fitted.predict(X[:, :100])
