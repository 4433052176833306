"""The news of every source, read in threads of their own, in one queue."""

import heapq
import time
from collections.abc import Iterable, Sequence
from itertools import repeat
from queue import Empty, SimpleQueue
from threading import Event, Semaphore, Thread

from shaftline.monitor.feed import Feed, News

# Blocks that a source may have waiting to be judged. Beyond them it is made to wait, and its own buffer takes over.
CLOCKED_BACKLOG = 64
FILE_BACKLOG = 4  # a file's blocks come as fast as they are read, and other sources wait behind them
CLOSING_S = 1.0


class Intake:
    """Fast feeds share a thread, which keeps them in step."""

    def __init__(self, feeds: Sequence[Feed], stop: Event) -> None:
        self._queue: SimpleQueue[tuple[Feed, News]] = SimpleQueue()
        self._stop = stop
        self._room = {
            feed: Semaphore(CLOCKED_BACKLOG if feed.settings.clocked and not feed.fast else FILE_BACKLOG)
            for feed in feeds
        }
        streams = {feed: zip(repeat(feed), feed.news()) for feed in feeds}
        fast = heapq.merge(*(streams[feed] for feed in feeds if feed.fast), key=lambda item: item[0].elapsed_s)
        # A driver's read cannot be interrupted, so these threads must not keep the process alive.
        self._threads = [
            Thread(target=self._pass_on, args=[stream], name="source", daemon=True)
            for stream in [fast, *(streams[feed] for feed in feeds if not feed.fast)]
        ]
        for thread in self._threads:
            thread.start()

    def next(self, timeout_s: float) -> tuple[Feed, News] | None:
        try:
            feed, news = self._queue.get(timeout=timeout_s)
        except Empty:
            return None
        self._room[feed].release()
        return feed, news

    def close(self) -> None:
        self._stop.set()
        for room in self._room.values():
            room.release()
        deadline = time.monotonic() + CLOSING_S
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _pass_on(self, stream: Iterable[tuple[Feed, News]]) -> None:
        for feed, news in stream:
            if not self._stop.is_set():
                self._room[feed].acquire()
                self._queue.put((feed, news))
