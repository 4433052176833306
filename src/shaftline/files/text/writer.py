"""Writing CSV."""

import csv
import re
from pathlib import Path

import pyarrow.csv

from shaftline.channels.units import described
from shaftline.files.arrow import batches
from shaftline.recording import Channel, Source


def write(source: Source, path: Path) -> None:
    # Bare times that rise by one would read back as sample numbers.
    titles = ["time / s" if source.header.rate_hz == 1 else "time", *map(_title, source.header.channels)]
    with path.open("w", encoding="utf-8", newline="") as text:
        csv.writer(text, lineterminator="\n").writerow(titles)
    with path.open("ab") as file:
        for batch in batches(source, titles):
            pyarrow.csv.write_csv(batch, file, pyarrow.csv.WriteOptions(include_header=False))


def _title(channel: Channel) -> str:
    title = f"{channel.name} / {channel.unit}"
    is_plain_phase = re.fullmatch("i[abcxyz] / A", title)
    if is_plain_phase or described(title) != channel or described(channel.name) == channel:
        title = channel.name
    return f"'{title}" if title.startswith(("=", "+", "-", "@")) else title  # a spreadsheet would run it
