"""Topics and a run record as flat tables, for SQL and for pandas."""

from collections.abc import Sequence
from datetime import date

import pyarrow as pa

from mftsc_spark.breakdown.measures import Measure
from mftsc_spark.report.record import RunRecord
from mftsc_spark.topics.topic import Topic

CLUSTERS = pa.schema(
    [
        ("cluster_id", pa.int32()),
        ("name", pa.string()),
        ("size", pa.int64()),
        ("terms", pa.list_(pa.string())),
    ]
)
SUBTOPICS = CLUSTERS.insert(0, pa.field("subtopic_id", pa.int32()))
TIMELINE = pa.schema([("cluster_id", pa.int32()), ("period", pa.date32()), ("rows", pa.int64())])
ALERTS = pa.schema(
    [
        ("kind", pa.string()),
        ("name", pa.string()),
        ("terms", pa.list_(pa.string())),
        ("cluster_id", pa.int32()),
        ("rows", pa.int64()),
        ("expected", pa.float64()),
        ("examples", pa.list_(pa.struct([("id", pa.string()), ("text", pa.string())]))),
    ]
)


def clusters_table(topics: list[Topic], measures: Sequence[Measure] = ()) -> pa.Table:
    table = pa.Table.from_pylist(list(map(dict, topics)), CLUSTERS)
    for measure in measures:
        means = {each.cluster_id: each.mean for each in measure.topics}
        column = pa.array([means.get(topic.cluster_id) for topic in topics], pa.float64())
        table = table.append_column(f"mean_{measure.column}", column)
    return table


def subtopics_table(topics: list[Topic]) -> pa.Table:
    rows = [{"cluster_id": topic.cluster_id, **dict(each)} for topic in topics for each in topic.subtopics]
    return pa.Table.from_pylist(rows, SUBTOPICS)


def timeline_table(topics: list[Topic], record: RunRecord) -> pa.Table:
    periods = list(map(date.fromisoformat, record.timeline.periods)) if record.timeline else []
    ids = [topic.cluster_id for topic in topics for _ in periods]
    rows = [count for topic in topics for count in topic.timeline]
    return pa.table([ids, periods * len(topics), rows], schema=TIMELINE)


def alerts_table(record: RunRecord) -> pa.Table:
    """An id is text here, so that every night's file has one schema."""
    alerts = [alert.model_dump() for alert in record.alerts]
    for example in (each for alert in alerts for each in alert["examples"] if each["id"] is not None):
        example["id"] = str(example["id"])
    return pa.Table.from_pylist(alerts, ALERTS)
