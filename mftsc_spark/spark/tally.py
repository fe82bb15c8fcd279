"""Counts taken from the written assignments, so that the two cannot disagree."""

from collections import Counter
from datetime import date
from typing import Any, NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from mftsc_spark.errors import UserError
from mftsc_spark.spark.columns import TIME
from mftsc_spark.spark.inputs.dates import with_dates
from mftsc_spark.spark.inputs.fields import fields_of, find

MOST_CELLS = 2_000_000


class Cell(NamedTuple):
    status: str
    cluster_id: int | None
    subtopic_id: int | None
    tenth: int | None  # of the score; -1 for a score of 0
    rows: int
    thousandths: int | None  # the scores' sum


def count_cells(assignments: DataFrame) -> list[Cell]:
    thousandths = F.round(F.col("score") * 1000).cast("int")
    tenth = F.when(thousandths == 0, -1).otherwise(F.least(F.floor(thousandths / 100), F.lit(9)))
    groups = assignments.groupBy("status", "cluster_id", "subtopic_id", tenth)
    return [Cell(*row) for row in groups.agg(F.count("*"), F.sum(thousandths)).collect()]


def count_labels(assignments: DataFrame, name: str) -> Counter[tuple[str, int | None]]:
    """Rows by class and cluster. Rows with no class are left out."""
    label = find(fields_of(assignments.schema), name, "--label").column.cast("string")
    return _count_pairs(
        assignments.where(F.trim(label) != "").groupBy(label, "cluster_id"), f"--label {name}"
    )


def count_days(assignments: DataFrame, name: str, order: str | None) -> Counter[tuple[date | None, int]]:
    """Assigned rows by day and cluster."""
    assignments = with_dates(assignments, find(fields_of(assignments.schema), name, "--time"), order)
    day = F.when(F.year(TIME).between(1, 9998), F.col(TIME))
    return _count_pairs(
        assignments.where("cluster_id IS NOT NULL").groupBy(day, "cluster_id"), f"--time {name}"
    )


def _count_pairs(groups: Any, what: str) -> Counter:
    rows = groups.count().limit(MOST_CELLS + 1).collect()
    if len(rows) > MOST_CELLS:
        raise UserError(f"{what} has over {MOST_CELLS:,} pairs of value and cluster. Use a coarser column.")
    return Counter({(value, cluster): count for value, cluster, count in rows})
