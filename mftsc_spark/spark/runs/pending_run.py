"""Writing a run: into a draft of its own, under the folder's lock."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.settings.output_settings import OutputSettings
from mftsc_spark.spark.hadoop import Folder
from mftsc_spark.spark.runs.history import History, Manifest
from mftsc_spark.spark.runs.lock import locked
from mftsc_spark.spark.runs.publisher import Publisher, draft_name
from mftsc_spark.spark.runs.stored_run import StoredRun
from mftsc_spark.spark.runs.table import check_table, point_table

log = logging.getLogger(__name__)

_FULL_DISK = re.compile("No space left on device|Disk quota exceeded|QuotaExceededException")


class PendingRun(StoredRun):
    """A run that nobody else sees yet. Its URIs change when it is published."""

    parent: StoredRun | None  # the run that this one continues
    replaces: StoredRun | None  # the earlier run with this id
    published: list[StoredRun]  # the folder's other runs, oldest first

    def __init__(self, publisher: Publisher, settings: OutputSettings, command: str) -> None:
        self._publisher, self._keep_runs = publisher, settings.keep_runs
        folder = publisher.folder
        history = publisher.recover(command)
        run = history.plan(command, settings.run_id, now=f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}")
        self._old = history.find(run.run_id)
        if not self._old and folder.children(run.path):
            raise UserError(f"{folder.uri(run.path)} is not a run of ours. Choose another --run-id.")
        self._newer = [other for other in history.published if other.order > run.order]
        if self._newer:
            log.warning("Run %s is older than %s, which stays the latest", run.run_id, self._newer[-1].run_id)

        self._draft = run.but(folder=draft_name(run.run_id, publisher.lock))
        super().__init__(run.run_id, command, folder, f"{self._draft.path}/")
        runs = {other.run_id: StoredRun.of(folder, other) for other in history.published}
        self.replaces = runs.pop(run.run_id, None)
        self.parent = runs[run.parent] if run.parent and not settings.fresh else None
        self.published = list(runs.values())

    def write(self, name: str, data: bytes) -> None:
        self._folder.write(self._prefix + name, data)

    def publish(self) -> StoredRun:
        """Commit, then move the table, then drop old runs."""
        publisher, is_latest = self._publisher, not self._newer
        publisher.lock.check()
        draft = self._draft.but(files=tuple(self._folder.walk(self._draft.path)))
        if self._old:
            publisher.replace(self._old, draft, is_latest=is_latest)
        else:
            publisher.add(draft, is_latest=is_latest)
        if self._newer:
            self._confirm(self._newer[-1])
        if self._keep_runs:
            for run in History.of(self._folder).expired(self._keep_runs):
                if run.run_id != self.run_id:  # A backfill outlives the run that made it.
                    publisher.remove(run)
        self._prefix = f"runs/{self.run_id}/"
        return StoredRun(self.run_id, self.command, self._folder, self._prefix)

    def _confirm(self, latest: Manifest) -> None:
        """After a backfill too, latest.json and the table name the latest run."""
        self._publisher.point_at(latest)
        if self._publisher.table:
            point_table(self._folder, self._publisher.table, StoredRun.of(self._folder, latest))

    def _discard(self) -> None:
        if self._publisher.lock.is_held():
            self._publisher.recover(self.command)
        elif self._draft.folder not in (run.folder for run in History.of(self._folder).published):
            self._folder.delete(self._draft.path)


@contextmanager
def begin_run(
    spark: SparkSession, settings: OutputSettings, command: str = "cluster"
) -> Iterator[PendingRun]:
    """Take the folder's lock and start a run. Unless `publish` commits it, nothing of it stays."""
    folder = Folder(spark, settings.out, create=True)
    if settings.table:
        check_table(folder, settings.table)
    with locked(folder) as lock:
        run = PendingRun(Publisher(folder, lock, settings.table), settings, command)
        try:
            yield run
        except (Py4JJavaError, PySparkException) as error:
            if not (full := _FULL_DISK.search(str(error))):
                raise
            raise UserError(
                f"Spark could not write: {full[0]}. Free some space at {folder.uri()} or in spark.local.dir."
            ) from error
        finally:
            if run.uri() == folder.uri(run._draft.path):
                with suppress(Exception):  # The first failure is the one to report; the next run tidies up.
                    run._discard()
