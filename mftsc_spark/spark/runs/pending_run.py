"""Writing a run: into a draft of its own, under the folder's lock."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from mftsc_spark.errors import UserError
from mftsc_spark.settings.command_settings import OutputSettings
from mftsc_spark.spark.hadoop import FILE_ERRORS, Hadoop
from mftsc_spark.spark.outages import FULL_DISK
from mftsc_spark.spark.runs import placing
from mftsc_spark.spark.runs.lock import locked
from mftsc_spark.spark.runs.manifest import with_lineage
from mftsc_spark.spark.runs.publisher import Publisher, draft_name, restore_latest
from mftsc_spark.spark.runs.shared_disk import require_shared
from mftsc_spark.spark.runs.shared_schema import columns_digest, shared_schema
from mftsc_spark.spark.runs.snapshots import StoredHistory
from mftsc_spark.spark.runs.stored_run import StoredRun
from mftsc_spark.spark.runs.table import check_table

log = logging.getLogger(__name__)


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
        stored, fresh = publisher.recover(), getattr(settings, "fresh", False)  # not every command has it
        history = publisher.history
        run = placing.place(
            history, str(self.out), command, settings.run_id, f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
        )
        if run.series == "cluster" and not fresh:
            placing.require_known_latest(stored, str(self.out))
        placing.require_fit(history, str(self.out), run, fresh=fresh)
        if run.run_id in history.names and not history.find(run.run_id) and (self.out / run.path).children():
            raise UserError(f"{self.out / run.path} is not a run of ours. Choose another --run-id.")
        if newer := history.after(run):
            log.warning("Run %s is older than %s, which stays the latest", run.run_id, newer[-1].run_id)

        self._is_begun = self._is_done = False  # its publishing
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
        draft = with_lineage(self.out, self._draft).but(
            files=tuple(self.path.walk()), columns=columns_digest(self) if self._draft.is_update else None
        )
        listed = publisher.history.having(draft).listed
        if listed[1:] and draft.run_id in {run.run_id for run in listed}:
            shared_schema(self.out, listed)  # which refuses a clash of types
        self._is_begun = True
        publisher.publish(draft, self._keep_runs)
        self._is_done, self.path = True, self.out / "runs" / self.run_id

    def discard_unless_published(self) -> None:
        if self._is_done:
            return
        if not self._is_begun:
            self.path.delete()
        elif self.lock.is_held():
            self._publisher.recover()
        else:
            restore_latest(self.out)
            if self._draft.folder not in (run.folder for run in StoredHistory.of(self.out).history.runs):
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
        if command != "mine":  # whose files the driver writes
            require_shared(out, lock)
        run = PendingRun(Publisher(out, lock, settings.table), settings, command)
        try:
            yield run
        except (Py4JJavaError, PySparkException) as error:
            if not (full := FULL_DISK.search(str(error))):
                raise
            raise UserError(
                f"Spark could not write: {full[0]}. Free some space at {out} or in spark.local.dir."
            ) from error
        finally:
            try:
                run.discard_unless_published()
            except FILE_ERRORS as error:  # the failure that ended the run is the one to raise
                log.warning("The next run will clear this one's files. %s", error)
