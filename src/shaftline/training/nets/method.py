"""What the papers' networks share as methods. A method's fields are its options."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from shaftline.errors import InputError
from shaftline.files.settings import Settings
from shaftline.models.card import Calibration, FeatureSettings, Input
from shaftline.optional import require
from shaftline.training.methods import Fitted, Lesson
from shaftline.training.nets.recipe import Learnt, Material

VALIDATION_SHARE = 1 / 8
FEWEST_RECORDINGS = 4  # of a label, to spare a whole one for validation


class NetworkMethod(Settings):
    name: ClassVar[str]
    healthy_only: ClassVar[bool] = False

    batch: int = Field(ge=2, le=4096)
    learning_rate: float = Field(gt=0, le=0.1)
    settle: bool = True
    """Cool down and stop early once every validation window is right, and surely so."""

    def model_post_init(self, _: object) -> None:
        require("torch", extra="nets", purpose=f"training the method {self.name}")

    @abstractmethod
    def window_s(self, inputs: Sequence[Input]) -> float: ...

    @abstractmethod
    def features(self, inputs: Sequence[Input], window_s: float) -> FeatureSettings: ...

    @abstractmethod
    def learn(self, material: Material, *, samples: int, seed: int, checkpoint: Path | None = None) -> Learnt:
        """Train on a split that is given. `samples` is the length of a raw window."""

    def fit(self, lesson: Lesson, *, seed: int) -> Fitted:
        label = np.zeros(len(lesson.features), np.intp)
        label[lesson.rows] = lesson.label
        held = held_back(lesson.label, lesson.recording, seed)
        if not held.any():
            raise InputError(f"{self.name} needs two or more windows of a label; record for longer, or cut --window")
        material = Material(lesson.features, label, len(lesson.labels), lesson.rows[~held], lesson.rows[held])
        samples = max(one.samples(lesson.surveyor.window_s) for one in lesson.surveyor.inputs)
        learnt = self.learn(material, samples=samples, seed=seed)
        return Fitted(learnt.graph, learnt.predict, Calibration(temperature=learnt.temperature))


def held_back(label: NDArray[np.intp], recording: NDArray[np.intp], seed: int) -> NDArray[np.bool_]:
    """The validation part: whole recordings of each label or, where it has few, the end of each."""
    random, held = np.random.default_rng(seed), np.zeros(len(label), bool)
    for members in (label == k for k in np.unique(label)):
        own = np.unique(recording[members])
        if len(own) >= FEWEST_RECORDINGS:
            held |= members & np.isin(recording, random.permutation(own)[: math.ceil(len(own) * VALIDATION_SHARE)])
        else:
            for rows in (np.flatnonzero(members & (recording == one)) for one in own):
                held[rows[max(int(len(rows) * (1 - VALIDATION_SHARE)), 1) :]] = True
    return held
