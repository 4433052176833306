"""A data set measured window by window. Each file is streamed, and the measurements wait on disk."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from shaftline.datasets import DataSet, Example
from shaftline.datasets.examples import some
from shaftline.errors import InputError, warn
from shaftline.models import features
from shaftline.models.card import FeatureSettings, Input
from shaftline.models.inputs import BandError, at_rate, describe_inputs
from shaftline.models.survey import Survey, Surveyor
from shaftline.models.windows import Windower, Windows
from shaftline.parallel import parallel_map
from shaftline.recording import Floats
from shaftline.signals.distances import Flags
from shaftline.training.fingerprints import fingerprint, number_recordings
from shaftline.training.profile import is_running
from shaftline.training.shelf import Shelf
from shaftline.training.splits import Numbers


class Plan(NamedTuple):
    """How recordings become windows and features."""

    inputs: tuple[Input, ...]
    window_s: float
    features: FeatureSettings

    def windows(self, example: Example) -> Iterator[Windows]:
        sources = example.open()
        headers = [source.header for source in sources.values()]
        return Windower(self.inputs, self.window_s, headers, list(sources)).read(list(sources.values()))


@dataclass(frozen=True)
class Table:
    """A row a window, in the order of the examples and then of time."""

    dataset: DataSet
    plan: Plan
    example: Numbers
    start_s: Floats
    running: Flags  # as far as its own recording shows; a model's gate has the last word
    survey: Shelf
    extracted: Shelf | None  # the method's own features, if it has any
    fingerprints: Floats  # a row an example
    recording: Numbers  # for each example; copies of one recording share a number

    @cached_property
    def surveyor(self) -> Surveyor:
        return Surveyor(self.plan.inputs, self.plan.window_s)

    def rows_of(self, examples: Iterable[int], *, running: bool = True) -> Numbers:
        """The windows of some examples in which the machine runs, or those in which it idles."""
        return np.flatnonzero(np.isin(self.example, list(examples)) & (self.running == running))

    def running_samples(self) -> Floats:
        """The raw windows (windows, inputs, time), all in memory, for a comparison with other people's methods."""
        batches = (windows for example in self.dataset.examples for windows in self.plan.windows(example))
        return np.concatenate([np.stack(windows.samples, axis=1) for windows in batches])[self.running]


class _Batch(NamedTuple):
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
    surveyor, examples = Surveyor(plan.inputs, plan.window_s), dataset.examples
    surveys, extracted = Shelf(), Shelf()
    start_s, running, prints = [], [], []
    work = partial(_measure, plan, surveyor)
    for batches in parallel_map(work, examples, description="Reading recordings", jobs=jobs):
        for batch in batches:
            start_s.append(batch.start_s)
            surveys.append(batch.survey)
            if batch.extracted is not None:
                extracted.append(batch.extracted)
        own = [batch.survey for batch in batches]
        running.append(is_running(own, surveyor))
        prints.append(fingerprint(own, surveyor))
    counts, fingerprints = list(map(len, running)), np.array(prints, np.float32)
    if not any(counts):
        raise InputError(f"{dataset.name}: no recording lasts a window of {plan.window_s:g} s; give a shorter --window")
    if short := [example.name for example, count in zip(examples, counts, strict=True) if not count]:
        warn(f"{some(short)}: shorter than a window of {plan.window_s:g} s")
    return Table(
        dataset,
        plan,
        np.repeat(np.arange(len(counts)), counts),
        np.concatenate(start_s),
        np.concatenate(running),
        surveys,
        extracted or None,
        fingerprints,
        number_recordings(examples, fingerprints),
    )


def _measure(plan: Plan, surveyor: Surveyor, example: Example) -> list[_Batch]:
    return [
        _Batch(start_s, surveyor(samples), features.extract(plan.features, samples, plan.inputs))
        for start_s, samples in plan.windows(example)
    ]
