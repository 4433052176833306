"""The diagnoses made so far, a line each, so that an interrupted run need not make them again."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from shaftline.errors import InputError
from shaftline.findings import Diagnosis, Status

if TYPE_CHECKING:
    from shaftline.models.model import Model

Task = Sequence[str | list[str]]


class Journal:
    """An entry counts only for the same file, unchanged, under the same release, model and options."""

    def __init__(self, path: Path, model: "Model | None", reading: dict[str, Any]) -> None:
        from importlib.metadata import version

        from pydantic import TypeAdapter

        from shaftline.diagnosis.locator import DriveDiagnosis
        from shaftline.diagnosis.propeller import ModelDiagnosis

        self._path = path
        self._reader: TypeAdapter[Any] = TypeAdapter(ModelDiagnosis if model else DriveDiagnosis)
        self._settings = [version("shaftline"), model and hashlib.sha256(model.content).hexdigest(), reading]
        self._entries: dict[str, bytes] = {}
        self._asked: dict[str, str] = {}  # each recording's key from before it was read

    def __enter__(self) -> Self:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open("a+b", buffering=0)
            lines = self._path.read_bytes().splitlines()
        except OSError as error:
            raise InputError(f"{self._path}: cannot be written ({error.strerror}); choose another place") from error
        self._entries = {line[:64].decode(errors="replace"): line[65:] for line in lines}
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def recall(self, task: Task) -> list[Diagnosis] | None:
        keys = [self._asked.setdefault(str(recording), self._key(recording)) for recording in task]
        try:
            return [self._reader.validate_python(json.loads(self._entries[key])) for key in keys]
        except (KeyError, ValueError):  # not there, or cut short by the interruption
            return None

    def add(self, task: Task, diagnoses: Sequence[Diagnosis]) -> None:
        """An error is not kept: its cause may have been put right."""
        for recording, diagnosis in zip(task, diagnoses, strict=True):
            key, entry = self._asked[str(recording)], json.dumps(asdict(diagnosis)).encode()
            if diagnosis.status is not Status.ERROR and self._entries.get(key) != entry:
                with suppress(OSError):  # a full disk costs only the resuming
                    self._file.write(b"\n%s %s" % (key.encode(), entry))

    def _key(self, recording: str | list[str]) -> str:
        paths = [Path(path) for path in ([recording] if isinstance(recording, str) else recording)]
        states = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.exists()]
        return hashlib.sha256(repr([self._settings, states]).encode()).hexdigest()
