"""A diagnosis for each of many recordings, in parallel. One bad file does not stop the rest."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shaftline.api import diagnose
from shaftline.errors import InputError, ShaftlineError
from shaftline.files import recordings_below
from shaftline.findings import Diagnosis, Status
from shaftline.fleet.journal import Journal
from shaftline.parallel import parallel_map

if TYPE_CHECKING:
    from shaftline.models.model import Model

MOST_PER_TASK, LEAST_TASKS = 16, 64  # a small file is judged in less time than it takes to hand over


def recordings_in(paths: Sequence[str | os.PathLike[str]], *, leave_out: Path | None = None) -> list[str]:
    """The paths given, with each folder replaced by the recordings at any depth below it."""
    found = []
    for path in paths:
        if not Path(path).is_dir():
            found.append(os.fspath(path))
            continue
        inside = [str(file) for file in recordings_below(Path(path)) if not _same(file, leave_out)]
        if not inside:
            raise InputError(f"{path}: holds no recording; give a folder of captures, or their files")
        found += inside
    return found


def diagnose_all(
    recordings: Sequence[str | list[str]],
    model: "Model | None" = None,
    *,
    jobs: int | None = 1,
    journal: Path | None = None,
    **reading: Any,
) -> Iterator[Diagnosis]:
    """A diagnosis for each, in order; one that cannot be read has the status `error`.

    With a `journal` file, the same call resumes after an interruption. `reading` holds `rate_hz` and `channels`.
    """
    size = min(max(len(recordings) // LEAST_TASKS, 1), MOST_PER_TASK)
    tasks = [recordings[first : first + size] for first in range(0, len(recordings), size)]
    with ExitStack() as stack:
        kept = stack.enter_context(Journal(journal, model, reading)) if journal else None
        work = partial(_diagnose_each, model, reading)
        results = parallel_map(work, tasks, description="Diagnosing", jobs=jobs, recall=kept.recall if kept else None)
        for task, diagnoses in zip(tasks, results, strict=True):
            if kept:
                kept.add(task, diagnoses)
            yield from diagnoses


def _diagnose_each(
    model: "Model | None", reading: dict[str, Any], recordings: Sequence[str | list[str]]
) -> list[Diagnosis]:
    diagnoses = []
    for recording in recordings:
        try:
            diagnoses.append(diagnose(recording, model, **reading))
        except ShaftlineError as error:
            name = recording if isinstance(recording, str) else " + ".join(recording)
            diagnoses.append(Diagnosis(file=name, status=Status.ERROR, reason=str(error), confidence=0.0))
    return diagnoses


def _same(file: Path, other: Path | None) -> bool:
    return other is not None and file.name == other.name and file.resolve() == other.resolve()
