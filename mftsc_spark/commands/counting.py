"""Assign a run's own rows, count them, and look for what is emerging in them."""

import logging
from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from mftsc_spark.commands import summary
from mftsc_spark.commands.breaking_down import breakdown_of
from mftsc_spark.commands.publishing import new_record, require_rows, without_passwords, write_table
from mftsc_spark.commands.totals import Homes, Totals
from mftsc_spark.commands.watching import Watch
from mftsc_spark.errors import PlatformError
from mftsc_spark.model import TopicModel
from mftsc_spark.report.record import RunRecord
from mftsc_spark.settings.command_settings import AssignSettings
from mftsc_spark.spark import tally
from mftsc_spark.spark.inputs.document_frame import DocumentFrame
from mftsc_spark.spark.inputs.vector_column import none_usable
from mftsc_spark.stages import stage
from mftsc_spark.topics.guidance.listed import listed
from mftsc_spark.topics.topic import Topic

log = logging.getLogger(__name__)

UNREADABLE_VECTORS = "A row is unreadable if its vector in %r is null, is not %d long, or holds a NaN"
ID_MAP = pa.schema([("id", pa.int32()), ("cluster_id", pa.int32())])


@dataclass(frozen=True)
class Counted:
    topics: list[Topic]  # with exact sizes
    record: RunRecord  # so far: its alerts are the emerging ones
    totals: Totals
    homes: Homes


def assign_and_count(
    watch: Watch,
    documents: DocumentFrame,
    model: TopicModel,
    settings: AssignSettings,
    edited_in: str | None,
    since: date | None = date.min,
) -> Counted:
    """Write one row for each input row. Those dated after `since` are new; with None, none is."""
    run = watch.run
    with stage("assign"):
        watched = watch.assign(documents, model.predictor, settings, since)
    with stage("count"):
        write_table(run, "id_map", pa.table(list(zip(*model.id_map().items(), strict=True)), schema=ID_MAP))
        written, source, homes = run.frame("assignments"), documents.record, Homes.of(model)
        counts, tenths = tally.count_rows(written, source.time_column, documents.days)
        write_table(run, "counts", counts)
        totals = Totals.of(counts, homes)
        statuses = totals.counts_by_status
        require_every_row(documents.table.rows, watched.night.rows, sum(statuses.values()))
        require_rows(statuses, settings, may_be_empty=run.command == "update")
        if statuses["unreadable"] and (column := model.vector_column(settings.vectors)):
            if statuses["unreadable"] + statuses["empty"] == sum(statuses.values()):
                raise none_usable(documents.frame, column, model.predictor.dimensions)
            log.warning(UNREADABLE_VECTORS, column, model.predictor.dimensions)
        record = new_record(run, documents, settings).but(
            rows=sum(statuses.values()),
            counts_by_status=statuses,
            separation=summary.separation(totals, tenths, model.record.expected_poor_fit_share),
            fit=model.record,
            edits=listed(model.correction),
            edited_in=edited_in and without_passwords(edited_in),
        )
        if source.label_column and source.columns.label:
            labels = tally.count_labels(written, source.label_column)
            record = record.but(evaluation=summary.evaluation(source.columns.label, labels))
        breakdown = breakdown_of(run, documents.others, homes, [topic.cluster_id for topic in model.topics])
        for name in ("measures", "segments", "hotspots"):
            write_table(run, name, getattr(breakdown, name))
        record = record.but(measures=breakdown.means, groupings=breakdown.groupings)
    with stage("alerts"):
        record = record.but(alerts=watch.alerts(watched, model, settings))
    return Counted(
        *summary.showing(totals, model, record, [documents.days.first] if documents.days else []),
        totals,
        homes,
    )


def require_every_row(in_files: int | None, read: int, written: int) -> None:
    """`written` is counted from the run's files, and `in_files` is what the input's own files say."""
    if in_files not in (None, read):
        raise PlatformError(
            f"The input has {in_files:,} rows, but Spark read {read:,}, so nothing was published. Check that "
            "every executor sees the same input, and that Spark does not ignore corrupt or missing files."
        )
    if written != read:
        raise PlatformError(
            f"{read:,} rows were read, but {written:,} reached the output folder, so nothing was published. "
            "Check that every executor shares --out with the driver, and run it again."
        )
