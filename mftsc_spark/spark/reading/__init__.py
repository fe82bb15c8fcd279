"""From paths and table names to a document frame, with one row for each input row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from mftsc_spark.config.reading import ReadingSettings
from mftsc_spark.errors import UserError
from mftsc_spark.spark.columns import ITEMS, LABEL, TEXT, TIME, UNREADABLE


@dataclass(frozen=True)
class Documents:
    frame: DataFrame
    carried: list[str]
    record: dict[str, Any]
    spread_to: int | None = None
    """Partitions to repartition to just before a Python stage; None when the scan keeps all cores busy."""


def read_documents(
    spark: SparkSession,
    inputs: Sequence[str],
    settings: ReadingSettings,
    *,
    baskets: bool = False,
    carry: bool = True,
) -> Documents:
    if inputs[0].endswith(".csv"):
        frame = spark.read.csv(list(inputs), header=True, multiLine=True, escape='"', enforceSchema=False)
    else:
        frame = spark.read.parquet(*inputs)
    return document_frame(frame, settings, baskets=baskets, carry=carry)


def document_frame(
    frame: DataFrame, settings: ReadingSettings, *, baskets: bool = False, carry: bool = True
) -> Documents:
    if settings.where:
        frame = frame.where(settings.where)
    text = F.concat_ws("\n", *(settings.text or ["text"]))
    ours = [F.split(text, r"\s+").alias(ITEMS) if baskets else text.alias(TEXT), F.lit(False).alias(UNREADABLE)]
    if settings.label:
        ours.append(F.col(settings.label).cast("string").alias(LABEL))
    if settings.time:
        ours.append(F.to_date(settings.time).alias(TIME))
    frame = frame.withColumnRenamed(settings.id or "id", "id")
    named = ["id", *settings.keep, settings.label, settings.time] if "id" in frame.columns else frame.columns
    carried = [name for name in dict.fromkeys(named) if name and carry]
    return Documents(frame.select(*ours, *carried), carried, {})


def explain_failure(error: BaseException) -> UserError | None:
    return None
