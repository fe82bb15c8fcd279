"""Excel workbooks."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain
from typing import Any

from mftsc_spark.errors import PlatformError, UserError
from mftsc_spark.spark.inputs.column_names import loose
from mftsc_spark.spark.inputs.parsers.grid import batches_under
from mftsc_spark.spark.inputs.parsers.header import TOP_ROWS, Row, find_header, is_filled
from mftsc_spark.spark.inputs.parsers.reading import Batch, Reading

_STORED_BYTES, _UNZIPPED_BYTES = 100_000_000, 1_000_000_000


def parse_workbook(reading: Reading) -> Iterator[Batch]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not use
            yield from _parse(reading)
    except (UserError, PlatformError):
        raise
    except Exception as error:  # damage surfaces as any of a dozen zip, XML and lookup errors
        raise UserError(
            f"{reading.file} is not a readable xlsx workbook ({error}). Save it again."
        ) from error


def _parse(reading: Reading) -> Iterator[Batch]:
    from openpyxl import load_workbook

    if not (data := reading.read(_STORED_BYTES + 1)):
        return
    stored = io.BytesIO(data)
    if (
        len(data) > _STORED_BYTES
        or sum(m.file_size for m in zipfile.ZipFile(stored).infolist()) > _UNZIPPED_BYTES
    ):
        raise UserError(f"{reading.file} is over 100 MB, or unzips to over 1 GB. Save it as CSV.")
    book = load_workbook(stored, read_only=True, data_only=True)
    rows = {sheet.title: _rows(sheet) for sheet in book.worksheets}
    tops = {title: _top(rest, TOP_ROWS + (reading.settings.header_row or 0)) for title, rest in rows.items()}
    title = _choose_sheet(
        reading, tops, [each.title for each in book.worksheets if each.sheet_state == "visible"]
    )
    if header := find_header(reading.file, tops[title], reading.settings):
        reading.note(sheet=title)
        # A note beside the table is in no column, and cannot have split a text as a stray comma does.
        within = (
            row if row in header.rows else row[: len(header.names)] for row in chain(tops[title], rows[title])
        )
        yield from batches_under(header, within, reading)


def _top(rows: Iterator[Row], filled: int) -> list[Row]:
    top = []
    while filled and (row := next(rows, None)) is not None:
        top.append(row)
        filled -= is_filled(row)
    return top


def _choose_sheet(reading: Reading, tops: dict[str, list[Row]], visible: list[str]) -> str:
    """The one asked for, or the only one that holds a table."""
    if sheet := reading.settings.sheet:
        titles = [title for title in tops if loose(title) == loose(sheet)]
    else:
        filled = [title for title in visible if any(map(is_filled, tops[title]))]
        asked = set(map(loose, reading.settings.text))
        naming = [title for title in filled if any(asked <= set(map(loose, row)) for row in tops[title])]
        tables = [title for title in naming if sum(is_filled(row[1:]) for row in tops[title]) > 1]
        titles = tables or naming or filled or list(tops)[:1]
    if len(titles) != 1:
        raise UserError(
            f"Pass --sheet with one of the sheets of {reading.file}: {', '.join(titles or tops)}."
        )
    return titles[0]


def _rows(sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some writers state them wrongly, which would cut the table short
    for cells in sheet.iter_rows():
        row = [unescape(cell.value) if isinstance(cell.value, str) else _as_shown(cell) for cell in cells]
        while row and not row[-1]:
            row.pop()
        yield row


def _as_shown(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case bool(truth):
            return str(truth).upper()
        case int(number) | float(number) if float(number).is_integer():
            zero_padded = re.fullmatch("0+", cell.number_format or "")
            return str(int(number)).zfill(len(zero_padded[0]) if zero_padded else 0)
        case datetime.datetime() as moment:
            return moment.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell.value)
