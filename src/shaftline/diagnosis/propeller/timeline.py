"""A recording's history in a bounded number of spans: when there are too many, neighbours merge."""

from dataclasses import dataclass

import numpy as np

from shaftline.models.card import Card
from shaftline.models.gate import State
from shaftline.recording import Floats

MOST_SPANS = 512
STATE_NAMES = list(map(str, State))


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
        counts, sums = self._sums[:used, : len(State)], self._sums[:used, len(State) :]
        judged = counts[:, State.JUDGED]
        means = (sums / np.maximum(judged, 1)[:, None]).round(4)
        columns = self._times_s[:used].round(6), counts.argmax(axis=1), judged, means
        return tuple(map(self._span, *(column.tolist() for column in columns)))

    def _span(self, times_s: tuple[float, float], state: int, judged: float, means: list[float]) -> Span:
        if not judged:
            return Span(*times_s, STATE_NAMES[state], None, None, None)
        chances = dict(zip(self._card.labels, means[:-1], strict=True))
        label = max(chances, key=chances.__getitem__)
        return Span(*times_s, STATE_NAMES[state], label, chances, means[-1] if self._card.healthy_only else None)

    def _halve(self) -> None:
        half = MOST_SPANS // 2
        self._times_s[:half] = np.column_stack([self._times_s[::2, 0], self._times_s[1::2, 1]])
        self._sums[:half], self._sums[half:] = self._sums[::2] + self._sums[1::2], 0
        self._per_span *= 2
