"""From the rows of a CSV file or a sheet to named columns: the header, empty rows and ragged rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from statistics import median_high

import pyarrow as pa
import pyarrow.compute as pc

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import Layout
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.columns import UNREADABLE
from mftsc_spark.spark.inputs.column_names import distinct_names, loose, suggests_id, suggests_text

TOP_ROWS = 100  # the header is sought among these
_CHUNK_ROWS = 10_000
_NUMBER_OR_DATE = re.compile(r"\s*[-+]?\d[\d\s.,:/TZ+-]*")

Row = list[str]


@dataclass(frozen=True)
class Header:
    names: list[str]
    row: int  # counted from 1; 0 if the file has none


def is_empty(row: Row) -> bool:
    return not "".join(row).strip()


def top_rows(rows: Iterator[Row], settings: InputSettings) -> list[Row]:
    """Takes the first rows, with as many empty ones as come among them."""
    top, filled = [], 0
    for row in rows:
        top.append(row)
        filled += not is_empty(row)
        if filled == TOP_ROWS + (settings.header_row or 0):
            break
    return top


def header_of(where: object, top: list[Row], settings: InputSettings) -> Header | None:
    """None if every row is empty."""
    rows = {number: row for number, row in enumerate(top, 1) if not is_empty(row)}
    if not rows:
        return None
    if any("\0" in cell for cell in next(iter(rows.values()))[:1]):
        raise UserError(f"{where} is not text, or is in another encoding. Pass --format or --encoding.")
    number = _find(where, rows, settings) if settings.header_row is None else settings.header_row
    if number and number not in rows:
        raise UserError(f"Row {number} of {where} is empty. Pass another --header-row.")
    cells = rows[number] if number else [""] * max(map(len, rows.values()))
    names = (cell.encode("utf-8", "replace").decode().strip() for cell in cells)
    named = (name or f"column_{at}" for at, name in enumerate(names, 1))
    return Header(distinct_names([UNREADABLE, *named])[1:], number)


def _find(where: object, rows: dict[int, Row], settings: InputSettings) -> int:
    """The first row as wide as the table, unless names show that a row near it is the header."""
    filled = {number: [cell for cell in row if cell.strip()] for number, row in rows.items()}
    width = median_high([len(cells) for cells in filled.values()][len(filled) // 2 :])
    # A table of pandas or R leaves its first column unnamed.
    wide = [n for n, cells in filled.items() if len(cells) + (not rows[n][0].strip()) >= width]
    asked = set(map(loose, settings.text))
    if asked and (naming := [number for number in (*wide, *rows) if asked <= set(map(loose, rows[number]))]):
        return naming[0]
    first = wide[0]
    familiar = {
        n: sum(suggests_id(cell) or suggests_text(cell) for cell in filled[n]) for n in list(rows)[:12]
    }
    for number, count in familiar.items():
        after_gap = number > 1 and number - 1 not in rows and number in wide
        stands_out = after_gap or count == len(filled[number]) or len(filled[number]) > len(rows[first])
        if count and stands_out and not familiar.get(first):
            return number
    below = [row for number, row in rows.items() if number > first]
    if not _could_be_names(rows[first], below, bool(familiar.get(first))):
        raise UserError(
            f"Row {first} of {where} does not look like column names. Pass --header-row 0 if there are "
            "none, or --header-row with the number of their row."
        )
    return first


def _could_be_names(row: Row, below: list[Row], familiar: bool) -> bool:
    """A wrong yes would lose a row."""
    numbers = sum(bool(_NUMBER_OR_DATE.fullmatch(cell)) for cell in row)
    if familiar and not _NUMBER_OR_DATE.fullmatch(row[0]):
        return True
    values = [[other[at] for other in below if "".join(other[at : at + 1]).strip()] for at in range(len(row))]
    if numbers or any(cell in under for cell, under in zip(row, values, strict=True)):
        return False
    heads_numbers = any(under and all(map(_NUMBER_OR_DATE.fullmatch, under)) for under in values)
    return heads_numbers or all(len(cell.split()) <= 3 and len(cell) <= 40 for cell in row)


def _as_bytes(cells: Sequence[str]) -> pa.Array:
    try:
        array = pa.array(cells, pa.binary())
    except UnicodeEncodeError:  # the surrogates that stand for invalid UTF-8
        array = pa.array([cell.encode("utf-8", "surrogateescape") for cell in cells], pa.binary())
    return pc.if_else(pc.equal(array, b""), None, array)


def columns_of(rows: Iterable[Row], header: Header) -> tuple[dict[str, pa.ChunkedArray], Layout]:
    """The cells under the header, as bytes, and the rows passed over.

    A short row is padded. A row with more cells than the header is unreadable, since its text may be split.
    """
    rows, width = iter(rows), len(header.names)
    above = sum(not is_empty(row) for row in list(islice(rows, header.row))[:-1])
    chunks: dict[str, list[pa.Array]] = {name: [] for name in (*header.names, UNREADABLE)}
    empty = 0
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        kept = [row for row in chunk if not is_empty(row)]
        empty += len(chunk) - len(kept)
        columns = chain(zip_longest(*kept, fillvalue=""), [[""] * len(kept)] * width)
        for name, cells in zip(header.names, columns, strict=False):
            chunks[name].append(_as_bytes(cells))
        overflow = [None if len(row) <= width or is_empty(row[width:]) else b"" for row in kept]
        chunks[UNREADABLE].append(pa.array(overflow, pa.binary()))
    table = {name: pa.chunked_array(parts, pa.binary()) for name, parts in chunks.items()}
    return table, Layout(title_rows=above, empty_rows=empty)
