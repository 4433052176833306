"""The alarm history: one SQLite file of alarms, their changes and their waveforms, within a budget."""

import json
import sqlite3
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np

from shaftline.errors import InputError
from shaftline.monitor.alarms import Alarm, Change
from shaftline.monitor.reserve import RESERVE_BYTES, Reserve
from shaftline.recording import Channel, Recording

FORMAT_VERSION = 1
FILE_NAME = "alarms.sqlite"
LOG_BYTES = 4 << 20  # of the budget, for the write-ahead log
IN_MEMORY_BYTES = 16 << 20
NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE)

# The exclusive lock keeps out a second monitor, and spares the shared-memory file that a full disk would refuse.
PRAGMAS = """
pragma locking_mode = exclusive; pragma journal_mode = wal; pragma synchronous = full; pragma secure_delete = off;
pragma wal_autocheckpoint = 64; pragma foreign_keys = on; pragma cache_size = -512;
"""
SCHEMA = f"""
begin;
create table alarms (id integer primary key, standing integer not null, alarm text not null);
create table changes (number integer primary key, id integer references alarms on delete cascade, change text not null);
create table waveforms (id integer primary key references alarms on delete cascade, header text not null, samples blob);
create table notes (key text primary key, value text not null);
create index standing_alarms on alarms (standing, id);
create index changes_of_alarms on changes (id);
pragma user_version = {FORMAT_VERSION};
commit;
"""
USED_BYTES = """select (page_count - freelist_count) * page_size
    from pragma_page_count, pragma_freelist_count, pragma_page_size"""
EVICTIONS = (
    """delete from waveforms where id = (
        select id from waveforms join alarms using (id) order by standing, id limit 1)""",
    """delete from alarms where id in (select id from alarms where not standing and id < (select max(id) from alarms)
        and id not in (select id from changes order by number desc limit 1) order by id limit 100)""",
)


class History:
    """Safe to use from any thread. Without a folder it lives in memory."""

    def __init__(self, folder: Path | None, *, budget_bytes: int) -> None:
        self._lock = RLock()
        self._room = budget_bytes - RESERVE_BYTES - LOG_BYTES if folder else IN_MEMORY_BYTES
        self._reserve = None if folder is None else Reserve(folder / "reserve")
        path = ":memory:" if folder is None else folder / FILE_NAME
        try:
            if folder is not None:
                folder.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=1, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{path}: cannot be opened ({error}); choose another folder") from error
        try:
            self._open(str(path))
        except BaseException:
            self._db.close()
            raise

    def _open(self, path: str) -> None:
        try:
            self._write(lambda: self._db.executescript(PRAGMAS))
            [(version,)] = self._rows("pragma user_version")
            if version > FORMAT_VERSION:
                raise InputError(f"{path}: is of format {version}, newer than this shaftline reads; upgrade shaftline")
            if not version:
                self._write(lambda: self._db.executescript(SCHEMA))
            self.identity = self.note("identity")
            if not self.identity:
                self.identity = uuid.uuid4().hex
                self.save([], [], {"identity": self.identity})
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise InputError(f"{path}: is in use by another monitor; stop that, or choose another folder") from None
            remedy = "free some disk space" if error.sqlite_errorcode in NO_ROOM else "move it away to start a new one"
            raise InputError(f"{path}: cannot be used as the alarm history ({error}); {remedy}") from error
        self.has_room()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def has_room(self) -> bool:
        """False while alarms are living off the reserve."""
        if self._reserve is not None:
            self._reserve.refill()
        return self._reserve is None or self._reserve.whole

    def save(self, alarms: Sequence[tuple[Alarm, bool]], changes: Sequence[Change], notes: Mapping[str, str]) -> None:
        """All of it reaches the disk, or none does and `sqlite3.Error` is raised. Each alarm is standing or not."""

        def insert() -> None:
            self._db.executemany(
                "insert into alarms values (?, ?, ?) "
                "on conflict (id) do update set standing = excluded.standing, alarm = excluded.alarm",
                [(alarm.id, standing, json.dumps(vars(alarm))) for alarm, standing in alarms],
            )
            rows = [(change["change"], change["id"], json.dumps(change)) for change in changes]
            self._db.executemany("insert or ignore into changes values (?, ?, ?)", rows)
            self._db.executemany("insert or replace into notes values (?, ?)", notes.items())
            self._evict(0)

        self._write(insert)

    def jot(self, key: str, value: str) -> None:
        """A note that does not wait for the disk, so delays no alarm. It outlives a crash, if not a power cut."""
        with self._lock:
            self._db.execute("pragma synchronous = normal")
            try:
                self.save([], [], {key: value})
            finally:
                self._db.execute("pragma synchronous = full")

    def save_waveform(self, alarm_id: int, waveform: Recording) -> None:
        """The oldest waveforms make way for it. On a full disk it is left out: the reserve is for alarms."""
        samples = waveform.samples.astype("<f4").tobytes()
        header = {**asdict(waveform.header), "start_s": waveform.start_s, "gaps": waveform.gaps}
        if not self.has_room():
            return
        with self._lock, self._db:
            if self._evict(len(samples), EVICTIONS[:1]):
                row = (alarm_id, json.dumps(header), samples)
                self._db.execute("insert or replace into waveforms values (?, ?, ?)", row)

    def waveform(self, alarm_id: int) -> Recording | None:
        for text, samples in self._rows("select header, samples from waveforms where id = ?", alarm_id):
            header = json.loads(text)
            channels = [Channel(**channel) for channel in header.pop("channels")]
            return Recording(np.frombuffer(samples, "<f4").reshape(len(channels), -1), channels=channels, **header)
        return None

    def standing(self) -> list[Alarm]:
        return self._alarms("where standing order by id")

    def alarms(self, *, before: int, limit: int) -> list[Alarm]:
        """The newest first."""
        return self._alarms("where id < ? order by id desc limit ?", before, limit)

    def changes(self, *, after: int, limit: int) -> list[Change]:
        rows = self._rows("select change from changes where number > ? order by number limit ?", after, limit)
        return [json.loads(text) for (text,) in rows]

    def last_numbers(self) -> tuple[int, int]:
        """Of the latest alarm, and of the latest change."""
        [(alarm, change)] = self._rows("select (select max(id) from alarms), (select max(number) from changes)")
        return alarm or 0, change or 0

    def note(self, key: str) -> str:
        return next((value for (value,) in self._rows("select value from notes where key = ?", key)), "")

    def _alarms(self, clauses: str, *values: int) -> list[Alarm]:
        return [Alarm(**json.loads(text)) for (text,) in self._rows(f"select alarm from alarms {clauses}", *values)]

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()

    def _write(self, work: Callable[[], object]) -> None:
        with self._lock:
            for slices_left in range(16, -1, -1):  # if half a megabyte does not help, the cause is another
                try:
                    with self._db:
                        work()
                    return
                except sqlite3.Error as error:
                    short_of_room = getattr(error, "sqlite_errorcode", None) in NO_ROOM
                    if not (short_of_room and slices_left and self._reserve and self._reserve.give_slice()):
                        raise

    def _evict(self, wanted_bytes: int, evictions: Sequence[str] = EVICTIONS) -> bool:
        """Make room within the budget: waveforms go first, and then alarms that are over and acknowledged."""
        while self._rows(USED_BYTES)[0][0] + wanted_bytes > self._room:
            if wanted_bytes > self._room or not any(self._db.execute(query).rowcount for query in evictions):
                return False
        return True
