"""Training and testing. A test runs the exported model through the gate and the tally that `diagnose` uses."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from shaftline.datasets import DataSet, is_healthy
from shaftline.datasets.examples import meaning, some
from shaftline.diagnosis.propeller.tally import Tally
from shaftline.errors import InputError, warn
from shaftline.models.gate import State
from shaftline.models.model import Model
from shaftline.parallel import progress
from shaftline.recording import Floats
from shaftline.signals.spectra import centres
from shaftline.training.export import with_card
from shaftline.training.fingerprints import matches
from shaftline.training.fitting import fit_model, labels_for, plan_for
from shaftline.training.methods import Method
from shaftline.training.metrics import Evaluation, Picture, Prediction, summarise
from shaftline.training.splits import SplitError, even_sample, split
from shaftline.training.table import Plan, Table, measure, measure_for

BATCH_BYTES = 8 << 20
PICTURED_WINDOWS = 1000


def measured(dataset: DataSet, method: Method, *, window_s: float | None = None, jobs: int | None = 1) -> Table:
    return measure_for(dataset, partial(plan_for, method, window_s), jobs=jobs)


def train(table: Table, method: Method, *, hold_out: str | None = None, validate: bool = True, seed: int = 0) -> Model:
    """Fit on everything. The card gets the score of `cross_validate`, where an honest split exists."""
    if not is_healthy(labels_for(method, table)[0]):
        warn(f"{table.dataset.name}: no label is healthy or normal, so verdicts will give a label but no status")
    validation = None
    try:
        validation = cross_validate(table, method, hold_out=hold_out, seed=seed).validation if validate else None
    except SplitError as error:
        if hold_out:
            raise
        warn(f"the model is not validated. {error}")
    model = fit_model(table, range(len(table.dataset.examples)), method, seed=seed)
    return with_card(model, model.card.model_copy(update={"validation": validation}))


def cross_validate(table: Table, method: Method, *, hold_out: str | None = None, seed: int = 0) -> Evaluation:
    examples, labels = table.dataset.examples, labels_for(method, table)
    # A recording with nothing to learn from is still tested, but cannot be the one that a label is learnt from.
    useful = np.unique(table.example[table.running])
    learnt = labels[:1] if method.healthy_only else labels
    split([examples[k] for k in useful], table.recording[useful], hold_out, learnt=learnt, seed=seed)
    name, folds = split(examples, table.recording, hold_out, learnt=learnt, seed=seed)
    predictions: dict[int, Prediction] = {}
    for fold in progress(folds, total=len(folds), description="Validating"):
        model = fit_model(table, fold.train, method, seed=seed)
        predictions |= {k: predict(model, table, k, labels) for k in fold.test}
    return _evaluation(table, predictions, labels, method=method.name, split=name)


def evaluate_model(model: Model, dataset: DataSet, *, jobs: int | None = 1) -> Evaluation:
    """Test on the recordings that the model was not trained on."""
    card = model.card
    table = measure(dataset, Plan(card.inputs, card.window_s, card.features), jobs=jobs)
    seen = table.recording[[len(matches(fingerprint, card.fingerprints)) > 0 for fingerprint in table.fingerprints]]
    fresh = ~np.isin(table.recording, seen)
    if not fresh.any():
        raise SplitError(
            f"{dataset.name}: {model.name} was trained on all of these recordings, so a score would flatter it; "
            "give new ones, or leave out --model to cross-validate"
        )
    if trained_on := [example.name for example, new in zip(dataset.examples, fresh, strict=True) if not new]:
        warn(f"{some(trained_on)}: left out, since the model was trained on them")
    known = {meaning(label) for label in card.labels}
    unknown = [] if card.healthy_only else [label for label in dataset.labels if meaning(label) not in known]
    if len(unknown) == len(dataset.labels):
        raise InputError(f"{dataset.name}: has none of the model's labels ({', '.join(card.labels)}); relabel it")
    if unknown:
        warn(f"the model has no label {some(unknown)}, so those count as wrong")
    labels = (*card.labels, *unknown)
    predictions = {k: predict(model, table, k, labels) for k in np.flatnonzero(fresh).tolist()}
    return _evaluation(table, predictions, labels, method=card.method, split="recordings new to the model")


def predict(model: Model, table: Table, k: int, labels: Sequence[str]) -> Prediction:
    """Judge the example at place `k`. `labels` begin with the model's."""
    example, tally = table.dataset.examples[k], Tally(model.card)
    first, end = np.searchsorted(table.example, [k, k + 1])
    row_bytes = table.survey.row_bytes + (0 if table.extracted is None else table.extracted.row_bytes)
    step = max(BATCH_BYTES // row_bytes, 1)
    states = [np.zeros(0, np.int8)]
    chances: list[Floats] = [np.zeros((0, len(model.card.labels)))]
    scores: list[Floats] = [np.zeros(0)]
    for rows in (np.arange(at, min(at + step, end)) for at in range(first, end, step)):
        judgement = model.judge_measured(table.survey[rows], None if table.extracted is None else table.extracted[rows])
        tally.add(table.start_s[rows], judgement)
        states.append(judgement.states)
        chances.append(judgement.probabilities)
        scores += [] if judgement.scores is None else [judgement.scores]
    state = np.concatenate(states)
    scored = state != State.IDLE
    probabilities, verdict = np.concatenate(chances)[scored], tally.outcome().label
    meanings = [meaning(label) for label in labels]
    return Prediction(
        example,
        int(table.recording[k]),
        truth=int(not is_healthy(example.label)) if model.card.healthy_only else meanings.index(meaning(example.label)),
        verdict=-1 if verdict is None else verdict,
        windows=np.where(state[scored] == State.JUDGED, probabilities.argmax(axis=1), -1),
        confidences=probabilities.max(axis=1),
        scores=np.concatenate(scores)[scored] if model.card.healthy_only else None,
        idle=int((~scored).sum()),
    )


def _evaluation(table: Table, predictions: dict[int, Prediction], labels: Sequence[str], **facts: str) -> Evaluation:
    surveyor, rows = table.surveyor, table.rows_of(predictions)
    rows = rows[even_sample(table.example[rows], PICTURED_WINDOWS)]
    survey = table.survey[rows]
    inputs = {
        one.title: (centres(surveyor.axes[k].band_edges) / surveyor.window_s, survey[f"bands{k}"].copy())
        if k in surveyor.axes
        else (None, survey[f"level{k}"].copy())
        for k, one in enumerate(surveyor.inputs)
    }
    picture = Picture(np.array([predictions[k].truth for k in table.example[rows].tolist()], np.intp), inputs)
    ordered = [predictions[k] for k in sorted(predictions)]
    return summarise(ordered, labels, dataset=table.dataset.name, picture=picture, **facts)
