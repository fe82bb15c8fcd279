"""CSV too large for the driver. Spark parses it, once a scan has shown that its quotes are sound."""

from collections import defaultdict
from functools import reduce
from operator import or_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import Layout
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.columns import UNREADABLE
from mftsc_spark.spark.inputs.column_names import column, loose
from mftsc_spark.spark.inputs.csv_survey import Survey, survey_lines
from mftsc_spark.spark.inputs.delimited import CsvLayout, layout_of
from mftsc_spark.spark.inputs.dialect import Dialect, literal
from mftsc_spark.spark.inputs.encoding import encoding_of, to_utf8
from mftsc_spark.spark.inputs.files import Files, strings, union
from mftsc_spark.spark.inputs.listing import File
from mftsc_spark.spark.inputs.source import Source

_RAW = "_mftsc_raw"
_BYTES = "ISO-8859-1"  # a character for each byte: Spark's own decoding would hide invalid UTF-8
_CP1252 = bytes(byte for byte in range(0x80, 0xA0) if bytes([byte]).decode("cp1252", "ignore"))


def read_large_csv(files: Files, settings: InputSettings) -> Source:
    alike: dict[tuple[Dialect, tuple[str, ...], str], list[File]] = defaultdict(list)
    layouts, spellings = {}, dict[str, str]()
    for file in files:
        head = files.head(file)
        encoding = encoding_of(file, head, settings.encoding)
        if encoding not in ("utf-8", "cp1252", "iso8859-1"):
            raise UserError(f"{file} is in {encoding}. Input this large must be UTF-8: convert it.")
        if layout := layout_of(file, to_utf8(file, head, encoding), settings):
            if layout.header.row > 1 or not layout.dialect.delimiter.isascii():
                raise UserError(
                    f"Edit {file}: input this large needs its header on the first line, "
                    "and an ASCII delimiter."
                )
            names = tuple(spellings.setdefault(loose(name), name) for name in layout.header.names)
            alike[layout.dialect, names, encoding].append(file)
            layouts[file] = layout
    if not layouts:
        raise UserError(f"The input has no rows: {file}.")

    frames, records, splittable = [], [], True
    for (dialect, names, encoding), group in alike.items():
        layout, survey = layouts[group[0]], survey_lines(files.only(group), dialect)
        frames.append(_parse(files.only(group), layout, names, encoding, survey))
        records.append(layout.recorded(Layout(empty_rows=survey.empty_rows), encoding))
        splittable &= not survey.multi_line
    frame, spread_to = files.balance(union(frames), None if splittable else 1)
    empty = [file for file in files if file not in layouts]
    headers = {file: layout.header.names for file, layout in layouts.items()}
    return Source(frame, records, empty, spread_to, worth_caching=bool(spread_to), headers=headers)


def _parse(
    files: Files, layout: CsvLayout, names: tuple[str, ...], encoding: str, survey: Survey
) -> DataFrame:
    dialect, plain = layout.dialect, encoding == "utf-8" and not survey.invalid_utf8
    partitions = [key for key in files.partition_keys if loose(key) not in map(loose, names)]
    frame = files.load(
        "csv",
        strings([*names, _RAW, *partitions]),
        header=bool(layout.header.row),
        sep=dialect.delimiter,
        quote=dialect.quote or "",
        escape=dialect.escape or dialect.quote or "",
        ignoreLeadingWhiteSpace=dialect.padded,
        multiLine=survey.multi_line,
        encoding="UTF-8" if plain else _BYTES,
        columnNameOfCorruptRecord=_RAW,
    )
    delimiter = literal(dialect.delimiter)
    overflows = F.col(_RAW).rlike(rf'\A(?:{dialect.field}{delimiter}){{{len(names)}}}[\s"{delimiter}]*+\S')
    overflows = F.coalesce(overflows, F.lit(False))
    filled = reduce(or_, (F.btrim(column(name), F.lit(" \t\r\n")) != "" for name in names))
    return frame.where(filled | overflows).select(
        *((column(name) if plain else _decoded(column(name), encoding)).alias(name) for name in names),
        *map(column, partitions),
        overflows.alias(UNREADABLE),
    )


def _decoded(cell: Column, encoding: str) -> Column:
    if encoding == "cp1252":
        return F.translate(cell, _CP1252.decode(_BYTES), _CP1252.decode("cp1252"))
    return F.encode(cell, _BYTES).cast("string") if encoding == "utf-8" else cell
