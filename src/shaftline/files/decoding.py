"""What every reader shares: the one place where bytes become text, size limits, and errors of one line."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from shaftline.errors import InputError, ShaftlineError

PathLike = str | os.PathLike[str]

TEXT_LIMIT_BYTES = 64 << 20
UNPACKERS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}

# A lone µ or ° among digits is too little to choose between every encoding there is.
_ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "cp1251",
    "gb18030",
    "cp932",
)
# Left in the sample, rows of numbers would drown the few words that tell.
_ROWS_OF_NUMBERS = re.compile(rb'\n[-+.,;:|/"eE0-9 \t\r\n]+(?:\n|[\0\x1a]*\Z)')


def encoding_of(path: PathLike, data: bytes) -> str:
    import chardet

    encoding = chardet.detect(_ROWS_OF_NUMBERS.sub(b"\n", data), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{path}: is not text, and its suffix names no other known format; export it as CSV")
    return encoding.replace("ascii", "utf-8")  # `data` may be only a file's beginning


def unpacked(path: str) -> BinaryIO:
    return import_module(UNPACKERS.get(path[path.rfind(".") :].lower(), "io")).open(path, "rb")


def read_text(path: PathLike) -> str:
    """A manifest or settings file as text, however it was saved, with plain newlines."""
    with reading(path, "text"):
        refuse_larger(path, TEXT_LIMIT_BYTES, "a manifest or settings file", "check that it is the file you meant")
        data = Path(path).read_bytes()
        return data.decode(encoding_of(path, data)).replace("\r\n", "\n").replace("\r", "\n")


def refuse_larger(path: PathLike, limit_bytes: int, kind: str, remedy: str, *, size: int = 0) -> None:
    if (size := size or Path(path).stat().st_size) > limit_bytes:
        raise InputError(f"{path}: takes {size >> 20} MB, over the {limit_bytes >> 20} MB limit for {kind}; {remedy}")


@contextmanager
def reading(path: PathLike, kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises on a damaged file into one line."""
    try:
        yield
    except (ShaftlineError, Warning):
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise InputError(f"{path}: cannot be opened ({error.strerror or error}); check the path") from error
    except Exception as error:
        cause = " ".join(str(error).split())[:160] or type(error).__name__
        raise InputError(f"{path}: cannot be read as {kind} ({cause}); save or export it again") from error
