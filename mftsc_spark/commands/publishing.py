"""What every run does: its record, its assignments, and the files that describe them."""

import json
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from mftsc_spark import __version__
from mftsc_spark.commands import summary
from mftsc_spark.commands.summary import Clusters
from mftsc_spark.errors import NO_ROWS, UserError
from mftsc_spark.model import TopicModel
from mftsc_spark.model_format import FORMAT_VERSION, parquet_bytes
from mftsc_spark.report import render_report
from mftsc_spark.settings.command_settings import AssignSettings, RunSettings
from mftsc_spark.spark import tally
from mftsc_spark.spark.assignment import write_assignments
from mftsc_spark.spark.inputs import Documents
from mftsc_spark.spark.runs import PendingRun, StoredRun
from mftsc_spark.stages import stage
from mftsc_spark.topics.tree import nested_tree

_PASSWORD = re.compile(r"(?<=://)([^/@:\s\"]*):[^/@\s\"]*@")


@dataclass(frozen=True)
class Outcome:
    clusters: Clusters
    record: dict[str, Any]
    location: str  # of what to open next


def new_record(
    run: PendingRun, inputs: Sequence[str], documents: Documents, settings: RunSettings
) -> dict[str, Any]:
    """Spark's settings and the passwords in URIs stay out: a run's record gets passed around."""
    record = {
        "run_id": run.run_id,
        "command": run.command,
        "parent_run_id": run.parent.run_id if run.parent else None,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "settings": settings.model_dump(mode="json", exclude={"conf"}),
        "versions": {
            "mftsc_spark": __version__,
            "format": FORMAT_VERSION,
            "spark": documents.frame.sparkSession.version,
            "python": platform.python_version(),
        },
        "input": {"inputs": list(inputs), **documents.record},
    }
    return json.loads(_PASSWORD.sub(r"\1:***@", json.dumps(record)))


def assign_and_count(
    run: PendingRun, documents: Documents, model: TopicModel, settings: AssignSettings
) -> tuple[Clusters, dict[str, Any]]:
    """Write the assignments. Returns the clusters with exact sizes, and what run.json says of the rows."""
    with stage("assign"):
        uri = run.uri("assignments")
        write_assignments(documents, model.assigner(), run_id=run.run_id, explain=settings.explain, uri=uri)
    with stage("count"):
        written = run.frame("assignments")
        cells = tally.count_cells(written)
        clusters = summary.with_counts(model.clusters, cells)
        record = summary.row_counts(cells, model.record["expected_poor_fit_share"])
        require_rows(record["rows"], settings)
        if name := documents.record["label_column"]:
            label = documents.record["columns"]["label"]
            record["evaluation"] = summary.evaluation(label, tally.count_labels(written, name))
        if name := documents.record["time_column"]:
            days = tally.count_days(written, name, settings.date_order)
            clusters, record["timeline"] = summary.with_timeline(clusters, days)
    if not settings.quotes:
        clusters = [{**cluster, "examples": [], "borderline": []} for cluster in clusters]
    return clusters, record | {"fit": model.record, "tree": nested_tree(clusters, model.merges)}


def require_rows(rows: int, settings: RunSettings) -> None:
    if not rows:
        raise UserError(NO_ROWS)
    if rows < settings.min_rows:
        raise UserError(
            f"The input has {rows:,} rows, fewer than --min-rows {settings.min_rows:,}, so nothing was "
            "published. Run again once it is fully loaded."
        )


def publish_topics(run: PendingRun, clusters: Clusters, record: dict[str, Any]) -> Outcome:
    columns = [
        ("cluster_id", pa.int32()),
        ("name", pa.string()),
        ("size", pa.int64()),
        ("terms", pa.list_(pa.string())),
    ]
    rows = [{"run_id": run.run_id, **cluster} for cluster in clusters]
    with stage("report"):
        write_table(
            run, "clusters", pa.Table.from_pylist(rows, pa.schema([("run_id", pa.string()), *columns]))
        )
        write_json(run, "clusters.json", clusters)
        run.write("report.html", render_report(clusters, record).encode())
    write_json(run, "run.json", record)
    return Outcome(clusters, record, run.publish().uri("report.html"))


def write_table(run: PendingRun, name: str, table: pa.Table) -> None:
    run.write(f"{name}/part-00000.parquet", parquet_bytes(table))


def write_json(run: PendingRun, name: str, value: Any) -> None:
    run.write(name, json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n")


def read_json(run: StoredRun, name: str) -> Any:
    try:
        return json.loads(run.read(name))
    except ValueError:
        raise UserError(f"{run.uri(name)} is damaged. Restore it from a copy, or pass --fresh.") from None
