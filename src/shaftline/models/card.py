"""A model's card: everything but the graph. It is stored as JSON in the ONNX file's metadata."""

import base64
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator, model_validator

from shaftline.datasets import is_healthy

FORMAT_VERSION = 1
CARD_KEY = "shaftline.card"
ABNORMAL = "abnormal"  # what a healthy-only model calls any fault
LONGEST_WINDOW = 1 << 22  # samples


def _unpacked(value: Any) -> np.ndarray:
    if isinstance(value, dict):
        value = np.frombuffer(base64.b64decode(value["float32"]), "<f4").reshape(value["shape"])
    return np.asarray(value, np.float32)


def _packed(array: np.ndarray) -> dict[str, Any]:
    return {"shape": array.shape, "float32": base64.b64encode(array.astype("<f4").tobytes()).decode()}


Array = Annotated[np.ndarray, PlainValidator(_unpacked), PlainSerializer(_packed)]


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True)


class Input(Entry):
    """One channel that a model takes."""

    name: str
    sensor: str = ""
    """The role of the file that held it, where a recording had several."""
    unit: str = ""
    rate_hz: float = Field(gt=0)
    band_hz: float = Field(gt=0)
    """A recording must reach this frequency."""
    keeps_level: bool
    """False for sound and vibration, whose gain depends on the recorder."""
    title: str
    """What messages call it."""

    def samples(self, window_s: float) -> int:
        return max(round(window_s * self.rate_hz), 1)


class FeatureSettings(Entry):
    """Which feature code turns a window into the graph's input: see `models.features`."""

    name: str
    version: int
    options: dict[str, Any] = {}


class Calibration(Entry):
    """From the graph's output to probabilities."""

    temperature: float = Field(default=1.0, gt=0)
    """Divides a classifier's logits, or a healthy-only score's excess over the threshold."""
    threshold: float | None = None
    """The score above which a window is abnormal. Only a healthy-only model has one."""


class Watch(Entry):
    """How the gate knows one input: the traits of some training windows, and the likeness that it asks for."""

    exemplars: tuple[Array, ...] = Field(min_length=4, max_length=4)
    fixed: float
    series: float
    moving: float
    distance: float = 0.0


class Draw(Entry):
    """What a current or a power read in training, by which a probe that is wrongly set is known."""

    slope: float
    low: float
    high: float
    """The logarithm of its RMS, less `slope` times that of the pitch, lay between these two."""
    sign: float
    backwards: float
    """Its mean times `sign` stayed well above this."""


class Neighbourhood(Entry):
    exemplars: tuple[Array, ...]
    distance: float


class Profile(Entry):
    """What the machine looks like at any speed and in any condition: see `models.gate`."""

    pitch_range: tuple[float, float]
    """Where, on the survey's grid, the machine's harmonic series began in most training windows."""
    speeds: tuple[float, float] | None = None
    """The lowest and highest logarithm of the pitch in training, give or take a little, if it was steady."""
    resolution: Array
    always_varies: tuple[bool, ...]
    watches: dict[int, Watch] = {}
    draws: dict[int, Draw] = {}
    quiet_below: tuple[float, ...] = ()
    idle: Neighbourhood | None = None
    """Idle windows, then running ones."""
    levels: Neighbourhood | None = None
    """For telemetry alone: the mean and the scale of its levels, then some windows."""


class Validation(Entry):
    split: str
    recordings: int
    window_accuracy: float
    window_interval: tuple[float, float]
    recording_accuracy: float
    recording_interval: tuple[float, float]


class Card(Entry):
    format_version: int = FORMAT_VERSION
    method: str
    labels: tuple[str, ...] = Field(min_length=2)
    inputs: tuple[Input, ...] = Field(min_length=1)
    window_s: float = Field(gt=0)
    features: FeatureSettings
    calibration: Calibration
    profile: Profile
    typical: Array | None = None
    """The mean features of each label at several pitches, against which a decision is explained."""
    conditions: dict[str, tuple[str, ...]] = {}
    """The values that each manifest column took in training."""
    recordings: dict[str, int] = {}
    """How many of each label it was trained on."""
    fingerprints: Array
    validation: Validation | None = None
    """None is "not validated"."""
    seed: int = 0

    @model_validator(mode="after")
    def _window_is_bounded(self) -> Self:
        if max(one.samples(self.window_s) for one in self.inputs) > LONGEST_WINDOW:
            raise ValueError("the window is too long")
        return self

    @property
    def last_sample_s(self) -> float:
        """From the start of a window."""
        return self.window_s - 1 / max(one.rate_hz for one in self.inputs)

    @property
    def healthy(self) -> int | None:
        """The place of the healthy label, if there is one."""
        return next((k for k, label in enumerate(self.labels) if is_healthy(label)), None)

    @property
    def healthy_only(self) -> bool:
        return self.calibration.threshold is not None

    @property
    def simulated(self) -> bool:
        return self.conditions.get("origin") == ("simulated",)
