"""Arrow batches of a size that suits Python, whatever size Spark sends."""

import math
from collections.abc import Iterable, Iterator

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column
from pyspark.sql import functions as F

POOLED_BYTES = 8_000_000


def row_by_row(column: Column) -> Column:
    """The same values, in a step that Spark cannot merge with the next.

    Spark 4.3 fails when a pandas UDF comes straight after a columnar scan that has an MLlib vector.
    """
    return F.when(F.spark_partition_id() >= 0, column)


def pooled(batches: Iterable[pa.RecordBatch], enough_rows: float = math.inf) -> Iterator[pa.RecordBatch]:
    """Some work is done once for each cluster or term of a batch, so a larger one costs less for each row."""
    waiting, size, rows = [], 0, 0
    for batch in batches:
        waiting.append(batch)
        size, rows = size + batch.nbytes, rows + len(batch)
        if size >= POOLED_BYTES or rows >= enough_rows:
            yield from pa.Table.from_batches(waiting).combine_chunks().to_batches()
            waiting, size, rows = [], 0, 0
    if waiting:
        yield from pa.Table.from_batches(waiting).combine_chunks().to_batches()


def pooled_columns(given: Iterable[tuple[pd.Series, ...]], *types: pa.DataType) -> Iterator[list[pa.Array]]:
    """Of a pandas UDF's arguments, which may be fewer than the `types`."""
    arrays = (list(map(pa.array, each, types)) for each in given)
    return (batch.columns for batch in pooled(pa.record_batch(each, [""] * len(each)) for each in arrays))
