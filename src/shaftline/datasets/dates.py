"""When recordings were made: from a `date` column in a manifest beside them, or from their names."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from dateutil.parser import parse

from shaftline.datasets.reading import MANIFEST, entry
from shaftline.errors import InputError, warn
from shaftline.files import read_table

DATE_COLUMNS = ("date", "recorded", "datetime", "timestamp", "time")

_YEAR_FIRST = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_./]?(\d\d)[-_./]?(\d\d)(?:[T_ -](\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?\d\d)?)?(?!\d)"
)
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([-_./])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_YEAR_LAST_IN_NAME = re.compile(r"(?<!\d)\d\d([-.])\d\d\1(?:19|20)\d\d(?!\d)")


def recording_dates(files: Sequence[str]) -> list[datetime | None]:
    """None for a file with no date. A file's own time stamp is not used, since copying changes it."""
    paths = [Path(file.partition(" + ")[0]).absolute() for file in files]
    listed = {key: text for folder in {p for path in paths for p in path.parents[:2]} for key, text in _listed(folder)}
    texts = [listed.get(str(path).casefold()) or _in_name(path) for path in paths]
    fields = [(int(m[1]), m[2], int(m[3])) for text in texts if (m := _YEAR_LAST.match(text))]
    day_first = any(first > 12 or mark == "." for first, mark, _ in fields)
    if not day_first and any(a != b for a, _, b in fields) and all(second <= 12 for _, _, second in fields):
        warn("dates such as 03/04/2026 may put the day or the month first, so no trend is drawn; write 2026-04-03")
        return [None] * len(files)
    return [_parsed(text, day_first and bool(_YEAR_LAST.match(text))) for text in texts]


def _listed(folder: Path) -> list[tuple[str, str]]:
    try:
        rows = read_table(entry(folder, MANIFEST), required=["file"])
    except InputError:
        return []
    texts = [next((row[column] for column in DATE_COLUMNS if row.get(column)), "") for row in rows]
    return [
        (str(folder / row["file"].replace("\\", "/")).casefold(), text) for row, text in zip(rows, texts, strict=True)
    ]


def _in_name(path: Path) -> str:
    for name in (path.stem, path.parent.name):
        if match := _YEAR_FIRST.search(name):
            return f"{match[1]}-{match[2]}-{match[3]} {match[4] or 0}:{match[5] or '00'}"
        if match := _YEAR_LAST_IN_NAME.search(name):
            return match[0]
    return ""


def _parsed(text: str, day_first: bool) -> datetime | None:
    """Read against two defaults, which differ wherever the text leaves the date open."""
    try:
        one, other = (parse(text, dayfirst=day_first, default=datetime(2000 + k, k, k)) for k in (1, 2))
    except (ValueError, OverflowError):
        return None
    return None if one != other else one.astimezone(UTC).replace(tzinfo=None) if one.tzinfo else one
