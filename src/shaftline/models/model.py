"""A trained model: a card and a graph, in one ONNX file."""

import json
import os
import zlib
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from shaftline.atomic import replacing
from shaftline.errors import ModelError
from shaftline.models import features
from shaftline.models.card import CARD_KEY, FORMAT_VERSION, Card
from shaftline.models.description import describe, find_pitch
from shaftline.models.gate import State, gate, speed_may_explain
from shaftline.models.runtime import Graph
from shaftline.models.survey import Survey, Surveyor
from shaftline.models.threads import one_thread
from shaftline.models.windows import Windows
from shaftline.recording import Floats

LARGEST_BYTES = 1 << 30
CHECKSUM_KEY = "shaftline.crc32"
CHECKSUM_MARK = b"crc32:"
BLANK_CHECKSUM = CHECKSUM_MARK + b"00000000"


class Judgement(NamedTuple):
    """What a model makes of some windows, a row each."""

    states: NDArray[np.int8]  # `gate.State`; the rest means something only where that is JUDGED
    doubted: NDArray[np.intp]  # the input that the gate objects to, if it does
    probabilities: Floats  # a column a label
    scores: Floats | None  # of a healthy-only model
    features: Floats  # the description, or no columns for a method with features of its own


class Model:
    def __init__(self, content: bytes, *, name: str = "model") -> None:
        self.content, self.name = content, name
        self._graph = Graph(content, name=name)
        self.card = _read_card(self._graph.metadata, name)
        if sealed(content) != content:
            raise ModelError(f"{name}: is damaged (its checksum does not match); copy it again, or train it anew")
        features.check_known(self.card.features, name)
        self.surveyor = Surveyor(self.card.inputs, self.card.window_s)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            if not Path(path).is_file() or Path(path).stat().st_size > LARGEST_BYTES:
                raise ModelError(f"{path}: no model file is there; give the .onnx file that shaftline train wrote")
            return cls(Path(path).read_bytes(), name=str(path))
        except OSError as error:
            raise ModelError(f"{path}: cannot be opened ({error.strerror or error}); check the path") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as scratch:
            scratch.write_bytes(self.content)

    def judge(self, windows: Windows) -> Judgement:
        extracted = features.extract(self.card.features, windows.samples, self.card.inputs)
        return self.judge_measured(self.surveyor(windows.samples), extracted)

    @one_thread()
    def judge_measured(self, survey: Survey, extracted: Floats | None) -> Judgement:
        """The same, of windows that have been measured already."""
        profile = self.card.profile
        pitch = find_pitch(survey, profile.pitch_range)
        given = describe(survey, pitch, self.surveyor, profile) if extracted is None else extracted
        output = self.run(given)
        logits = self.logits(output)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        states, doubted = gate(survey, pitch, self.surveyor, profile)
        scores = None
        if threshold := self.card.calibration.threshold:
            scores = output[:, 0]
            states[(states == State.JUDGED) & speed_may_explain(scores / threshold, pitch, profile)] = State.NEW_SPEED
        described = given if extracted is None else np.empty((len(given), 0))
        return Judgement(states, doubted, odds / odds.sum(axis=1, keepdims=True), scores, described)

    def run(self, given: Floats) -> Floats:
        """The graph's own output: a logit a label, or one score."""
        return self._graph.run(features=np.ascontiguousarray(given, np.float32))[0]

    def logits(self, output: Floats) -> Floats:
        calibration = self.card.calibration
        if calibration.threshold is not None:
            output = np.column_stack([np.zeros(len(output)), output[:, 0] - calibration.threshold])
        return output.astype(np.float64) / calibration.temperature

    def __reduce__(self) -> tuple[object, ...]:
        return _restored, (self.content, self.name)

    def __repr__(self) -> str:
        return f"<Model {self.name}: {self.card.method}; {', '.join(self.card.labels)}>"


def sealed(content: bytes) -> bytes:
    """Fill in the checksum, which covers every other byte: ONNX itself would not notice a changed weight."""
    at = content.rfind(CHECKSUM_MARK) + len(CHECKSUM_MARK)
    before, after = content[:at], content[at + 8 :]
    return before + b"%08x" % zlib.crc32(after, zlib.crc32(before)) + after


def _restored(content: bytes, name: str) -> Model:
    return Model(content, name=name)


def _read_card(metadata: dict[str, str], name: str) -> Card:
    if CARD_KEY not in metadata:
        raise ModelError(f"{name}: has no model card; give a file that shaftline train wrote")
    try:
        stored = json.loads(metadata[CARD_KEY])
        if stored["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"{name}: is of model format {stored['format_version']}, newer than this shaftline reads "
                f"({FORMAT_VERSION}); upgrade shaftline"
            )
        return Card.model_validate(stored)
    except (ValidationError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{name}: its model card is damaged; copy the file again, or train it anew") from error
