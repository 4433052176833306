"""Evidence that has to last before it counts."""


class Lasting:
    """Turns on after `rise` cycles of unbroken evidence, and off after `fall` cycles without it."""

    def __init__(self, *, rise: float, fall: float) -> None:
        self._rise, self._fall = rise, fall
        self.on = False
        self.since_s: float | None = None  # when the evidence began to disagree with `on`

    def update(self, present: bool, time_s: float, period_s: float) -> float | None:
        """If this look changes `on`, the time at which the evidence for the change began."""
        if present == self.on:
            self.since_s = None
            return None
        began_s = self.since_s = time_s if self.since_s is None else self.since_s
        if time_s - began_s < (self._fall if self.on else self._rise) * period_s:
            return None
        self.on, self.since_s = present, None
        return began_s
