"""What each format's reader returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import Layout
from mftsc_spark.spark.columns import UNREADABLE
from mftsc_spark.spark.inputs.column_names import column, distinct_names, loose
from mftsc_spark.spark.inputs.listing import File

Cells = Mapping[str, Sequence[bytes | None] | pa.ChunkedArray]


@dataclass(frozen=True)
class Source:
    frame: DataFrame  # the input's own columns, and UNREADABLE where a row can fail to parse
    layouts: Sequence[Layout] = ()  # of each file, or each group of alike ones
    empty_files: Sequence[File] = ()
    spread_to: int | None = None
    worth_caching: bool = False
    headers: dict[File, list[str]] = field(default_factory=dict)  # where each file names its own columns
    files: int | None = None
    skipped_files: Sequence[File] = ()
    item_delimiter: str | None = None  # of baskets, one on each line


def frame_of_cells(spark: SparkSession, tables: Iterable[tuple[File, Cells]]) -> DataFrame:
    """Files parsed on the driver as one frame of strings, with their partitions' columns.

    Cells travel as bytes, so that invalid UTF-8 reaches the stage that gives it a status.
    """
    spellings: dict[str, str] = {}
    parts = []
    for file, cells in tables:
        rows = len(next(iter(cells.values())))
        own = set(map(loose, cells))
        partition = {
            key: [value and value.encode()] * rows
            for key, value in file.partition.items()
            if loose(key) not in own
        }
        named = {**cells, **partition}
        names = [spellings.setdefault(loose(name), name) for name in distinct_names(named, loose)]
        parts.append(pa.table(list(named.values()), pa.schema((name, pa.binary()) for name in names)))
    if not any(part.num_rows for part in parts):
        raise UserError("The input has no rows.")
    table = pa.concat_tables(parts, promote_options="default").combine_chunks()
    positions = [f"c{number}" for number in range(table.num_columns)]
    schema = ", ".join(f"{name} binary" for name in positions)
    frame = frame_of_table(spark, table.rename_columns(positions), schema)
    return frame.select(
        [
            (column(position).isNotNull() if name == UNREADABLE else column(position).cast("string")).alias(
                name
            )
            for position, name in zip(positions, table.column_names, strict=True)
        ]
    )


def frame_of_table(spark: SparkSession, table: pa.Table, schema: str) -> DataFrame:
    return spark.createDataFrame(table.to_pandas() if spark.version < "4" else table, schema)


def summary(layouts: Sequence[Layout]) -> Layout:
    """One for many files: counts add up, and a choice that differs between files becomes a list."""
    merged = {}
    for key in layouts[0].as_json() if layouts else ():
        found = [getattr(layout, key) for layout in layouts]
        distinct = list(dict.fromkeys(found))
        merged[key] = sum(found) if key.endswith("_rows") else distinct if distinct[1:] else distinct[0]
    return Layout.model_validate(merged)
