"""From a frame of the input's own columns to a document frame."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from pyspark import StorageLevel
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import ChosenColumns, InputRecord
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.columns import ITEMS, RESULT, TEXT, TIME, UNREADABLE
from mftsc_spark.spark.inputs.column_names import distinct_names
from mftsc_spark.spark.inputs.dates import check_dates
from mftsc_spark.spark.inputs.dialect import Dialect, literal
from mftsc_spark.spark.inputs.failures import first_sentence
from mftsc_spark.spark.inputs.selection import Field, choose_id, choose_text, fields_of, find, listing
from mftsc_spark.topics.predictor import assignment_schema

log = logging.getLogger(__name__)

_OUTPUT_COLUMNS = ("run_id", "id", *assignment_schema(explain=True).names)


@dataclass(frozen=True)
class DocumentFrame:
    frame: DataFrame  # TEXT or ITEMS, UNREADABLE, and the carried columns
    carried: list[str]  # bare names, which may hold dots: select them with `column`
    record: InputRecord
    spread_to: int | None = None  # if the scan leaves cores idle: partitions to make before a Python stage
    worth_caching: bool = False  # thousands of small files, or a large one that a single core must parse

    def cache_if_slow_to_read(self) -> None:
        """For several passes. The cache goes with the session."""
        if self.worth_caching:
            self.frame.persist(StorageLevel.DISK_ONLY)


def document_frame(
    frame: DataFrame, settings: InputSettings, *, baskets: bool = False, carry: bool = True
) -> DocumentFrame:
    """Applies `where` and chooses the columns. The frame's rows are otherwise kept, one for one."""
    if (names := distinct_names(frame.columns)) != frame.columns:
        frame = frame.toDF(*names)
    unreadable = F.coalesce(F.col(UNREADABLE), F.lit(False)) if UNREADABLE in names else F.lit(False)
    fields = [field for field in fields_of(frame.schema) if field.name != UNREADABLE]
    if settings.where:
        try:
            frame = frame.where(settings.where)
        except AnalysisException as error:
            raise UserError(f"--where {settings.where}: {first_sentence(error)}") from error

    label = find(fields, settings.label, "--label") if settings.label else None
    time = find(fields, settings.time, "--time") if settings.time else None
    kept = [find(fields, name, "--keep") for name in settings.keep]
    texts = [find(fields, name, "--text") for name in settings.text]
    ids = (
        [find(fields, settings.id, "--id")]
        if settings.id
        else choose_id([f for f in fields if f not in texts])
    )
    id_ = ids[0] if len(ids) == 1 else None
    if not texts:
        others = [field for field in fields if field not in (id_, label, time)]
        texts = [choose_text(frame, others, baskets)]
    if label in texts:
        raise UserError(f"--label {settings.label} is also the text, and a label must not reach the fit.")

    if time:
        check_dates(frame, time, settings.date_order)
    content = _items(texts, settings.separator).alias(ITEMS) if baskets else _text(texts).alias(TEXT)

    every_column = [] if id_ else [field for field in fields if len(field.path) == 1]
    carried = _carried_names(id_, [*every_column, *kept, label, time]) if carry else {}
    renamed = {field.name: name for field, name in carried.items() if name != field.name and field != id_}
    log.info("Text from %s%s", listing(texts), f", id from {id_.name!r}" if id_ and carry else "")
    if carry and not id_:
        hint = f"; pass --id with one of {listing(ids)} to keep only that" if ids else ""
        log.info("No single id column, so the assignments keep every column%s", hint)
    for old, new in renamed.items():
        log.warning("Column %r is kept as %r, since the assignments have a column of that name", old, new)

    chosen = {
        key: each.name if each else None for key, each in (("id", id_), ("label", label), ("time", time))
    }
    record = InputRecord(
        columns=ChosenColumns(text=[field.name for field in texts], **chosen),
        renamed=renamed,
        label_column=carried.get(label) if label else None,
        time_column=carried.get(time) if time else None,
    )
    selected = frame.select(
        content, unreadable.alias(UNREADABLE), *(field.column.alias(name) for field, name in carried.items())
    )
    return DocumentFrame(selected, list(carried.values()), record)


def _carried_names(id_: Field | None, others: Sequence[Field | None]) -> dict[Field, str]:
    fields = list(dict.fromkeys(field for field in others if field and field != id_))
    reserved = (*_OUTPUT_COLUMNS, TEXT, ITEMS, TIME, RESULT)
    clashing = [field for field in fields if field.name.lower() in reserved]
    free = [field for field in fields if field not in clashing]
    names = distinct_names([field.name for field in free] + [f"input_{field.name}" for field in clashing])
    name_of = dict(zip(free + clashing, names, strict=True))
    return ({id_: "id"} if id_ else {}) | {field: name_of[field] for field in fields}


def _text(fields: Sequence[Field]) -> Column:
    return fields[0].text if len(fields) == 1 else F.concat_ws("\n", *(field.text for field in fields))


def _items(fields: Sequence[Field], delimiter: str | None) -> Column:
    baskets = (
        field.column.cast("array<string>") if field.is_list else _split(field.text, delimiter)
        for field in fields
    )
    return F.array_compact(reduce(F.concat, (F.coalesce(basket, F.array()) for basket in baskets)))


def _split(line: Column, delimiter: str | None) -> Column:
    """Items as written, less the spaces around them. In quotes, as in CSV, an item may hold the delimiter."""
    if not delimiter:
        return F.array_remove(F.split(line, r"\s+"), "")
    quoted = rf'{Dialect(delimiter, chr(34), None, padded=True).open_field}"\s*(?={literal(delimiter)}|\z)'
    items = F.regexp_extract_all(line, F.lit(f"{quoted}|[^{literal(delimiter)}]+"), 0)

    def bare(item: Column) -> Column:
        unquoted = F.regexp_replace(F.regexp_replace(item, r'\A\s*"|"\s*\z', ""), '""', '"')
        return F.when(item.rlike(rf"\A{quoted}"), unquoted).otherwise(F.trim(item))

    return F.array_remove(F.transform(items, bare), "")
