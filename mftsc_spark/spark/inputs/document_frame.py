"""From a source to a document frame: its text, and the columns to carry."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from pyspark import StorageLevel
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import ChosenColumns, InputRecord
from mftsc_spark.settings.assignment_settings import AssignmentSettings
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.columns import ID, ITEMS, RESULT, TEXT, TIME, UNREADABLE, VECTOR
from mftsc_spark.spark.inputs.column_names import distinct_names, loose, quoted
from mftsc_spark.spark.inputs.dates import Days, read_days
from mftsc_spark.spark.inputs.failures import first_sentence
from mftsc_spark.spark.inputs.fields import Field, fields_of, find, listing
from mftsc_spark.spark.inputs.selection import choose_baskets, choose_text, id_candidates
from mftsc_spark.spark.inputs.source import Source, Table, Wanted
from mftsc_spark.spark.inputs.vector_column import vector_column
from mftsc_spark.spark.other_columns import OtherColumns
from mftsc_spark.topics.predictor import assignment_schema

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DocumentFrame:
    frame: DataFrame  # TEXT or ITEMS, UNREADABLE, perhaps VECTOR, and the carried columns
    carried: list[str]  # bare names, which may hold dots: select them with `column`
    record: InputRecord
    table: Table  # as it was read
    days: Days | None = None  # with --time
    others: OtherColumns = OtherColumns()  # by their names in the frame

    @property
    def for_sampling(self) -> DataFrame:
        row_id = [F.col("id").alias(ID)] if self.record.columns.id else []
        return self.frame.select(TEXT, UNREADABLE, *row_id, *{VECTOR}.intersection(self.frame.columns))

    def cache_if_slow_to_read(self) -> None:
        """For several passes over thousands of small files. The cache goes with the session."""
        if self.table.worth_caching:
            self.frame.persist(StorageLevel.DISK_ONLY)


def document_frame(
    source: Source,
    settings: InputSettings,
    *,
    baskets: bool = False,
    carry: bool = True,
    keep_all: bool = False,
    vectors: str | None = None,
) -> DocumentFrame:
    """Applies `where` and chooses the columns. The source's rows are otherwise kept, one for one."""
    chosen, title = _with_guesses(source, settings, baskets, carry)
    if keep_all:  # as an earlier run did, though these rows' id may happen to be unique
        chosen = chosen.model_copy(update={"id": settings.id})
    keeps_all = keep_all or (carry and not chosen.id)
    table = _read(
        source,
        chosen,
        (lambda _: True) if keeps_all else _mentioned(chosen, title.name if title else None, vectors),
    )
    if chosen.id and not settings.id and not _is_unique(table.frame, _find(table, chosen.id, "--id")):
        log.warning("Column %r repeats or has gaps, so it does not identify a row", chosen.id)
        # A column called `id` keeps its name.
        chosen = chosen.model_copy(update={"id": chosen.id if loose(chosen.id) == "id" else None})
        table, keeps_all = _read(source, chosen, lambda _: True), True

    texts = [_find(table, name, "--text") for name in chosen.text]
    if title and _is_optional(table.frame, texts[0], title):
        texts.insert(0, title)
    named = {"id": chosen.id, "label": chosen.label, "time": chosen.time}
    id_, label, time = (_find(table, name, f"--{flag}") if name else None for flag, name in named.items())
    if label in texts:
        raise UserError(f"--label {settings.label} is also the text, and a label must not reach the fit.")
    days = read_days(table.frame, time, settings.date_order) if time else None

    every_column = [field for field in _fields(table) if keeps_all and len(field.path) == 1]
    kept = [_find(table, name, "--keep") for name in settings.keep]
    measures, by = (
        list(dict.fromkeys(_find(table, name, flag) for name in names if carry))
        for flag, names in (("--measure", settings.measure), ("--by", settings.by))
    )
    carried = (
        _carried_names(id_, [*every_column, *kept, label, time, *measures, *by], settings) if carry else {}
    )
    others = OtherColumns.of(table.frame, measures, by).renamed(carried)
    renamed = {field.name: name for field, name in carried.items() if name != field.name and field != id_}
    log.info("Text from %s%s", listing(texts), f", id from {id_.name!r}" if id_ else "")
    if keeps_all:
        log.info("No unique id column, so the assignments keep every column; pass --id to keep only that")
    for old, new in renamed.items():
        log.warning("Column %r is kept as %r, since the assignments have a column of that name", old, new)

    names = {key: each.name if each else None for key, each in zip(named, (id_, label, time), strict=True)}
    record = InputRecord(
        columns=ChosenColumns(text=[field.name for field in texts], **names),
        renamed=renamed,
        label_column=carried.get(label) if label else None,
        time_column=carried.get(time) if time else None,
        date_order=days.order if days else None,
        keeps_all=keeps_all,
    )
    kind, content = (ITEMS, _items(texts, settings.separator)) if baskets else (TEXT, _text(texts))
    columns = (
        quoted(name) if field.path == (name,) else f"{quoted(*field.path)} {quoted(name)}"
        for field, name in carried.items()
    )
    ours = {kind: content}
    if vectors:
        ours[VECTOR] = vector_column(_all_fields(table), vectors, "--vectors")
    selected = table.frame.withColumns(ours).selectExpr(*ours, UNREADABLE, *columns)
    return DocumentFrame(selected, list(carried.values()), record, table, days, others)


