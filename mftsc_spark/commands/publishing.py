"""What every run does: its record, its assignments, and the files that describe them."""

import json
import platform
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

import pyarrow as pa

from mftsc_spark import __version__
from mftsc_spark.commands import summary
from mftsc_spark.errors import NO_ROWS, UserError
from mftsc_spark.model import TopicModel
from mftsc_spark.model_format import FORMAT_VERSION, parquet_bytes
from mftsc_spark.report.branches import nested
from mftsc_spark.report.page import render_page
from mftsc_spark.report.record import RunRecord
from mftsc_spark.settings.command_settings import AssignSettings, RunSettings
from mftsc_spark.spark import tally
from mftsc_spark.spark.assignment import write_assignments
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
    return RunRecord(**json.loads(_PASSWORD.sub(r"\1:***@", json.dumps(record.as_json()))))


def assign_and_count(
    run: PendingRun, documents: DocumentFrame, model: TopicModel, settings: AssignSettings
) -> tuple[list[Topic], RunRecord]:
    """Write one row for each input row. Returns the topics with exact sizes, and the record so far."""
    with stage("assign"):
        write_assignments(documents, model.predictor, run.run_id, settings, str(run.path / "assignments"))
    with stage("count"):
        written, source = run.frame("assignments"), documents.record
        cells = tally.count_cells(written)
        topics, statuses = summary.with_counts(model.topics, cells), summary.statuses(cells)
        require_rows(statuses, settings)
        record = new_record(run, documents, settings).but(
            rows=sum(statuses.values()),
            counts_by_status=statuses,
            separation=summary.separation(cells, model.record.expected_poor_fit_share),
            fit=model.record,
            tree=nested(model.tree, topics),
        )
        if source.label_column and source.columns.label:
            counts = tally.count_labels(written, source.label_column)
            record = record.but(evaluation=summary.evaluation(source.columns.label, counts))
        if source.time_column:
            days = tally.count_days(written, source.time_column, settings.date_order)
            topics, periods = summary.with_timeline(topics, days)
            record = record.but(timeline=periods)
    return topics, record


def require_rows(statuses: dict[str, int], settings: RunSettings) -> None:
    if not any(statuses.values()):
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
        write_json(run, "clusters.json", clusters)
        (run.path / "report.html").write(render_page(topics, record.but(stage_seconds=seconds)).encode())
    return publish(run, documents, topics, record.but(stage_seconds=seconds), "report.html")


def publish(
    run: PendingRun, documents: DocumentFrame, topics: list[Topic], record: RunRecord, to_open: str
) -> Outcome:
    write_json(run, "run.json", record.as_json())
    run.publish()
    return Outcome(topics, record, str(run.path / to_open), documents.table.words)


def write_table(run: PendingRun, name: str, table: pa.Table) -> None:
    (run.path / name / "part-00000.parquet").write(parquet_bytes(table))


def write_json(run: PendingRun, name: str, value: object) -> None:
    (run.path / name).write(json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n")
