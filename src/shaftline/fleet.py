"""Diagnosing many recordings. One bad file does not stop the rest."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shaftline.api import diagnose
from shaftline.errors import InputError, ShaftlineError
from shaftline.files import is_recording
from shaftline.findings import Diagnosis, Status

if TYPE_CHECKING:
    from shaftline.models.model import Model


def recordings_in(paths: Sequence[str]) -> list[str]:
    """The paths given, with each folder replaced by the recordings at any depth below it."""
    found = []
    for path in paths:
        inside = sorted(map(str, filter(is_recording, Path(path).rglob("*")))) if Path(path).is_dir() else [path]
        if not inside:
            raise InputError(f"{path}: holds no recording; give a folder of captures, or their files")
        found += inside
    return found


def diagnose_all(recordings: Sequence[str | list[str]], model: "Model | None", **reading: Any) -> Iterator[Diagnosis]:
    """A diagnosis for each, in order; one that cannot be read has the status `error`."""
    for recording in recordings:
        try:
            yield diagnose(recording, model, **reading)
        except ShaftlineError as error:
            name = " + ".join(recording) if isinstance(recording, list) else os.fspath(recording)
            yield Diagnosis(file=name, status=Status.ERROR, reason=str(error), confidence=0.0)
