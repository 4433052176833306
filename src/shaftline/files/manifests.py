"""Small tables of text, as people type them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence

from shaftline.errors import InputError
from shaftline.files.decoding import PathLike, read_text, reading

_SEPARATORS = ",;\t|"
_OTHER_NAMES = {
    "file": re.compile(r"(?:(?:audio|wav|csv|data)[ _-]?)?(?:f(?:ile)?[ _-]?(?:name|path)s?|files?|paths?)"),
    "label": re.compile(r"(?:label|class|fault)(?:e?s|[ _-]?(?:name|label|type))?|category|condition"),
}


def read_table(path: PathLike, *, required: Sequence[str] = ()) -> list[dict[str, str]]:
    """The rows of a manifest, keyed by its lower-cased column names. `Filename` and `Class` become file and label.

    The header is the first row that holds every `required` column, or else the first of the widest rows. Blank rows,
    comment lines and repeats of the header are dropped.
    """
    text, wanted = read_text(path), set(required)
    with reading(path, "a table"):
        tables = [_from_header(_rows(text, separator), wanted) for separator in _SEPARATORS]
    rows = max(tables, key=lambda rows: _width(rows[0][1]) if rows else 0)
    if not rows:
        columns = f" with the columns {', '.join(required)}" if required else ""
        raise InputError(f"{path}: has no header row{columns}; add one above the data")
    titles = rows[0][1]
    keys = _keys(titles)
    if twice := next((key for key, count in Counter(keys).items() if key and count > 1), None):
        both = " and ".join(repr(title) for title, key in zip(titles, keys, strict=True) if key == twice)
        raise InputError(f"{path}: its columns {both} both mean {twice!r}; give that name to one alone")
    table = []
    for line, cells in rows[1:]:
        if _keys(cells) == keys or (cells[0].startswith("#") and _width(cells) == 1):
            continue
        if any(cells[len(keys) :]):
            raise InputError(f"{path}: line {line} has more cells than the header; quote any that holds a separator")
        table.append({key: cell for key, cell in zip(keys, cells + [""] * len(keys), strict=False) if key})
    return table


_Rows = list[tuple[int, list[str]]]


def _rows(text: str, separator: str) -> _Rows:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = [(reader.line_num, [cell.rstrip("\0").strip() for cell in row]) for row in reader]
    return [(line, cells) for line, cells in rows if any(cells)]


def _from_header(rows: _Rows, wanted: set[str]) -> _Rows:
    widest = max((_width(cells) for _, cells in rows[:100]), default=0)
    for k, (_, cells) in enumerate(rows[:100]):
        if wanted <= set(_keys(cells)) and (wanted or _width(cells) == widest):
            return rows[k:]
    return []


def _width(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _keys(titles: list[str]) -> list[str]:
    keys = [" ".join(title.lower().split()) for title in titles]
    for name, others in _OTHER_NAMES.items():
        if name not in keys:
            keys = [name if others.fullmatch(key) else key for key in keys]
    return keys
