"""Which reader a file goes to."""

import re
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from shaftline.errors import InputError
from shaftline.files.decoding import UNPACKERS, PathLike, reading
from shaftline.files.stored import Chunk, Group, Stored

_TEXT = ("text.reader", "delimited text")
_FORMATS = {
    suffix: reader
    for suffixes, reader in {
        ".csv .tsv .txt .lvm .dat .prn .asc": _TEXT,
        ".wav .rf64 .w64 .flac .aif .aiff .ogg": ("audio", "sound"),
        ".npy .npz": ("npz", "NumPy arrays"),
        ".parquet .pq": ("parquet", "Parquet"),
        ".tdms": ("tdms", "TDMS"),
        ".mat": ("matlab", "MAT"),
        ".h5 .hdf5 .hdf": ("hdf5", "HDF5"),
        ".xlsx .xlsm .xlsb .xls .ods": ("spreadsheet", "a spreadsheet"),
        ".cfg .cff": ("comtrade", "COMTRADE"),
        ".mf4 .mdf": ("mdf", "MDF"),
    }.items()
    for suffix in suffixes.split()
}
_NOT_RECORDINGS = re.compile(r"\..*|~\$.*|(manifest|readme|licen[cs]e)\.\w+|notes?\.txt", re.IGNORECASE)


def is_recording(path: PathLike) -> bool:
    """Whether a file met in a folder should be read, going by its name. A COMTRADE pair counts as its .cfg."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix in UNPACKERS:
        return _FORMATS.get(Path(path.stem).suffix.lower()) == _TEXT and is_recording(path.with_suffix(""))
    if suffix not in _FORMATS or _NOT_RECORDINGS.fullmatch(path.name):
        return False
    if suffix == ".cfg":
        return sibling(path, ".dat") is not None
    return suffix != ".dat" or sibling(path, ".cfg") is None


def recordings_below(folder: Path) -> list[Path]:
    """At any depth, in order. Hidden folders hold copies and bookkeeping, and are passed over."""
    return sorted(
        path
        for path in folder.rglob("*")
        if is_recording(path)
        and not path.is_dir()
        and not any(part.startswith((".", "__MACOSX")) for part in path.parts[len(folder.parts) :])
    )


def sibling(path: Path, suffix: str) -> Path | None:
    return next(filter(Path.is_file, map(path.with_suffix, (suffix, suffix.upper(), suffix.title()))), None)


def read_stored(path: str) -> Stored:
    """Open a file with its format's reader. A suffix that is not known, such as .gz, is tried as text."""
    file = Path(path)
    with reading(path, "a file"):
        size = file.stat().st_size
        if not file.is_file():
            raise InputError(f"{path}: is a folder, pipe or device; give the name of a file")
        if not size:
            raise InputError(f"{path}: is empty; save or export it again")
    is_comtrade = file.suffix.lower() == ".dat" and sibling(file, ".cfg")
    module, kind = _FORMATS.get(".cfg" if is_comtrade else file.suffix.lower(), _TEXT)
    with reading(path, kind):
        stored: Stored = import_module(f"shaftline.files.{module}").read(path)
    if not stored.groups:
        raise InputError(f"{path}: holds no channels of numbers; export the waveforms themselves, a column a channel")
    return stored._replace(groups=[_guarded(path, kind, group) for group in stored.groups])


def _guarded(path: str, kind: str, group: Group) -> Group:
    def chunks() -> Iterator[Chunk]:
        with reading(path, kind):
            yield from group.chunks()

    return replace(group, chunks=chunks)
