"""Diagnoses and advice as plain text. Nothing heavy is imported: this is on the path of every `diagnose`."""

from typing import TYPE_CHECKING

from shaftline.advice import STRATEGIES, Advice
from shaftline.findings import Diagnosis

if TYPE_CHECKING:
    from shaftline.healing.loop import HealedRun


def printable(text: str) -> str:
    """Names come from users' files, and must not reach the terminal as control codes."""
    return "".join(character if character.isprintable() else "?" for character in text)


def describe_diagnosis(diagnosis: Diagnosis) -> str:
    lines = [f"{diagnosis.file}: {diagnosis.status.upper()}", f"  {diagnosis.reason}"]
    for found in getattr(diagnosis, "open_switches", ()):
        delay_ms = 1000 * (found.detected_s - found.onset_s)
        lines.append(f"  {found.switch} detected at {found.detected_s:.4f} s, {delay_ms:.1f} ms after its onset.")
    if advice := getattr(diagnosis, "recovery", None):
        lines += [f"  {line}" for line in describe_advice(advice).splitlines()]
    return "\n".join(map(printable, lines))


def describe_advice(advice: Advice) -> str:
    rows = [
        f"{s.name:12}{s.torque_pu:7.1%}{s.shaft_speed_pu:13.1%}{s.copper_loss_pu:12.2f}x  {STRATEGIES[s.name]}"
        for s in advice.strategies
    ]
    heading = [f"{'strategy':12}{'torque':>7}{'shaft speed':>13}{'copper loss':>13}"] if rows else []
    return "\n".join([advice.summary, *heading, *rows])


def healing_story(run: "HealedRun") -> list[str]:
    """What happened, in order."""
    events = [(at_s, f"{switch} opens.") for switch, at_s in run.drive.open_at_s.items()]
    for change in run.changes:
        action = f"changes to {change.strategy.name}" if change.strategy else "has no smooth torque left to change to"
        events.append((change.at_s, f"the locator blames {', '.join(change.open_switches)}; the controller {action}."))
    if run.tripped_at_s is not None:
        events.append((run.tripped_at_s, "the drive trips on overcurrent."))
    return [f"{at_s:.4f} s: {event}" for at_s, event in sorted(events)]
