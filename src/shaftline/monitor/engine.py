"""The monitor: one thread judges every block, and others read sources, write the history and serve outputs."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from threading import Event, Thread
from typing import Any, Self

from shaftline.errors import InputError
from shaftline.models.threads import one_thread
from shaftline.monitor.assets.asset import Asset, State
from shaftline.monitor.assets.building import build_assets
from shaftline.monitor.assets.drive import advise_ahead
from shaftline.monitor.assets.sensed import Sensed
from shaftline.monitor.board import Board
from shaftline.monitor.commands import Commands
from shaftline.monitor.feed import Delivery, Ended, Feed, News
from shaftline.monitor.fields import blaming
from shaftline.monitor.history import History
from shaftline.monitor.intake import Intake
from shaftline.monitor.outputs import Output, configured_outputs
from shaftline.monitor.settings import OWN_NAME, Vessel
from shaftline.monitor.sources.base import Bookmark, Mishap, Session, Trouble

TICK_S = 0.1
HUNG_S = 10.0
FAREWELL_S = 3.0  # that an output has for sending what is left


class Monitor:
    """Checks everything that it can, and then watches until `stop` is called or every source has ended.

    `fast` plays files and simulators without waiting for the clock.

    >>> with Monitor(read_vessel("vessel.toml")) as monitor:  # doctest: +SKIP
    ...     monitor.run()
    """

    def __init__(self, vessel: Vessel, *, fast: bool = False) -> None:
        if not vessel.assets:
            raise InputError("there is nothing to watch; add [drives.NAME], [thrusters.NAME] or [shared.NAME]")
        for name, shared in vessel.shared.items():
            if fast and vessel.sources[shared.source[0]].played:
                raise InputError(f"shared.{name}: is matched with live commands, so leave out --fast")
        self.vessel, self.commands = vessel, Commands()
        self.failure: str | None = None  # of a source that cannot be retried
        self._stopping, self._ticked_at = False, math.inf
        self._sources_stop = Event()
        self._errors: list[BaseException] = []
        with ExitStack() as opened:
            with blaming("history.folder"):
                history = History(vessel.history.folder, budget_bytes=round(vessel.history.budget_mb * 1e6))
            opened.callback(history.close)
            self.board = Board(history)
            sensed = build_assets(vessel, self.board, self.commands)
            self.assets: dict[str, Asset] = {asset.name: asset for one in sensed.values() for asset in one.assets}
            self._takers: dict[str, list[tuple[Sensed, int]]] = {name: [] for name in vessel.used_sources}
            for key, settings in vessel.assets.items():
                for position, name in enumerate(settings.source):
                    self._takers[name].append((sensed[key], position))
            self.feeds = [self._feed(name, fast) for name in self._takers]
            if vessel.drives and not fast:
                advise_ahead()
            self.outputs: list[Output] = []
            for output in configured_outputs(self):
                opened.callback(output.close)
                self.outputs.append(output)
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._opened.close()

    def stop(self) -> None:
        """May be called from any thread, or a signal handler."""
        self._stopping = True

    def statuses(self) -> list[dict[str, Any]]:
        statuses = [asset.status() for asset in self.assets.values()]
        if time.monotonic() - self._ticked_at < HUNG_S:
            return statuses
        return [{**status, "state": State.NO_SIGNAL, "reason": "The monitor is not judging."} for status in statuses]

    def run(self, *, on_end: Callable[[], bool] = lambda: False) -> None:
        """`on_end` is called once every source has ended, and says whether to go on serving the outputs."""
        for alarm in self.board.standing:
            if alarm.asset not in (*self.assets, OWN_NAME):
                self.board.end(alarm.asset, alarm.alarm, at_s=0.0, reason="The asset is no longer in the settings.")
        board = self._start("history", self.board.run)
        outputs = [(output, self._start(output.name, output.run)) for output in self.outputs]
        intake = Intake(self.feeds, self._sources_stop)
        try:
            with one_thread():  # after each shared product, the BLAS library's other threads spin for 0.1 s
                self._watch(intake, on_end)
        finally:
            self._sources_stop.set()
            for asset in self.assets.values():
                asset.keep_waveforms(math.inf)
            self.board.close()
            board.join()
            deadline = time.monotonic() + FAREWELL_S
            for output, thread in outputs:
                while thread.is_alive() and (time.monotonic() < deadline or (output.awaited and not self._stopping)):
                    thread.join(TICK_S)
            intake.close()
        if self._errors:
            raise self._errors[0]

    def _feed(self, name: str, fast: bool) -> Feed:
        windows_s = [asset.deciding_s for asset, _ in self._takers[name]]
        session = Session(name, self._sources_stop, self.board.history.note(f"source {name}"), windows_s)
        return Feed(self.vessel.sources[name], session, fast=fast)

    def _watch(self, intake: Intake, on_end: Callable[[], bool]) -> None:
        running, self._ticked_at = len(self.feeds), time.monotonic()
        while not self._stopping:
            if item := intake.next(TICK_S):
                self._pass_on(*item)
                running -= isinstance(item[1], Ended)
                if not running and not on_end():
                    return
            if (now := time.monotonic()) - self._ticked_at >= TICK_S:
                self._ticked_at = now
                for feed in self.feeds:
                    if stall := feed.stalled(now):
                        self._pass_on(feed, stall)
                for asset in self.assets.values():
                    asset.keep_waveforms()

    def _pass_on(self, feed: Feed, news: News) -> None:
        if isinstance(news, Bookmark):
            self.board.note(f"source {feed.name}", news.place)
        elif isinstance(news, Trouble) and news.mishap is Mishap.FAILED and not feed.settings.retried:
            self.failure = news.reason
        for asset, position in self._takers[feed.name]:
            if isinstance(news, Delivery):
                asset.take(position, news)
            elif isinstance(news, Trouble):
                asset.distrust(position, news)
            elif isinstance(news, Ended):
                asset.finish(position)

    def _start(self, name: str, work: Callable[[], None]) -> Thread:
        """A monitor that has lost a part must not go on looking well, so an error in any thread ends it."""

        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._errors.append(error)
                self.stop()

        thread = Thread(target=guarded, name=name, daemon=True)
        thread.start()
        return thread
