"""Saving labelled recordings from a vessel's sources into a data set."""

import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from threading import Event

from shaftline import files
from shaftline.atomic import write_text
from shaftline.channels import select
from shaftline.datasets import read_dataset
from shaftline.datasets.examples import FORMAT_VERSION, VERSION_COLUMN
from shaftline.datasets.reading import MANIFEST
from shaftline.errors import InputError, warn
from shaftline.files.tables import csv_text
from shaftline.monitor.assets.memory import Pieces
from shaftline.monitor.feed import Delivery, Ended, Feed, alike
from shaftline.monitor.fields import blaming
from shaftline.monitor.intake import Intake
from shaftline.monitor.settings import Vessel
from shaftline.monitor.sources.base import Mishap, Session, Trouble
from shaftline.monitor.sources.folder import from_now
from shaftline.recording import Block, Recording

MOST_VALUES = 1 << 27  # half a gigabyte in memory
OWN_COLUMNS = ("file", "label", "recording", "sensor", "origin", "recorded", VERSION_COLUMN)


def record(
    vessel: Vessel,
    folder: Path,
    *,
    label: str,
    duration_s: float,
    sources: Sequence[str] = (),
    channels: str | None = None,
    columns: Mapping[str, str] = {},
    suffix: str = ".npz",
    stopped: Callable[[], bool] = lambda: False,
) -> list[Path]:
    """Add one recording, with a file for each source, to the data set in `folder`. Gives the files.

    If `stopped` turns true, or a source fails, what has come so far is saved.
    """
    names = list(dict.fromkeys(name.lower() for name in sources)) or list(vessel.sources)
    _check(vessel, names, label, duration_s, channels, columns, suffix)
    # A data set that cannot be added to is refused before the recording, not after.
    nearest = next(filter(Path.exists, [folder, *folder.absolute().parents]))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{nearest}: is no folder, or may not be written; choose another with --out")
    _rows_of(folder)
    recordings, trouble = _capture(vessel, names, duration_s, stopped)
    if len(recordings) < len(names):
        raise InputError(f"{trouble or 'stopped before the first sample'}; nothing was recorded")
    recordings = {name: Recording.from_source(select(one, channels)) for name, one in recordings.items()}
    now = datetime.now(UTC)
    stem = f"{now:%Y%m%d-%H%M%S}-{_plain(label)}-{os.urandom(2).hex()}"
    for name, recording in recordings.items():
        if (recording.samples == recording.samples[:, :1]).all():
            raise InputError(f"sources.{name}: every sample is the same; check the sensor, and record again")
    earlier, rows, paths = _rows_of(folder), [], []
    for name, recording in recordings.items():
        sensor = {"sensor": name} if len(names) > 1 else {}
        origin = "simulated" if vessel.sources[name].kind == "simulator" else "recorded"
        marks = {"origin": origin, "recorded": f"{now:%Y-%m-%dT%H:%M:%SZ}", VERSION_COLUMN: FORMAT_VERSION}
        paths.append(_save(recording, folder / ("-".join([stem, *map(_plain, sensor.values())]) + suffix)))
        rows.append({"file": paths[-1].name, "label": label.strip(), "recording": stem, **sensor, **columns, **marks})
    manifest = folder / MANIFEST
    if manifest.exists() and (text := files.read_text(manifest)) != csv_text(earlier):
        write_text(folder / f"{MANIFEST}.{stem}.bak", text)  # a typed one may hold comments, which are not carried over
    write_text(manifest, csv_text([*earlier, *rows]))
    if trouble:
        raise InputError(f"{trouble}; the samples before that are saved in {paths[0]}")
    return paths


def _check(
    vessel: Vessel,
    names: list[str],
    label: str,
    duration_s: float,
    channels: str | None,
    columns: Mapping[str, str],
    suffix: str,
) -> None:
    if not label.strip():
        raise InputError("--label is empty; give the machine's condition, such as healthy")
    if not 0 < duration_s <= 86400:
        raise InputError(f"--duration must be more than 0 and at most 86400 s, got {duration_s:g}")
    if own := [column for column in columns if column in OWN_COLUMNS]:
        raise InputError(f"--column {own[0]} is filled in by the recorder; choose another name")
    if suffix not in (".npz", ".csv", ".wav", ".flac", ".parquet"):
        raise InputError(f"--format must be npz, csv, wav, flac or parquet, got {suffix.lstrip('.')!r}")
    if channels and len(names) > 1:
        raise InputError(f"--channels is for one source; choose with --source from {', '.join(names)}")
    for name in names:
        if name not in vessel.sources:
            raise InputError(f"--source: there is no [sources.{name}]; choose from {', '.join(vessel.sources)}")
        with blaming(f"sources.{name}"):
            if header := vessel.sources[name].prepare(name):
                select(Pieces(header, []), channels)
                longest_s = MOST_VALUES / header.rate_hz / len(header.channels)
                if duration_s > longest_s:
                    raise InputError(f"at most {longest_s:.0f} s of it fit in one recording; make several")


def _capture(
    vessel: Vessel, names: list[str], duration_s: float, stopped: Callable[[], bool]
) -> tuple[dict[str, Recording], str | None]:
    """The recordings, and why they were cut short if they were."""
    stop = Event()
    feeds = [Feed(vessel.sources[name], Session(name, stop, from_now()), fast=True) for name in names]
    taken: dict[str, Pieces] = {}
    left_s, trouble = dict.fromkeys(feeds, duration_s), None
    intake = Intake(feeds, stop)
    try:
        while left_s and not trouble and not stopped():
            stalls = ((feed, stall) for feed in left_s if (stall := feed.stalled(time.monotonic())))
            feed, news = next(stalls, None) or intake.next(0.1) or (feeds[0], None)
            if feed not in left_s:
                continue
            if isinstance(news, Delivery):
                pieces = taken.setdefault(feed.name, Pieces(news.header, []))
                if not alike(pieces.header, news.header):
                    trouble = f"sources.{feed.name}: {news.header.name} has other channels or another rate"
                    break
                samples = news.block.samples[:, : max(round(left_s[feed] * news.header.rate_hz), 1)]
                pieces.pieces.append(Block(samples, news.block.start_s, news.block.after_gap))
                left_s[feed] -= news.duration_s
                if left_s[feed] * news.header.rate_hz < 0.5:
                    del left_s[feed]
            elif isinstance(news, Ended):
                del left_s[feed]
            elif isinstance(news, Trouble) and news.mishap is not Mishap.OVERRUN:  # an overrun is saved as a gap
                trouble = f"sources.{feed.name}: {news.reason}"
    finally:
        intake.close()
    return {name: Recording.from_source(taken[name]) for name in names if name in taken}, trouble


def _save(recording: Recording, path: Path) -> Path:
    """A run cannot be made again, so it is not lost for want of a format that holds its gaps or its channels."""
    try:
        files.write(recording, path)
    except InputError:
        if path.suffix == ".npz":
            raise
        warn(f"{path}: cannot hold this recording, so it is saved as .npz")
        return _save(recording, path.with_suffix(".npz"))
    return path


def _rows_of(folder: Path) -> list[dict[str, str]]:
    """A data set that has a folder a label, and no manifest, must not be hidden by the new one."""
    if (folder / MANIFEST).exists():
        return files.read_table(folder / MANIFEST, required=["file"])
    if not any(files.is_recording(path) for path in folder.rglob("*")):
        return []
    return [{"file": example.name, "label": example.label} for example in read_dataset(folder).examples]


def _plain(text: str) -> str:
    return re.sub(r"[^\w+-]+", "_", text.strip())[:40]
