"""CSV and TSV. Small input is parsed on the driver, where any encoding and layout can be read."""

from dataclasses import dataclass, replace

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import Layout
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.inputs.dialect import DELIMITERS, ONE_COLUMN, SAMPLE_BYTES, Dialect, dialect_of
from mftsc_spark.spark.inputs.encoding import decode
from mftsc_spark.spark.inputs.files import Files
from mftsc_spark.spark.inputs.grid import Header, columns_of, header_of, top_rows
from mftsc_spark.spark.inputs.listing import File
from mftsc_spark.spark.inputs.source import Source, frame_of_cells


@dataclass(frozen=True)
class CsvLayout:
    dialect: Dialect
    header: Header

    def recorded(self, rows: Layout, encoding: str) -> Layout:
        delimiter = None if self.dialect.delimiter == ONE_COLUMN else self.dialect.delimiter
        quote, escape = self.dialect.quote, self.dialect.escape
        return rows.but(encoding=encoding, delimiter=delimiter, quote_char=quote, escape_char=escape)


def read_small_csv(files: Files, contents: dict[File, bytes], settings: InputSettings) -> Source:
    tables, layouts, headers = [], [], {}
    for file in files:
        data, encoding = decode(file, contents.pop(file), settings.encoding)
        if layout := layout_of(file, data, settings):
            columns, rows = columns_of(layout.dialect.rows(file, data), layout.header)
            tables.append((file, columns))
            layouts.append(layout.recorded(rows, encoding))
            headers[file] = layout.header.names
    empty = [file for file in files if file not in headers]
    return Source(frame_of_cells(files.spark, tables), layouts, empty, headers=headers)


def layout_of(file: File, data: bytes, settings: InputSettings) -> CsvLayout | None:
    """From the start of a file's UTF-8; None if it is empty."""
    tabs = settings.format == "tsv" or file.suffix in ("tsv", "tab")
    dialect = dialect_of(data, settings.separator or ("\t" if tabs else DELIMITERS), settings)
    top = top_rows(dialect.rows(file, data[: 4 * SAMPLE_BYTES], strict=False), settings)
    header = header_of(file, top, settings)
    if not header:
        return None
    if len(header.names) == 1:
        # With one column, a comma is text; unless the header shows that we missed the delimiter.
        if header.row and not settings.separator and set(header.names[0]) & set(DELIMITERS):
            raise UserError(f"Cannot tell what separates the columns of {file}. Pass --delimiter.")
        return CsvLayout(dialect_of(data, ONE_COLUMN, settings), header)
    after_delimiters = [cell for cell in top[header.row - 1][1:] if cell] if header.row else []
    if after_delimiters and all(cell.startswith(" ") for cell in after_delimiters):
        dialect = replace(dialect, padded=True)
        top = top_rows(dialect.rows(file, data[: 4 * SAMPLE_BYTES], strict=False), settings)
        header = header_of(file, top, settings) or header
    return CsvLayout(dialect, header)
