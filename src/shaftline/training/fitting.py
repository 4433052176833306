"""From the windows of some examples to a model. Everything learnt is learnt here, from those examples alone."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

import numpy as np

from shaftline.datasets import Example, is_healthy
from shaftline.errors import InputError
from shaftline.models.card import ABNORMAL, LONGEST_WINDOW, Card, Input
from shaftline.models.model import Model
from shaftline.models.threads import one_thread
from shaftline.recording import Floats
from shaftline.training.export import export
from shaftline.training.methods import Lesson, Method
from shaftline.training.profile import learn_profile
from shaftline.training.speeds import speed_groups
from shaftline.training.splits import even_sample
from shaftline.training.table import Plan, Table

SAMPLED_WINDOWS = 3000  # for the gate, and for methods that work on the description
CHECKED_WINDOWS = 32
TYPICAL_PITCHES = 8
VALUES_LISTED = 50  # of a manifest column, in the card


def plan_for(method: Method, window_s: float | None, inputs: tuple[Input, ...]) -> Plan:
    window_s = method.window_s(inputs) if window_s is None else window_s
    if not 4 <= window_s * max(one.rate_hz for one in inputs) <= LONGEST_WINDOW:
        raise InputError(f"--window must hold from 4 to {LONGEST_WINDOW} samples, got {window_s:g} s")
    return Plan(inputs, window_s, method.features(inputs, window_s))


def labels_for(method: Method, table: Table) -> tuple[str, ...]:
    labels = table.dataset.labels
    if method.healthy_only:
        if not is_healthy(labels[0]):
            raise InputError(
                f"{table.dataset.name}: no recording is labelled healthy or normal; "
                "move the healthy ones into a folder named healthy, or label them so in manifest.csv"
            )
        return labels[0], ABNORMAL
    if len(labels) < 2:
        remedy = "use --healthy-only, or add damaged ones" if is_healthy(labels[0]) else "add healthy ones"
        raise InputError(f"{table.dataset.name}: every recording is labelled {labels[0]}; {remedy}")
    return labels


@one_thread()
def fit_model(table: Table, chosen: Sequence[int], method: Method, *, seed: int) -> Model:
    """Fit on the examples at the places `chosen`; a healthy-only method takes the healthy ones among them."""
    examples, labels = table.dataset.examples, labels_for(method, table)
    chosen = [k for k in chosen if is_healthy(examples[k].label) or not method.healthy_only]
    surveyor, rows, idle = table.surveyor, table.rows_of(chosen), table.rows_of(chosen, running=False)
    label = np.array([labels.index(e.label) if e.label in labels else -1 for e in examples])[table.example]
    if absent := [name for k, name in enumerate(labels[: 1 if method.healthy_only else None]) if k not in label[rows]]:
        raise InputError(f"{table.dataset.name}: {absent[0]} has no window with the machine running; record it again")

    sample = rows[even_sample(table.example[rows], SAMPLED_WINDOWS)]
    survey = table.survey[sample]
    idle = idle[even_sample(table.example[idle], SAMPLED_WINDOWS)]
    profile, described = learn_profile(survey, table.recording[table.example[sample]], table.survey[idle], surveyor)
    speed = speed_groups(examples, table.example[sample], described[:, 0])

    if table.extracted is None:
        rows, features, places = sample, described, np.arange(len(sample))
        typical = np.array([_by_pitch(described[label[rows] == k]) for k in np.unique(label[rows])])
    else:
        features, places, typical = cast(Floats, table.extracted), rows, None
    of_example = table.example[rows]
    lesson = Lesson(features, places, label[rows], table.recording[of_example], speed[of_example], labels, surveyor)
    fitted = method.fit(lesson, seed=seed)

    card = Card(
        method=method.name,
        labels=labels,
        inputs=table.plan.inputs,
        window_s=table.plan.window_s,
        features=table.plan.features,
        calibration=fitted.calibration,
        profile=profile,
        typical=typical,
        conditions=_conditions([examples[k] for k in chosen]),
        recordings=Counter(examples[k].label for k in chosen),
        fingerprints=table.fingerprints[chosen],
        seed=seed,
    )
    return export(fitted, card, features[places[:: max(len(places) // CHECKED_WINDOWS, 1)]])


def _by_pitch(described: Floats) -> Floats:
    """Means of the description from the lowest pitch to the highest."""
    order = np.repeat(np.argsort(described[:, 0], kind="stable"), -(-TYPICAL_PITCHES // len(described)))
    return np.array([described[part].mean(axis=0) for part in np.array_split(order, TYPICAL_PITCHES)])


def _conditions(examples: Sequence[Example]) -> dict[str, tuple[str, ...]]:
    columns = dict.fromkeys(column for example in examples for column in example.columns)
    values = {column: sorted({example.columns.get(column, "") for example in examples}) for column in columns}
    return {column: tuple(seen) for column, seen in values.items() if len(seen) <= VALUES_LISTED}
