"""JSON Lines and JSON arrays. A broken line is an unreadable row; a broken array is a corrupt file."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, StructField, StructType

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import Layout
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.columns import UNREADABLE
from mftsc_spark.spark.inputs.column_names import column, loose, suggests_text
from mftsc_spark.spark.inputs.encoding import decode, require_utf8
from mftsc_spark.spark.inputs.files import LINE, Files, is_invalid_utf8, setting, union
from mftsc_spark.spark.inputs.listing import File
from mftsc_spark.spark.inputs.source import Source, frame_of_cells

_RECORD, _CORRUPT = "_mftsc_record", "_mftsc_corrupt"
_OPTIONS = {"allowUnquotedControlChars": "true", "allowComments": "true"}
_SPANS_LINES = re.compile(rb"\s*(\[|\{[ \t]*[\r\n])")
_NO_RECORD = r"\A\s*+(//.*|```\w*\s*)?\z"  # blank, a comment, or the fence of a pasted snippet
_GAP = re.compile(r"\s*")


def read_json(files: Files, settings: InputSettings) -> Source:
    if (contents := files.contents()) is not None:
        tables, layouts = [], []
        for file in files:
            data, encoding = decode(file, contents.pop(file), settings.encoding)
            tables.append((file, {LINE: _as_lines(file, data, settings)}))
            layouts.append(Layout(encoding=encoding))
        empty = [file for file, cells in tables if not cells[LINE]]
        return Source(_parse_lines(frame_of_cells(files.spark, tables)), layouts, empty)

    # Many files come from one writer, so a sample speaks for the rest.
    heads = {file: files.head(file) for file in files.some_sizes}
    for file, head in heads.items():
        require_utf8(file, head, settings.encoding)
    arrays = [file for file, head in heads.items() if _SPANS_LINES.match(head.removeprefix(b"\xef\xbb\xbf"))]
    arrays = files.chosen if len(arrays) == len(heads) else arrays
    frames = [files.only(arrays).infer("json", multiLine=True, mode="FAILFAST", **_OPTIONS)] if arrays else []
    if len(arrays) < len(files):
        frames.append(_parse_lines(files.only([file for file in files if file not in arrays]).lines()))
    frame, spread_to = files.balance(union(frames), 1 if arrays else None)
    return Source(frame, [Layout(encoding="utf-8")], (), spread_to, worth_caching=bool(spread_to))


def _as_lines(file: File, data: bytes, settings: InputSettings) -> list[bytes]:
    one_object = file.suffix == "json" and re.fullmatch(rb"\s*+\{[^\r\n]*+\s*+", data)
    if not (one_object or _SPANS_LINES.match(data)):
        return data.splitlines()
    try:
        values = list(_values(data.decode("utf-8", "surrogateescape")))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{file} is not valid JSON ({error}). Repair it.") from error
    is_list_a_row = len(values) > 1 and not any(
        isinstance(item, dict) for each in values for item in _records(each, settings)
    )
    records = (
        values if is_list_a_row else [record for value in values for record in _records(value, settings)]
    )
    objects = ({"text": record} if isinstance(record, str | list) else record for record in records)
    return [json.dumps(each, ensure_ascii=False).encode("utf-8", "surrogatepass") for each in objects]


def _values(text: str) -> Iterator[Any]:
    """One after another, as jq writes them."""
    decoder, position = json.JSONDecoder(strict=False), 0
    while (gap := _GAP.match(text, position)) and gap.end() < len(text):
        value, position = decoder.raw_decode(text, gap.end())
        yield value


def _records(value: Any, settings: InputSettings) -> list[Any]:
    """An array's items; those of an API's wrapper, such as {"tickets": [...]}; or the value itself."""
    if isinstance(value, dict):
        asked = {loose(name).partition(".")[0] for name in settings.text}
        is_record = any(
            loose(key) in asked or (suggests_text(key) and isinstance(item, str))
            for key, item in value.items()
        )
        tables = [
            item for item in value.values() if isinstance(item, list) and item and isinstance(item[0], dict)
        ]
        if len(tables) == 1 and not is_record:
            return tables[0]
    return value if isinstance(value, list) else [value]


def _parse_lines(lines: DataFrame) -> DataFrame:
    """Exactly one row for each line. Spark's own reader drops whatever follows a line's first value."""
    line = F.col(LINE)
    lines = lines.where(line.startswith("{") | ~line.rlike(_NO_RECORD))
    schema = _infer_schema(lines.select(LINE))
    # In brackets, anything after the first value is an error or a second item.
    bare = F.when(F.rtrim(line).endswith(","), F.regexp_replace(line, r", *\z", "")).otherwise(line)
    parsed = F.from_json(F.concat(F.lit("["), bare, F.lit("]")), ArrayType(schema), _OPTIONS)

    # Keys that differ only in case are one column, and Spark can tell them apart only by position.
    numbered = StructType([StructField(str(at), field.dataType) for at, field in enumerate(schema)])
    record = F.when(F.size(_RECORD) == 1, F.col(_RECORD)[0].cast(numbered))
    spellings = defaultdict(list)
    for field, twin in zip(schema, numbered, strict=True):
        spellings[loose(field.name)].append((field.name, twin))
    return lines.withColumn(_RECORD, parsed).select(
        *(_first_of(record, [twin for _, twin in pairs]).alias(pairs[-1][0]) for pairs in spellings.values()),
        *(column(name) for name in lines.columns if name != LINE and loose(name) not in spellings),
        (record.isNull() | is_invalid_utf8(line)).alias(UNREADABLE),
    )


def _first_of(record: Column, fields: list[StructField]) -> Column:
    agree = len({field.dataType for field in fields}) == 1
    return F.coalesce(
        *(record[field.name] if agree else record[field.name].cast("string") for field in fields)
    )


def _infer_schema(lines: Any) -> StructType:
    """From every line, since a key may first appear in the last. Only the JVM takes a frame of strings."""
    spark = lines.sparkSession
    strings = getattr(lines._jdf, "as")(spark._jvm.org.apache.spark.sql.Encoders.STRING())
    reader = spark.read.options(columnNameOfCorruptRecord=_CORRUPT, **_OPTIONS)._jreader
    with setting(spark, "spark.sql.caseSensitive", True):
        inferred = StructType.fromJson(json.loads(reader.json(strings).schema().json()))
    if not (fields := {field.name: field for field in inferred if field.name not in (_CORRUPT, UNREADABLE)}):
        raise UserError("The input has no rows: none of its lines is a JSON object.")
    return StructType(list(fields.values()))
