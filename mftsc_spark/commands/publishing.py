"""What every run does: its record, and the files that describe its assignments."""

import json
import platform
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

import pyarrow as pa

from mftsc_spark import __version__
from mftsc_spark.errors import NO_ROWS, UserError
from mftsc_spark.model import TopicModel
from mftsc_spark.model_format import FORMAT_VERSION, parquet_bytes
from mftsc_spark.report.page import render_page
from mftsc_spark.report.record import RunRecord
from mftsc_spark.report.tables import alerts_table, clusters_table, subtopics_table, timeline_table
from mftsc_spark.settings.command_settings import RunSettings
from mftsc_spark.spark.inputs.document_frame import DocumentFrame
from mftsc_spark.spark.runs.pending_run import PendingRun
from mftsc_spark.stages import stage
from mftsc_spark.topics.topic import Topic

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
        levels = {"clusters": clusters_table(topics, record.measures), "subtopics": subtopics_table(topics)}
        for name, table in levels.items():
            write_table(run, name, table.add_column(0, "run_id", pa.repeat(run.run_id, len(table))))
        write_table(run, "timeline", timeline_table(topics, record))
        write_table(run, "alerts", alerts_table(record))
        write_json(run, "clusters.json", [topic.as_json() for topic in topics])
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
