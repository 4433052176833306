"""What a method is, and the methods by name.

To add one, write a class with the members of `Method`, and list it in `METHODS`. It then shares the splits, the gate,
the metrics, the export check, the detector and the reports. If it needs features of its own, see `models.features`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from shaftline.errors import InputError
from shaftline.models.card import Calibration, FeatureSettings, Input
from shaftline.models.survey import Surveyor
from shaftline.recording import Floats

if TYPE_CHECKING:
    import onnx

DEFAULT, HEALTHY_ONLY = "default", "healthy-only"
METHODS = {  # name: (module, a class or function that makes the method with no arguments)
    DEFAULT: ("shaftline.training.classifier", "ViewClassifier"),
    HEALTHY_ONLY: ("shaftline.training.healthy", "HealthyOnly"),
    "cnn": ("shaftline.training.nets.spectrum_methods", "Single"),
    "cnn-current": ("shaftline.training.nets.spectrum_methods", "Current"),
    "cnn-sound": ("shaftline.training.nets.spectrum_methods", "Sound"),
    "cnn-mixed": ("shaftline.training.nets.spectrum_methods", "Mixed"),
    "cnn-stacked": ("shaftline.training.nets.spectrum_methods", "Stacked"),
    "cnn-merged": ("shaftline.training.nets.spectrum_methods", "Merged"),
    "lstm": ("shaftline.training.nets.sequence_methods", "LSTM"),
    "bilstm": ("shaftline.training.nets.sequence_methods", "BiLSTM"),
    "wavelet-cnn": ("shaftline.training.nets.sequence_methods", "CNN"),
    "cnn-bilstm": ("shaftline.training.nets.sequence_methods", "CNNBiLSTM"),
    "res-bilstm": ("shaftline.training.nets.sequence_methods", "ResBiLSTM"),
}


@dataclass(frozen=True)
class Lesson:
    """The windows to learn from, idle ones left out. Every array has a row a window.

    A method with features of its own is given all of them, and one that uses the description an even sample.
    Whatever a method holds back, to stop early or to calibrate, it should hold back by `recording`.
    """

    features: Floats  # a method's own are a `Shelf`, with only `features[rows]`, `len`, `shape` and `reshape`
    rows: NDArray[np.intp]  # the rows of `features` that belong to this lesson; the arrays below follow `rows`
    label: NDArray[np.intp]  # a place in `labels`
    recording: NDArray[np.intp]
    speed: NDArray[np.intp]  # windows at one speed share a number
    labels: tuple[str, ...]
    surveyor: Surveyor  # with `inputs` and `window_s`


@dataclass(frozen=True)
class Fitted:
    """`graph` takes float32 `features`, with any number of rows. Its first output is a logit a label, or one score.

    `predict` gives the same from the fitted model itself; the two are compared before the graph is used.
    """

    graph: "onnx.ModelProto"
    predict: Callable[[Floats], Floats]
    calibration: Calibration = field(default_factory=Calibration)


class Method(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def healthy_only(self) -> bool: ...

    def window_s(self, inputs: Sequence[Input]) -> float:
        """The length of a window, unless the user gives one."""

    def features(self, inputs: Sequence[Input], window_s: float) -> FeatureSettings:
        """Raise InputError if these inputs will not do."""

    def fit(self, lesson: Lesson, *, seed: int) -> Fitted: ...


def method_named(method: str | Method | None, *, healthy_only: bool = False) -> Method:
    if method is None or isinstance(method, str):
        name, _, options = (method or DEFAULT).replace(" ", "").lower().partition(":")
        name = HEALTHY_ONLY if healthy_only and name == DEFAULT else name
        if name not in METHODS:
            raise InputError(f"--method must be one of {', '.join(METHODS)}, got {method!r}")
        module, maker = METHODS[name]
        made = getattr(import_module(module), maker)()
        if options and not hasattr(made, "changed"):
            raise InputError(f"the method {name} has no options; leave out :{options}")
        changes = dict(pair.partition("=")[::2] for pair in options.split(","))
        method = made.changed(changes, name="--method") if options else made
    assert method is not None and not isinstance(method, str)
    if healthy_only and not method.healthy_only:
        raise InputError(f"the method {method.name} needs damaged examples; leave out --method or --healthy-only")
    return method
