"""What detectors say: findings as they come, and a diagnosis of everything seen so far."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Protocol

from shaftline.recording import Block


class Status(StrEnum):
    HEALTHY = "healthy"
    FAULT = "fault"
    UNDETERMINED = "undetermined"
    ERROR = "error"


@dataclass(frozen=True)
class Finding:
    """A change in one condition, given once the evidence has lasted long enough.

    `condition` is a switch ("A+"), a model's label ("fouled") or a doubt ("unbalance"). `status` is FAULT when a fault
    begins, UNDETERMINED when a doubt begins, and HEALTHY when either ends. `detected_s` is the time of the last
    sample that the decision used. A finding that `withdraws` ends a fault which the next moments did not bear out.
    """

    condition: str
    status: Status
    onset_s: float
    detected_s: float
    confidence: float
    reason: str
    withdraws: bool = False


def standing(findings: Iterable[Finding]) -> list[Finding]:
    """The findings in order, without withdrawals and the faults that they withdraw."""
    kept: list[Finding] = []
    for finding in findings:
        if finding.withdraws:
            kept.remove(next(earlier for earlier in reversed(kept) if earlier.condition == finding.condition))
        else:
            kept.append(finding)
    return kept


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    """The verdict on one recording. Each detector adds its own fields in a subclass."""

    file: str
    status: Status
    reason: str
    confidence: float
    findings: tuple[Finding, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The object that `diagnose --json` prints."""
        return asdict(self)


class Detector(Protocol):
    """Judges one source. Block size never changes a decision, and memory does not grow with length."""

    def feed(self, block: Block) -> list[Finding]:
        """Take the next block and give the findings that it completes."""

    def diagnosis(self) -> Diagnosis:
        """The verdict on everything fed so far. Feeding may go on afterwards."""
