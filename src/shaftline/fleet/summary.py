"""One table for a whole fleet, the worst first, and a page beside it."""

from collections.abc import Sequence
from pathlib import Path

from shaftline.atomic import replacing, write_text
from shaftline.errors import InputError
from shaftline.files.tables import csv_text
from shaftline.findings import Diagnosis
from shaftline.reports.overview import COLUMNS, TITLE, overview_rows, render_overview


def journal_for(summary: Path) -> Path:
    """Where the run keeps its progress. Refuses a name that would replace anything but an earlier summary."""
    if summary.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{summary}: a summary is a .csv or .parquet file; give --summary such a name")
    if summary.exists() and _columns_of(summary) != list(COLUMNS):
        raise InputError(f"{summary}: exists and is no summary; give --summary another name")
    if (page := page_beside(summary)).exists() and not _is_summary_page(page):
        raise InputError(f"{page}: exists, and the summary's page would replace it; give --summary another name")
    return summary.with_name(f".{summary.name}.progress")


def page_beside(summary: Path) -> Path:
    return summary.with_suffix(".html")


def write_summary(diagnoses: Sequence[Diagnosis], summary: Path) -> None:
    """Write the table and its page, and drop the record of progress."""
    journal, rows = journal_for(summary), overview_rows(diagnoses)
    if summary.suffix.lower() == ".csv":
        write_text(summary, csv_text(rows))
    else:
        import pyarrow
        from pyarrow import parquet

        schema = pyarrow.schema(list(COLUMNS.items()))
        with replacing(summary) as scratch:
            parquet.write_table(pyarrow.Table.from_pylist(rows, schema), scratch)
    write_text(page_beside(summary), render_overview(rows))
    journal.unlink(missing_ok=True)


def _is_summary_page(page: Path) -> bool:
    try:
        with page.open("rb") as file:
            return f"<title>{TITLE} ".encode() in file.read(1000)
    except OSError:
        return False


def _columns_of(table: Path) -> list[str]:
    from pyarrow import ArrowException, parquet

    try:
        if table.suffix.lower() == ".parquet":
            return parquet.read_schema(table).names
        with table.open(encoding="utf-8-sig", errors="replace") as file:
            return file.readline(1000).strip().split(",")
    except (OSError, ArrowException):
        return []
