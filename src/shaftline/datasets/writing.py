"""Writing a simulator's runs as a data set."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from shaftline import files
from shaftline.atomic import write_text
from shaftline.datasets.examples import FORMAT_VERSION, VERSION_COLUMN
from shaftline.datasets.reading import MANIFEST
from shaftline.errors import InputError
from shaftline.files.tables import csv_text
from shaftline.parallel import parallel_map
from shaftline.recording import Recording


class Run(Protocol):
    """One simulation, not yet made. It can be pickled, and its `repr` holds every setting."""

    @property
    def row(self) -> Mapping[str, object]:
        """Its columns in the manifest, `label` among them."""

    def record(self) -> Recording: ...


def write_dataset(
    runs: Sequence[Run],
    folder: str | os.PathLike[str],
    *,
    suffix: str = ".npz",
    jobs: int | None = 1,
) -> Path:
    """Simulate each run into `folder`, then write the manifest. After an interruption, the same call resumes."""
    manifest = Path(folder) / MANIFEST
    tasks = [(run, manifest.with_name(_file_name(run, number) + suffix)) for number, run in enumerate(runs)]
    marks = {"origin": "simulated", VERSION_COLUMN: FORMAT_VERSION}
    text = csv_text([{"file": path.name, **run.row, **marks} for run, path in tasks])
    if manifest.exists() and files.read_text(manifest) != text:
        raise InputError(f"{folder}: already holds another data set; choose a new folder")
    for _ in parallel_map(_write, tasks, description="Simulating", jobs=jobs, recall=_written):
        pass
    write_text(manifest, text)
    return manifest


def _file_name(run: Run, number: int) -> str:
    """The digest keeps a file left by other settings from being taken for this run's."""
    label = re.sub(r"[^\w+-]+", "_", str(run.row["label"]))
    return f"{number:04}-{label}-{hashlib.sha256(repr(run).encode()).hexdigest()[:6]}"


def _write(task: tuple[Run, Path]) -> Path:
    run, path = task
    files.write(run.record(), path)
    return path


def _written(task: tuple[Run, Path]) -> Path | None:
    return task[1] if task[1].exists() else None
