"""The default method: an expert for each view, weighted by how it does on unseen speeds or recordings.

The weights are fitted as a logistic regression on those held-out margins, which also calibrates the probabilities.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shaftline.errors import InputError
from shaftline.recording import Floats
from shaftline.training.experts import Kernel, fit_margins
from shaftline.training.export import GraphWriter
from shaftline.training.methods import DEFAULT, Fitted, Lesson
from shaftline.training.splits import inner_folds
from shaftline.training.views import DescribedMethod, View, fit_views

INNER_FOLDS = 3
MOST_LABELS = 32
WEIGHT_RIDGE = 0.05  # against a recording's worth of loss: a few recordings cannot prove certainty
MOST_NATS = 40.0


@dataclass(frozen=True)
class Expert:
    view: View
    kernel: Kernel
    weights: Floats  # (landmarks, pairs)


class ViewClassifier(DescribedMethod):
    name = DEFAULT
    healthy_only = False

    def fit(self, lesson: Lesson, *, seed: int) -> Fitted:
        if len(lesson.labels) > MOST_LABELS:
            raise InputError(
                f"the default method takes up to {MOST_LABELS} labels, got {len(lesson.labels)}; merge some"
            )
        described, label = lesson.features[lesson.rows], lesson.label
        pairs = np.array(list(itertools.combinations(range(len(lesson.labels)), 2)))
        fold = inner_folds(lesson.recording, lesson.speed, label, INNER_FOLDS, seed)
        fold = _by_time(label) if fold is None else fold
        views = fit_views(described, lesson.surveyor)
        seen = [view(described) for view in views]
        kernels = [Kernel.fit(values) for values in seen]
        bases = [kernel.bumps(values) @ kernel.whitening for kernel, values in zip(kernels, seen, strict=True)]
        held_out = np.stack([_held_out_margins(basis, label, pairs, fold) for basis in bases], axis=-1)
        trust = _trust(held_out, label, pairs, len(np.unique(lesson.recording)))
        experts = [
            Expert(view, kernel, kernel.whitening @ fit_margins(basis, label, pairs) * np.float32(weight))
            for view, kernel, basis, weight in zip(views, kernels, bases, trust, strict=True)
            if weight > 0 or weight == trust.max()
        ]
        return _fitted(experts, pairs, described.shape[1])


def _by_time(label: NDArray[np.intp]) -> NDArray[np.intp]:
    """With one recording of a label, its beginning, middle and end are all there is to hold out."""
    fold = np.zeros_like(label)
    for k in np.unique(label):
        fold[label == k] = np.arange(np.sum(label == k)) * INNER_FOLDS // np.sum(label == k)
    return fold


def _held_out_margins(
    basis: Floats, label: NDArray[np.intp], pairs: NDArray[np.intp], fold: NDArray[np.intp]
) -> Floats:
    margins = np.zeros((len(basis), len(pairs)), np.float32)
    for held in (fold == k for k in np.unique(fold)):
        margins[held] = basis[held] @ fit_margins(basis[~held], label[~held], pairs)
    return margins


def _trust(margins: Floats, label: NDArray[np.intp], pairs: NDArray[np.intp], recordings: int) -> Floats:
    """A weight of zero or more for each expert, from margins (windows, pairs, experts), by coordinate descent."""
    sign = (label[:, None] == pairs[:, 0]).astype(np.float32) - (label[:, None] == pairs[:, 1])
    window, pair = np.nonzero(sign)
    agreed = (margins[window, pair] * sign[window, pair, None]).T.astype(np.float64)
    worth = 1 / np.bincount(label)[label[window]]
    worth *= recordings / worth.sum()
    trust = np.zeros(len(agreed))
    for _ in range(12):
        wrong = 1 / (1 + np.exp(np.clip(trust @ agreed, -MOST_NATS, MOST_NATS)))
        gradient = WEIGHT_RIDGE * trust - agreed @ (worth * wrong)
        hessian = (agreed * (worth * wrong * (1 - wrong))) @ agreed.T + WEIGHT_RIDGE * np.eye(len(trust))
        start = trust.copy()
        for k in list(range(len(trust))) * 10:
            trust[k] = max(trust[k] - (gradient[k] + hessian[k] @ (trust - start)) / hessian[k, k], 0)
    return trust


def _fitted(experts: list[Expert], pairs: NDArray[np.intp], columns: int) -> Fitted:
    """A label's probability is one over one plus the odds of each rival against it."""
    first, second = np.eye(pairs.max() + 1)[pairs.T]

    def predict(described: Floats) -> Floats:
        margins = sum(expert.kernel.bumps(expert.view(described)) @ expert.weights for expert in experts)
        odds = np.exp(np.clip(margins, -MOST_NATS, MOST_NATS))
        return -np.log1p(1 / odds @ first + odds @ second)

    op = GraphWriter()
    margins = op("Sum", *(op("MatMul", e.kernel.write(op, e.view.write(op)), e.weights) for e in experts))
    odds = op("Exp", op("Clip", margins, -MOST_NATS, MOST_NATS))
    rivals = op("Sum", op("MatMul", op("Reciprocal", odds), first), op("MatMul", odds, second), [1.0])
    return Fitted(op.finish(op("Neg", op("Log", rivals)), inputs=columns, outputs=first.shape[1]), predict)
