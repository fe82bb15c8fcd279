"""Small files through a DataFrame reader, which is all that Spark Connect has."""

from functools import partial
from pathlib import Path

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from mftsc_spark.folder import Folder
from mftsc_spark.spark.globs import without_globbing
from mftsc_spark.topics.guidance.edits import Guidance
from mftsc_spark.topics.guidance.toml_file import TopicsFile


def saved_at(spark: SparkSession, path: str) -> Folder:
    return Folder.at(path, partial(read_files, spark, path))


def read_guidance(spark: SparkSession, path: str) -> Guidance:
    """A file in the format of topics.toml: on this machine, like a settings file, or at a URI."""
    if "://" not in path:
        return TopicsFile.read(Path(path)).guidance()
    folder, _, name = path.rpartition("/")
    return TopicsFile.given(b"".join(read_files(spark, folder, without_globbing(name))), path).guidance()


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
