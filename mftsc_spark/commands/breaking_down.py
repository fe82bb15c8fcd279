"""A run's measures and segments, over its own rows and those of the runs that it adds to."""

from collections.abc import Sequence

import pyarrow as pa

from mftsc_spark.breakdown.tallies import Breakdown, Tallies
from mftsc_spark.commands.parts import read_counts
from mftsc_spark.commands.totals import Homes
from mftsc_spark.model_format import parquet_bytes
from mftsc_spark.spark.hadoop import for_each
from mftsc_spark.spark.other_columns import OtherColumns
from mftsc_spark.spark.runs.pending_run import PendingRun
from mftsc_spark.spark.runs.stored_run import StoredRun

FILES = ("counts/_measures.parquet", "counts/_segments.parquet")  # Parquet readers pass over them


def breakdown_of(run: PendingRun, columns: OtherColumns, homes: Homes, ids: Sequence[int]) -> Breakdown:
    """`ids` are those of today's topics, by number."""
    if not (columns.measures or columns.by):
        return Tallies().breakdown([], [])

    def today(tallies: Tallies) -> Tallies:
        def topics_of(table: pa.Table) -> pa.Array:
            numbers = homes.numbers(table)
            return pa.array(ids, pa.int32()).take(pa.array(numbers, mask=numbers < 0))

        return tallies.under(topics_of)

    own = columns.tallies(run.frame("assignments"))
    for name, table in zip(FILES, (own.moments, own.value_counts), strict=True):
        (run.path / name).write(parquet_bytes(table))
    parts = [*for_each(lambda part: today(_stored(part)), run.earlier_parts), today(own)]
    return Tallies.together(parts).breakdown(list(columns.measures), list(columns.by))


def _stored(part: StoredRun) -> Tallies:
    moments, value_counts = (read_counts(part.path / name, "are left out of these figures") for name in FILES)
    return Tallies() if moments is None or value_counts is None else Tallies(moments, value_counts)
