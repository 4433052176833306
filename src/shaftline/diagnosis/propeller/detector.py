"""Blocks in, findings out."""

from collections.abc import Sequence
from typing import NamedTuple

from shaftline.diagnosis.propeller.explanation import explain
from shaftline.diagnosis.propeller.tally import Tally
from shaftline.diagnosis.propeller.verdict import ModelDiagnosis, verdict
from shaftline.findings import Detector, Finding
from shaftline.models.gate import State
from shaftline.models.model import Model
from shaftline.models.windows import Windower
from shaftline.recording import Block, Header, Source


class JudgedWindow(NamedTuple):
    """`health` is the probability of the healthy label: None unless the window was judged and the model has one."""

    state: State
    health: float | None


class ModelDetector(Detector):
    """Judges one source, or the sources of several sensors that started together.

    `latest` holds the windows that the last `feed` completed, usually none or one. They are for display: only a
    finding has lasted long enough to act on.

    >>> detector = ModelDetector(model, source.header)  # doctest: +SKIP
    >>> findings = [finding for block in source.blocks() for finding in detector.feed(block)]  # doctest: +SKIP
    """

    def __init__(self, model: Model, *headers: Header) -> None:
        self._model = model
        self._name = " + ".join(header.name for header in headers)
        self._windower = Windower(model.card.inputs, model.card.window_s, headers)
        self._tally = Tally(model.card)
        self.latest: list[JudgedWindow] = []

    def feed(self, block: Block, source: int = 0) -> list[Finding]:
        """`source` is the place of the block's header among those given."""
        self._windower.add(block, source)
        self.latest, findings, healthy = [], [], self._model.card.healthy
        for windows in self._windower.take():
            judgement = self._model.judge(windows)
            findings += self._tally.add(windows.start_s, judgement)
            self.latest += [
                JudgedWindow(State(state), None if state != State.JUDGED or healthy is None else chances[healthy])
                for state, chances in zip(judgement.states.tolist(), judgement.probabilities.tolist(), strict=True)
            ]
        return findings

    def feed_all(self, sources: Sequence[Source]) -> list[Finding]:
        """Read sources that end. The findings are those of `feed`, at less cost."""
        batches = self._windower.read(sources)
        return [found for windows in batches for found in self._tally.add(windows.start_s, self._model.judge(windows))]

    def diagnosis(self) -> ModelDiagnosis:
        return verdict(self._name, self._model.card, self._tally, explain(self._model, self._tally))


def diagnose_with(model: Model, sources: Sequence[Source]) -> ModelDiagnosis:
    detector = ModelDetector(model, *(source.header for source in sources))
    detector.feed_all(sources)
    return detector.diagnosis()
