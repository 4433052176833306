"""A data set measured window by window. Each file is streamed, and a large table waits on disk."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shaftline.datasets import DataSet, Example
from shaftline.datasets.examples import some
from shaftline.errors import InputError
from shaftline.files.decoding import warn
from shaftline.models import features
from shaftline.models.card import FeatureSettings, Input
from shaftline.models.inputs import BandError, at_rate, describe_inputs
from shaftline.models.survey import SPREAD, Survey, Surveyor
from shaftline.models.windows import Windower
from shaftline.parallel import parallel_map
from shaftline.recording import Floats

Rows = NDArray[np.intp]

IN_MEMORY_BYTES = 256 << 20
FINGERPRINT_LENGTH = 32
FINGERPRINT_TOLERANCE = 0.1  # independent recordings differ by 0.3 to 1 in each value


class Plan(NamedTuple):
    """How recordings become windows and features."""

    inputs: tuple[Input, ...]
    window_s: float
    features: FeatureSettings


@dataclass(frozen=True)
class Table:
    """A row a window, in the order of the examples and then of time."""

    dataset: DataSet
    plan: Plan
    example: Rows
    start_s: Floats
    survey: Survey
    extracted: Floats | None  # the method's own features, if it has any
    fingerprints: Floats  # a row an example
    recording: Rows  # for each example; copies of one recording share a number

    def rows_of(self, examples: Iterable[int]) -> Rows:
        return np.flatnonzero(np.isin(self.example, list(examples)))


class _Measured(NamedTuple):
    start_s: Floats
    survey: Survey
    extracted: Floats | None


def measure_for(dataset: DataSet, planner: Callable[[tuple[Input, ...]], Plan], *, jobs: int | None = 1) -> Table:
    """Take the first example's channels as the inputs, each at a rate that every example covers."""
    inputs = describe_inputs({sensor: source.header for sensor, source in dataset.examples[0].open().items()})
    while True:
        try:
            return measure(dataset, planner(inputs), jobs=jobs)
        except BandError as error:
            inputs = tuple(at_rate(one, error.rate_hz) if k == error.position else one for k, one in enumerate(inputs))
            warn(
                f"{dataset.name}: its sample rates differ, so {inputs[error.position].title!r} is used at "
                f"{error.rate_hz:g} Hz in every recording"
            )


def measure(dataset: DataSet, plan: Plan, *, jobs: int | None = 1) -> Table:
    surveyor = Surveyor(plan.inputs, plan.window_s)
    start_s, surveys, extracted, fingerprints = _Spool(), _Spool(), _Spool(), []
    counts = []
    work = partial(_measure, plan, surveyor)
    for batches in parallel_map(work, dataset.examples, description="Reading recordings", jobs=jobs):
        for batch in batches:
            start_s.add(batch.start_s)
            surveys.add(batch.survey)
            if batch.extracted is not None:
                extracted.add(batch.extracted)
        counts.append(sum(len(batch.start_s) for batch in batches))
        fingerprints.append(_fingerprint([batch.survey for batch in batches], surveyor))
    if not any(counts):
        raise InputError(f"{dataset.name}: no recording lasts a window of {plan.window_s:g} s; give a shorter --window")
    if short := [example.name for example, count in zip(dataset.examples, counts, strict=True) if not count]:
        warn(f"{some(short)}: shorter than a window of {plan.window_s:g} s")
    return Table(
        dataset,
        plan,
        np.repeat(np.arange(len(counts)), counts),
        start_s.array(),
        surveys.array(),
        extracted.array() if extracted.rows else None,
        np.array(fingerprints, np.float32),
        _tie_copies(dataset.examples, np.array(fingerprints)),
    )


def matches(fingerprint: Floats, others: Floats) -> Rows:
    """Which of `others` come from the same samples."""
    near = np.flatnonzero(np.abs(others[:, 0] - fingerprint[0]) < FINGERPRINT_TOLERANCE)
    return near[(np.abs(others[near] - fingerprint) < FINGERPRINT_TOLERANCE).all(axis=1)]


def _measure(plan: Plan, surveyor: Surveyor, example: Example) -> list[_Measured]:
    sources = example.open()
    windower = Windower(plan.inputs, plan.window_s, [source.header for source in sources.values()], list(sources))
    return [
        _Measured(
            windows.start_s, surveyor(windows.samples), features.extract(plan.features, windows.samples, plan.inputs)
        )
        for windows in windower.read(list(sources.values()))
    ]


def _fingerprint(surveys: list[Survey], surveyor: Surveyor) -> Floats:
    """The tallest lines of the loudest window, be they only noise, which outlive a change of format or gain.

    Without a spectrum, random numbers seeded by the levels stand in. A recording with nothing in it matches none.
    """
    if surveys and not surveyor.axes:
        digest = hashlib.sha256(b"".join(survey.tobytes() for survey in surveys)).digest()
        return np.random.default_rng(list(digest)).normal(size=FINGERPRINT_LENGTH)
    loudness = [sum(np.log(survey[f"level{k}"][:, SPREAD] + 1e-30) for k in surveyor.axes) for survey in surveys]
    if surveys:
        batch = int(np.argmax([np.max(values) for values in loudness]))
        loudest = surveys[batch][np.argmax(loudness[batch])]
        parts = [
            [part.max() for part in np.array_split(loudest[f"lines{k}"], FINGERPRINT_LENGTH)] for k in surveyor.axes
        ]
        if np.any(parts):
            return np.sum(parts, axis=0)
    return np.full(FINGERPRINT_LENGTH, np.nan)


def _tie_copies(examples: Sequence[Example], fingerprints: Floats) -> Rows:
    recording = np.unique([example.recording for example in examples], return_inverse=True)[1]
    copies = []
    for k, example in enumerate(examples):
        for earlier in matches(fingerprints[k], fingerprints[:k])[:1]:
            recording[recording == recording[k]] = recording[earlier]
            labels = "" if example.label == examples[earlier].label else " under another label"
            copies.append(f"{example.name} is a duplicate of {examples[earlier].name}{labels}")
    if copies:
        warn(f"{some(copies)}; copies count as one recording")
    return recording


class _Spool:
    """Rows of one shape, kept in memory while they are few and in a temporary file after that."""

    def __init__(self) -> None:
        self._held: list[NDArray[Any]] = []
        self._file: IO[bytes] | None = None
        self.rows = 0

    def add(self, rows: NDArray[Any]) -> None:
        self._held.append(rows)
        self.rows += len(rows)
        if self._file is None and self.rows * rows[:1].nbytes > IN_MEMORY_BYTES:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - `array` closes it
        if self._file is not None:
            self._file.writelines(held.tobytes() for held in self._held)
            self._held = [rows[:0].copy()]

    def array(self) -> NDArray[Any]:
        first = self._held[0]
        if self._file is None:
            return np.concatenate(self._held)
        with self._file as file:
            file.flush()
            return np.memmap(file, first.dtype, "r", shape=(self.rows, *first.shape[1:]))
