"""The way in: inputs are files, catalog tables, or paths of another Spark source."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import FileList
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.hadoop import Hadoop
from mftsc_spark.spark.inputs import formats
from mftsc_spark.spark.inputs.columnar import ColumnarSource, partition_values
from mftsc_spark.spark.inputs.document_frame import DocumentFrame, document_frame
from mftsc_spark.spark.inputs.failures import explain_schema_failure, first_sentence
from mftsc_spark.spark.inputs.listing import File, each_once, find_files, outputs_among
from mftsc_spark.spark.inputs.parsed import ParsedSource
from mftsc_spark.spark.inputs.parsers.delimited import parse_csv
from mftsc_spark.spark.inputs.parsers.json_records import parse_json
from mftsc_spark.spark.inputs.parsers.plain import parse_document, parse_lines
from mftsc_spark.spark.inputs.parsers.reading import Parser
from mftsc_spark.spark.inputs.parsers.sheets import parse_workbook
from mftsc_spark.spark.inputs.source import FrameSource, Source, configured, frame_of_table, union

log = logging.getLogger(__name__)

_LISTED_IN_RECORD = 20
_NUMBER = "_mftsc_number"


def read_documents(
    spark: SparkSession,
    inputs: Sequence[str],
    settings: InputSettings,
    *,
    out: str | None = None,
    baskets: bool = False,
    carry: bool = True,
    keep_all: bool = False,
    vectors: str | None = None,
) -> DocumentFrame:
    """What runs wrote into `out` is never read. Spark's sources may yet turn out to have no rows."""
    tasks = 4 * spark.sparkContext.defaultParallelism  # by default, one for each path that Spark lists
    conf = {
        "spark.sql.sources.parallelPartitionDiscovery.parallelism": tasks,
        "spark.sql.variable.substitute": False,  # ${price} in --where is text
    }
    try:
        with configured(spark, conf):
            source, found = _open(spark, inputs, settings, out, baskets)
            if items := found.get("item_delimiter"):
                settings = settings.model_copy(update={"delimiter": items})
            documents = document_frame(
                source, settings, baskets=baskets, carry=carry, keep_all=keep_all, vectors=vectors
            )
    except (PySparkException, Py4JJavaError) as error:
        if explained := explain_schema_failure(error, ", ".join(inputs[:3])):
            raise explained from error
        raise
    record = documents.record.but(
        inputs=list(inputs[:_LISTED_IN_RECORD]),
        **{"empty_rows": 0, "skipped_files": FileList(count=0, first=[])}
        | documents.table.layout.as_json()
        | found,
        empty_files=_passed_over(documents.table.empty_files, "as empty"),
    )
    choices = (
        f"{key} {value!r}" for key in ("encoding", "delimiter", "sheet") if (value := getattr(record, key))
    )
    log.info("Reading %s", ", ".join([record.format, *choices]))
    for rows, what in (
        (record.title_rows, "above the header"),
        (record.extra_header_rows, "that are headers too"),
        (record.empty_rows, "that are empty"),
    ):
        if rows:
            log.info("Passed over %d rows %s", rows, what)
    return replace(documents, record=record)


def _open(
    spark: SparkSession, inputs: Sequence[str], settings: InputSettings, out: str | None, baskets: bool
) -> tuple[Source, dict[str, object]]:
    """The source, and what the record says of it."""
    asked = formats.asked_format(settings)
    if asked and asked not in formats.OURS:
        return _spark_source(spark, inputs, asked), {"format": asked}
    hadoop = Hadoop(spark)
    found = {given: find_files(hadoop, given) for given in inputs}
    if missing := [given for given, files in found.items() if files is None]:
        if len(missing) < len(found):
            raise UserError(f"There is no such file or folder: {missing[0]}")
        return _spark_source(spark, missing, "table"), {"format": "table"}
    listed = [file for files in found.values() for file in files or ()]
    if not asked and (table := formats.table_format(listed)):
        return _spark_source(spark, inputs, table), {"format": table}

    listed = formats.without_litter(listed)
    outputs = outputs_among(listed, hadoop.path(out).uri) if out else set()
    if outputs and len(outputs) == len(set(listed)):
        raise UserError(f"The input holds only what runs wrote, such as {listed[0]}. Pass another --out.")
    name, files = formats.choose_files(
        each_once(file for file in listed if file not in outputs), settings, baskets
    )
    skipped = sorted({file.uri for file in listed} - {file.uri for file in files})
    record = {"files": len(files), "skipped_files": _passed_over(skipped, "for their name, type or place")}
    if not asked and name in ("lines", "files", "csv") and files[0].suffix not in ("txt", "csv", "tsv"):
        starts = (hadoop.path(file.uri).read(0, 5) for file in files)
        name = formats.columnar_format(next(filter(None, starts), b"")) or name
    if baskets and name == "csv" and not settings.text:  # no table: each line lists its items
        tabs = formats.is_tsv(files[0], settings)
        name, record["item_delimiter"] = "lines", settings.separator or ("\t" if tabs else ",")
    elif baskets:
        settings = settings.model_copy(update={"delimiter": None})  # it separates items, not columns
    files = (
        _partitions_meeting(spark, files, settings.where, name in formats.COLUMNAR)
        if settings.where
        else files
    )
    return _file_source(hadoop, files, name, settings), record | {"format": name}


def _file_source(hadoop: Hadoop, files: list[File], name: str, settings: InputSettings) -> Source:
    parsers: dict[str, Parser] = {
        "csv": parse_csv,
        "json": partial(parse_json, is_only_file=len(files) == 1),
        "xlsx": parse_workbook,
        "lines": parse_lines,
        "files": partial(parse_document, whole_path=len({file.folder for file in files}) > 1),
    }
    if name in parsers:
        return ParsedSource(hadoop, files, parsers[name], settings)
    if name in formats.COLUMNAR:
        return ColumnarSource(hadoop, files, name)
    return _spark_source(hadoop.spark, [file.uri for file in files], name)


def _spark_source(spark: SparkSession, inputs: Sequence[str], name: str) -> Source:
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
    return FrameSource(union(frames))


def _partitions_meeting(spark: SparkSession, files: list[File], where: str, is_typed: bool) -> list[File]:
    """Files are opened before `where` applies, so a condition on folders alone is settled first."""
    if not (keys := list(dict.fromkeys(key for file in files for key in file.partition))):
        return files
    values = [tuple(map(file.partition.get, keys)) for file in files]
    distinct = list(set(values))
    table = {key: pa.array([each[at] for each in distinct], pa.string()) for at, key in enumerate(keys)}
    table = {key: partition_values(each) if is_typed else each for key, each in table.items()}
    numbered = pa.table(table).append_column(_NUMBER, pa.array(range(len(distinct))))
    try:
        meeting = {distinct[row[_NUMBER]] for row in frame_of_table(spark, numbered).where(where).collect()}
    except AnalysisException:  # it needs other columns too
        return files
    if not meeting:
        raise UserError(f"The input has no rows: no partition meets --where {where}")
    return [file for file, value in zip(files, values, strict=True) if value in meeting]


def _passed_over(files: Sequence[File | str], reason: str) -> FileList:
    paths = [str(file).removeprefix("file:") for file in files]
    if paths:
        log.warning("Skipped %d files %s, such as %s", len(paths), reason, paths[0])
    return FileList(count=len(paths), first=paths[:_LISTED_IN_RECORD])
