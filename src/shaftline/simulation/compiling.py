"""Compiling the simulators' entry points once, not in every run."""

from collections.abc import Callable
from typing import Any

from numba import njit


def cached(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`njit`, kept beside the package or else in the user's cache folder. With neither writable, each run compiles."""

    def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:
            return njit(**options)(function)

    return compiled
