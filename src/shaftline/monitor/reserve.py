"""Disk space held back for the day that something else fills the disk."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

RESERVE_BYTES = 8 << 20
SLICE_BYTES = 32 << 10  # about two commits; space given up all at once would go to whatever filled the disk


class Reserve:
    def __init__(self, path: Path) -> None:
        self._path = path

    @property
    def whole(self) -> bool:
        return self._size >= RESERVE_BYTES

    @property
    def _size(self) -> int:
        return self._path.stat().st_size if self._path.exists() else 0

    def refill(self) -> None:
        with suppress(OSError):
            if not self.whole and shutil.disk_usage(self._path.parent).free > 2 * RESERVE_BYTES:
                with self._path.open("ab") as file:
                    file.write(os.urandom(RESERVE_BYTES - self._size))  # zeros take no room on some file systems

    def give_slice(self) -> bool:
        """False if there is none to give."""
        with suppress(OSError):
            if size := self._size:
                os.truncate(self._path, max(size - SLICE_BYTES, 0))
                return True
        return False
