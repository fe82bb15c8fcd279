"""Each topic's mean of a column, and whether chance explains its distance from the others'."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy.special import stdtr, stdtrit

from mftsc_spark.records import Record

FALSE_CLAIM_RATE = 0.01  # of runs on unrelated columns, for all topics and measures together
FEWEST_ROWS = 5  # for a claim
# Groups of rows add up in this form, with no loss of precision where the mean dwarfs the spread.
MOMENTS = pa.schema(
    [
        ("column", pa.string()),
        ("cluster_id", pa.int32()),
        ("subtopic_id", pa.int32()),
        ("rows", pa.int64()),
        ("mean", pa.float64()),
        ("variance", pa.float64()),
    ]
)


class TopicMean(Record):
    cluster_id: int
    rows: int  # that have a number
    mean: float
    margin: float | None  # half the width of its 95% interval; one row gives none
    effect: float  # the overall mean, less what it would be without this topic's rows
    is_clear: bool  # chance does not explain it


class Measure(Record):
    column: str
    rows: int  # that have a topic and a number
    mean: float | None
    topics: list[TopicMean]  # the greatest effect first

    @property
    def drivers(self) -> list[TopicMean]:
        return [topic for topic in self.topics if topic.is_clear]


def measure(column: str, moments: pa.Table, among: int) -> Measure:
    """From groups of rows under today's topics. It shares the chance of error `among` so many measures."""
    if not len(moments):
        return Measure(column=column, rows=0, mean=None, topics=[])
    ids, topic = np.unique(moments["cluster_id"].to_numpy(), return_inverse=True)
    sizes, centres, variances = (moments[name].to_numpy() for name in ("rows", "mean", "variance"))
    rows = np.bincount(topic, sizes)
    means = centres[0] + np.bincount(topic, sizes * (centres - centres[0])) / rows
    squares = np.bincount(topic, sizes * (variances + (centres - means[topic]) ** 2))
    total = rows.sum()
    overall = means[0] + rows @ (means - means[0]) / total
    gaps, freedom = means - overall, np.maximum(rows - 1, 1)
    spread = (squares.sum() + rows @ gaps**2) / max(total - 1, 1)

    # The larger of two errors: a long tail can fool either the topic's own spread or that of all rows.
    errors = np.sqrt(np.maximum(squares / freedom, spread) / rows * (1 - rows / total))
    distances = np.divide(np.abs(gaps), errors, out=np.zeros_like(gaps), where=errors > 0)
    is_clear = 2 * stdtr(freedom, -distances) < FALSE_CLAIM_RATE / (among * len(ids))
    margins = stdtrit(freedom, 0.975) * np.sqrt(squares / freedom / rows)
    effects = rows * gaps / np.maximum(total - rows, 1)
    topics = [
        TopicMean(
            cluster_id=int(ids[at]),
            rows=int(rows[at]),
            mean=_rounded(means[at]),
            margin=_rounded(margins[at]) if rows[at] > 1 else None,
            effect=_rounded(effects[at]),
            is_clear=bool(is_clear[at] and rows[at] >= FEWEST_ROWS),
        )
        for at in range(len(ids))
    ]
    topics.sort(key=lambda each: -abs(each.effect))
    return Measure(column=column, rows=int(total), mean=_rounded(overall), topics=topics)


def measures_table(measures: Sequence[Measure]) -> pa.Table:
    kinds = {"rows": pa.int64(), **dict.fromkeys(("mean", "margin", "effect"), pa.float64())}
    schema = pa.schema({"cluster_id": pa.int32(), "column": pa.string(), **kinds, "is_clear": pa.bool_()})
    rows = [{"column": each.column, **dict(topic)} for each in measures for topic in each.topics]
    return pa.Table.from_pylist(rows, schema)


def _rounded(value: float) -> float:
    """The last digits depend on the order of the rows."""
    return float(f"{value:.12g}")
