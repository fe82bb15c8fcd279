"""Tiny jobs that pay a new session's first-time costs on a core that would be idle."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from mftsc_spark.spark.columns import TEXT, UNREADABLE
from mftsc_spark.spark.sample_scan import draw_sample
from mftsc_spark.text.tokenizer import Tokenizer


def warm_up(spark: SparkSession, command: str) -> None:
    """For what the command does once it has read its input."""
    if command == "cluster":
        _rehearse_sample(spark)
    elif command in ("assign", "mine"):
        start_workers(spark)


def start_workers(spark: SparkSession) -> None:
    """Python workers take seconds to start and import."""

    def count_a_word(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        Tokenizer().tokenize(pa.array(["word"]))
        return batches

    spark.range(1).mapInArrow(count_a_word, "id long").write.format("noop").mode("append").save()


def _rehearse_sample(spark: SparkSession) -> None:
    """The JVM takes seconds over its first sample, however small, to load classes and compile the plan."""
    one_row = spark.range(1, numPartitions=1).select(F.col("id").cast("string").alias(TEXT))
    draw_sample(one_row.withColumn(UNREADABLE, F.lit(False)), rows=1, size=1, max_document_bytes=1)
