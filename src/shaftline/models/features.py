"""Feature code by name. Training and inference call the same code, and the card says which, in what version.

To add some, write a module with `VERSION` and `extract`, as `FeatureCode` says, and list it in `FEATURE_CODE`.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, Protocol, cast

import numpy as np

from shaftline.errors import ModelError
from shaftline.models import description
from shaftline.models.card import FeatureSettings, Input
from shaftline.recording import Floats

FEATURE_CODE = {  # name: module, imported on first use
    "magnitudes": "shaftline.models.magnitudes",
    "packets": "shaftline.models.packets",
}


class FeatureCode(Protocol):
    VERSION: int  # raise it whenever the numbers change

    def extract(self, windows: Sequence[Floats], inputs: Sequence[Input], **options: Any) -> Floats:
        """From an array (windows, time) for each input to the graph's input: a row a window, of any shape."""


def check_known(settings: FeatureSettings, name: str) -> None:
    version = _code(settings).VERSION if settings.name in FEATURE_CODE else None
    if settings != description.SETTINGS and settings.version != version:
        raise ModelError(
            f"{name}: needs version {settings.version} of the features {settings.name!r}, which this shaftline "
            "does not have; upgrade shaftline, or train the model again"
        )


def extract(settings: FeatureSettings, windows: Sequence[Floats], inputs: Sequence[Input]) -> Floats | None:
    """None for the default features, which come from the survey and so need no samples."""
    if settings == description.SETTINGS:
        return None
    return np.asarray(_code(settings).extract(windows, inputs, **settings.options), np.float32)


def _code(settings: FeatureSettings) -> FeatureCode:
    return cast(FeatureCode, import_module(FEATURE_CODE[settings.name]))