def _with_guesses(
    source: Source, settings: InputSettings, baskets: bool, carry: bool
) -> tuple[InputSettings, Field | None]:
    """The settings with the id and the text filled in, and any title beside that text."""
    fields, texts = list(fields_of(source.schema)), set(map(loose, settings.text))
    ids = id_candidates([field for field in fields if loose(field.name) not in texts])
    id_ = settings.id or (ids[0].name if len(ids) == 1 else None)
    guessed: dict[str, object] = {"id": id_ if carry else None}
    title = None
    if not settings.text:
        taken = set(
            map(loose, filter(None, (id_, settings.label, settings.time, *settings.measure, *settings.by)))
        )
        free = [field for field in fields if loose(field.name) not in taken]
        text, title = (choose_baskets(source, free), None) if baskets else choose_text(source, free)
        guessed["text"] = (text.name,)
    return settings.model_copy(update=guessed), title


def _mentioned(settings: InputSettings, *others: str | None) -> Wanted:
    """The columns that a setting names, or that hold a field which it names."""
    given = (
        *settings.text,
        *settings.keep,
        settings.id,
        settings.label,
        settings.time,
        *settings.measure,
        *settings.by,
        *others,
    )
    names, where = [loose(name) for name in given if name], (settings.where or "").lower().replace("``", "`")

    def is_mentioned(name: str) -> bool:
        name = loose(name)
        is_in_where = name in where and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", where)
        return bool(is_in_where) or any(f"{each}.".startswith(f"{name}.") for each in names)

    return is_mentioned


def _read(source: Source, settings: InputSettings, wanted: Wanted) -> Table:
    table = source.read(wanted)
    _require_everywhere(table, settings.text, "--text", "Pass --text once for each name that it goes by.")
    if settings.id:
        _require_everywhere(table, [settings.id], "--id", "Rename it there, or pass another --id.")
    frame = table.frame
    if UNREADABLE not in frame.columns:
        frame = frame.withColumn(UNREADABLE, F.lit(False))
    if not settings.where:
        return replace(table, frame=frame)
    try:
        return replace(table, frame=frame.where(settings.where), rows=None)
    except AnalysisException as error:
        raise UserError(f"--where {settings.where}: {first_sentence(error)}") from error


def _require_everywhere(table: Table, names: Sequence[str], flag: str, cure: str) -> None:
    """A file that calls a column something else would come out as empty rows, or rows with no id."""
    wanted = {loose(_find(table, name, flag).name) for name in names}
    for file, schema in table.columns.items():
        if wanted.isdisjoint(loose(field.name) for field in fields_of(schema)):
            raise UserError(
                f"{file} has no column {names[0]!r}, only {listing([*fields_of(schema)])}. {cure}"
            )


def _fields(table: Table) -> list[Field]:
    return [field for field in fields_of(table.frame.schema) if field.name != UNREADABLE]


def _all_fields(table: Table) -> list[Field]:
    """So that the message for a wrong name also lists the columns that were not read."""
    unread = fields_of(next(iter(table.columns.values()))) if table.columns else ()
    return list(dict.fromkeys([*_fields(table), *unread]))


def _find(table: Table, name: str, flag: str) -> Field:
    return find(_all_fields(table), name, flag)


def _is_unique(frame: DataFrame, id_: Field) -> bool:
    counts = frame.where(~F.col(UNREADABLE)).groupBy(id_.column.alias("id")).count()
    return not counts.where("id IS NULL OR count > 1").groupBy().count().collect()[0][0]


def _is_optional(frame: DataFrame, body: Field, title: Field) -> bool:
    has_body, has_title = (F.coalesce(each.text.rlike(r"\S"), F.lit(False)) for each in (body, title))
    return not frame.where(~has_body & has_title).isEmpty()


def _carried_names(
    id_: Field | None, others: Sequence[Field | None], settings: InputSettings
) -> dict[Field, str]:
    fields = list(dict.fromkeys(field for field in others if field and field != id_))
    top = settings.top if isinstance(settings, AssignmentSettings) else None
    added = assignment_schema(AssignmentSettings.checked({"explain": True, "top": top})).names
    reserved = ("run_id", "id", *added, TEXT, ITEMS, VECTOR, TIME, RESULT)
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
    mark = rf"\x{{{ord(delimiter):x}}}"
    in_quotes = rf' *+"(?:[^"]++|"")*+"\s*(?={mark}|\z)'
    items = F.regexp_extract_all(line, F.lit(f"{in_quotes}|[^{mark}]+"), 0)

    def bare(item: Column) -> Column:
        unquoted = F.regexp_replace(F.regexp_replace(item, r'\A\s*"|"\s*\z', ""), '""', '"')
        return F.when(item.rlike(rf"\A{in_quotes}"), unquoted).otherwise(F.trim(item))

    return F.array_remove(F.transform(items, bare), "")
