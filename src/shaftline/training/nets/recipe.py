"""What goes into the training of a network, and what comes out. None of it needs torch."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shaftline.recording import Floats

if TYPE_CHECKING:
    import onnx


class Material(NamedTuple):
    """`features` and `label` have a row a window; `train` and `validation` are some of those rows.

    `features` may lie on disk, so it is only ever read a batch of rows at a time.
    """

    features: Floats
    label: NDArray[np.intp]
    labels: int
    train: NDArray[np.intp]
    validation: NDArray[np.intp]

    @property
    def examples(self) -> Floats:
        """A few windows on which to check an export."""
        return self.features[self.validation[:8]]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A step is one mini-batch. A round is the steps between two looks at the validation part."""

    batch: int
    learning_rate: float
    most_steps: int
    round_steps: int
    anneal: bool = False
    patience: float = math.inf  # rounds without a rise in validation accuracy
    settle: bool = True  # cool down and stop once every validation window is right, and surely so
    augment: Callable[[Any], Any] | None = None


@dataclass
class History:
    loss: list[float] = field(default_factory=list)  # a value a step
    accuracy: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)  # a value a round
    validation_accuracy: list[float] = field(default_factory=list)

    @property
    def rounds(self) -> int:
        return len(self.validation_loss)

    @property
    def best_round(self) -> int:
        """The most accurate; of equals, the one with the lowest loss."""
        return int(np.lexsort(np.array([self.validation_loss, np.negative(self.validation_accuracy)]))[0])


class Learnt(NamedTuple):
    graph: "onnx.ModelProto"
    predict: Callable[[Floats], Floats]  # the logits, from torch
    temperature: float
    history: History
