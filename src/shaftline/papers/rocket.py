"""aeon's MiniRocket, the outside yardstick, with the classifier that its authors recommend."""

from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from shaftline.recording import Floats

NAME = "minirocket"
MOST_WINDOWS = 3200  # its ridge regression needs their square in memory, and their cube in time
ABSENT = 'MiniRocket was not run: it needs pip install ".[peers]".'


def installed() -> bool:
    return find_spec("aeon") is not None


def notes() -> tuple[str, ...]:
    return () if installed() else (ABSENT,)


def fit(windows: Floats, label: NDArray[np.intp], *, seed: int) -> Any:
    from aeon.classification.convolution_based import MiniRocketClassifier

    with threadpool_limits():  # restores torch's number of threads, which Numba overwrites and the weights depend on
        return MiniRocketClassifier(random_state=seed).fit(windows, label)
