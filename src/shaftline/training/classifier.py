"""The default method: an expert for each view, weighted by how it does on unseen speeds or recordings.

The weights are fitted as a logistic regression on those held-out margins, which also calibrates the probabilities.
"""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from shaftline.errors import InputError
from shaftline.recording import Floats
from shaftline.training.experts import Kernel, fit_margins
from shaftline.training.export import GraphWriter
from shaftline.training.masking import masked
from shaftline.training.methods import DEFAULT, Fitted, Lesson
from shaftline.training.splits import Numbers, inner_folds
from shaftline.training.views import DescribedMethod, Outline, View, outlines

VIEWS = ("bands", "floor", "orders", "levels")
INNER_FOLDS = 3
NOISY_EVERY = 3  # windows; a noisy copy of one is learnt too
MOST_LABELS = 32
MOST_DEVIATIONS = 4.0  # so that one wild feature does not silence an expert
WEIGHT_RIDGE = 0.05  # against a recording's worth of loss: a few recordings cannot prove certainty
FULL_SKILL = 0.5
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
        clean, rng = lesson.features[lesson.rows], np.random.default_rng(seed)
        heard = any(not lesson.surveyor.inputs[k].keeps_level for k in lesson.surveyor.axes)
        copies = np.arange(len(clean))[::NOISY_EVERY][: None if heard else 0]
        described = np.vstack([clean, masked(clean[copies], lesson.surveyor, rng)])
        origin = np.r_[: len(clean), copies]
        label, fold = lesson.label[origin], inner_folds(lesson, INNER_FOLDS, seed)[origin]
        pairs = np.array(list(itertools.combinations(range(len(lesson.labels)), 2)))
        quiet = np.arange(len(label)) < len(clean)
        candidates = []
        for outline in outlines(clean, lesson.surveyor, VIEWS):
            view = View.fit(outline, clean, limit=MOST_DEVIATIONS, label=lesson.label)
            candidates.append(_Candidate.of(outline, view, described, np.ones_like(quiet)))
            if heard and not outline.detrend:  # for quiet places, an expert that may rely on faint bands
                candidates.append(_Candidate.of(outline, view, described, quiet))
        held_out = np.stack([candidate.held_out(label, pairs, fold) for candidate in candidates], axis=-1)
        sensor = np.array([candidate.outline.input for candidate in candidates])
        trust = _trust(held_out, label, pairs, sensor, len(np.unique(lesson.recording)))
        experts = [
            candidate.expert(label, pairs, weight)
            for candidate, weight in zip(candidates, trust, strict=True)
            if weight.max() > 0 or trust.max() == 0
        ]
        return _fitted(experts, pairs, described.shape[1])


@dataclass(frozen=True)
class _Candidate:
    """An expert to be, with the windows that it may learn from."""

    outline: Outline
    view: View
    kernel: Kernel
    basis: Floats
    allowed: NDArray[np.bool_]

    @classmethod
    def of(cls, outline: Outline, view: View, described: Floats, allowed: NDArray[np.bool_]) -> Self:
        values = view(described)
        kernel = Kernel.fit(values[allowed])
        return cls(outline, view, kernel, kernel.bumps(values) @ kernel.whitening, allowed)

    def held_out(self, label: Numbers, pairs: Numbers, fold: Numbers) -> Floats:
        margins = np.zeros((len(label), len(pairs)), np.float32)
        for held in (fold == k for k in np.unique(fold)):
            learnt = self.allowed & ~held
            margins[held] = self.basis[held] @ fit_margins(self.basis[learnt], label[learnt], pairs)
        return margins

    def expert(self, label: Numbers, pairs: Numbers, trust: Floats) -> Expert:
        weights = fit_margins(self.basis[self.allowed], label[self.allowed], pairs)
        return Expert(self.view, self.kernel, self.kernel.whitening @ weights * trust.astype(np.float32))


def _trust(margins: Floats, label: Numbers, pairs: Numbers, sensor: Numbers, recordings: int) -> Floats:
    """Weights (experts, pairs) from margins (windows, pairs, experts).

    A sensor may tell one pair of labels apart and know nothing of another. So an expert has one weight, which
    fades on pairs where its sensor has little of the best sensor's skill. A weight for each pair would overfit.
    """
    sign = (label[:, None] == pairs[:, 0]).astype(np.float32) - (label[:, None] == pairs[:, 1])
    window, pair = np.nonzero(sign)
    agreed = (margins[window, pair] * sign[window, pair, None]).T.astype(np.float64)
    worth = 1 / np.bincount(label)[label[window]]
    worth *= recordings / worth.sum()
    members = (pair[:, None] == np.arange(len(pairs))) * worth[:, None]
    skill = agreed @ members / np.sqrt(np.square(agreed) @ members * members.sum(axis=0) + 1e-12)
    skill = np.maximum([skill[sensor == own].max(axis=0) for own in sensor], 1e-9)
    heeded = np.minimum(skill / (FULL_SKILL * skill.max(axis=0)), 1)
    return _logistic(agreed * heeded[:, pair], worth)[:, None] * heeded


def _logistic(agreed: Floats, worth: Floats) -> Floats:
    """Logistic regression with no negative weight: Newton's method, each step by coordinate descent."""
    weights = np.zeros(len(agreed))
    for _ in range(12):
        wrong = 1 / (1 + np.exp(np.clip(weights @ agreed, -MOST_NATS, MOST_NATS)))
        gradient = WEIGHT_RIDGE * weights - agreed @ (worth * wrong)
        hessian = (agreed * (worth * wrong * (1 - wrong))) @ agreed.T + WEIGHT_RIDGE * np.eye(len(weights))
        start = weights.copy()
        for k in list(range(len(weights))) * 6:
            weights[k] = max(weights[k] - (gradient[k] + hessian[k] @ (weights - start)) / hessian[k, k], 0)
    return weights


def _fitted(experts: list[Expert], pairs: Numbers, columns: int) -> Fitted:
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
