"""shaftline's methods as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted

from shaftline.datasets import DataSet
from shaftline.errors import InputError
from shaftline.models.gate import State
from shaftline.models.inputs import describe_inputs
from shaftline.models.windows import Windower
from shaftline.recording import Floats, Recording
from shaftline.training.evaluation import measured
from shaftline.training.fitting import fit_model
from shaftline.training.methods import method_named


class ShaftlineClassifier(ClassifierMixin, BaseEstimator):
    """Any method of `train`, on arrays shaped (cases, time) or (cases, channels, time).

    A case is cut into windows of `window_s`: by default the method's own length, or the whole case if that is
    shorter. `channels` names the channels, which tells sound from current. `model_` is the fitted model.

    >>> classifier = ShaftlineClassifier(rate_hz=12_800).fit(X, y, groups=recordings)  # doctest: +SKIP
    """

    def __init__(
        self,
        *,
        rate_hz: float,
        method: str = "default",
        channels: Sequence[str] | None = None,
        window_s: float | None = None,
        random_state: int = 0,
    ) -> None:
        self.rate_hz, self.method, self.channels = rate_hz, method, channels
        self.window_s, self.random_state = window_s, random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Cases that share a value of `groups` are one recording, which calibration and early stopping keep whole."""
        cases, method = self._recordings(X), method_named(self.method)
        if method.healthy_only:
            raise InputError("the estimator is a classifier; for healthy-only use shaftline.train")
        check_classification_targets(y)
        self.classes_, places = np.unique(np.asarray(y), return_inverse=True)
        columns = {} if groups is None else {"recording": np.asarray(groups).tolist()}
        names = [str(label) for label in self.classes_]
        dataset = DataSet.from_recordings(cases, [names[place] for place in places], **columns)
        if len(dataset.labels) != len(names):
            raise InputError(f"the classes {names} hold two spellings of one label; merge them")

        own_window_s = method.window_s(describe_inputs({"": cases[0].header}))
        window_s = self.window_s or min(own_window_s, cases[0].duration_s)
        table = measured(dataset, method, window_s=window_s)
        self.model_ = fit_model(table, range(len(cases)), method, seed=self.random_state)
        self._columns = [self.model_.card.labels.index(name) for name in names]
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The mean over each case's windows, idle ones left out.

        scikit-learn has no way to say "cannot tell", so a case that `diagnose` would call undetermined is classified
        all the same.
        """
        check_is_fitted(self)
        card, chances = self.model_.card, []
        for case in self._recordings(X):
            batches = Windower(card.inputs, card.window_s, [case.header]).read([case])
            if not (judged := [self.model_.judge(windows) for windows in batches]):
                raise InputError(f"X must hold a window of {card.window_s:g} s, got {case.duration_s:g} s")
            probabilities = np.concatenate([judgement.probabilities for judgement in judged])
            running = np.concatenate([judgement.states for judgement in judged]) != State.IDLE
            chances.append(probabilities[running if running.any() else ~running].mean(axis=0))
        return np.array(chances)[:, self._columns]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        places = self.predict_proba(X).argmax(axis=1)
        return self.classes_[places]

    def _recordings(self, X: ArrayLike) -> list[Recording]:
        cases = check_array(X, allow_nd=True, dtype=(np.float64, np.float32))
        cases = cases[:, None] if cases.ndim == 2 else cases
        channels = self.channels or [f"CH{number + 1}" for number in range(cases.shape[1])]
        if cases.ndim != 3 or len(channels) != cases.shape[1]:
            raise InputError(f"X must be (cases, time) or (cases, {len(channels)} channels, time), got {cases.shape}")
        return [Recording(case, rate_hz=self.rate_hz, channels=channels, name="X") for case in cases]
