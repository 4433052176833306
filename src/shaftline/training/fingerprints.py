"""Knowing a recording again, in another file, format or gain."""

import hashlib
from collections.abc import Sequence

import numpy as np

from shaftline.datasets import Example
from shaftline.datasets.examples import some
from shaftline.errors import warn
from shaftline.models.survey import SPREAD, Survey, Surveyor
from shaftline.recording import Floats
from shaftline.training.splits import Numbers

LENGTH = 32
TOLERANCE = 0.1  # independent recordings differ by 0.3 to 1 in each value


def fingerprint(surveys: Sequence[Survey], surveyor: Surveyor) -> Floats:
    """The tallest lines of the loudest window, be they only noise, which outlive a change of format or gain.

    Without a spectrum, random numbers seeded by the levels stand in. A recording with nothing in it matches none.
    """
    if surveys and not surveyor.axes:
        digest = hashlib.sha256(b"".join(survey.tobytes() for survey in surveys)).digest()
        return np.random.default_rng(list(digest)).normal(size=LENGTH)
    if surveys:
        loudness = [sum(np.log(survey[f"level{k}"][:, SPREAD] + 1e-30) for k in surveyor.axes) for survey in surveys]
        batch = int(np.argmax([np.max(values) for values in loudness]))
        loudest = surveys[batch][np.argmax(loudness[batch])]
        lines = [loudest[f"lines{k}"] for k in surveyor.axes]
        tallest = sum(np.maximum.reduceat(own, np.arange(LENGTH) * len(own) // LENGTH) for own in lines)
        if np.any(tallest):
            return np.asarray(tallest)
    return np.full(LENGTH, np.nan)


def matches(one: Floats, others: Floats) -> Numbers:
    """Which of `others` come from the same samples."""
    near = np.flatnonzero(np.abs(others[:, 0] - one[0]) < TOLERANCE)
    return near[(np.abs(others[near] - one) < TOLERANCE).all(axis=1)]


def number_recordings(examples: Sequence[Example], fingerprints: Floats) -> Numbers:
    """A number for each example's recording, which its copies share."""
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
