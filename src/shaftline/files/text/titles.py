"""Names, units and facts, from whatever stands above and beside the block of numbers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, takewhile
from typing import NamedTuple

from shaftline.channels.units import described, factor, is_unit
from shaftline.files.columns import is_time_title
from shaftline.files.facts import Facts, meaning
from shaftline.files.text.cells import BLANK, CLOCK, NUMBER, SEPARATORS, TEXT, kinds, split
from shaftline.files.text.layout import Layout
from shaftline.recording import Channel

_SIDE_NOTE_LINES = 40
_HEADER_LINES = 2000
_ASSIGNMENT = re.compile(r"([^\W\d][^:=,;\t]{0,40}?)\s*[:=][\s,;]*([^=;\t]*?)\s*(?=[;\t]|,(?!\d)|\s\w+\s*[=:]|$)")
_DATE = re.compile(r"\d+([./-])\w+\1\d+")
_NOT_CHANNELS = re.compile(r"comments?|notes?|remarks?|events?", re.IGNORECASE)


class Titled(NamedTuple):
    layout: Layout
    channels: list[Channel]  # one for each of the layout's columns
    facts: Facts


def read_titles(lines: list[str], layout: Layout, decimal: str) -> Titled:
    layout, numbering = _after_numbered_header(lines, layout)
    above = [line for line in lines[: layout.first_line][-_HEADER_LINES:] if kinds(line, layout.separator).strip(BLANK)]
    names, units = (_legend(above, numbering, layout), []) if numbering else _title_rows(above, layout)
    layout = _with_late_columns(lines, names, layout)
    beside = lines[layout.first_line :][:_SIDE_NOTE_LINES] if layout.columns[0] > 1 else []
    pairs = [*_over_and_under(names, units, layout), *header_pairs([*above, *beside], layout, skip=names)]
    facts = Facts(pairs, decimal)
    titles = [_cell(names, k) for k in layout.columns]
    if not any(titles):
        titles = _spread(facts.texts["name"], layout.columns, titles)
    unit_cells = [_cell(units, k).strip("()[] ") for k in layout.columns]
    is_axis = [
        is_time_title(title) or bool(factor(unit, "s")) or layout.pattern[k] == CLOCK
        for k, title, unit in zip(layout.columns, titles, unit_cells, strict=True)
    ]
    if not any(unit for unit, axis in zip(unit_cells, is_axis, strict=True) if not axis and unit.lower() != "value"):
        unit_cells = _spread(facts.texts["unit"], layout.columns, unit_cells, is_axis)
    channels = [described(_unescaped(title), _unit(unit)) for title, unit in zip(titles, unit_cells, strict=True)]
    channels = [
        replace(channel, name=channel.name or "time", unit="s") if layout.pattern[k] == CLOCK else channel
        for k, channel in zip(layout.columns, channels, strict=True)
    ]
    return Titled(layout, channels, facts)


def header_pairs(lines: list[str], layout: Layout, skip: list[str] | None = None) -> Iterator[tuple[str, str]]:
    """Every `key, value, value` and `key: value` that means something."""
    for line in lines:
        cells = split(line, layout.separator)
        if skip and cells[layout.columns[0] :] == skip[layout.columns[0] :]:
            cells = cells[: layout.columns[0]] if layout.columns[0] > 1 else []
        yield from ((key, value.strip('", ')) for key, value in _ASSIGNMENT.findall(line[:2000].replace('"', "")))
        if layout.separator in " \t" and (spaced := re.fullmatch(r"\W*([^\d:=\t]+?) +(\d[^\t]*)", line.strip())):
            yield spaced[1], spaced[2]
        for at, key in enumerate(cells[:-1]):
            if (at and cells[at - 1] and key != cells[0]) or not meaning(key)[0]:
                continue
            # Settings beside the samples have one value; a row above them may have one for each channel.
            is_side_note = layout.columns[0] > 1 and at + 1 not in layout.columns
            values = cells[at + 1 : at + 2] if is_side_note else cells[at + 1 :]
            values = values[: max(layout.columns[-1] - at, 1)] if layout.is_indented else _until_a_key(values)
            unit = _cell(cells, at + 2)
            if meaning(key)[0] in ("rate", "step", "start") and (factor(unit, "s") or factor(unit, "Hz")):
                values = [f"{cells[at + 1]} {unit}"]
            elif layout.separator == "," and len(values) == 2 and re.fullmatch(r"\d{3}( ?\D*)", values[1]):
                values = values if values[0] == values[1] else ["".join(values)]  # 10,000 Hz
            yield from ((key, re.sub(r"^[A-Za-z]+\d+:", "", value)) for value in values)


def _title_rows(above: list[str], layout: Layout) -> tuple[list[str], list[str]]:
    """The rows of names and of units, from the full rows of text that stand right above the block."""
    stack: list[list[str]] = []
    is_apart = False  # with other rows between, only a row that begins with the time's title is believed
    for line in reversed(above[-8:]):
        cells = _title_cells(line, layout)
        if _is_title_row(cells, layout) and (stack or not is_apart or is_time_title(_cell(cells, layout.columns[0]))):
            stack.append(cells)
        elif stack:
            break
        else:
            is_apart |= not line.startswith("#") and sum(map(bool, cells)) > 1
    # A row that says the same of every channel, and is not their unit, names none of them.
    if len(stack) > 2 and not _is_units(stack[0], layout) and len(set(filter(None, stack[0]))) == 1:
        stack = stack[1:]
    nearest, upper = [*stack, [], []][:2]
    if nearest and layout.columns[0] < 2 and meaning(nearest[0])[0] == "unit":
        return upper, ["", *nearest[1:]]
    if nearest and _is_units(nearest, layout) and (upper or _is_only_units(nearest, layout)):
        return upper, nearest
    return nearest, []


def _is_title_row(cells: list[str], layout: Layout) -> bool:
    own = [_cell(cells, k) for k in layout.columns]
    key = meaning(cells[0])[0] if layout.columns[0] < 2 else ""
    if key == "time_unit" or (layout.is_indented and cells[0] and key != "name" and not is_time_title(cells[0])):
        return False
    has_values = [kinds(cell, "\t") in (NUMBER, CLOCK) or bool(_DATE.fullmatch(cell)) for cell in own]
    if any(has_values):  # only as the numbers of a scope's channels
        numbers = list(compress(own, has_values))
        is_numbered = all(re.fullmatch(r"\d{1,3}", cell) for cell in numbers) and len(set(numbers)) == len(numbers)
        return is_numbered and not has_values[0] and is_time_title(own[0])
    return 2 * sum(map(bool, own)) > len(own) or (any(own) and all(map(is_unit, filter(None, own))))


def _title_cells(line: str, layout: Layout) -> list[str]:
    """Titles are often split otherwise than the numbers: V(n1,n2) holds a comma, and Time (s) a space."""
    line, width = re.sub(r"^(?:[#%]+|//) *(?=[^\W\d]|\")", "", line), layout.columns[-1] + 1
    cells: list[str] = []
    for cell in split(line, layout.separator):
        is_open = cells and sum(map(cells[-1].count, "([")) > sum(map(cells[-1].count, ")]"))
        if is_open or (cells and layout.separator == " " and re.match(r"[(\[/]", cell) and cells[-1][-1:] not in ")]"):
            cells[-1] += layout.separator + cell
        else:
            cells.append(cell)
    if len(cells) != width and (layout.separator == " " or len(cells) == 1):
        others = [split(line, separator) for separator in SEPARATORS[:-1]] + [re.split(r"\s{2,}", line.strip())]
        if all(re.fullmatch(r"\S{1,4}", word) or is_time_title(word) for word in line.split()):
            others.append(line.split())
        return next((other for other in others if len(other) == width), [line])
    return cells


def _is_units(cells: list[str], layout: Layout) -> bool:
    filled = [cell for k in layout.columns if (cell := _cell(cells, k))]
    known = [is_unit(cell.strip("()[] ")) or cell[0] + cell[-1] in ("()", "[]", "--") for cell in filled]
    first = _cell(cells, layout.columns[0]).strip("()[] ")
    if factor(first, "s") or meaning(cells[0])[0] == "unit":
        return True
    is_lettered = all(len(cell) == 1 for cell in filled) and not all(known)  # U, V, W
    could_be_names = (is_time_title(first) or is_lettered) and len(set(filled)) == len(filled)
    return not could_be_names and 2 * sum(known) > len(known) - (len(known) < 3)


def _is_only_units(cells: list[str], layout: Layout) -> bool:
    """With no names above it, a row such as `s,A,A` or `Second,Volt` still names no channel, but `t,V,W` does."""
    rest = [_cell(cells, k).strip("()[] ") for k in layout.columns[1:]]
    is_timed = factor(_cell(cells, layout.columns[0]).strip("()[] "), "s")
    repeats = len(set(rest)) < len(rest) or bool(is_timed and all(len(cell) > 1 for cell in rest))
    return bool(rest) and repeats and all(is_unit(cell) or cell.lower() == "value" for cell in rest)


def _after_numbered_header(lines: list[str], layout: Layout) -> tuple[Layout, list[str]]:
    """A first row of 1,2,3 or 0,1,2 above rows that are nothing like it only numbers the columns."""
    first, *rest = (split(line, layout.separator) for line in lines[layout.first_line :][:4] if line.strip())
    cells = [_cell(first, k).removesuffix(".0") for k in layout.columns]
    numbers = cells if cells[0] else cells[1:]  # an index column has no title
    if len(numbers) < 2 or not any(numbers == [str(k + base) for k in range(len(numbers))] for base in (0, 1)):
        return layout, []
    above = [line for line in lines[: layout.first_line] if line.strip()]
    is_titled = _title_rows(above, layout)[0]
    could_be_data = _cell(first, layout.columns[-1]).endswith(".0") and not _legend(above, cells, layout)
    if (
        is_titled
        or could_be_data
        or not rest
        or (cells[0] and all(re.fullmatch(r"-?\d*(\.0)?", cell) for row in rest for cell in row))
    ):
        return layout, []
    return replace(layout, first_line=layout.first_line + 1), cells


def _legend(above: list[str], numbering: list[str], layout: Layout) -> list[str]:
    """Names listed elsewhere in the header, each after its column's number."""
    rows = ([cell for cell in split(line, layout.separator) if cell] for line in above)
    legend = {row[0].removesuffix(".0"): row[1] for row in rows if len(row) == 2 and kinds(row[1], "\t") == TEXT}
    by_column = {k: legend.get(number, "") for k, number in zip(layout.columns, numbering, strict=True)}
    return [by_column.get(k, "") for k in range(layout.columns[-1] + 1)] if all(by_column.values()) else []


