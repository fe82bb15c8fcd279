"""Stages on disk, through DataFrame readers and writers alone, because Spark Connect has nothing else."""

import json
from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.ml.util import MLReader, MLWriter
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from mftsc_spark.errors import UserError
from mftsc_spark.spark.hadoop import without_globbing
from mftsc_spark.spark.runs.history import LATEST, parse_latest

_METADATA, _DATA = "metadata/part-*", "data/part-*"


class Writer(MLWriter):
    """Overwrites only a saved stage's own folders, where MLWriter would delete all that is at the path."""

    def __init__(self, parts: dict[str, tuple[dict[str, Any], pa.Table | None]]) -> None:
        """The metadata and data to write in each subfolder; "" is the path itself."""
        super().__init__()
        self._parts = parts

    def save(self, path: str) -> None:
        spark, path = self._sparkSession or SparkSession.active(), str(path).rstrip("/")
        is_stage = b'"paramMap"' in _read_text(spark, path, _METADATA)
        if is_stage and not self.shouldOverwrite:
            raise UserError(f"{path} already exists. Save with write().overwrite().save(path).")
        mode, one_row = "overwrite" if is_stage else "error", spark.range(0, 1, 1, 1)
        try:
            for folder, (metadata, table) in self._parts.items():
                if table is not None:
                    rows = one_row.mapInArrow(_yielding(table), from_arrow_schema(table.schema))
                    rows.write.mode(mode).parquet(f"{path}{folder}/data", compression="snappy")
                line = one_row.select(F.lit(json.dumps(metadata, separators=(",", ":"))))
                line.write.mode(mode).text(f"{path}{folder}/metadata", compression="none")
        except AnalysisException as error:
            if "PATH_ALREADY_EXISTS" not in str(error):
                raise
            raise UserError(
                f"{path} holds files that are not a whole saved stage. Choose another path."
            ) from error


class Reader(MLReader[Any]):
    def __init__(self, read: Callable[[SparkSession, str], Any]) -> None:
        super().__init__()
        self._read = read

    def load(self, path: str) -> Any:
        return self._read(self._sparkSession or SparkSession.active(), str(path).rstrip("/"))


def read_metadata(spark: SparkSession, path: str) -> dict[str, Any]:
    try:
        return json.loads(_read_text(spark, path, _METADATA))
    except ValueError:
        raise UserError(f"{path} holds no saved stage. Check the path.") from None


def read_model(spark: SparkSession, path: str) -> dict[str, bytes]:
    """The files of an output folder's latest model, of a run's model, or of a saved model."""
    if latest := _read_text(spark, path, LATEST):
        path = f"{path}/runs/{parse_latest(latest, f'{path}/{LATEST}')}"
    for folder in (path, f"{path}/model"):
        if metadata := _read_files(spark, folder, _METADATA, _METADATA):
            return metadata | _read_files(spark, folder, _DATA, _METADATA)
    raise UserError(f"{path} holds no model. Give an output folder, one of its runs or a saved model.")


def _yielding(table: pa.Table) -> Callable:
    """Spark 3.5 cannot make a DataFrame from an Arrow table, but any Spark can run a function."""
    return lambda _: iter(table.to_batches())


def _read_text(spark: SparkSession, path: str, pattern: str) -> bytes:
    return b"".join(_read_files(spark, path, pattern, pattern).values())


def _read_files(spark: SparkSession, path: str, *patterns: str) -> dict[str, bytes]:
    """Whatever matches, by the last two parts of its name.

    Give two patterns, if need be equal: at just one, Spark 4 seeks a stream's log, with a stack trace.
    """
    try:
        files = spark.read.format("binaryFile").load(
            [f"{without_globbing(path)}/{each}" for each in patterns]
        )
        rows = files.select("path", "content").collect()
    except AnalysisException as error:
        if "PATH_NOT_FOUND" not in str(error):
            raise
        return {}
    return {"/".join(name.split("/")[-2:]): bytes(content) for name, content in sorted(rows)}
