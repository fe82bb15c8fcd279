"""What a run counts of its measures and groupings, and what any runs' counts come to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from mftsc_spark.breakdown.measures import MOMENTS, Measure, measure, measures_table
from mftsc_spark.breakdown.segments import SEGMENTS, VALUE_COUNTS, Grouping, segmentation


@dataclass(frozen=True)
class Breakdown:
    means: list[Measure]
    groupings: list[Grouping]
    segments: pa.Table

    @property
    def measures(self) -> pa.Table:
        return measures_table(self.means)

    @property
    def hotspots(self) -> pa.Table:
        rows = [{"column": each.column, **dict(spot)} for each in self.groupings for spot in each.hotspots]
        return pa.Table.from_pylist(rows, SEGMENTS)


@dataclass(frozen=True)
class Tallies:
    moments: pa.Table = field(default_factory=MOMENTS.empty_table)
    value_counts: pa.Table = field(default_factory=VALUE_COUNTS.empty_table)

    @classmethod
    def together(cls, parts: Sequence[Self]) -> Self:
        parts = [cls(), *parts]
        counts = pa.concat_tables(part.value_counts for part in parts)
        summed = counts.group_by(VALUE_COUNTS.names[:-1], use_threads=False).aggregate([("rows", "sum")])
        counts = pa.table(
            [summed[name] for name in (*VALUE_COUNTS.names[:-1], "rows_sum")], schema=VALUE_COUNTS
        )
        return cls(pa.concat_tables(part.moments for part in parts), counts)

    def under(self, topics_of: Callable[[pa.Table], pa.Array]) -> Self:
        """With today's topic for each row, and less those that have none."""

        def moved(table: pa.Table) -> pa.Table:
            table = table.set_column(1, table.field(1), topics_of(table))
            return table.filter(table["cluster_id"].is_valid())

        return type(self)(moved(self.moments), moved(self.value_counts))

    def breakdown(self, measures: Sequence[str], by: Sequence[str]) -> Breakdown:
        means = [measure(name, _of(self.moments, name), len(measures)) for name in measures]
        found = [segmentation(name, _of(self.value_counts, name), len(by)) for name in by]
        segments = pa.concat_tables([SEGMENTS.empty_table(), *(each.segments for each in found)])
        return Breakdown(means, [each.grouping for each in found], segments)


def names_in(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(dict.fromkeys(given))


def _of(table: pa.Table, column: str) -> pa.Table:
    """Another night's file may spell it in another case."""
    return table.filter(pc.equal(pc.utf8_lower(table["column"]), pc.utf8_lower(column)))
