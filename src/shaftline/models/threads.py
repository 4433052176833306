"""Keeping matrix products on one thread.

Ours are too small to gain from more, and on a busy machine threads that wait for each other take twenty times as long.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread() -> Iterator[None]:
    with _libraries().limit(limits=1):
        yield


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes longer than judging a window."""
    return ThreadpoolController().select(user_api="blas")
