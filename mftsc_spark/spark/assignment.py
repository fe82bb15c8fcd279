"""Assign every row in one distributed pass."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Thread

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import AtomicType, StringType, StructType

from mftsc_spark.core import assignment
from mftsc_spark.core.assignment import Assigner, schema_of
from mftsc_spark.spark.columns import TEXT, UNREADABLE
from mftsc_spark.spark.reading import Documents, column

POOLED_BYTES = 24_000_000


def write_assignments(
    documents: Documents, assigner: Assigner, *, run_id: str, explain: bool, uri: str
) -> None:
    """One row for each input row: the run's id, the carried columns, then the assignment."""
    too_large = F.octet_length(TEXT) > assigner.max_bytes
    rejected = (
        F.when(F.col(UNREADABLE), assignment.UNREADABLE).when(too_large, assignment.TOO_LARGE).otherwise(0)
    )
    # As bytes, invalid UTF-8 passes through Arrow instead of failing the task.
    types = [documents.frame.schema[name].dataType for name in documents.carried]
    carried = [
        column(name).cast("binary") if isinstance(kind, StringType) else column(name)
        for name, kind in zip(documents.carried, types, strict=True)
    ]
    outgoing = documents.frame.select(
        F.when(rejected == 0, F.col(TEXT).cast("binary")).alias("text"),
        rejected.cast("byte").alias("rejected"),
        *(each.alias(f"c{place}") for place, each in enumerate(carried)),
    )
    if documents.spread_to:
        outgoing = outgoing.repartition(documents.spread_to)
    results = from_arrow_schema(schema_of(explain))
    schema = StructType([*outgoing.schema.fields[2:], *results.fields])
    assigned = outgoing.mapInArrow(partial(_assign_batches, assigner, explain), schema)
    restored = [
        (F.col(f"c{place}").cast(kind) if isinstance(kind, AtomicType) else F.col(f"c{place}")).alias(name)
        for place, (name, kind) in enumerate(zip(documents.carried, types, strict=True))
    ]
    assigned.select(F.lit(run_id).alias("run_id"), *restored, *results.names).write.parquet(uri)


def _assign_batches(
    assigner: Assigner, explain: bool, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in pooled(batches):
        results = assigner.assign(batch.column(0), explain, batch.column(1).to_numpy())
        yield pa.record_batch(
            batch.columns[2:] + results.columns, batch.schema.names[2:] + results.schema.names
        )


def pooled(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Python's work is per distinct chunk of a batch, so a larger batch costs less for each row."""
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        if (size := size + batch.nbytes) >= POOLED_BYTES:
            yield from pa.Table.from_batches(waiting).combine_chunks().to_batches()
            waiting, size = [], 0
    if waiting:
        yield from pa.Table.from_batches(waiting).combine_chunks().to_batches()


@contextmanager
def workers_warming(spark: SparkSession) -> Iterator[None]:
    """Executors start their Python workers, which takes seconds, while the driver is busy fitting."""

    def import_only(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        schema_of(explain=False)  # unpickling this name has made the imports
        return batches

    def warm() -> None:
        with suppress(Exception):  # the real pass will say what is wrong
            idle = spark.range(1).mapInArrow(import_only, "id long")
            idle.write.format("noop").mode("append").save()

    thread = Thread(target=warm, daemon=True)
    thread.start()
    try:
        yield
    finally:
        thread.join()
