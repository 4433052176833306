"""The single-sensor CNN, the default method and MiniRocket on a measured data set, in the same folds."""

from collections.abc import Callable
from functools import partial

import numpy as np

from shaftline import api
from shaftline.datasets import DataSet
from shaftline.papers import rocket
from shaftline.papers.tables import Table
from shaftline.papers.workspace import Workspace, say
from shaftline.parallel import progress
from shaftline.training import evaluation
from shaftline.training.methods import Method, method_named
from shaftline.training.splits import even_sample, split


def measured_table(dataset: DataSet, network: Method, work: Workspace, *, seed: int) -> Table:
    files = [(e.label, path, path.stat().st_mtime_ns) for e in dataset.examples for path in e.origins.values()]
    tests: dict[str, Callable[[DataSet, int], dict[str, float]]] = {
        method.name: partial(_cross_validated, method) for method in (network, method_named(None))
    }
    if rocket.installed():
        tests[rocket.NAME] = _cross_validated_rocket
    rows = {}
    for name, test in tests.items():
        say(f"Cross-validating {name} on {dataset.name}")
        depends_on = (files, seed, network if name == network.name else None)
        rows[name] = work.remembered(f"{name}-measured", depends_on, partial(test, dataset, seed))
    note = (
        f"{len(dataset.examples)} recordings of {', '.join(dataset.labels)}, in folds by recording. "
        "Idle windows go unscored."
    )
    return Table("One sensor, accuracy in %", rows, notes=(note,), plain=("windows scored",), data="measured")


def _row(windows: float, recordings: float, scored: int) -> dict[str, float]:
    return {"windows": windows, "recordings": recordings, "windows scored": scored}


def _cross_validated(method: Method, dataset: DataSet, seed: int) -> dict[str, float]:
    scores = api.evaluate(dataset, method=method, seed=seed)
    return _row(scores.window_accuracy, scores.recording_accuracy, scores.windows_scored)


def _cross_validated_rocket(dataset: DataSet, seed: int) -> dict[str, float]:
    """A recording's verdict is its windows' most frequent."""
    table = evaluation.measured(dataset, method_named(None))
    windows, example = table.running_samples(), table.example[table.running]
    truth = np.array([dataset.labels.index(one.label) for one in dataset.examples])
    said = np.zeros(len(example), np.intp)
    folds = split(dataset.examples, table.recording, None, learnt=dataset.labels, seed=seed).folds
    for fold in progress(folds, total=len(folds), description="Validating"):
        train, test = (np.flatnonzero(np.isin(example, side)) for side in fold)
        train = train[even_sample(example[train], rocket.MOST_WINDOWS)]
        said[test] = rocket.fit(windows[train], truth[example[train]], seed=seed).predict(windows[test])
    right = sum(np.bincount(said[example == k]).argmax() == truth[k] for k in np.unique(example))
    return _row(float(np.mean(said == truth[example])), float(right / len(truth)), len(example))
