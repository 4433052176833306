"""Splits that do not leak: a recording is never on both sides, nor is a value that is held out."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shaftline.channels.units import split_unit
from shaftline.datasets import Example
from shaftline.errors import InputError

if TYPE_CHECKING:
    from shaftline.training.methods import Lesson

Numbers = NDArray[np.intp]

FOLDS = 5
LEAVE_ONE_OUT = 8  # values of a column; more are dealt into folds
CROSSED_FOLDS = 3  # of each column, when several are held out at once


class SplitError(InputError):
    """No honest split exists."""


class Fold(NamedTuple):
    train: list[int]
    test: list[int]


class Split(NamedTuple):
    name: str
    folds: list[Fold]


def split(
    examples: Sequence[Example], recording: Numbers, hold_out: str | None, *, learnt: Sequence[str], seed: int
) -> Split:
    """Fold by recording, or by manifest columns with commas between. Each label in `learnt` must be in every fit."""
    columns = [" ".join(name.lower().split()) for name in (hold_out or "").split(",") if name.strip()]
    columns = [column for column in dict.fromkeys(columns) if column not in ("recording", "file")] or ["recording"]
    label = np.unique([example.label for example in examples], return_inverse=True)[1]
    dealt = []
    for column in columns:
        group = recording if column == "recording" else _joined(_values(examples, column), recording)
        _check(examples, group, column, learnt)
        count = len(np.unique(group))
        each = len(columns) == 1 and column != "recording" and count <= LEAVE_ONE_OUT
        dealt.append(deal(group, label, count if each else FOLDS if len(columns) == 1 else CROSSED_FOLDS, seed))
    places, folds = np.column_stack(dealt), []
    for cell in itertools.product(*map(np.unique, dealt)):
        fold = Fold(*(np.flatnonzero(side.all(axis=1)).tolist() for side in (places != cell, places == cell)))
        if fold.test and (missing := set(learnt) - {examples[k].label for k in fold.train}):
            raise SplitError(
                f"holding out {' and '.join(columns)} leaves no {min(missing)} recording to train on; "
                f"record every label at more values of {' and '.join(columns)}"
            )
        folds += [fold] if fold.test else []
    return Split(f"by {' and '.join(columns)}, {len(folds)} folds", folds)


def deal(group: Numbers, label: Numbers, folds: int, seed: int) -> Numbers:
    """A fold for each item. Groups go whole, each to the fold that has least of its labels."""
    names, group = np.unique(group, return_inverse=True)
    holds = np.zeros((len(names), label.max() + 1))
    holds[group, label] = 1
    shuffled = np.random.default_rng(seed).permutation(len(names))
    rarity = (holds / np.maximum(holds.sum(axis=0), 1)).max(axis=1)
    filled, fold_of = np.zeros((min(folds, len(names)), holds.shape[1])), np.zeros(len(names), np.intp)
    for k in shuffled[np.lexsort((holds.argmax(axis=1)[shuffled], -rarity[shuffled]))]:
        fold_of[k] = np.lexsort((filled.sum(axis=1), filled @ holds[k]))[0]
        filled[fold_of[k]] += holds[k]
    return fold_of[group]


def inner_folds(lesson: "Lesson", folds: int, seed: int, *, by_speed: bool = True) -> Numbers:
    """A fold for each window, for a method's own use: by speed where that leaves every label to learn from.

    Failing that they are by recording. With one recording of a label, stretches of time are all there is to hold out.
    """
    members = [lesson.label == k for k in np.unique(lesson.label)]
    for group in [_joined(lesson.speed, lesson.recording)] * by_speed + [lesson.recording]:
        fold = deal(group, lesson.label, folds, seed)
        if all(len(np.unique(fold[member])) > 1 for member in members):
            return fold
    for member in members:
        fold[member] = np.arange(member.sum()) * folds // member.sum()
    return fold


def even_sample(group: Numbers, most: int) -> Numbers:
    """At most `most` places in `group`, which is sorted: alike from each group, and evenly spaced within it."""
    if len(group) <= most:
        return np.arange(len(group))
    _, firsts, sizes = np.unique(group, return_index=True, return_counts=True)
    ordered = np.sort(sizes)
    share = max(np.max((most - np.cumsum(ordered) + ordered) // np.arange(len(sizes), 0, -1)), 1)
    picks = [
        first + (np.arange(n) + 0.5) * size // n
        for first, size in zip(firsts, sizes, strict=True)
        for n in [min(size, share)]
    ]
    places = np.concatenate(picks).astype(np.intp)
    return places if len(places) <= most else places[np.linspace(0, len(places) - 1, most).astype(np.intp)]


def canonical(value: str) -> str:
    """1500, 1500.0 and 1500,0 are one value, and so are Pool and pool."""
    try:
        return f"{float(value.replace(',', '.')):.12g}"
    except ValueError:
        return value.casefold()


def _values(examples: Sequence[Example], column: str) -> Numbers:
    known = dict.fromkeys(name for example in examples for name in example.columns)
    if column not in known and len(alike := [name for name in known if split_unit(name)[0] == column]) == 1:
        column = alike[0]
    if column not in known:
        choice = f"choose from {', '.join(known)}" if known else "add the column to manifest.csv"
        raise InputError(f"--hold-out {column}: the data set has no such column to split by; {choice}")
    if blank := [example.name for example in examples if not example.columns.get(column)]:
        raise InputError(f"--hold-out {column}: {blank[0]} has no {column} in the manifest; fill it in")
    return np.unique([canonical(example.columns[column]) for example in examples], return_inverse=True)[1]


def _joined(value: Numbers, recording: Numbers) -> Numbers:
    """Groups of equal value, merged wherever one recording spans two."""
    group = value.copy()
    pairs = np.unique(np.column_stack([recording, value]), axis=0)
    for shared in np.unique(pairs[1:, 0][pairs[1:, 0] == pairs[:-1, 0]]):
        spanned = np.unique(group[recording == shared])
        group[np.isin(group, spanned)] = spanned[0]
    return group


def _check(examples: Sequence[Example], group: Numbers, column: str, learnt: Sequence[str]) -> None:
    lone = [name for name in learnt if len({g for e, g in zip(examples, group, strict=True) if e.label == name}) < 2]
    if lone:
        what = "a second, separate run (better five)" if column == "recording" else f"a second {column}"
        raise SplitError(
            f"{', '.join(lone)}: only one {column}, so a test would see what it was trained on; "
            f"record {what} of {'each' if len(lone) > 1 else 'it'}"
        )
