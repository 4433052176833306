"""What the gate objects to: when that has lasted long enough to be said, and in what words."""

from collections import Counter

from shaftline.findings import Finding, Status
from shaftline.models.card import Card
from shaftline.models.gate import MOST_FACTOR, State

TURNING_COUNT = 6
DOUBTS = {
    State.DEAD_SENSOR: "{} is flat; check the sensor's cable and power",
    State.UNRECOGNISED: "the model's machine cannot be made out in {}: noise masks it, or it is another",
    State.REVERSED_PROBE: "{} runs backwards; turn its probe round, or invert it with a minus in --channels",
    State.MISSCALED_PROBE: f"{{}} is off by a factor of over {MOST_FACTOR:g}, more than a damaged propeller explains; "
    "check its probe's range and unit. If they are right, the shaft is jammed or bare, or the speed is far from "
    "those of training",
    State.NEW_SPEED: "it is somewhat unlike the healthy recordings, but runs outside their speeds, which may be why; "
    "run it at one of those, or train on this speed too",
}


class Doubts:
    """Counts up on each window that speaks for a change, and down on each that does not. A doubt counts double."""

    def __init__(self, card: Card) -> None:
        self._card = card
        self._seen: Counter[tuple[State, int]] = Counter()
        self._count, self._onset_s = 0, 0.0
        self.standing: State | None = None

    def add(self, start_s: float, state: State, doubted: int) -> list[Finding]:
        """`doubted` is the place of the input that the gate objects to, if it does."""
        if state in DOUBTS:
            self._seen[state, doubted] += 1
        if self._count == 0:
            self._onset_s = start_s
        towards_doubt = 2 if state in DOUBTS else -1
        self._count = max(self._count + (-towards_doubt if self.standing else towards_doubt), 0)
        if self._count < TURNING_COUNT:
            return []
        self._count, at_s = 0, start_s + self._card.last_sample_s
        if passed := self.standing:
            self.standing = None
            return [Finding(str(passed), Status.HEALTHY, self._onset_s, at_s, 1.0, "the doubt has passed")]
        self.standing = state
        return [Finding(str(state), Status.UNDETERMINED, self._onset_s, at_s, 1.0, self.reason(state))]

    @property
    def windows(self) -> int:
        return self._seen.total()

    def reason(self, state: State) -> str:
        """Names the input that was doubted most."""
        inputs = self._card.inputs
        title = inputs[max(range(len(inputs)), key=lambda k: self._seen[state, k])].title
        as_a_whole = state is State.UNRECOGNISED and self._card.profile.levels
        return DOUBTS[state].format("the telemetry" if as_a_whole else repr(title))
