"""Writing a run: into a draft of its own, under the folder's lock."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.settings.command_settings import OutputSettings
from mftsc_spark.spark.hadoop import FILE_ERRORS, Hadoop
from mftsc_spark.spark.runs import placing
from mftsc_spark.spark.runs.history import History
from mftsc_spark.spark.runs.lock import locked
from mftsc_spark.spark.runs.manifest import with_lineage
from mftsc_spark.spark.runs.publisher import Publisher, draft_name
from mftsc_spark.spark.runs.shared_schema import columns_digest, shared_schema
from mftsc_spark.spark.runs.stored_run import StoredRun
from mftsc_spark.spark.runs.table import check_table

log = logging.getLogger(__name__)

_FULL_DISK = re.compile("No space left on device|Disk quota exceeded|QuotaExceededException")


class PendingRun(StoredRun):
    """A run that nobody else sees yet. Its path changes when it is published."""

    parent: StoredRun | None  # the run that this one continues
    replaces: StoredRun | None  # the earlier run with this id
    published: list[StoredRun]  # the folder's other runs, oldest first
    latest: StoredRun | None  # until this one is published
    earlier_parts: list[StoredRun]  # oldest first; their assignments and this run's hold every row once
    is_latest: bool  # it will become, or stay, the latest
    next_ids: dict[str, int]  # for each lineage, the first id that no run has given out

    def __init__(self, publisher: Publisher, settings: OutputSettings, command: str) -> None:
        self._publisher, self._keep_runs, self.out = publisher, settings.keep_runs, publisher.out
        history, fresh = publisher.recover(), getattr(settings, "fresh", False)  # not every command has it
        run = placing.place(
            history, str(self.out), command, settings.run_id, f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
        )
        placing.require_fit(history, str(self.out), run, fresh=fresh)
        if not history.find(run.run_id) and (self.out / run.path).children():
            raise UserError(f"{self.out / run.path} is not a run of ours. Choose another --run-id.")
        if newer := history.after(run):
            log.warning("Run %s is older than %s, which stays the latest", run.run_id, newer[-1].run_id)

        self._draft = run.but(folder=draft_name(run.run_id, publisher.lock))
        super().__init__(run.run_id, command, self.out / self._draft.path)
        runs = {other.run_id: StoredRun.of(self.out, other) for other in history.runs}
        self.lock, self.latest = publisher.lock, next(reversed(runs.values()), None)
        self.replaces = runs.pop(run.run_id, None)
        parent = placing.continued(history, run, fresh=fresh)
        self.parent = runs[parent.run_id] if parent else None
        self.earlier_parts = [runs[part.run_id] for part in history.parts(run)[:-1]]
        self.published, self.is_latest, self.next_ids = list(runs.values()), not newer, history.next_ids

    def publish(self) -> None:
        """Commit, then move the table, then drop old runs."""
        publisher = self._publisher
        publisher.lock.check()
        draft = with_lineage(self.out, self._draft).but(
            files=tuple(self.path.walk()), columns=columns_digest(self) if self._draft.is_update else None
        )
        listed = publisher.history.having(draft).listed
        if listed[1:] and draft.run_id in {run.run_id for run in listed}:
            shared_schema(self.out, listed)  # which refuses a clash of types
        publisher.publish(draft)
        if self._keep_runs:
            publisher.expire(self._keep_runs, spared=draft)  # A backfill outlives the run that made it.
        self.path = self.out / "runs" / self.run_id

    def discard_unless_published(self) -> None:
        if self.path.uri != (self.out / self._draft.path).uri:
            return
        if self._publisher.lock.is_held():
            self._publisher.recover()
        elif self._draft.folder not in (run.folder for run in History.of(self.out).runs):
            self.path.delete()


@contextmanager
def begin_run(
    spark: SparkSession, settings: OutputSettings, command: str = "cluster"
) -> Iterator[PendingRun]:
    """Take the folder's lock and start a run. Unless `publish` commits it, nothing of it stays."""
    out = Hadoop(spark).path(settings.out)
    if command == "update" and not (out / "runs").exists():
        raise placing.nothing_to_update(str(out))
    out = out.for_writing()
    if settings.table:
        check_table(out, settings.table)
    with locked(out) as lock:
        run = PendingRun(Publisher(out, lock, settings.table), settings, command)
        try:
            yield run
        except (Py4JJavaError, PySparkException) as error:
            if not (full := _FULL_DISK.search(str(error))):
                raise
            raise UserError(
                f"Spark could not write: {full[0]}. Free some space at {out} or in spark.local.dir."
            ) from error
        finally:
            try:
                run.discard_unless_published()
            except FILE_ERRORS as error:  # the failure that ended the run is the one to raise
                log.warning("The next run will clear this one's files. %s", error)
