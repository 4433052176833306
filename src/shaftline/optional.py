"""Optional dependencies."""

from importlib import import_module
from types import ModuleType

from shaftline.errors import MissingExtraError


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say which extra brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{purpose} needs {error.name}: run pip install ".[{extra}]" in the shaftline folder'
        ) from error
