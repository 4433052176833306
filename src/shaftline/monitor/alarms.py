"""An alarm, and a change to one."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any


class Kind(StrEnum):
    FAULT = "fault"  # of a drive or a propeller
    DOUBT = "doubt"  # something is amiss, and no fault can be named
    SOURCE = "source"  # the samples cannot be trusted


@dataclass(frozen=True, kw_only=True)
class Alarm:
    """Times in seconds are on the asset's own axis; the others are UTC."""

    id: int = 0
    asset: str
    alarm: str
    kind: str
    reason: str
    onset_s: float
    at_s: float
    confidence: float = 1.0
    evidence: dict[str, Any] = field(default_factory=dict)
    count: int = 1
    """How often it has been raised since it was last acknowledged."""
    raised_at: str = ""
    acknowledged_at: str | None = None
    cleared_at: str | None = None

    @property
    def active(self) -> bool:
        return self.cleared_at is None

    @property
    def standing(self) -> bool:
        """An alarm stays in view until it is both cleared and acknowledged."""
        return self.active or self.acknowledged_at is None

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "active": self.active, "standing": self.standing}


Change = dict[str, Any]  # as `monitor --json` prints it; `change` numbers them without a gap


def change_of(alarm: Alarm, state: str, *, number: int, at_s: float, time: str, reason: str) -> Change:
    return {
        "asset": alarm.asset,
        "alarm": alarm.alarm,
        "state": state,
        "at_s": round(at_s, 9),
        "onset_s": round(alarm.onset_s, 9),
        "kind": alarm.kind,
        "reason": reason,
        "confidence": round(alarm.confidence, 4),
        "time": time,
        "id": alarm.id,
        "change": number,
        **({"advice": alarm.evidence["advice"]["summary"]} if alarm.evidence.get("advice") else {}),
    }


def utc_now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
