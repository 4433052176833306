"""One asset's conditions, as alarms that do not chatter."""

import math

from shaftline.monitor.alarms import Alarm
from shaftline.monitor.board import Board

HOLD_S = 60.0


class Conditions:
    """An alarm follows its condition at once, for the detector has already waited for the evidence to last.

    But a condition that comes back within `HOLD_S` of clearing is held, until it has stayed away for that long.
    """

    def __init__(self, asset: str, board: Board) -> None:
        self._asset, self._board = asset, board
        self.active = {alarm.alarm: alarm.kind for alarm in board.standing if alarm.asset == asset and alarm.active}
        self.inherited = set(self.active)  # the present detector never began them, so it will never end them
        self._cleared_s: dict[str, float] = {}
        self._restless: set[str] = set()
        self._releases: dict[str, tuple[float, str]] = {}

    def present(self, condition: str) -> bool:
        return condition in self.active and condition not in self._releases

    def begin(self, alarm: Alarm) -> int | None:
        """The id of the alarm, if it is a new one."""
        condition = alarm.alarm
        self.advance(alarm.at_s)
        self.inherited.discard(condition)
        self._releases.pop(condition, None)
        if condition in self.active:
            return None
        if alarm.at_s - self._cleared_s.get(condition, -math.inf) < HOLD_S:
            self._restless.add(condition)
        self.active[condition] = alarm.kind
        return self._board.begin(alarm)

    def end(self, condition: str, at_s: float, reason: str) -> None:
        self.inherited.discard(condition)
        if self.present(condition):
            self._releases[condition] = at_s + HOLD_S * (condition in self._restless), reason
            self.advance(at_s)

    def advance(self, now_s: float) -> None:
        for condition, (at_s, reason) in list(self._releases.items()):
            if at_s <= now_s:
                del self.active[condition], self._releases[condition]
                self._restless.discard(condition)
                self._cleared_s[condition] = at_s
                self._board.end(self._asset, condition, at_s=at_s, reason=reason)
