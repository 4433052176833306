"""The propeller paper's CNN with each of its five inputs, and with any one sensor."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from shaftline.errors import InputError
from shaftline.models import magnitudes
from shaftline.models.card import FeatureSettings, Input
from shaftline.models.inputs import is_current
from shaftline.training.nets.method import NetworkMethod
from shaftline.training.nets.recipe import Learnt, Material, Recipe

FEWEST_BINS, MOST_BINS = 8, 8192
FEWEST_STEPS = 20  # in an epoch, or batch normalisation would never settle on a small data set


class SpectrumMethod(NetworkMethod):
    merged: ClassVar[bool] = False
    mixed: ClassVar[bool] = False

    batch: int = Field(32, ge=2, le=4096)
    learning_rate: float = Field(4e-3, gt=0, le=0.1)
    epochs: int = Field(60, ge=1)
    patience: int = Field(50, ge=1)

    def window_s(self, inputs: Sequence[Input]) -> float:
        return max(1.0, 2 * FEWEST_BINS / min(inputs[k].rate_hz for k in self.channels(inputs)))

    def channels(self, inputs: Sequence[Input]) -> list[int]:
        if len(inputs) < 2:
            raise InputError(f"{self.name} joins two or more sensors, and the recordings have one; use --method cnn")
        return list(range(len(inputs)))

    def features(self, inputs: Sequence[Input], window_s: float) -> FeatureSettings:
        channels = self.channels(inputs)
        bins = [inputs[k].samples(window_s) // 2 for k in channels]
        if min(bins) < FEWEST_BINS:
            raise InputError(
                f"--window must hold at least {2 * FEWEST_BINS} samples of each sensor, got {window_s:g} s"
            )
        options = {"channels": channels, "bins": min(max(bins), MOST_BINS)}
        return FeatureSettings(name="magnitudes", version=magnitudes.VERSION, options=options)

    def learn(self, material: Material, *, samples: int, seed: int, checkpoint: Path | None = None) -> Learnt:
        from shaftline.training.nets.learning import exported, learn
        from shaftline.training.nets.spectrum_cnn import SpectrumCNN, Vote

        taught = pooled(material) if self.mixed else material
        epoch = max(len(taught.train) // self.batch, FEWEST_STEPS)
        recipe = Recipe(
            batch=self.batch,
            learning_rate=self.learning_rate,
            most_steps=self.epochs * epoch,
            round_steps=epoch,
            anneal=True,
            patience=self.patience,
            settle=self.settle,
        )
        build = partial(SpectrumCNN, taught.features.shape[1], material.labels, merged=self.merged)
        network, history, temperature = learn(build, taught, recipe, seed=seed, checkpoint=checkpoint)
        network = Vote(network, material.features.shape[1]) if self.mixed else network
        return exported(network, history, temperature, material.examples)


class Stacked(SpectrumMethod):
    """Every sensor is a channel of one network."""

    name: ClassVar[str] = "cnn-stacked"


class Merged(SpectrumMethod):
    """Every sensor has a branch, and they join after the global pooling."""

    name: ClassVar[str] = "cnn-merged"
    merged: ClassVar[bool] = True


class Mixed(SpectrumMethod):
    """One single-channel network learns from every sensor's spectra as separate samples. In use, the sensors vote."""

    name: ClassVar[str] = "cnn-mixed"
    mixed: ClassVar[bool] = True


class Single(SpectrumMethod):
    name: ClassVar[str] = "cnn"

    def suits(self, one: Input) -> bool:
        return True

    def channels(self, inputs: Sequence[Input]) -> list[int]:
        found = [k for k, one in enumerate(inputs) if len(inputs) == 1 or self.suits(one)]
        if len(found) != 1:
            titles = ", ".join(one.title for one in inputs)
            raise InputError(
                f"{self.name} takes one sensor, and cannot tell which of {titles}; choose it with --channels"
            )
        return found


class Current(Single):
    name: ClassVar[str] = "cnn-current"

    def suits(self, one: Input) -> bool:
        return is_current(one)


class Sound(Single):
    name: ClassVar[str] = "cnn-sound"

    def suits(self, one: Input) -> bool:
        return not one.keeps_level


def pooled(material: Material) -> Material:
    """Each channel of each window as a one-channel window of its own."""
    _, channels, bins = material.features.shape
    sides = material.train, material.validation
    train, validation = (np.add.outer(channels * rows, np.arange(channels)).ravel() for rows in sides)
    label = np.repeat(material.label, channels)
    return Material(material.features.reshape(-1, 1, bins), label, material.labels, train, validation)
