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
from mftsc_spark.spark.runs.history import History
from mftsc_spark.spark.runs.lock import locked
from mftsc_spark.spark.runs.publisher import Publisher, draft_name
from mftsc_spark.spark.runs.stored_run import StoredRun
from mftsc_spark.spark.runs.table import check_table, point_table

log = logging.getLogger(__name__)

_FULL_DISK = re.compile("No space left on device|Disk quota exceeded|QuotaExceededException")


class PendingRun(StoredRun):
    """A run that nobody else sees yet. Its path changes when it is published."""

    parent: StoredRun | None  # the run that this one continues
    replaces: StoredRun | None  # the earlier run with this id
    published: list[StoredRun]  # the folder's other runs, oldest first

    def __init__(self, publisher: Publisher, settings: OutputSettings, command: str) -> None:
        self._publisher, self._keep_runs, self.out = publisher, settings.keep_runs, publisher.out
        history = publisher.recover(command)
        run = history.plan(command, settings.run_id, now=f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}")
        self._old = history.find(run.run_id)
        if not self._old and (self.out / run.path).children():
            raise UserError(f"{self.out / run.path} is not a run of ours. Choose another --run-id.")
        self._newer = [other for other in history.published if other.order > run.order]
        if self._newer:
            log.warning("Run %s is older than %s, which stays the latest", run.run_id, self._newer[-1].run_id)

        self._draft = run.but(folder=draft_name(run.run_id, publisher.lock))
        super().__init__(run.run_id, command, self.out / self._draft.path)
        runs = {other.run_id: StoredRun.of(self.out, other) for other in history.published}
        self.replaces = runs.pop(run.run_id, None)
        self.parent = runs[run.parent] if run.parent and not settings.fresh else None
        self.published = list(runs.values())

    def publish(self) -> None:
        """Commit, then move the table, then drop old runs."""
        publisher, is_latest = self._publisher, not self._newer
        publisher.lock.check()
        draft = self._draft.but(files=tuple(self.path.walk()))
        if self._old:
            publisher.replace(self._old, draft, is_latest=is_latest)
        else:
            publisher.add(draft, is_latest=is_latest)
        if self._newer:  # After a backfill too, latest.json and the table name the latest run.
            publisher.point_at(self._newer[-1])
            if publisher.table:
                point_table(self.out, publisher.table, StoredRun.of(self.out, self._newer[-1]))
        if self._keep_runs:
            for run in History.of(self.out).expired(self._keep_runs):
                if run.run_id != self.run_id:  # A backfill outlives the run that made it.
                    publisher.remove(run)
        self.path = self.out / "runs" / self.run_id

    def discard_unless_published(self) -> None:
        if self.path.uri != (self.out / self._draft.path).uri:
            return
        if self._publisher.lock.is_held():
            self._publisher.recover(self.command)
        elif self._draft.folder not in (run.folder for run in History.of(self.out).published):
            self.path.delete()


@contextmanager
def begin_run(
    spark: SparkSession, settings: OutputSettings, command: str = "cluster"
) -> Iterator[PendingRun]:
    """Take the folder's lock and start a run. Unless `publish` commits it, nothing of it stays."""
    out = Hadoop(spark).path(settings.out).for_writing()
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
