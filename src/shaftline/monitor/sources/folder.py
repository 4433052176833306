"""A folder that a logger drops files into."""

import json
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from pydantic import Field, PositiveFloat

from shaftline.errors import InputError
from shaftline.files import is_recording, open_source
from shaftline.monitor.fields import Chosen, Existing
from shaftline.monitor.sources.base import Bookmark, Input, Mishap, Session, Stream, Trouble
from shaftline.reports.terminal import printable

Stamp = tuple[int, int, str]  # when a file arrived or last grew and when it was written, in ns, and its name
LOOKING_SHARE = 0.02  # of the time, at most, however many files pile up


def from_now() -> str:
    """The bookmark that leaves out every file that is there already."""
    return json.dumps([time.time_ns()])


class Folder(Input):
    """Each file is judged once, in order of arrival, and left where it is."""

    kind: str = "folder"
    folder: Existing
    pattern: str = Field("*", pattern=r"^[^/\\]")
    rate_hz: PositiveFloat | None = None
    channels: Chosen = None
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
            began_s = time.thread_time()
            stamps, now = sorted(self._stamps()), time.monotonic()
            if stamps:  # a share that is unmounted looks empty, and its files are no news when it returns
                done &= {stamp[1:] for stamp in stamps}
            first_seen = {stamp: first_seen.get(stamp, now) for stamp in stamps if stamp[1:] not in done}
            rest_s = max(self.settle_s / 2, (time.thread_time() - began_s) / LOOKING_SHARE)
            for stamp, since in first_seen.items():
                if now - since >= self.settle_s:
                    yield from self._read(self.folder / stamp[2])
                    done.add(stamp[1:])
                    yield Bookmark(json.dumps(stamp))
            session.stop.wait(rest_s)

    def _stamps(self) -> Iterator[Stamp]:
        for path in self.folder.glob(self.pattern):
            with suppress(FileNotFoundError):  # the logger has just moved it
                if is_recording(path) and stat.S_ISREG((facts := path.stat()).st_mode):
                    arrived = max(facts.st_ctime_ns, facts.st_mtime_ns)  # a copy may keep its old time of writing
                    yield arrived, facts.st_mtime_ns, str(path.relative_to(self.folder))

    def _read(self, path: Path) -> Stream:
        try:
            source = open_source(path, rate_hz=self.rate_hz, channels=self.channels)
            yield replace(source.header, name=printable(source.header.name))  # a file's name need not be Unicode
            for number, block in enumerate(source.blocks()):
                yield block if number or self.contiguous else replace(block, after_gap=True)
        except Exception as error:  # or one odd file would be tried for ever, and bar the rest
            yield Trouble(Mishap.FAILED, printable(str(error)))
