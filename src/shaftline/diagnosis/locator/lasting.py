"""Evidence that has to last before it counts."""

from collections.abc import Iterator

from shaftline.diagnosis.locator.watch import Look
from shaftline.findings import Finding, Status


class Lasting:
    """Turns on after `rise` cycles of unbroken evidence, and off after `fall` cycles without it."""

    def __init__(self, *, rise: float, fall: float) -> None:
        self._rise, self._fall = rise, fall
        self.on = False
        self.since_s: float | None = None  # when the evidence began to disagree with `on`

    def update(self, present: bool, look: Look) -> float | None:
        """If this look changes `on`, the time at which the evidence for the change began."""
        if present == self.on:
            self.since_s = None
            return None
        began_s = self.since_s = look.time_s if self.since_s is None else self.since_s
        if look.time_s - began_s < (self._fall if self.on else self._rise) * look.period_s:
            return None
        self.on, self.since_s = present, None
        return began_s

    def findings(self, condition: str, trouble: str | None, look: Look) -> Iterator[Finding]:
        """Update with the trouble that this look shows, if any, and begin or end a doubt."""
        if (began_s := self.update(trouble is not None, look)) is None:
            return
        if trouble:
            yield Finding(condition, Status.UNDETERMINED, began_s - look.period_s, look.time_s, 0.0, trouble)
        else:
            yield Finding(condition, Status.HEALTHY, began_s, look.time_s, 1.0, "No longer seen.")
