"""Assign every row in one distributed pass."""

from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import AtomicType, DataType, StringType, StructType

from mftsc_spark.spark.batches import pooled
from mftsc_spark.spark.columns import TEXT, UNREADABLE
from mftsc_spark.spark.inputs import Documents, column
from mftsc_spark.topics import predictor as assignment
from mftsc_spark.topics.predictor import Assigner, schema_of


def write_assignments(
    documents: Documents, assigner: Assigner, *, run_id: str, explain: bool, uri: str
) -> None:
    """One row for each input row: the run's id, the carried columns, then the assignment."""
    outgoing, results = _outgoing(documents, assigner.max_bytes), from_arrow_schema(schema_of(explain))
    schema = StructType([*outgoing.schema.fields[2:], *results.fields])
    assigned = outgoing.mapInArrow(partial(_assign_batches, assigner, explain), schema)
    restored = [
        (F.col(f"c{place}").cast(kind) if isinstance(kind, AtomicType) else F.col(f"c{place}")).alias(name)
        for place, (name, kind) in enumerate(_carried_types(documents).items())
    ]
    assigned.select(F.lit(run_id).alias("run_id"), *restored, *results.names).write.parquet(uri)


def _outgoing(documents: Documents, max_bytes: int) -> DataFrame:
    """What goes to Python: the text, a status for rows turned away, then the carried columns."""
    too_large = F.octet_length(TEXT) > max_bytes
    rejected = (
        F.when(F.col(UNREADABLE), assignment.UNREADABLE).when(too_large, assignment.TOO_LARGE).otherwise(0)
    )
    # As bytes, invalid UTF-8 passes through Arrow instead of failing the task.
    carried = [
        column(name).cast("binary") if isinstance(kind, StringType) else column(name)
        for name, kind in _carried_types(documents).items()
    ]
    outgoing = documents.frame.select(
        F.when(rejected == 0, F.col(TEXT).cast("binary")).alias("text"),
        rejected.cast("byte").alias("rejected"),
        *(each.alias(f"c{place}") for place, each in enumerate(carried)),
    )
    return outgoing.repartition(documents.spread_to) if documents.spread_to else outgoing


def _carried_types(documents: Documents) -> dict[str, DataType]:
    return {name: documents.frame.schema[name].dataType for name in documents.carried}


def _assign_batches(
    assigner: Assigner, explain: bool, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in pooled(batches):
        results = assigner.assign(batch.column(0), explain, batch.column(1).to_numpy())
        yield pa.record_batch(
            batch.columns[2:] + results.columns, batch.schema.names[2:] + results.schema.names
        )


def spread_ahead(documents: Documents, max_bytes: int) -> None:
    """Input that cannot be split is spread by one core. The pass has the same plan, so it gets this cache."""
    if documents.spread_to:
        _outgoing(documents, max_bytes).persist(StorageLevel.DISK_ONLY).count()
