"""The counts/ of earlier runs, which stand in for their assignments."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from mftsc_spark.commands.totals import Homes, Totals
from mftsc_spark.errors import UserError
from mftsc_spark.model_format import parquet_bytes
from mftsc_spark.spark import tally
from mftsc_spark.spark.hadoop import HadoopPath, for_each
from mftsc_spark.spark.inputs.dates import read_days
from mftsc_spark.spark.runs.pending_run import PendingRun
from mftsc_spark.spark.runs.stored_run import StoredRun

OWN = "counts/part-00000.parquet"
COUNTED_LATE = "counts/_of-{}.parquet"  # for a run from before counts/; Parquet readers pass over it


def totals_of(parts: Sequence[StoredRun], run: PendingRun, homes: Homes) -> list[Totals]:
    def own_totals(part: StoredRun) -> Totals | None:
        counts = read_counts(part.path / OWN)
        return None if counts is None else Totals.of(counts, homes)

    return [
        found or Totals.of(_counted_late(part, parts[at + 1 :], run), homes)
        for at, (part, found) in enumerate(zip(parts, for_each(own_totals, parts), strict=True))
    ]


def _counted_late(part: StoredRun, later: Sequence[StoredRun], run: PendingRun) -> pa.Table:
    """A published run never changes, so the first run to count it keeps the result."""
    name = COUNTED_LATE.format(part.run_id)
    for other in (run, *later):
        if (counts := read_counts(other.path / name)) is not None:
            return counts
    record, written = part.record(), part.frame("assignments")
    time = record.input.time_column if record.input else None
    days = read_days(written, tally.time_field(written, time), record.date_order) if time else None
    counts, _ = tally.count_rows(written, time, days)
    if record.versions["format"] == 1:  # its subtopic ids were only positions
        place = counts.schema.get_field_index("subtopic_id")
        counts = counts.set_column(place, "subtopic_id", pa.nulls(len(counts), pa.int32()))
    (run.path / name).write(parquet_bytes(counts))
    return counts


def read_counts(path: HadoopPath, if_deleted: str = "are counted again") -> pa.Table | None:
    if (data := path.read_if_present()) is None:
        return None
    try:
        return pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
    except (pa.ArrowException, OSError):
        raise UserError(f"{path} is damaged. Delete it, and those rows {if_deleted}.") from None
