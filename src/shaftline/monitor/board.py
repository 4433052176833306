"""The alarm board. Its thread writes each change to the history, and only then lets the outputs see it."""

import itertools
import sqlite3
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from threading import Condition, Event

from shaftline.monitor.alarms import Alarm, Change, Kind, change_of, utc_now
from shaftline.monitor.history import History
from shaftline.monitor.settings import OWN_NAME
from shaftline.recording import Recording

DISK_FULL = "disk full"
RECENT_CHANGES = 256
MOST_UNSAVED = 100_000
WAITING_WAVEFORMS = 16
CHECK_S = 1.0


class Board:
    """Orders may come from any thread and never wait for the disk. `standing` is as last announced."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.standing = tuple(history.standing())
        self._by_condition = {(alarm.asset, alarm.alarm): alarm for alarm in self.standing}
        last_id, self.announced = history.last_numbers()
        self._ids, self._numbers = itertools.count(last_id + 1), itertools.count(self.announced + 1)
        self._orders: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._waveforms: deque[tuple[int, Recording]] = deque(maxlen=WAITING_WAVEFORMS)
        self._news = Condition()
        self.finished = Event()  # set after the last change
        self._recent: deque[Change] = deque(maxlen=RECENT_CHANGES)
        self._fresh: list[Change] = []
        self._answers: list[Callable[[], None]] = []
        self._unsaved: deque[Change] = deque(maxlen=MOST_UNSAVED)
        self._unsaved_alarms: dict[int, tuple[Alarm, bool]] = {}
        self._unsaved_notes: dict[str, str] = {}
        self._started = self._room_at = time.monotonic()

    def begin(self, alarm: Alarm) -> int:
        """Raise an alarm, unless one of that asset and condition is active. Gives its id."""
        alarm = replace(alarm, id=next(self._ids))
        self._orders.put(lambda: self._raise(alarm))
        return alarm.id

    def end(self, asset: str, condition: str, *, at_s: float, reason: str) -> None:
        self._orders.put(lambda: self._clear(asset, condition, at_s, reason))

    def acknowledge(self, alarm_id: int, *, at_s: float) -> Future[None]:
        """The future is done once the outputs can see it."""
        done: Future[None] = Future()
        self._orders.put(lambda: self._acknowledge(alarm_id, at_s, done))
        return done

    def keep_waveform(self, alarm_id: int, waveform: Recording) -> None:
        self._orders.put(lambda: self._waveforms.append((alarm_id, waveform)))

    def note(self, key: str, value: str) -> None:
        self._orders.put(lambda: self._unsaved_notes.update({key: value}))

    def changes(self, *, after: int, wait_s: float = 0.0) -> list[Change]:
        """Some of the changes that follow number `after`, in order. Each output keeps its own place and pace.

        If there is none, it waits for one for up to `wait_s`, or until the board has finished.
        """
        with self._news:
            self._news.wait_for(lambda: self.announced > after or self.finished.is_set(), wait_s)
            if self.announced <= after:
                return []
            held = max(list(self._recent), list(self._unsaved), key=len)
        if held and held[0]["change"] <= after + 1:
            return [change for change in held if change["change"] > after]
        return self.history.changes(after=after, limit=RECENT_CHANGES) or held

    def close(self) -> None:
        """`run` returns when all orders given so far are carried out."""
        self._orders.put(None)

    def run(self) -> None:
        try:
            self._carry_out_orders()
        finally:
            with self._news:
                self.finished.set()
                self._news.notify_all()

    def _carry_out_orders(self) -> None:
        closing = False
        while not closing or self._waveforms:
            # Waveforms wait for a lull, so that none delays an alarm that follows close behind its own.
            with suppress(Empty):
                order = self._orders.get(timeout=0 if closing else 0.02 if self._waveforms else CHECK_S)
                while order is not None:
                    order()
                    order = self._orders.get_nowait()
                closing = True
            lull = not self._fresh or len(self._waveforms) > WAITING_WAVEFORMS // 2
            self._commit()
            if lull and self._waveforms:
                with suppress(sqlite3.Error):
                    self.history.save_waveform(*self._waveforms.popleft())

    def _commit(self) -> None:
        trouble = self._save()
        self._announce(stored=not trouble)
        now = time.monotonic()
        if trouble or not self.history.has_room():
            self._room_at = now
            reason = (
                f"The history cannot be written ({trouble}). Alarms are held in memory until it can."
                if trouble
                else "The disk is full. Alarms are kept in reserved space, without waveforms. Free some space."
            )
            at_s = now - self._started
            if not self._active(OWN_NAME, DISK_FULL):
                self.begin(
                    Alarm(asset=OWN_NAME, alarm=DISK_FULL, kind=Kind.DOUBT, reason=reason, onset_s=at_s, at_s=at_s)
                )
        elif self._active(OWN_NAME, DISK_FULL) and now - self._room_at > CHECK_S:
            self.end(OWN_NAME, DISK_FULL, at_s=now - self._started, reason="The disk has room again.")

    def _save(self) -> str:
        """Why the history could not be written, if it could not."""
        if self._unsaved_alarms or self._unsaved_notes:
            try:
                self.history.save([*self._unsaved_alarms.values()], [*self._unsaved, *self._fresh], self._unsaved_notes)
            except sqlite3.Error as error:
                return str(error)
            self._unsaved_alarms, self._unsaved_notes = {}, {}
        return ""

    def _announce(self, *, stored: bool) -> None:
        """With no disk left, the crew is still told: the change says that it is not stored yet."""
        fresh, self._fresh = self._fresh if stored else [{**change, "stored": False} for change in self._fresh], []
        with self._news:
            if stored:
                self._unsaved.clear()
            else:
                self._unsaved.extend(fresh)
            if fresh:
                self._recent.extend(fresh)
                self.standing, self.announced = tuple(self._by_condition.values()), fresh[-1]["change"]
                self._news.notify_all()
        while self._answers:
            self._answers.pop()()

    def _active(self, asset: str, condition: str) -> Alarm | None:
        alarm = self._by_condition.get((asset, condition))
        return alarm if alarm and alarm.active else None

    def _raise(self, alarm: Alarm) -> None:
        if self._active(alarm.asset, alarm.alarm):
            return
        if earlier := self._by_condition.pop((alarm.asset, alarm.alarm), None):  # cleared, but never acknowledged
            self._unsaved_alarms[earlier.id] = earlier, False
        now = utc_now()
        alarm = replace(alarm, raised_at=now, count=earlier.count + 1 if earlier else 1)
        self._record(alarm, "raised", alarm.at_s, now, alarm.reason)

    def _clear(self, asset: str, condition: str, at_s: float, reason: str) -> None:
        if alarm := self._active(asset, condition):
            self._record(replace(alarm, cleared_at=(now := utc_now())), "cleared", at_s, now, reason)

    def _acknowledge(self, alarm_id: int, at_s: float, done: Future[None]) -> None:
        for alarm in list(self._by_condition.values()):
            if alarm.id == alarm_id and alarm.acknowledged_at is None:
                self._record(
                    replace(alarm, acknowledged_at=(now := utc_now())), "acknowledged", at_s, now, alarm.reason
                )
        self._answers.append(lambda: done.set_result(None))

    def _record(self, alarm: Alarm, state: str, at_s: float, now: str, reason: str) -> None:
        self._by_condition[alarm.asset, alarm.alarm] = alarm
        if not alarm.standing:
            del self._by_condition[alarm.asset, alarm.alarm]
        self._unsaved_alarms[alarm.id] = alarm, alarm.standing
        self._fresh.append(change_of(alarm, state, number=next(self._numbers), at_s=at_s, time=now, reason=reason))
