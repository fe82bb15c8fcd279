"""Tallies of the measures and groupings in some assignments. Only those columns are read."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import AtomicType

from mftsc_spark.breakdown.measures import MOMENTS
from mftsc_spark.breakdown.segments import LONGEST_VALUE, MOST_COUNTED, VALUE_COUNTS
from mftsc_spark.breakdown.tallies import Tallies
from mftsc_spark.errors import UserError
from mftsc_spark.spark.collecting import collected
from mftsc_spark.spark.inputs.fields import Field
from mftsc_spark.spark.inputs.numbers import decimal_mark, numbers


@dataclass(frozen=True)
class OtherColumns:
    """Each by its name in the input."""

    measures: Mapping[str, Field] = field(default_factory=dict)
    marks: Mapping[str, str] = field(default_factory=dict)  # each measure's decimal mark
    by: Mapping[str, Field] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: DataFrame, measures: list[Field], by: list[Field]) -> "OtherColumns":
        if nested := next((each for each in by if not isinstance(each.type, AtomicType)), None):
            raise UserError(f"--by {nested.name} holds {nested.type.simpleString()}, not single values.")
        marks = {each.name: decimal_mark(frame, each) for each in measures}
        return cls({each.name: each for each in measures}, marks, {each.name: each for each in by})

    def renamed(self, names: Mapping[Field, str]) -> "OtherColumns":
        measures, by = (
            {name: Field((names[each],), each.type) for name, each in fields.items()}
            for fields in (self.measures, self.by)
        )
        return OtherColumns(measures, self.marks, by)

    def tallies(self, assignments: DataFrame, prefix: str = "") -> Tallies:
        keys = [F.col(prefix + name).alias(name) for name in ("cluster_id", "subtopic_id")]
        rows = assignments.where(F.col(f"{prefix}cluster_id").isNotNull())

        def of_measure(name: str) -> Tallies:
            measured = rows.select(*keys, numbers(self.measures[name], self.marks[name]).alias("x"))
            return Tallies(moments=_named(name, _moments(measured), MOMENTS))

        def of_grouping(name: str) -> Tallies:
            value = F.substring(F.trim(self.by[name].column.cast("string")), 1, LONGEST_VALUE)
            values = rows.select(*keys, F.when(value != "", value).cast("binary").alias("value"))
            return Tallies(value_counts=_named(name, _value_counts(values), VALUE_COUNTS))

        with ThreadPoolExecutor() as pool:  # each job is mostly Spark's planning and waiting
            parts = chain(pool.map(of_measure, self.measures), pool.map(of_grouping, self.by))
            return Tallies.together(list(parts))


def _moments(rows: DataFrame) -> pa.Table:
    groups = rows.dropna(subset="x").groupBy("cluster_id", "subtopic_id")
    return collected(groups.agg(F.count("x"), F.avg("x"), F.var_pop("x")))


def _value_counts(rows: DataFrame) -> pa.Table:
    """As bytes, invalid UTF-8 cannot fail the fetch."""
    largest = rows.groupBy("value").count().orderBy(F.desc("count"), "value").take(MOST_COUNTED + 1)
    is_other = F.lit(False)
    if len(largest) > MOST_COUNTED:  # one expression, since each literal would cost a call into the JVM
        kept = ",".join(f"X'{each.value.hex()}'" for each in largest[:-1] if each.value)
        is_other = F.expr(f"coalesce(value NOT IN ({kept}), false)")
    groups = rows.groupBy("cluster_id", "subtopic_id", F.when(~is_other, F.col("value")), is_other)
    counts = collected(groups.count())
    written = [each and each.decode(errors="replace") for each in counts.column(2).to_pylist()]
    return counts.set_column(2, "value", pa.array(written, pa.string()))


def _named(column: str, groups: pa.Table, schema: pa.Schema) -> pa.Table:
    table = pa.table([pa.repeat(column, len(groups)), *groups.columns], names=schema.names).cast(schema)
    return table.sort_by([(name, "ascending") for name in schema.names])
