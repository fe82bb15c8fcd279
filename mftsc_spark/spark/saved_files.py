"""Small files through a DataFrame reader, which is all that Spark Connect has."""

from functools import partial

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from mftsc_spark.model_format import StoredModel, find_model
from mftsc_spark.spark.hadoop import without_globbing


def read_model(spark: SparkSession, path: str) -> StoredModel:
    return find_model(path, partial(read_files, spark, path))


def read_files(spark: SparkSession, path: str, pattern: str) -> list[bytes]:
    """Whatever matches below `path`, in the order of the names."""
    # Given just one path, Spark 4 seeks a stream's log there, and prints a stack trace.
    twice = [f"{without_globbing(path.rstrip('/'))}/{pattern}"] * 2
    try:
        rows = spark.read.format("binaryFile").load(twice).select("path", "content").collect()
    except AnalysisException as error:
        if "PATH_NOT_FOUND" not in str(error):
            raise
        return []
    return list({name: bytes(content) for name, content in sorted(rows)}.values())
