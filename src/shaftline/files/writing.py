"""Writing a source to a file, in the format that its suffix names."""

from importlib import import_module
from pathlib import Path

from shaftline.atomic import replacing
from shaftline.errors import InputError
from shaftline.files.decoding import PathLike
from shaftline.recording import Source

_WRITERS = {".csv": "text.writer", ".wav": "audio", ".flac": "audio", ".npz": "npz", ".parquet": "parquet"}


def write(source: Source, path: PathLike) -> None:
    """Save `source`. A file already there is replaced only once the new one is whole."""
    writer = _WRITERS.get(Path(path).suffix.lower())
    if writer is None:
        raise InputError(f"{path}: the suffix chooses the format; use one of {', '.join(_WRITERS)}")
    with replacing(path) as scratch:
        import_module(f"shaftline.files.{writer}").write(source, scratch)
