"""Each topic's rows by the values of a column, and where it is commoner than chance explains."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import betainc

from mftsc_spark.breakdown.measures import FALSE_CLAIM_RATE, FEWEST_ROWS
from mftsc_spark.records import Record
from mftsc_spark.topics.steady import CLEAR_CHANGE

MOST_VALUES = 100  # that get segments
MOST_COUNTED = 1000  # values of one run that are counted apart
LONGEST_VALUE = 200  # letters
VALUE_COUNTS = pa.schema(
    [
        ("column", pa.string()),
        ("cluster_id", pa.int32()),
        ("subtopic_id", pa.int32()),
        ("value", pa.string()),  # null for a blank
        ("is_other", pa.bool_()),  # the values past MOST_COUNTED, together
        ("rows", pa.int64()),
    ]
)
SEGMENTS = pa.schema(
    [
        ("cluster_id", pa.int32()),
        ("column", pa.string()),
        ("value", pa.string()),
        ("rows", pa.int64()),
        ("expected", pa.float64()),
    ]
)


class Hotspot(Record):
    """A segment that has more rows than chance explains."""

    cluster_id: int
    value: str | None
    rows: int
    expected: float


class Grouping(Record):
    column: str
    rows: int  # that have a topic
    values: int  # that have segments
    rows_left_out: int  # because their value is not among the largest
    hotspots: list[Hotspot]  # the most surprising first


@dataclass(frozen=True)
class Segmentation:
    grouping: Grouping
    segments: pa.Table  # every topic with every kept value


def segmentation(column: str, counts: pa.Table, among: int) -> Segmentation:
    """From counts under today's topics. It shares the chance of error `among` so many columns."""
    ids, topic = np.unique(counts["cluster_id"].to_numpy(), return_inverse=True)
    sizes, is_named = counts["rows"].to_numpy(), pc.invert(counts["is_other"])
    by_value = counts.filter(is_named).group_by("value").aggregate([("rows", "sum")])
    totals = dict(zip(by_value["value"].to_pylist(), by_value["rows_sum"].to_pylist(), strict=True))
    values = sorted(totals, key=lambda value: (-totals[value], value or ""))[:MOST_VALUES]
    place = pc.index_in(counts["value"], pa.array(values, pa.string()))
    place = pc.if_else(is_named, place, None).fill_null(len(values)).to_numpy()
    table = np.zeros((len(ids), len(values) + 1), np.int64)
    np.add.at(table, (topic, place), sizes)

    total, rows = max(int(sizes.sum()), 1), table[:, :-1]
    of_topic, of_value = table.sum(axis=1, keepdims=True), rows.sum(axis=0, keepdims=True)
    expected = of_topic / total * of_value
    # The count is hypergeometric. Either binomial has a longer tail than that, and the shorter is nearer.
    few, many, least = np.minimum(of_topic, of_value), np.maximum(of_topic, of_value), np.maximum(rows, 1)
    chance = betainc(least, np.maximum(few - least, 0) + 1, many / total)
    is_clear = (rows >= FEWEST_ROWS) & (rows >= CLEAR_CHANGE * expected)
    is_clear &= chance < FALSE_CLAIM_RATE / (among * max(rows.size, 1))
    hotspots = [
        Hotspot(cluster_id=int(ids[a]), value=values[b], rows=int(rows[a, b]), expected=float(expected[a, b]))
        for a, b in np.argwhere(is_clear)
    ]
    hotspots.sort(key=lambda each: each.rows - each.expected - each.rows * np.log(each.rows / each.expected))
    grouping = Grouping(
        column=column,
        rows=int(sizes.sum()),
        values=len(values),
        rows_left_out=int(table[:, -1].sum()),
        hotspots=hotspots,
    )
    cells = [ids.repeat(len(values)), [column] * rows.size, values * len(ids), rows.ravel(), expected.ravel()]
    return Segmentation(grouping, pa.table(cells, schema=SEGMENTS))
