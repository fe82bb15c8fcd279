"""The way in: inputs are files, catalog tables, or paths of another Spark source."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import FileList
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.hadoop import Hadoop
from mftsc_spark.spark.inputs.column_names import loose
from mftsc_spark.spark.inputs.columnar import read_orc, read_parquet
from mftsc_spark.spark.inputs.delimited import read_small_csv
from mftsc_spark.spark.inputs.document_frame import DocumentFrame, document_frame
from mftsc_spark.spark.inputs.failures import explain_schema_failure, first_sentence
from mftsc_spark.spark.inputs.files import Files, strings, union
from mftsc_spark.spark.inputs.formats import (
    asked_format,
    choose_files,
    columnar_format,
    is_ours,
    table_format,
)
from mftsc_spark.spark.inputs.json_records import read_json
from mftsc_spark.spark.inputs.large_csv import read_large_csv
from mftsc_spark.spark.inputs.listing import File, find_files
from mftsc_spark.spark.inputs.sheets import read_workbooks
from mftsc_spark.spark.inputs.source import Source, summary
from mftsc_spark.spark.inputs.texts import read_document_files, read_lines

log = logging.getLogger(__name__)

_LISTED_IN_RECORD = 20


def read_documents(
    spark: SparkSession,
    inputs: Sequence[str],
    settings: InputSettings,
    *,
    baskets: bool = False,
    carry: bool = True,
) -> DocumentFrame:
    """Input that turns out to have no rows is the caller's to refuse: finding out here would cost a job."""
    try:
        name, source = _open(spark, inputs, settings, baskets)
        if baskets and not settings.delimiter:
            settings = settings.model_copy(update={"delimiter": source.item_delimiter})
        documents = document_frame(source.frame, settings, baskets=baskets, carry=carry)
    except (PySparkException, Py4JJavaError) as error:
        if explained := explain_schema_failure(error, ", ".join(inputs[:3])):
            raise explained from error
        raise
    _require_text_everywhere(source, documents.record.columns.text)
    record = documents.record.but(
        inputs=list(inputs[:_LISTED_IN_RECORD]),
        format=name,
        **{"empty_rows": 0} | summary(source.layouts).as_json(),
        **{key: value for key in ("files", "item_delimiter") if (value := getattr(source, key))},
        skipped_files=_passed_over(source.skipped_files, "for their name or type"),
        empty_files=_passed_over(source.empty_files, "as empty"),
    )
    choices = (
        f"{key} {value!r}" for key in ("encoding", "delimiter", "sheet") if (value := getattr(record, key))
    )
    log.info("Reading %s", ", ".join([name, *choices]))
    if record.title_rows:
        log.info("Passed over %d rows above the header", record.title_rows)
    return replace(documents, record=record, spread_to=source.spread_to, worth_caching=source.worth_caching)


def _open(
    spark: SparkSession, inputs: Sequence[str], settings: InputSettings, baskets: bool
) -> tuple[str, Source]:
    asked = asked_format(settings)
    if asked and not is_ours(asked):
        return asked, _read_source(spark, inputs, asked)
    hadoop = Hadoop(spark)
    found = {given: find_files(hadoop, given) for given in inputs}
    if missing := [given for given, files in found.items() if files is None]:
        if len(missing) < len(found):
            raise UserError(f"There is no such file or folder: {missing[0]}")
        return "table", _read_source(spark, missing, "table")
    listed = _each_once([file for files in found.values() for file in files or ()])
    if not asked and (table := table_format(listed)):
        return table, _read_source(spark, inputs, table)

    name, chosen, skipped = choose_files(listed, settings, baskets)
    if not asked and not chosen[0].suffix:  # as Hive and Athena name their files
        name = columnar_format(hadoop.path(chosen[0].uri).read(0, 5)) or name
    files = Files(hadoop, chosen, listed)
    count, item_delimiter = len(files), None
    if baskets and name == "csv" and not settings.text:  # no table: each line lists its items
        tabs = settings.format == "tsv" or chosen[0].suffix in ("tsv", "tab")
        name, item_delimiter = "lines", settings.separator or ("\t" if tabs else ",")
    elif baskets:
        settings = settings.model_copy(update={"delimiter": None})  # it separates items, not columns
    if settings.where and name not in ("parquet", "orc"):
        files = _partitions_meeting(files, settings.where)
    source = _READERS.get(name, _other_files(name))(files, settings)
    return name, replace(source, files=count, skipped_files=skipped, item_delimiter=item_delimiter)


def _each_once(files: list[File]) -> list[File]:
    """Where inputs overlap, a file belongs to the outermost folder that was given."""
    inner_first = sorted(files, key=lambda file: (not file.named, -len(file.folder)))
    return sorted({file.uri: file for file in inner_first}.values(), key=str)


def _read_csv(files: Files, settings: InputSettings) -> Source:
    contents = files.contents()
    return read_large_csv(files, settings) if contents is None else read_small_csv(files, contents, settings)


def _other_files(name: str) -> Callable[[Files, InputSettings], Source]:
    return lambda files, _: _read_source(files.spark, [file.uri for file in files], name)


_READERS: dict[str, Callable[[Files, InputSettings], Source]] = {
    "parquet": lambda files, _: read_parquet(files),
    "orc": lambda files, _: read_orc(files),
    "csv": _read_csv,
    "json": read_json,
    "xlsx": read_workbooks,
    "lines": read_lines,
    "files": read_document_files,
}


def _read_source(spark: SparkSession, inputs: Sequence[str], name: str) -> Source:
    """Catalog tables, or paths that a source such as Delta reads for itself."""
    frames = []
    for given in dict.fromkeys(inputs):
        try:
            frames.append(spark.read.table(given) if name == "table" else spark.read.format(name).load(given))
        except (AnalysisException, Py4JJavaError, PySparkException) as error:
            if "DATA_SOURCE_NOT_FOUND" in str(error) or "Failed to find data source" in str(error):
                message = (
                    f"Spark has no '{name}' source. Add it with --conf spark.jars.packages, or fix --format."
                )
            elif not isinstance(error, AnalysisException):
                raise
            elif name == "table":
                message = f"There is no such file, folder or table: {given}"
            else:
                message = f"Cannot read {given} as {name}: {first_sentence(error)}"
            raise UserError(message) from error
    return Source(union(frames))


def _partitions_meeting(files: Files, where: str) -> Files:
    """Text files are scanned before `where` applies, so a condition on folders alone is settled first."""
    keys = files.partition_keys
    if not keys:
        return files

    def values(file: File) -> tuple[str | None, ...]:
        return tuple(map(file.partition.get, keys))

    partitions = files.spark.createDataFrame(list(set(map(values, files))), strings(keys))
    try:
        meeting = set(map(tuple, partitions.where(where).collect()))
    except AnalysisException:  # it needs other columns too
        return files
    if not meeting:
        raise UserError(f"The input has no rows: no partition meets --where {where}")
    return files.only([file for file in files if values(file) in meeting])


def _require_text_everywhere(source: Source, texts: list[str]) -> None:
    """A file that calls the text something else would come out as empty rows."""
    for file, names in source.headers.items():
        if set(map(loose, texts)).isdisjoint(map(loose, [*names, *file.partition])):
            raise UserError(
                f"{file} has no column {texts[0]!r}, only {', '.join(map(repr, names[:30]))}. "
                "Pass --text once for each name that the text goes by."
            )


def _passed_over(files: Sequence[File], reason: str) -> FileList:
    if files:
        log.warning("Skipped %d files %s, such as %s", len(files), reason, files[0])
    return FileList(count=len(files), first=list(map(str, files[:_LISTED_IN_RECORD])))
