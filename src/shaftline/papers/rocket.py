"""aeon's MiniRocket, the outside yardstick, with the classifier that its authors recommend."""

from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shaftline.recording import Floats

NAME = "minirocket"
MOST_WINDOWS = 3200  # its ridge regression needs their square in memory, and their cube in time
ABSENT = 'MiniRocket was not run: it needs pip install ".[peers]".'


def installed() -> bool:
    return find_spec("aeon") is not None


def fit(windows: Floats, label: NDArray[np.intp], *, seed: int) -> Any:
    from aeon.classification.convolution_based import MiniRocketClassifier

    return MiniRocketClassifier(random_state=seed).fit(windows, label)
