"""Finds open inverter switches and damaged propellers in marine electric propulsion."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shaftline.api import diagnose, evaluate, load_model, read, train
    from shaftline.errors import ShaftlineError
    from shaftline.findings import Diagnosis
    from shaftline.recording import Recording

__all__ = ["Diagnosis", "Recording", "ShaftlineError", "diagnose", "evaluate", "load_model", "read", "train"]

_HOMES = {"Diagnosis": "findings", "Recording": "recording", "ShaftlineError": "errors"}


def __getattr__(name: str) -> Any:
    """Load a public name on first use, so that `import shaftline` stays light."""
    if name not in __all__:
        raise AttributeError(f"module 'shaftline' has no attribute {name!r}")
    return getattr(import_module(f"shaftline.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
