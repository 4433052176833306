"""Small tables of text, as people type them."""

import csv
import io
import re
from collections.abc import Sequence

from shaftline.errors import InputError
from shaftline.files.decoding import PathLike, read_text, reading

_SEPARATORS = ",;\t|"


def read_table(path: PathLike, *, required: Sequence[str] = ()) -> list[dict[str, str]]:
    """The rows of a manifest, keyed by its lower-cased column names.

    The header is the first row that holds every `required` column, or else the first of the widest rows. Blank rows,
    comment lines and repeats of the header are dropped.
    """
    text, wanted = read_text(path), {_key(name) for name in required}
    with reading(path, "a table"):
        tables = [_from_header(_rows(text, separator), wanted) for separator in _SEPARATORS]
    rows = max(tables, key=lambda rows: _width(rows[0][1]) if rows else 0)
    if not rows:
        columns = f" with the columns {', '.join(required)}" if required else ""
        raise InputError(f"{path}: has no header row{columns}; add one above the data")
    keys = [_key(cell) for cell in rows[0][1]]
    if twice := {key for key in keys if key and keys.count(key) > 1}:
        raise InputError(f"{path}: has two columns named {min(twice)!r}; rename or remove one")
    table = []
    for line, cells in rows[1:]:
        if [_key(cell) for cell in cells] == keys or (cells[0].startswith("#") and _width(cells) == 1):
            continue
        if any(cells[len(keys) :]):
            raise InputError(f"{path}: line {line} has more cells than the header; quote any that holds a separator")
        table.append({key: cell for key, cell in zip(keys, cells + [""] * len(keys), strict=False) if key})
    return table


_Rows = list[tuple[int, list[str]]]


def _rows(text: str, separator: str) -> _Rows:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    return [(line, cells) for line, cells in rows if any(cells)]


def _from_header(rows: _Rows, wanted: set[str]) -> _Rows:
    widest = max((_width(cells) for _, cells in rows[:100]), default=0)
    for k, (_, cells) in enumerate(rows[:100]):
        if wanted <= {_key(cell) for cell in cells} and (wanted or _width(cells) == widest):
            return rows[k:]
    return []


def _width(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _key(name: str) -> str:
    return re.sub(r"\s+", " ", name).strip().lower()
