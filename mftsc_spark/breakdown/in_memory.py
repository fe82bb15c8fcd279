"""Tallies of a table in this process, with each row as a group of its own."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from mftsc_spark.breakdown.measures import MOMENTS
from mftsc_spark.breakdown.segments import LONGEST_VALUE, VALUE_COUNTS
from mftsc_spark.breakdown.tallies import Tallies
from mftsc_spark.errors import UserError


def tallies_of(rows: object, measures: Sequence[str], by: Sequence[str]) -> Tallies:
    """From a pandas DataFrame, an Arrow table or a dict of columns."""
    ids = _column(rows, "cluster_id", pa.int32())
    count, parts = len(ids), []
    keys = [ids, pa.nulls(count, pa.int32())]
    for name in measures:
        numbers = _column(rows, name, pa.float64())
        moments = pa.table(
            [pa.repeat(name, count), *keys, pa.repeat(1, count), numbers, pa.repeat(0.0, count)],
            schema=MOMENTS,
        )
        parts.append(Tallies(moments=moments.filter(pc.is_finite(numbers))))
    for name in by:
        values = pc.utf8_slice_codeunits(
            pc.utf8_trim(_column(rows, name, pa.string()), " "), 0, LONGEST_VALUE
        )
        values = pc.if_else(pc.equal(values, ""), None, values)
        columns = [pa.repeat(name, count), *keys, values, pa.repeat(False, count), pa.repeat(1, count)]
        parts.append(Tallies(value_counts=pa.table(columns, schema=VALUE_COUNTS)))
    return Tallies.together(parts)


def _column(rows: object, name: str, kind: pa.DataType) -> pa.Array:
    try:
        return pa.array(rows[name], from_pandas=True).cast(kind)  # type: ignore[index]
    except (KeyError, TypeError, pa.ArrowException) as error:
        raise UserError(
            f"Cannot take column {name!r} as {kind} ({error}). Give a pandas DataFrame or an Arrow table "
            "that has cluster_id and each named column, with numbers in a measure."
        ) from error
