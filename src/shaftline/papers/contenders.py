"""What is compared: a paper's network, the default method, and aeon's MiniRocket. Each learns when first asked."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shaftline import api
from shaftline.atomic import replacing, write_text
from shaftline.datasets import DataSet
from shaftline.models import features
from shaftline.models.gate import State
from shaftline.models.inputs import describe_inputs
from shaftline.models.model import Model
from shaftline.models.runtime import Graph
from shaftline.models.windows import Windows
from shaftline.papers import rocket
from shaftline.papers.parts import Course, Part
from shaftline.papers.workspace import Workspace, say
from shaftline.recording import Floats, Header, Recording
from shaftline.training.methods import DEFAULT
from shaftline.training.nets.method import NetworkMethod
from shaftline.training.nets.recipe import History, Material

Labels = NDArray[np.intp]

RUN_AT_ONCE = 4  # windows: their feature maps then stay in the cache


class Contender(ABC):
    def __init__(self, name: str, course: Course, work: Workspace, *options: object) -> None:
        self.name, self.course, self.work = name, course, work
        self.identity = (name, course, options)

    @abstractmethod
    def judge(self, windows: Floats) -> Labels:
        """(windows, answers): each answer is a place in the labels, or -1 for "cannot tell"."""

    def answers(self, part: Part) -> Labels:
        def work() -> Any:
            return np.concatenate([self.judge(windows) for windows in part.read(self.work)]).tolist()

        return np.array(self.work.remembered(f"{self.name}-answers", (self.identity, part), work))

    def right(self, part: Part) -> NDArray[np.bool_]:
        return self.answers(part) == part.truth(self.course.labels)[:, None]

    def accuracy(self, part: Part) -> float:
        return float(self.right(part).mean())


class Network(Contender):
    """It is scored as exported, without torch."""

    def __init__(self, method: NetworkMethod, course: Course, work: Workspace, *, name: str | None = None) -> None:
        super().__init__(name or method.name, course, work, method)
        self.method = method
        self.inputs = describe_inputs({"": Header(self.name, course.rate_hz, course.channels)})
        self.settings = method.features(self.inputs, course.window_s)

    def features(self, windows: Floats) -> Floats:
        extracted = features.extract(self.settings, list(windows.swapaxes(0, 1)), self.inputs)
        assert extracted is not None
        return extracted

    def run(self, given: Floats, output: int = 0) -> Floats:
        batches = (np.ascontiguousarray(given[at : at + RUN_AT_ONCE]) for at in range(0, len(given), RUN_AT_ONCE))
        return np.concatenate([self.graph.run(features=batch)[output] for batch in batches])

    def outputs(self, windows: Floats, output: int = 0) -> Floats:
        """(windows, answers, width) of the graph's logits, or of its next output."""
        return self.run(self.features(windows), output)[:, None]

    def judge(self, windows: Floats) -> Labels:
        return self.outputs(windows).argmax(axis=2)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self._trained("onnx").read_bytes(), name=self.name)

    @cached_property
    def history(self) -> History:
        return History(**json.loads(self._trained("json").read_text(encoding="utf-8")))

    def _trained(self, suffix: str) -> Path:
        paths = {kind: self.work.path(f"{self.name}.{kind}", self.identity) for kind in ("onnx", "json", "pt")}
        if not paths["onnx"].exists():
            material, samples = self._material(), self.inputs[0].samples(self.course.window_s)
            say(f"{'Resuming' if paths['pt'].exists() else 'Training'} {self.name}")
            learnt = self.method.learn(material, samples=samples, seed=self.course.seed, checkpoint=paths["pt"])
            write_text(paths["json"], json.dumps(asdict(learnt.history)))
            with replacing(paths["onnx"]) as scratch:
                scratch.write_bytes(learnt.graph.SerializeToString())
            paths["pt"].unlink()
        return paths[suffix]

    def _material(self) -> Material:
        course, whole = self.course, self.course.whole
        rows = np.arange(len(whole)).reshape(len(whole.cells), -1)
        extracted = np.empty(0, np.float32)
        for own, windows in zip(rows, whole.read(self.work), strict=True):
            piece = self.features(windows)
            extracted = extracted if extracted.size else np.empty((len(whole), *piece.shape[1:]), np.float32)
            extracted[own] = piece
        train, validation = (side.ravel() for side in np.hsplit(rows, [len(course.train.span)]))
        return Material(extracted, whole.truth(course.labels), len(course.labels), train, validation)


class EachSensorAlone(Network):
    """The paper scores its mixed network on each spectrum separately, so no other sensor may sway the vote."""

    def outputs(self, windows: Floats, output: int = 0) -> Floats:
        given = self.features(windows)
        alone = (np.broadcast_to(given[:, [k]], given.shape) for k in range(given.shape[1]))
        return np.stack([self.run(spectra, output) for spectra in alone], axis=1)


@dataclass(frozen=True)
class _Stretch:
    """Consecutive windows of a cell, as one recording."""

    path: Path
    span: range
    course: Course

    def record(self) -> Recording:
        samples = np.concatenate(np.load(self.path, mmap_mode="r")[self.span], axis=1)
        return Recording(samples, rate_hz=self.course.rate_hz, channels=self.course.channels)


class Default(Contender):
    """As `shaftline train` makes it, gate and all: a window that it declines to judge counts as wrong."""

    def __init__(self, course: Course, work: Workspace) -> None:
        super().__init__(DEFAULT, course, work)

    @cached_property
    def model(self) -> Model:
        course, whole = self.course, self.course.whole
        spans = [whole.span] if course.one_run_a_cell else [range(k, k + 1) for k in whole.span]
        recordings = [_Stretch(path, span, course) for path in self.work.simulated(whole.cells) for span in spans]
        dataset = DataSet.from_recordings(recordings, [cell.label for cell in whole.cells for _ in spans])
        say("Training the default method")
        return api.train(dataset, window_s=course.window_s, validate=False, seed=course.seed)

    def judge(self, windows: Floats) -> Labels:
        judgement = self.model.judge(Windows(np.zeros(len(windows)), list(windows.swapaxes(0, 1))))
        places = np.array([self.course.labels.index(label) for label in self.model.card.labels])
        return np.where(judgement.states == State.JUDGED, places[judgement.probabilities.argmax(axis=1)], -1)[:, None]


class MiniRocket(Contender):
    """`prepare` turns raw windows into what it is given."""

    def __init__(self, course: Course, work: Workspace, prepare: Callable[[Floats], Floats]) -> None:
        super().__init__(rocket.NAME, course, work)
        self.prepare = prepare

    @cached_property
    def classifier(self) -> Any:
        whole = self.course.whole
        part = Part(whole.cells, whole.span[:: -(-len(whole) // rocket.MOST_WINDOWS)])
        windows = np.concatenate([self.prepare(windows) for windows in part.read(self.work)])
        say("Training MiniRocket")
        return rocket.fit(windows, part.truth(self.course.labels), seed=self.course.seed)

    def judge(self, windows: Floats) -> Labels:
        return self.classifier.predict(self.prepare(windows))[:, None]


def accuracies(contenders: Sequence[Contender], parts: Mapping[str, Part]) -> dict[str, dict[str, float]]:
    return {one.name: {name: one.accuracy(part) for name, part in parts.items()} for one in contenders}


def yardsticks(
    course: Course, work: Workspace, *, for_rocket: Callable[[Floats], Floats] = np.asarray
) -> list[Contender]:
    return [Default(course, work), *([MiniRocket(course, work, for_rocket)] if rocket.installed() else [])]
