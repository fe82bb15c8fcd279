"""Excel workbooks. They are parsed on the driver: a workbook cannot be split."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain
from typing import Any

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import Layout
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.inputs.column_names import loose
from mftsc_spark.spark.inputs.files import SMALL_BYTES, Files
from mftsc_spark.spark.inputs.grid import Header, Row, columns_of, header_of, is_empty, top_rows
from mftsc_spark.spark.inputs.listing import File
from mftsc_spark.spark.inputs.source import Cells, Source, frame_of_cells

_UNZIPPED_BYTES = 1_000_000_000


def read_workbooks(files: Files, settings: InputSettings) -> Source:
    contents = files.contents()
    if contents is None:
        raise UserError(f"The workbooks exceed {SMALL_BYTES // 10**6} MB. Save them as CSV.")
    tables, layouts, headers = [], [], {}
    for file, data in contents.items():
        try:
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not use
                columns, header, layout = _read(file, data, settings)
        except UserError:
            raise
        except Exception as error:  # damage surfaces as any of a dozen zip, XML and lookup errors
            raise UserError(f"{file} is not a readable xlsx workbook ({error}). Save it again.") from error
        tables.append((file, columns))
        layouts.append(layout)
        headers[file] = header.names
    return Source(frame_of_cells(files.spark, tables), layouts, headers=headers)


def _read(file: File, data: bytes, settings: InputSettings) -> tuple[Cells, Header, Layout]:
    from openpyxl import load_workbook

    if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > _UNZIPPED_BYTES:
        raise UserError(f"{file} unzips to over {_UNZIPPED_BYTES // 10**9} GB. Save it as CSV.")
    book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    rows = {sheet.title: _rows(sheet) for sheet in book.worksheets}
    tops = {title: top_rows(rest, settings) for title, rest in rows.items()}
    visible = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    title = _choose_sheet(file, tops, visible, settings)
    header = header_of(file, tops[title], settings)
    if not header:
        raise UserError(f"The input has no rows: sheet '{title}' of {file}.")
    # A note beside the table is in no column, and cannot have split a text as a stray comma does.
    width = len(header.names)
    columns, layout = columns_of((row[:width] for row in chain(tops[title], rows[title])), header)
    return columns, header, layout.but(sheet=title)


def _choose_sheet(file: File, tops: dict[str, list[Row]], visible: list[str], settings: InputSettings) -> str:
    """The one asked for, or the only one that holds a table."""
    if settings.sheet:
        titles = [title for title in tops if loose(title) == loose(settings.sheet)]
    else:
        filled = [title for title in visible if not all(map(is_empty, tops[title]))]
        asked = set(map(loose, settings.text))
        naming = [title for title in filled if any(asked <= set(map(loose, row)) for row in tops[title])]
        tables = [title for title in naming if sum(not is_empty(row[1:]) for row in tops[title]) > 1]
        titles = tables or naming or filled or list(tops)[:1]
    if len(titles) != 1:
        raise UserError(f"Pass --sheet with one of the sheets of {file}: {', '.join(titles or tops)}.")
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
