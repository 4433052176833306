"""What the two reproductions share: their common settings, and their result on the terminal and on disk."""

import json
import platform
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from pydantic import Field

from shaftline.atomic import write_text
from shaftline.files.settings import Settings
from shaftline.papers.contenders import Contender, Network
from shaftline.papers.parts import Part
from shaftline.papers.tables import Table
from shaftline.papers.workspace import FORMAT_VERSION, Workspace
from shaftline.reports.page import render
from shaftline.reports.scores import aligned
from shaftline.training.methods import method_named
from shaftline.training.nets.method import NetworkMethod

SIMULATED = (
    "Our figures come from shaftline's simulator, not from the paper's data, except where a table says measured."
)


class Experiment(Settings):
    full: bool = False
    """The paper's size."""
    windows: int | None = Field(None, ge=10, le=1000)
    """For each of the paper's conditions, in place of the size's own number."""
    harder: bool = True
    """Also run the tests, and the methods, that the paper left out."""
    options: dict[str, Any] = Field(default_factory=dict)
    """For every network."""
    seed: int = Field(0, ge=0, lt=2**31)

    @property
    @abstractmethod
    def usual_options(self) -> dict[str, Any]:
        """Those that this size calls for."""

    def describe(self) -> str:
        size = "the paper's size" if self.full and not self.windows else "another size than the paper's (see --full)"
        options = "".join(f", {name}={value}" for name, value in self.options.items())
        return f"This run is of {size}, with seed {self.seed}{options}."

    def method(self, name: str, **own: object) -> NetworkMethod:
        method = method_named(name)
        assert isinstance(method, NetworkMethod)
        return method.changed(self.usual_options | self.options | own, name="--option")


class Plate(NamedTuple):
    title: str
    caption: str
    figures: Sequence[Figure]


@dataclass(frozen=True)
class Reproduction:
    paper: str
    split: str
    tables: Mapping[str, Table]
    experiment: Experiment
    contenders: Sequence[Contender]
    tests: Mapping[str, Part]
    plates: Sequence[Plate]
    facts: Mapping[str, Any] = field(default_factory=dict)  # further entries of results.json

    @property
    def accuracy(self) -> dict[str, float]:
        return {one.name: one.accuracy(self.tests["paper"]) for one in self.contenders}

    @property
    def preface(self) -> list[str]:
        return [SIMULATED, self.experiment.describe(), self.split]

    def to_dict(self) -> dict[str, Any]:
        """What results.json holds."""
        from shaftline.training.nets.learning import hardware

        libraries = {name: version(name) for name in ("shaftline", "torch", "onnxruntime", "numpy")}
        return {
            "format_version": FORMAT_VERSION,
            "paper": self.paper,
            "data": "simulated",
            "split": self.split,
            "accuracy": self.accuracy,
            "tables": {key: asdict(table) for key, table in self.tables.items()},
            "seed": self.experiment.seed,
            "settings": self.experiment.model_dump(mode="json"),
            "networks": {one.name: _account(one) for one in self.contenders if isinstance(one, Network)},
            "windows": self.contenders[0].course.counts(self.tests["paper"]),
            "runs": {name: [cell.row for cell in part.cells] for name, part in self.tests.items()},
            **self.facts,
            "environment": {"python": platform.python_version(), **libraries, **hardware()},
        }

    def describe(self) -> str:
        parts = [[table.heading, *aligned(table.grid), *table.notes] for table in self.tables.values()]
        return "\n\n".join("\n".join(part) for part in [[self.paper, *self.preface], *parts])

    def write(self, out: Path, work: Workspace) -> None:
        write_text(out / "results.json", json.dumps(self.to_dict(), indent=1))
        write_text(out / "report.html", render("paper.html", reproduction=self))
        work.forget_samples()


def _account(network: Network) -> dict[str, Any]:
    history = network.history
    return {
        "options": network.method.model_dump(),
        "features": network.settings.model_dump(),
        "steps_trained": len(history.loss),
        "best_round": history.best_round + 1,
        "validation_accuracy": history.validation_accuracy,
        "validation_loss": history.validation_loss,
    }
