"""What every run does: its record, and the files that describe its assignments."""

import json
import platform
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime

import pyarrow as pa

from mftsc_spark import __version__
from mftsc_spark.errors import NO_ROWS, UserError
from mftsc_spark.model import TopicModel
from mftsc_spark.model_format import FORMAT_VERSION, parquet_bytes
from mftsc_spark.report.page import render_page
from mftsc_spark.report.record import RunRecord
from mftsc_spark.settings.command_settings import RunSettings
from mftsc_spark.spark.inputs.document_frame import DocumentFrame
from mftsc_spark.spark.runs.pending_run import PendingRun
from mftsc_spark.stages import stage
from mftsc_spark.topics.topic import Topic

CLUSTERS = pa.schema(
    [
        ("cluster_id", pa.int32()),
        ("name", pa.string()),
        ("size", pa.int64()),
        ("terms", pa.list_(pa.string())),
    ]
).insert(0, pa.field("run_id", pa.string()))
SUBTOPICS = CLUSTERS.insert(1, pa.field("subtopic_id", pa.int32()))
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
_PASSWORD = re.compile(r"(?<=://)([^/@:\s\"]*):[^/@\s\"]*@")


@dataclass(frozen=True)
class Outcome:
    topics: list[Topic]
    record: RunRecord
    location: str  # of what to open next
    words: Mapping[str, str]  # one that each encoding decoded. It is a user's text, so no record holds it.


def new_record(run: PendingRun, documents: DocumentFrame, settings: RunSettings) -> RunRecord:
    """Spark's settings and the passwords in URIs stay out: a run's record gets passed around."""
    spark, python = documents.frame.sparkSession.version, platform.python_version()
    record = RunRecord(
        run_id=run.run_id,
        command=run.command,
        parent_run_id=run.parent.run_id if run.parent else None,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        settings=settings.model_dump(mode="json", exclude={"conf"}),
        versions={"mftsc_spark": __version__, "format": FORMAT_VERSION, "spark": spark, "python": python},
        input=documents.record,
    )
    return RunRecord(**json.loads(without_passwords(json.dumps(record.as_json()))))


def without_passwords(text: str) -> str:
    return _PASSWORD.sub(r"\1:***@", text)


def require_rows(statuses: dict[str, int], settings: RunSettings, may_be_empty: bool = False) -> None:
    if not (may_be_empty or any(statuses.values())):
        raise UserError(NO_ROWS)
    rows = sum(statuses.values()) - statuses["empty"] - statuses["unreadable"]
    if rows < settings.min_rows:
        raise UserError(
            f"The input has {rows:,} rows with text, fewer than --min-rows {settings.min_rows:,}, so nothing "
            "was published. Run again once it is fully loaded."
        )


def publish_topics(
    run: PendingRun,
    documents: DocumentFrame,
    topics: list[Topic],
    record: RunRecord,
    seconds: dict[str, float],
) -> Outcome:
    with stage("report"):
        clusters = [topic.as_json() for topic in topics]
        rows = [{"run_id": run.run_id, **cluster} for cluster in clusters]
        write_table(run, "clusters", pa.Table.from_pylist(rows, CLUSTERS))
        parts = [row | subtopic for row in rows for subtopic in row["subtopics"]]
        write_table(run, "subtopics", pa.Table.from_pylist(parts, SUBTOPICS))
        write_table(run, "timeline", _timeline(topics, record))
        write_table(run, "alerts", _alerts(record))
        write_json(run, "clusters.json", clusters)
        (run.path / "report.html").write(render_page(topics, record.but(stage_seconds=seconds)).encode())
    return publish(run, documents, topics, record.but(stage_seconds=seconds), "report.html")


def publish(
    run: PendingRun, documents: DocumentFrame, topics: list[Topic], record: RunRecord, to_open: str
) -> Outcome:
    write_json(run, "run.json", record.as_json())
    run.publish()
    return Outcome(topics, record, str(run.path / to_open), documents.table.words)


def write_model(run: PendingRun, model: TopicModel) -> None:
    for name, data in model.stored.files().items():
        (run.path / "model" / name).write(data)


def write_table(run: PendingRun, name: str, table: pa.Table) -> None:
    (run.path / name / "part-00000.parquet").write(parquet_bytes(table))


def write_json(run: PendingRun, name: str, value: object) -> None:
    (run.path / name).write(json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n")


def _timeline(topics: list[Topic], record: RunRecord) -> pa.Table:
    periods = list(map(date.fromisoformat, record.timeline.periods)) if record.timeline else []
    ids = [topic.cluster_id for topic in topics for _ in periods]
    rows = [count for topic in topics for count in topic.timeline]
    return pa.table([ids, periods * len(topics), rows], schema=TIMELINE)


def _alerts(record: RunRecord) -> pa.Table:
    """An id is text here, so that every night's file has one schema."""
    alerts = [alert.model_dump() for alert in record.alerts]
    for example in (each for alert in alerts for each in alert["examples"] if each["id"] is not None):
        example["id"] = str(example["id"])
    return pa.Table.from_pylist(alerts, ALERTS)
