"""The inverter paper's five networks, on wavelet packets of every channel."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

import pywt
from pydantic import Field, field_validator

from shaftline.errors import InputError
from shaftline.models import packets
from shaftline.models.card import FeatureSettings, Input
from shaftline.training.nets.method import NetworkMethod
from shaftline.training.nets.recipe import Learnt, Material, Recipe

WINDOW_S = 0.048  # a little over one cycle of the paper's motor at its top speed
FEWEST_STEPS, USUAL_STEPS = 3, 12  # the pooling takes three; a slow recorder's window is stretched to give twelve
ROUND_STEPS = 250


class SequenceMethod(NetworkMethod):
    """`name` chooses the network."""

    batch: int = Field(22, ge=2, le=4096)
    learning_rate: float = Field(1e-4, gt=0, le=0.1)
    iterations: int = Field(10_000, ge=1)
    wavelet: str = "db4"
    levels: int = Field(3, ge=1, le=6)
    steps: int = Field(120, ge=FEWEST_STEPS)
    """Longer coefficient sequences are averaged down to this many steps."""
    snr_db: float | None = Field(None, ge=-40, le=100)
    """Train with white noise, from this signal-to-noise ratio to 30 dB above it."""

    @field_validator("wavelet")
    @classmethod
    def _is_known(cls, wavelet: str) -> str:
        if (wavelet := wavelet.strip().lower()) not in pywt.wavelist(kind="discrete"):
            raise ValueError(f"must be a discrete wavelet such as haar, db4, sym5 or coif2, got {wavelet!r}")
        return wavelet

    def window_s(self, inputs: Sequence[Input]) -> float:
        return max(WINDOW_S, USUAL_STEPS * 2**self.levels / max(one.rate_hz for one in inputs))

    def features(self, inputs: Sequence[Input], window_s: float) -> FeatureSettings:
        coefficients = max(one.samples(window_s) for one in inputs) // 2**self.levels
        if coefficients < FEWEST_STEPS:
            raise InputError(f"--window must hold at least {FEWEST_STEPS * 2**self.levels} samples, got {window_s:g} s")
        options = {"wavelet": self.wavelet, "levels": self.levels, "steps": min(self.steps, coefficients)}
        return FeatureSettings(name="packets", version=packets.VERSION, options=options)

    def learn(self, material: Material, *, samples: int, seed: int, checkpoint: Path | None = None) -> Learnt:
        from shaftline.training.nets.learning import exported, learn
        from shaftline.training.nets.sequence_nets import sequence_net, with_noise

        _, channels, steps = material.features.shape
        averaged = samples / 2**self.levels / steps
        recipe = Recipe(
            batch=self.batch,
            learning_rate=self.learning_rate,
            most_steps=self.iterations,
            round_steps=ROUND_STEPS,
            settle=self.settle,
            augment=None if self.snr_db is None else partial(with_noise, lowest_snr_db=self.snr_db, averaged=averaged),
        )
        build = partial(sequence_net, self.name, channels, material.labels)
        return exported(*learn(build, material, recipe, seed=seed, checkpoint=checkpoint), material.examples)


class LSTM(SequenceMethod):
    name: ClassVar[str] = "lstm"


class BiLSTM(SequenceMethod):
    name: ClassVar[str] = "bilstm"


class CNN(SequenceMethod):
    name: ClassVar[str] = "wavelet-cnn"


class CNNBiLSTM(SequenceMethod):
    name: ClassVar[str] = "cnn-bilstm"


class ResBiLSTM(SequenceMethod):
    name: ClassVar[str] = "res-bilstm"
