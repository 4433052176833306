"""The one parallel map: in order, resumable, with a progress bar on standard error."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from shaftline.errors import ShaftlineError

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

QUIET_S = 1.0  # work that ends sooner shows no bar
WORTH_PROCESSES_S = 3.0  # of work left; starting them takes about a second
TASKS_AHEAD = 4  # for each worker: enough to keep it busy, few enough to bound memory

_elsewhere: ContextVar[tuple[Executor, int] | None] = ContextVar("elsewhere", default=None)


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    description: str,
    jobs: int | None = 1,
    recall: Callable[[Item], Result | None] | None = None,
) -> Iterator[Result]:
    """Give `function(item)` for each item, in order.

    `jobs` is the number of processes. None means every core, once the work has proved long enough to repay starting
    them; as with any pool, a script that asks for processes needs an `if __name__ == "__main__"` guard.
    `recall` resumes: it gives the result that an earlier run left, or None.

    >>> list(parallel_map(abs, [-1, 2], description="Measuring"))
    [1, 2]
    """
    results = _results(function, items, jobs, recall or (lambda _: None))
    return progress(results, total=len(items), description=description)


@contextmanager
def running_on(executor: Executor, *, workers: int) -> Iterator[None]:
    """Within the block, every parallel map gives its work to `executor`."""
    token = _elsewhere.set((executor, workers))
    try:
        yield
    finally:
        _elsewhere.reset(token)


def progress(steps: Iterable[Result], *, total: int, description: str) -> Iterator[Result]:
    """Pass `steps` through, and show a bar if they take long and standard error is a terminal."""
    started, advance = time.monotonic(), None
    with ExitStack() as stack:
        for done, step in enumerate(steps, start=1):
            if advance is None and done < total and time.monotonic() - started > QUIET_S and sys.stderr.isatty():
                advance = stack.enter_context(_bar(description, total))
            if advance is not None:
                advance(done)
            yield step


@contextmanager
def _bar(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Bars of nested work share one display, which lasts until the last has ended."""
    from rich.markup import escape

    display = _display()
    task = display.add_task(escape(description), total=total)
    display.start()
    try:
        yield lambda done: display.update(task, completed=done)
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()


@cache
def _display() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)


def _results(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    jobs: int | None,
    recall: Callable[[Item], Result | None],
) -> Iterator[Result]:
    executor, workers = _elsewhere.get() or (None, jobs or _cores())
    waiting = deque(items)
    spent_s: list[float] = []
    while waiting and executor is None and (workers == 1 or (jobs is None and not _worth_it(spent_s, len(waiting)))):
        item = waiting.popleft()
        if (result := recall(item)) is None:
            started = time.monotonic()
            result = function(item)
            spent_s = [*spent_s[-7:], time.monotonic() - started]
        yield result
    if waiting:
        with nullcontext(executor) if executor else _processes(workers) as pool:
            yield from _handed_out(function, waiting, pool, TASKS_AHEAD * workers, recall)


def _handed_out(
    function: Callable[[Item], Result],
    waiting: deque[Item],
    executor: Executor,
    ahead: int,
    recall: Callable[[Item], Result | None],
) -> Iterator[Result]:
    running: deque[Future[tuple[Result, list[Warning]]]] = deque()
    while waiting or running:
        while waiting and len(running) < ahead:
            item = waiting.popleft()
            if (result := recall(item)) is None:
                running.append(executor.submit(_with_warnings, function, item))
            else:
                running.append(Future())
                running[-1].set_result((result, []))
        result, raised = running.popleft().result()
        for warning in raised:
            warnings.warn(warning, stacklevel=2)
        yield result


@contextmanager
def _processes(workers: int) -> Iterator[Executor]:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=_start_worker)
    try:
        yield pool
    except BrokenExecutor as error:
        raise ShaftlineError("a worker process died, perhaps for want of memory; try again with --jobs 1") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _worth_it(spent_s: list[float], remaining: int) -> bool:
    """Go by the quickest recent item, since the first pays for imports and compiling."""
    return len(spent_s) > 1 and remaining > 1 and min(spent_s) * remaining > WORTH_PROCESSES_S


def _start_worker() -> None:
    from threadpoolctl import threadpool_limits

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent alone answers Ctrl-C
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    threadpool_limits(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker would otherwise wait for ever after its parent was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _with_warnings(function: Callable[[Item], Result], item: Item) -> tuple[Result, list[Warning]]:
    """Carry a worker's warnings home, where the caller's filters and format apply."""
    with warnings.catch_warnings(record=True) as raised:
        result = function(item)
    return result, [w.message for w in raised if isinstance(w.message, Warning)]
