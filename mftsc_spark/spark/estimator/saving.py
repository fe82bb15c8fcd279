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
from mftsc_spark.model_format import DATA_FILES, METADATA_FILES
from mftsc_spark.spark.saved_files import read_files


class Writer(MLWriter):
    """Overwrites only a saved stage's own folders, where MLWriter would delete all that is at the path."""

    def __init__(self, parts: dict[str, tuple[dict[str, Any], pa.Table | None]]) -> None:
        """The metadata and data to write in each subfolder; "" is the path itself."""
        super().__init__()
        self._parts = parts

    def save(self, path: str) -> None:
        spark, path = self.sparkSession, str(path).rstrip("/")
        is_stage = b'"paramMap"' in b"".join(read_files(spark, path, METADATA_FILES))
        if is_stage and not self.shouldOverwrite:
            raise UserError(f"{path} already exists. Save with write().overwrite().save(path).")
        mode, one_row = "overwrite" if is_stage else "error", spark.range(0, 1, 1, 1)
        try:
            for folder, (metadata, table) in self._parts.items():
                if table is not None:
                    rows = one_row.mapInArrow(_yielding(table), from_arrow_schema(table.schema))
                    rows.write.mode(mode).parquet(f"{path}{folder}/data", compression="snappy")
                    _require_written(spark, path + folder, DATA_FILES)
                line = one_row.select(F.lit(json.dumps(metadata, separators=(",", ":"))))
                line.write.mode(mode).text(f"{path}{folder}/metadata", compression="none")
                _require_written(spark, path + folder, METADATA_FILES)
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
        return self._read(self.sparkSession, str(path).rstrip("/"))


def read_metadata(spark: SparkSession, path: str) -> dict[str, Any]:
    try:
        return json.loads(b"".join(read_files(spark, path, METADATA_FILES)))
    except ValueError:
        raise UserError(f"{path} holds no saved stage. Check the path.") from None


def _require_written(spark: SparkSession, path: str, files: str) -> None:
    if not read_files(spark, path, files):
        raise UserError(
            f"The executors do not share {path} with the driver. Save to a URI that all can reach."
        )


def _yielding(table: pa.Table) -> Callable:
    """Spark 3.5 cannot make a DataFrame from an Arrow table, but any Spark can run a function."""
    return lambda _: iter(table.to_batches())
