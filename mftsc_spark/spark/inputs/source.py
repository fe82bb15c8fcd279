"""What every format offers: a look at its first rows, and then the columns that are wanted."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import reduce
from typing import Protocol

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from mftsc_spark.report.record import Layout
from mftsc_spark.spark.inputs.column_names import distinct_names, quoted
from mftsc_spark.spark.inputs.fields import Field
from mftsc_spark.spark.inputs.listing import File

PREVIEW_ROWS, PREVIEW_LETTERS = 1000, 2000
TASK_BYTES = 64 << 20

type Wanted = Callable[[str], bool]  # a column, by its name


@dataclass(frozen=True)
class Table:
    frame: DataFrame  # the wanted columns, and UNREADABLE where a row can fail to parse
    columns: Mapping[File, StructType] = field(default_factory=dict)  # of files that name their own
    layout: Layout = field(default_factory=Layout)
    words: Mapping[str, str] = field(default_factory=dict)  # one that each encoding decoded
    empty_files: Sequence[File] = ()
    spread_to: int | None = None  # if the scan leaves cores idle: partitions to make before a Python stage
    worth_caching: bool = False
    rows: int | None = None  # if they are known without a scan


class Source(Protocol):
    @property
    def schema(self) -> StructType:
        """Of the first rows. Later ones may have more columns."""

    def preview(self, fields: Sequence[Field]) -> dict[Field, list[str]]:
        """The start of each text in the first rows; "" for a null."""

    def read(self, wanted: Wanted) -> Table: ...


class FrameSource:
    """A frame, of which Spark reads only the columns in use by itself."""

    def __init__(self, frame: DataFrame) -> None:
        names = distinct_names(frame.columns)
        self.frame = frame if names == frame.columns else frame.toDF(*names)
        self.schema = self.frame.schema

    def preview(self, fields: Sequence[Field]) -> dict[Field, list[str]]:
        starts = (f"binary(left(concat_ws(' ', {quoted(*each.path)}), {PREVIEW_LETTERS}))" for each in fields)
        rows = self.frame.selectExpr(*starts).take(PREVIEW_ROWS)
        return {
            each: [(row[at] or b"").decode(errors="replace") for row in rows]
            for at, each in enumerate(fields)
        }

    def read(self, wanted: Wanted) -> Table:
        return Table(self.frame)


def spread_to(spark: SparkSession, total_bytes: int, largest_piece: float) -> int | None:
    """How far to spread rows, if a piece that one task must read is far above a core's share."""
    cores = spark.sparkContext.defaultParallelism
    is_uneven = largest_piece > max(1.4 * total_bytes / cores, 4 << 20)
    return max(cores, total_bytes // TASK_BYTES) if is_uneven else None


def in_few_tasks(frame: DataFrame, files: int, total_bytes: int) -> DataFrame:
    """Spark would give thousands of small files nearly as many tasks."""
    cores = frame.sparkSession.sparkContext.defaultParallelism
    return frame.coalesce(max(2 * cores, 2 * total_bytes // TASK_BYTES, files // 5000))


def union(frames: Sequence[DataFrame]) -> DataFrame:
    return reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), frames)


def frame_of_table(spark: SparkSession, table: pa.Table) -> DataFrame:
    # Spark's optimiser would work through a local relation itself, in time quadratic in its columns.
    with configured(spark, {"spark.sql.execution.arrow.localRelationThreshold": 0}):
        return spark.createDataFrame(
            table.to_pandas() if spark.version < "4" else table, from_arrow_schema(table.schema)
        )


@contextmanager
def configured(spark: SparkSession, settings: Mapping[str, object]) -> Iterator[None]:
    with ExitStack() as afterwards:
        for key, value in settings.items():
            afterwards.callback(spark.conf.set, key, str(spark.conf.get(key)))
            spark.conf.set(key, str(value))
        yield
