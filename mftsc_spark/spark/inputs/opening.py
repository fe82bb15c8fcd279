"""The way in: inputs are files, catalog tables, or paths of another Spark source."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import FileList
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.hadoop import Hadoop
from mftsc_spark.spark.inputs import formats, lake_tables
from mftsc_spark.spark.inputs.columnar import ColumnarSource
from mftsc_spark.spark.inputs.document_frame import DocumentFrame, document_frame
from mftsc_spark.spark.inputs.failures import explain_schema_failure
from mftsc_spark.spark.inputs.listing import File, each_once, find_files, outputs_among
from mftsc_spark.spark.inputs.parsed import ParsedSource
from mftsc_spark.spark.inputs.parsers.delimited import parse_csv
from mftsc_spark.spark.inputs.parsers.json_records import parse_json
from mftsc_spark.spark.inputs.parsers.plain import parse_document, parse_lines
from mftsc_spark.spark.inputs.parsers.reading import Parser
from mftsc_spark.spark.inputs.parsers.sheets import parse_workbook
from mftsc_spark.spark.inputs.partitions import partitions_meeting
from mftsc_spark.spark.inputs.source import Source, configured
from mftsc_spark.spark.inputs.spark_sources import spark_source

log = logging.getLogger(__name__)

_LISTED_IN_RECORD = 20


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
    if asked and asked not in formats.OF_FILES:
        return spark_source(spark, inputs, asked), {"format": asked}
    hadoop = Hadoop(spark)
    if tables := lake_tables.whole_tables(hadoop, inputs, asked):
        name = tables[0].format
        return spark_source(spark, [table.source(hadoop) for table in tables], name), {"format": name}
    found = {given: find_files(hadoop, given) for given in inputs}
    listed = [file for files in found.values() for file in files or ()]
    lake_tables.require_no_table(hadoop, listed)
    if asked and asked not in formats.OURS:
        return spark_source(spark, inputs, asked), {"format": asked}
    if missing := [given for given, files in found.items() if files is None]:
        if len(missing) < len(found):
            raise UserError(f"There is no such file or folder: {missing[0]}")
        return spark_source(spark, missing, "table"), {"format": "table"}
    return _open_files(hadoop, formats.without_litter(listed), settings, out, baskets)


def _open_files(
    hadoop: Hadoop, listed: list[File], settings: InputSettings, out: str | None, baskets: bool
) -> tuple[Source, dict[str, object]]:
    outputs = outputs_among(listed, hadoop.path(out).uri) if out else set()
    if outputs and len(outputs) == len(set(listed)):
        raise UserError(f"The input holds only what runs wrote, such as {listed[0]}. Pass another --out.")
    name, files = formats.choose_files(
        each_once(file for file in listed if file not in outputs), settings, baskets
    )
    skipped = sorted({file.uri for file in listed} - {file.uri for file in files})
    record = {"files": len(files), "skipped_files": _passed_over(skipped, "for their name, type or place")}
    meeting = partial(partitions_meeting, hadoop.spark, files, settings.where)
    if (
        not settings.format
        and name in ("lines", "files", "csv")
        and files[0].suffix not in ("txt", "csv", "tsv")
    ):
        starts = (hadoop.path(file.uri).read(0, 5) for file in meeting(is_typed=True) or files)
        name = formats.columnar_format(next(filter(None, starts), b"")) or name
    if baskets and name == "csv" and not settings.text:  # no table: each line lists its items
        tabs = formats.is_tsv(files[0], settings)
        name, record["item_delimiter"] = "lines", settings.separator or ("\t" if tabs else ",")
    elif baskets:
        settings = settings.model_copy(update={"delimiter": None})  # it separates items, not columns
    if not (files := meeting(is_typed=name in formats.COLUMNAR)):
        raise UserError(f"The input has no rows: no partition meets --where {settings.where}")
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
    return spark_source(hadoop.spark, [file.uri for file in files], name)


def _passed_over(files: Sequence[File | str], reason: str) -> FileList:
    paths = [str(file).removeprefix("file:") for file in files]
    if paths:
        log.warning("Skipped %d files %s, such as %s", len(paths), reason, paths[0])
    return FileList(count=len(paths), first=paths[:_LISTED_IN_RECORD])
