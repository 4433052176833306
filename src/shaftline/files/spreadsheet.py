"""Spreadsheets. Each sheet is laid out as text, for the same finder that reads CSV."""

import io
import zipfile
from dataclasses import replace
from datetime import timedelta
from functools import partial

from python_calamine import CalamineWorkbook

from shaftline.files.decoding import refuse_larger
from shaftline.files.stored import Stored
from shaftline.files.text.reader import read_lines

LIMIT_BYTES = 512 << 20  # unpacked: a million rows of a dozen columns

_FEWEST_ROWS = 16


def read(path: str) -> Stored:
    size = 0
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    refuse_larger(path, LIMIT_BYTES, "a spreadsheet, unpacked", "save it as CSV, which streams", size=size)
    with CalamineWorkbook.from_path(path) as book:
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    longest = max(map(len, sheets.values()), default=0)
    groups = []
    for name, rows in sheets.items():
        if len(rows) >= min(longest, max(_FEWEST_ROWS, longest // 20)):  # not a sheet of notes or settings
            text = "".join("\t".join(map(_text, row)) + "\n" for row in rows)
            stored = read_lines(path, partial(io.BytesIO, text.encode()))
            groups += [replace(group, name=name) for group in stored.groups] if stored else []
    return Stored("spreadsheet", groups)


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return " ".join(str(cell).replace('"', "").split())
