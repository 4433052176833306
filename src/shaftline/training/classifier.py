"""The default method: an expert for each view, weighted by how it does on unseen speeds or recordings.

The weights are fitted as a logistic regression on those held-out margins, which also calibrates the probabilities.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from shaftline.errors import InputError
from shaftline.recording import Floats
from shaftline.training.experts import Kernel, fit_margins, signs
from shaftline.training.export import GraphWriter
from shaftline.training.masking import masked
from shaftline.training.methods import DEFAULT, Fitted, Lesson
from shaftline.training.splits import Numbers, inner_folds
from shaftline.training.views import DescribedMethod, View, outlines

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
        experts, margins, sensor = [], [], []
        for outline in outlines(clean, lesson.surveyor, VIEWS):
            view = View.fit(outline, clean, limit=MOST_DEVIATIONS, label=lesson.label)
            values = view(described)
            # For quiet places, a second expert may rely on faint bands.
            for allowed in [np.ones_like(quiet), quiet][: 2 if heard and not outline.detrend else 1]:
                expert, held_out = _expert(view, values, allowed, label, pairs, fold)
                experts.append(expert)
                margins.append(held_out)
                sensor.append(outline.input)
        trust = _trust(np.stack(margins, axis=-1), label, pairs, np.array(sensor), len(np.unique(lesson.recording)))
        heeded = [
            replace(expert, weights=expert.weights * weight.astype(np.float32))
            for expert, weight in zip(experts, trust, strict=True)
            if weight.max() > 0 or trust.max() == 0
        ]
        return _fitted(heeded, pairs, described.shape[1])


def _expert(
    view: View, values: Floats, allowed: NDArray[np.bool_], label: Numbers, pairs: Numbers, fold: Numbers
) -> tuple[Expert, Floats]:
    """One that learns from the `allowed` windows, and the margin of every window when its own fold is held out."""
    kernel = Kernel.fit(values[allowed])
    basis = kernel.bumps(values) @ kernel.whitening
    weights = fit_margins(basis[allowed], label[allowed], pairs)
    margins = np.zeros((len(label), len(pairs)), np.float32)
    for held in (fold == k for k in np.unique(fold)):
        learnt = allowed & ~held
        margins[held] = basis[held] @ fit_margins(basis[learnt], label[learnt], pairs, weights)
    return Expert(view, kernel, kernel.whitening @ weights), margins


def _trust(margins: Floats, label: Numbers, pairs: Numbers, sensor: Numbers, recordings: int) -> Floats:
    """Weights (experts, pairs) from margins (windows, pairs, experts).

    A sensor may tell one pair of labels apart and know nothing of another. So an expert has one weight, which
    fades on pairs where its sensor has little of the best sensor's skill. A weight for each pair would overfit.
    """
    sign = signs(label, pairs)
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
