"""Blocks in, findings out."""

from collections.abc import Iterable, Sequence

from shaftline.diagnosis.propeller.explanation import explain
from shaftline.diagnosis.propeller.tally import Tally
from shaftline.diagnosis.propeller.verdict import ModelDiagnosis, verdict
from shaftline.findings import Finding
from shaftline.models.model import Model
from shaftline.models.windows import Windower, Windows
from shaftline.recording import Block, Header, Source


class ModelDetector:
    """Judges one source, or the sources of several sensors that started together.

    >>> detector = ModelDetector(model, source.header)  # doctest: +SKIP
    >>> findings = [finding for block in source.blocks() for finding in detector.feed(block)]  # doctest: +SKIP
    """

    def __init__(self, model: Model, *headers: Header) -> None:
        self._model = model
        self._name = " + ".join(header.name for header in headers)
        self._windower = Windower(model.card.inputs, model.card.window_s, headers)
        self._tally = Tally(model.card)

    def feed(self, block: Block, source: int = 0) -> list[Finding]:
        """`source` is the place of the block's header among those given."""
        self._windower.add(block, source)
        return self._judge(self._windower.take())

    def feed_all(self, sources: Sequence[Source]) -> list[Finding]:
        """Read sources that end. The findings are those of `feed`, at less cost."""
        return self._judge(self._windower.read(sources))

    def diagnosis(self) -> ModelDiagnosis:
        return verdict(self._name, self._model.card, self._tally, explain(self._model, self._tally))

    def _judge(self, batches: Iterable[Windows]) -> list[Finding]:
        return [
            finding for windows in batches for finding in self._tally.add(windows.start_s, self._model.judge(windows))
        ]


def diagnose_with(model: Model, sources: Sequence[Source]) -> ModelDiagnosis:
    detector = ModelDetector(model, *(source.header for source in sources))
    detector.feed_all(sources)
    return detector.diagnosis()
