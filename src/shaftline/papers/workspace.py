"""Finished steps of a reproduction, kept on disk so that an interrupted one resumes."""

import hashlib
import json
import shutil
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from shaftline.atomic import replacing, write_text
from shaftline.parallel import parallel_map
from shaftline.recording import Floats

FORMAT_VERSION = 1


class Cell(Protocol):
    """Windows of one label under one condition. Its `repr` holds all that they depend on."""

    @property
    def label(self) -> str: ...

    @property
    def row(self) -> dict[str, object]:
        """Its settings and seed, for results.json."""

    def simulate(self) -> Floats:
        """(windows, channels, time)."""


class Workspace:
    """A step's file is named after all that the step depends on, so runs with other settings never mix."""

    def __init__(self, out: Path, *, jobs: int | None = 1) -> None:
        self._folder, self._jobs = out / "work", jobs
        self._samples = self._folder / "simulated-samples"
        self._versions = (FORMAT_VERSION, version("shaftline"))

    def path(self, name: str, depends_on: object) -> Path:
        digest = hashlib.sha256(repr((self._versions, depends_on)).encode()).hexdigest()
        return self._folder / f"{digest[:16]}-{name}"

    def remembered(self, name: str, depends_on: object, work: Callable[[], Any]) -> Any:
        """What `work` gives, as JSON would return it."""
        path = self.path(f"{name}.json", depends_on)
        if not path.exists():
            write_text(path, json.dumps(work()))
        return json.loads(path.read_text(encoding="utf-8"))

    def simulated(self, cells: Sequence[Cell]) -> list[Path]:
        """A .npy file for each cell."""
        paths = [self._samples / self.path("windows.npy", cell).name for cell in cells]
        if missing := [(cell, path) for cell, path in zip(cells, paths, strict=True) if not path.exists()]:
            list(parallel_map(_simulate, missing, description="Simulating", jobs=self._jobs))
        return paths

    def forget_samples(self) -> None:
        """They are large, and quickly made again."""
        shutil.rmtree(self._samples, ignore_errors=True)


say = partial(print, file=sys.stderr, flush=True)


def _simulate(task: tuple[Cell, Path]) -> Path:
    cell, path = task
    with replacing(path) as scratch:
        np.save(scratch, cell.simulate())
    return path
