"""Reading a data set from a folder with a manifest, or with a folder a label."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from shaftline.datasets.examples import (
    FORMAT_VERSION,
    VERSION_COLUMN,
    DataSet,
    Example,
    is_healthy,
    meaning,
    open_at_own_rate,
    some,
)
from shaftline.errors import InputError, warn
from shaftline.files import is_recording, read_table, recordings_below
from shaftline.files.numbers import MISSING

MANIFEST = "manifest.csv"

_SUFFIX = re.compile(r"\.[A-Za-z]\w{1,6}$")
_LONGEST_NAME = 255  # bytes; a file system refuses to look for more, and a note may be longer

Row = dict[str, str]


def read_dataset(
    path: str | os.PathLike[str],
    *,
    rate_hz: float | None = None,
    unlabelled: str | None = None,
) -> DataSet:
    """`path` is the folder or its manifest. `unlabelled` is the label of recordings that are given none."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a {type(path).__name__} is no data set; give a folder, or DataSet.from_recordings(...)")
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: does not exist; give a folder with {MANIFEST}, or with a folder a label")
    manifest = path if path.is_file() else entry(path, MANIFEST)
    if manifest.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise InputError(f"{path}: is no data set; give a folder with {MANIFEST}, or with a folder a label")
    examples = _listed(manifest, unlabelled, rate_hz) if manifest.exists() else _filed(path, unlabelled)
    return DataSet(examples, name=str(path)).opened_with(rate_hz=rate_hz, channels=None)


def _filed(folder: Path, unlabelled: str | None) -> Iterator[Example]:
    files = [path.relative_to(folder) for path in recordings_below(folder)]
    filed = [file for file in files if len(file.parts) > 1]
    if files and not filed and unlabelled is None:
        raise InputError(
            f"{folder}: its recordings have no labels; add {MANIFEST} with the columns file and label, "
            "move them into a folder a label, or use --healthy-only if all are healthy"
        )
    # In monday/healthy/1.wav or train/healthy/1.wav, the labels are a level down.
    level = min((k for file in filed for k, part in enumerate(file.parts[:-1]) if is_healthy(part.strip())), default=0)
    if level:
        warn(f"{folder}: its labels are taken from the folders beside a deeper one named healthy or normal")
    for file in filed or files:
        label = file.parent.parts[: level + 1][-1].strip() if filed else str(unlabelled)
        yield Example(file.as_posix(), label, file.as_posix(), {"": folder / file})


def _listed(manifest: Path, unlabelled: str | None, rate_hz: float | None) -> Iterator[Example]:
    recordings: dict[str, list[Row]] = defaultdict(list)
    for row in _without_remarks(manifest, read_table(manifest, required=["file"] if unlabelled else ["file", "label"])):
        if (version := row.pop(VERSION_COLUMN, "")).isdecimal() and int(version) > FORMAT_VERSION:
            raise InputError(f"{manifest}: is of format {version}, newer than this shaftline reads; upgrade shaftline")
        if not row["file"]:
            raise InputError(
                f"{manifest}: a row labelled {row.get('label', '')!r} names no file; complete or remove it"
            )
        named = row.get("recording", "").casefold()
        recordings[row["file"] if named in MISSING else named].append(row)
    for recording, rows in recordings.items():
        labels = {meaning(row["label"]): row["label"] for row in rows if row.get("label")}
        fallback = unlabelled if "label" not in rows[0] else labels.popitem()[1] if len(labels) == 1 else None
        by_label: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            if not (label := row.get("label") or fallback):
                raise InputError(f"{manifest}: {row['file']} has no label; give it one, or remove its row")
            by_label[meaning(label)].append({**row, "label": label})
        for same in by_label.values():
            yield from _examples(manifest, recording, same, rate_hz)


def _without_remarks(manifest: Path, rows: list[Row]) -> list[Row]:
    """Leave out rows that are commented out, and units, totals and notes, which have no file nor any file's label."""
    rows = [row for row in rows if not row["file"].startswith("#") or _path(manifest, row["file"]).is_file()]
    files = {row["file"] for row in rows if _SUFFIX.search(row["file"]) or _path(manifest, row["file"]).is_file()}
    labels = {meaning(row["label"]) for row in rows if row["file"] in files and row.get("label")}
    remarks = [
        row for row in rows if files and row["file"] not in files and meaning(row.get("label", "")) not in labels
    ]
    if remarks:
        texts = [repr(" ".join(filter(None, row.values()))) for row in remarks]
        warn(f"{manifest}: rows that name no file are passed over: {some(texts)}")
    return [row for row in rows if row not in remarks]


def _examples(manifest: Path, recording: str, rows: list[Row], rate_hz: float | None) -> Iterator[Example]:
    """Files of different sensors were recorded together. Files of one sensor are pieces, one after another."""
    sensors: dict[str, list[tuple[Path, Row]]] = defaultdict(list)
    for row in rows:
        path = _locate(manifest, row["file"])
        role = row.get("sensor", "").casefold()
        if not role and len(rows) > 1:
            role = "+".join(open_at_own_rate(path, rate_hz).header.names).casefold()
        sensors[role].append((path, row))
    if len({len(files) for files in sensors.values()}) > 1:
        raise InputError(f"{manifest}: recording {recording!r} has more files of one sensor than of another; split it")
    roles = sorted(sensors)
    for together in zip(*(sensors[role] for role in roles), strict=True):
        columns = {key: value for _, row in reversed(together) for key, value in row.items() if value}
        name, label = " + ".join(row["file"] for _, row in together), columns.pop("label")
        named = roles if len(roles) > 1 or "sensor" in columns else [""]
        origins = {role: path for role, (path, _) in zip(named, together, strict=True)}
        yield Example(
            name, label, recording, origins, {k: v for k, v in columns.items() if k not in ("file", "sensor")}
        )


def _locate(manifest: Path, file: str) -> Path:
    if not (path := _path(manifest, file)).is_file():
        raise InputError(f"{manifest}: lists {file}, which is not there; correct the name, or remove its row")
    return path


def _path(manifest: Path, file: str) -> Path:
    """A manifest typed on Windows has backslashes, and may not match a name's letter case or give its suffix."""
    path = manifest.parent
    for part in Path(file.replace("\\", "/")).parts:
        if len(os.fsencode(part)) > _LONGEST_NAME:
            return manifest.parent
        path = entry(path, part)
    if path.exists() or not path.parent.is_dir():
        return path
    alike = [one for one in path.parent.iterdir() if one.stem.casefold() == path.name.casefold() and is_recording(one)]
    return alike[0] if len(alike) == 1 else path


def entry(folder: Path, name: str) -> Path:
    if (folder / name).exists() or not folder.is_dir():
        return folder / name
    alike = [path for path in folder.iterdir() if path.name.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else folder / name
