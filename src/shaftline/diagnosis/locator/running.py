"""For how long a drive has been seen to turn, and whether it surely is one."""

import math

from shaftline.diagnosis.locator.watch import HELD_CYCLES, LOOK_POINTS, POINTS_PER_CYCLE, Look

CONVINCING_CYCLES = 5  # of even turning, unless it repeats closely: noise can mimic less


class Running:
    """Follows the checkpoints of a source, stretch by unbroken stretch."""

    def __init__(self) -> None:
        self.convinced = False
        self.since_s = math.nan  # when it first turned in this stretch
        self.last: Look | None = None  # the last checkpoint of this stretch at which it turned
        self._stretch_start_s = math.nan
        self._even_since_s: float | None = None  # None while it does not turn
        self._seen_s = 0.0  # up to `last`

    @property
    def turning(self) -> bool:
        return self._even_since_s is not None

    @property
    def brief(self) -> bool:
        """Too brief for a doubt to have lasted."""
        return self.last is not None and self._seen_s < 2 * CONVINCING_CYCLES * self.last.period_s

    def seen_s(self, now_s: float) -> float:
        return self._seen_s + (now_s - self.last.time_s if self.last and self.turning else 0)

    def begin_stretch(self, start_s: float, *, last_ended_s: float) -> None:
        self._seen_s, self._stretch_start_s = self.seen_s(last_ended_s), start_s
        self.since_s, self.last, self._even_since_s = math.nan, None, None

    def note(self, look: Look) -> None:
        if look.cycle is None:
            self._even_since_s = None
            return
        seen_from_s = self._cycles_before(look, 2 if look.cycle.steady else 1)
        if not look.cycle.even_turn:
            even_since_s = look.time_s
        else:
            even_since_s = seen_from_s if self._even_since_s is None else self._even_since_s
        if self.last is None:
            self.since_s = self._cycles_before(look, 2 * LOOK_POINTS / POINTS_PER_CYCLE)
        elif self.turning or seen_from_s < self.last.time_s + HELD_CYCLES * self.last.period_s:
            seen_from_s = self.last.time_s  # the watch was never broken
        self._seen_s += look.time_s - seen_from_s
        self.convinced |= look.cycle.steady or look.time_s - even_since_s > CONVINCING_CYCLES * look.period_s
        self.last, self._even_since_s = look, even_since_s

    def _cycles_before(self, look: Look, cycles: float) -> float:
        return max(look.time_s - cycles * look.period_s, self._stretch_start_s)
