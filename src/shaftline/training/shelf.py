"""An array that may be larger than memory."""

import copy
import math
import tempfile
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shaftline.errors import ShaftlineError

IN_MEMORY_BYTES = 32 << 20


class _Scratch(tempfile.SpooledTemporaryFile[bytes]):
    def __del__(self) -> None:
        self.close()


class Shelf:
    """Rows of one shape, in a temporary file once they are many. Only the rows that are asked for are read.

    A map of the file would do as much, but every page that it has touched counts against a limit on memory.

    >>> shelf = Shelf()
    >>> shelf.append(np.eye(3))
    >>> shelf[np.array([2, 0])].tolist()
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """

    def __init__(self) -> None:
        self._file = _Scratch(IN_MEMORY_BYTES)
        self._dtype: np.dtype[Any] = np.dtype(np.float32)
        self.shape: tuple[int, ...] = (0,)

    def append(self, rows: NDArray[Any]) -> None:
        self._dtype, self.shape = rows.dtype, (len(self) + len(rows), *rows.shape[1:])
        try:
            self._file.seek(0, 2)
            self._file.write(rows.tobytes())
        except OSError as error:
            raise ShaftlineError(
                f"{tempfile.gettempdir()}: cannot hold the data set's measurements ({error.strerror}); "
                "set TMPDIR to a folder with more room"
            ) from error

    def reshape(self, *shape: int) -> Self:
        """The same file as rows of another shape. As for an array, the first length may be -1."""
        reshaped = copy.copy(self)
        reshaped.shape = math.prod(self.shape) // math.prod(shape[1:]), *shape[1:]
        return reshaped

    @property
    def row_bytes(self) -> int:
        return self._dtype.itemsize * math.prod(self.shape[1:])

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: NDArray[np.intp]) -> NDArray[Any]:
        content = np.empty((len(rows), self.row_bytes), np.uint8)
        firsts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)  # of each run of neighbours, which one read serves
        for first, run in zip(firsts, np.split(content, firsts[1:]), strict=False):
            self._file.seek(int(rows[first]) * self.row_bytes)
            self._file.readinto(run.data)
        return content.view(self._dtype).reshape(len(rows), *self.shape[1:])
