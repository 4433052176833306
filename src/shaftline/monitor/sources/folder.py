"""A folder that a logger drops files into."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from pydantic import Field, PositiveFloat

from shaftline.errors import InputError
from shaftline.files import is_recording, open_source
from shaftline.monitor.fields import Existing
from shaftline.monitor.sources.base import Bookmark, Input, Mishap, Session, Stream, Trouble

Stamp = tuple[int, int, str]  # when a file arrived or last grew and when it was written, in ns, and its name


def from_now() -> str:
    """The bookmark that leaves out every file that is there already."""
    return json.dumps([time.time_ns()])


class Folder(Input):
    """Each file is judged once, in order of arrival, and left where it is."""

    kind: str = "folder"
    folder: Existing
    pattern: str = Field("*", pattern=r"^[^/\\]")
    rate_hz: PositiveFloat | None = None
    channels: str | tuple[str, ...] | None = None
    settle_s: float = Field(2.0, ge=0.05)
    """A file is whole once it has not changed for this long."""
    contiguous: bool = False
    """Each file goes on where the last ended, without a lost sample."""
    stall_s: float = Field(default=600.0, ge=0.1)

    clocked: ClassVar[bool] = False

    def prepare(self, name: str) -> None:
        if not self.folder.is_dir():
            raise InputError(f"{self.folder}: is no folder; to play one file, use kind = 'replay'")

    def stream(self, session: Session) -> Stream:
        mark = tuple(json.loads(session.bookmark or "[]"))
        done = {stamp[1:] for stamp in self._stamps() if stamp <= mark}
        first_seen: dict[Stamp, float] = {}
        while not session.stop.is_set():
            self.prepare(session.name)
            stamps, now = sorted(self._stamps()), time.monotonic()
            done &= {stamp[1:] for stamp in stamps}
            first_seen = {stamp: first_seen.get(stamp, now) for stamp in stamps if stamp[1:] not in done}
            for stamp, since in first_seen.items():
                if now - since >= self.settle_s:
                    yield from self._read(self.folder / stamp[2])
                    done.add(stamp[1:])
                    yield Bookmark(json.dumps(stamp))
            session.stop.wait(self.settle_s / 2)

    def _stamps(self) -> Iterator[Stamp]:
        for path in self.folder.glob(self.pattern):
            with suppress(FileNotFoundError):  # the logger has just moved it
                if is_recording(path) and path.is_file():
                    facts = path.stat()
                    arrived = max(facts.st_ctime_ns, facts.st_mtime_ns)  # a copy may keep its old time of writing
                    yield arrived, facts.st_mtime_ns, str(path.relative_to(self.folder))

    def _read(self, path: Path) -> Stream:
        try:
            source = open_source(path, rate_hz=self.rate_hz, channels=self.channels)
            yield source.header
            for number, block in enumerate(source.blocks()):
                yield block if number or self.contiguous else replace(block, after_gap=True)
        except Exception as error:  # or one odd file would be tried for ever, and bar the rest
            yield Trouble(Mishap.FAILED, str(error))