def _with_late_columns(lines: list[str], names: list[str], layout: Layout) -> Layout:
    """A titled column counts though the usual row leaves it blank, if any row gives it a number."""
    pattern = layout.pattern.ljust(len(names), BLANK)
    blank = [k for k, name in enumerate(names) if name and pattern[k] == BLANK and not _NOT_CHANNELS.fullmatch(name)]
    blank = [k for k in blank if k >= layout.columns[0] and not meaning(names[k])[0]]
    if not blank:
        return layout
    rows = [
        row for row in {kinds(line, layout.separator) for line in lines[layout.first_line :]} if layout.holds_data(row)
    ]
    late = [k for k in blank if {row[k : k + 1] for row in rows} & {NUMBER, TEXT} == {NUMBER}]
    columns = tuple(sorted({*layout.columns, *late}))
    return replace(layout, pattern=layout.pattern.ljust(columns[-1] + 1, BLANK), columns=columns)


def _over_and_under(names: list[str], units: list[str], layout: Layout) -> list[tuple[str, str]]:
    """Settings among the titles, with their values in the row beneath."""
    return [(name, _cell(units, k)) for k, name in enumerate(names) if k not in layout.columns]


def _spread(
    values: list[str], columns: tuple[int, ...], cells: list[str], is_axis: list[bool] | None = None
) -> list[str]:
    """Deal a header's values out to the channels: to all columns, to all but time, or to every second one."""
    count = len(columns)
    channels = [k for k in range(count) if not is_axis[k]] if is_axis else []
    for places in (channels, range(count), range(1, count), range(1, count, 2)):
        if values and len(places) == len(values):
            dealt = dict(zip(places, values, strict=True))
            return [dealt.get(k, cell) for k, cell in enumerate(cells)]
    return cells


def _until_a_key(cells: list[str]) -> list[str]:
    return list(takewhile(lambda cell: not meaning(cell)[0], filter(None, cells)))


def _unit(cell: str) -> str:
    return "" if cell.lower() in ("value", "-", "n/a") else cell


def _unescaped(title: str) -> str:
    return re.sub(r"^'(?=[=+@-])", "", title)


def _cell(cells: list[str], at: int) -> str:
    return cells[at] if at < len(cells) else ""
