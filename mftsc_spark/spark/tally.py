"""Counts taken from the written assignments, so that the two cannot disagree."""

from collections import Counter

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from mftsc_spark.errors import UserError
from mftsc_spark.spark.collecting import collected
from mftsc_spark.spark.columns import TIME
from mftsc_spark.spark.inputs.dates import Days, with_dates
from mftsc_spark.spark.inputs.fields import Field, fields_of, find

MOST_PAIRS = 2_000_000
COUNTS = pa.schema(
    [
        ("status", pa.string()),
        ("cluster_id", pa.int32()),
        ("subtopic_id", pa.int32()),
        ("day", pa.date32()),
        ("rows", pa.int64()),
        ("thousandths", pa.int64()),  # the scores' sum
    ]
)


def count_rows(assignments: DataFrame, time: str | None, days: Days | None) -> tuple[pa.Table, Counter[int]]:
    """A run's counts/, and its assigned rows by the tenth of their score, which is -1 for a score of 0.

    One job gives both. It takes each row twice, since tenths crossed with days would take ten times the room.
    """
    day = F.lit(None).cast("date")
    if time and days:
        assignments, day = with_dates(assignments, time_field(assignments, time), days), F.col(TIME)
    thousandths = F.coalesce(F.round(F.col("score") * 1000).cast("int"), F.lit(0))
    tenth = F.when(thousandths == 0, -1).otherwise(F.least(F.floor(thousandths / 100), F.lit(9)))
    twice = assignments.select(
        *COUNTS.names[:3],
        day.alias("day"),
        thousandths.alias("thousandths"),
        F.explode(F.array(F.lit(None), tenth)).alias("tenth"),
    )
    keys = [F.when(F.isnull("tenth"), F.col(name)).alias(name) for name in COUNTS.names[1:4]]
    groups = twice.groupBy("status", *keys, "tenth")
    found = collected(groups.agg(F.count("*").alias("rows"), F.sum("thousandths").alias("thousandths")))
    by_tenth = found.filter(found["tenth"].is_valid()).select(["status", "tenth", "rows"]).to_pylist()
    counts = found.filter(found["tenth"].is_null()).select(COUNTS.names).cast(COUNTS)
    return (
        counts.sort_by([(name, "ascending") for name in COUNTS.names[:4]]),
        Counter({each["tenth"]: each["rows"] for each in by_tenth if each["status"] == "assigned"}),
    )


def time_field(assignments: DataFrame, name: str) -> Field:
    return find(fields_of(assignments.schema), name, "--time")


def count_labels(assignments: DataFrame, name: str) -> Counter[tuple[str, int | None]]:
    """Rows by class and cluster. Rows with no class are left out."""
    label = find(fields_of(assignments.schema), name, "--label").column.cast("string")
    groups = assignments.where(F.trim(label) != "").groupBy(label, "cluster_id")
    rows = groups.count().limit(MOST_PAIRS + 1).collect()
    if len(rows) > MOST_PAIRS:
        raise UserError(
            f"--label {name} has over {MOST_PAIRS:,} pairs of value and cluster. Use a coarser column."
        )
    return Counter({(value, cluster): count for value, cluster, count in rows})
