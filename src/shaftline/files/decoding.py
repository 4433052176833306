"""The one place where bytes become text."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet

from shaftline.errors import InputError, ShaftlineError

PathLike = str | os.PathLike[str]

TEXT_LIMIT_BYTES = 64 << 20


def encoding_of(data: bytes) -> str:
    return chardet.detect(data)["encoding"] or "utf-8"


def read_text(path: PathLike) -> str:
    """A manifest or settings file as text, however it was saved, with plain newlines."""
    with reading(path, "text"):
        refuse_larger(path, TEXT_LIMIT_BYTES, "a manifest or settings file", "check that it is the file you meant")
        data = Path(path).read_bytes()
        return data.decode(encoding_of(data)).replace("\r\n", "\n").replace("\r", "\n")


def refuse_larger(path: PathLike, limit_bytes: int, kind: str, remedy: str) -> None:
    if (size := Path(path).stat().st_size) > limit_bytes:
        raise InputError(f"{path}: is {size >> 20} MB, over the {limit_bytes >> 20} MB limit for {kind}; {remedy}")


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
