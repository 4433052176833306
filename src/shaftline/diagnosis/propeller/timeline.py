"""A recording's history in a bounded number of spans: when there are too many, neighbours merge."""

from dataclasses import dataclass

import numpy as np

from shaftline.models.card import Card
from shaftline.models.gate import State
from shaftline.recording import Floats

MOST_SPANS = 512


@dataclass(frozen=True)
class Span:
    """One window or several. `state` is that of most; the rest are means over those judged, None if none was."""

    start_s: float
    end_s: float
    state: str
    label: str | None
    probabilities: dict[str, float] | None
    score: float | None


class Timeline:
    def __init__(self, card: Card) -> None:
        self._card = card
        self._times_s = np.zeros((MOST_SPANS, 2))
        self._sums = np.zeros((MOST_SPANS, len(State) + len(card.labels) + 1))  # states, probabilities, score
        self._windows, self._per_span = 0, 1

    def add(self, start_s: float, state: State, probabilities: Floats, score: float) -> None:
        if self._windows == MOST_SPANS * self._per_span:
            self._halve()
        span, within = divmod(self._windows, self._per_span)
        self._windows += 1
        self._times_s[span] = self._times_s[span, 0] if within else start_s, start_s + self._card.window_s
        self._sums[span, state] += 1
        if state is State.JUDGED:
            self._sums[span, len(State) : -1] += probabilities
            self._sums[span, -1] += score

    def spans(self) -> tuple[Span, ...]:
        used = -(-self._windows // self._per_span)
        return tuple(map(self._span, self._times_s[:used].tolist(), self._sums[:used].tolist()))

    def _span(self, times_s: list[float], sums: list[float]) -> Span:
        start_s, end_s = (round(time_s, 6) for time_s in times_s)
        state = max(State, key=sums.__getitem__).name.lower().replace("_", " ")
        if not (judged := sums[State.JUDGED]):
            return Span(start_s, end_s, state, None, None, None)
        *means, score = (round(total / judged, 4) for total in sums[len(State) :])
        chances = dict(zip(self._card.labels, means, strict=True))
        label = max(chances, key=chances.__getitem__)
        return Span(start_s, end_s, state, label, chances, score if self._card.healthy_only else None)

    def _halve(self) -> None:
        half = MOST_SPANS // 2
        self._times_s[:half] = np.column_stack([self._times_s[::2, 0], self._times_s[1::2, 1]])
        self._sums[:half], self._sums[half:] = self._sums[::2] + self._sums[1::2], 0
        self._per_span *= 2
