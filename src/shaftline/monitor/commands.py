"""Which thrusters the autopilot was running, and when."""

from collections import deque
from typing import NamedTuple

STALE_S = 2.0
SETTLE_S = 0.5  # a stopped propeller coasts, and a started one takes time to reach its speed
KEPT = 512


class Report(NamedTuple):
    at: float  # on the monotonic clock
    running: frozenset[int]


class Commands:
    """One thread adds reports while another asks."""

    def __init__(self) -> None:
        self._reports: deque[Report] = deque(maxlen=KEPT)

    def add(self, at: float, running: frozenset[int]) -> None:
        self._reports.append(Report(at, running))

    @property
    def latest(self) -> Report | None:
        return self._reports[-1] if self._reports else None

    def during(self, start: float, end: float) -> list[frozenset[int]] | None:
        """The servo outputs that ran in each report from before `start` to past `end`. None if any time is unknown."""
        found: list[frozenset[int]] = []
        later = end
        for at, running in reversed(self._reports.copy()):
            if at >= end:
                found, later = [running], at
                continue
            if later - at > STALE_S:
                return None
            found.append(running)
            later = at
            if at <= start - SETTLE_S:
                return found
        return None
