"""Running the parallel map on a Dask cluster whose workers see the same files at the same paths."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from shaftline.errors import InputError
from shaftline.optional import require
from shaftline.parallel import running_on

PATIENCE_S = 15

_one_at_a_time = threading.Lock()  # the working folder and the warning filters belong to the whole process


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within the block, shaftline's parallel work goes to the scheduler at `address`. None changes nothing."""
    if address is None:
        yield
        return
    distributed = require("distributed", extra="cluster", purpose="--scheduler")
    try:
        client = distributed.Client(address, timeout=PATIENCE_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there; check --scheduler") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE_S)
        except TimeoutError as error:
            raise InputError(f"{address}: the scheduler has no workers; start some with dask worker") from error
        try:
            with running_on(_InThisFolder(client.get_executor(pure=False)), workers=len(client.nthreads())):
                yield
        except distributed.KilledWorker as error:
            raise InputError(f"{address}: one task keeps killing its workers; give them more memory") from error


class _InThisFolder(Executor):
    """Relative paths then mean on a worker what they mean here."""

    def __init__(self, remote: Executor) -> None:
        self._remote = remote

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        return self._remote.submit(_call_in, os.fspath(Path.cwd()), partial(function, *arguments, **options))


def _call_in(folder: str, call: Callable[[], Any]) -> Any:
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: a worker cannot see this folder; run from one that every machine shares")
    with _one_at_a_time, chdir(folder):
        return call()
