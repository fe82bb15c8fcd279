"""Every change to the published runs. A kill between any two requests leaves the listed runs whole."""

import json
import logging
import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from mftsc_spark.errors import UserError
from mftsc_spark.folder import HISTORY
from mftsc_spark.model_format import LATEST, foreign_latest
from mftsc_spark.spark.hadoop import FILE_ERRORS, HadoopPath, for_each
from mftsc_spark.spark.runs.history import History
from mftsc_spark.spark.runs.lock import TOKEN, Lock
from mftsc_spark.spark.runs.manifest import MANIFEST, Manifest, with_files
from mftsc_spark.spark.runs.snapshots import Latest, Snapshot, StoredHistory, name_after
from mftsc_spark.spark.runs.table import point_table

log = logging.getLogger(__name__)


class Publisher:
    def __init__(self, out: HadoopPath, lock: Lock, table: str | None) -> None:
        self.out, self.lock, self.table = out, lock, table
        self.history, self._snapshots = History(), list[str]()

    def recover(self) -> StoredHistory:
        """Finish what a killed writer had committed, and clear what it had not. Returns what it found."""
        stored = StoredHistory.of(self.out)
        history, latest = stored.history, stored.latest
        self.history, self._snapshots = history, stored.snapshots
        if stored.latest_json and not (history.runs or history.remains or stored.has_snapshot):
            raise foreign_latest(str(self.out / LATEST))
        for name in sorted(latest.folders - history.names) if latest else ():
            log.warning("%s has been deleted, so its rows will no longer be listed", self.out / "runs" / name)
        is_wrong = latest != Latest.of(history) and (stored.has_snapshot or not latest)
        if is_wrong:
            log.warning("%s was missing, damaged or out of date, and is restored", self.out / LATEST)

        drafts = set(filter(is_draft, history.names)) - {run.folder for run in history.runs}
        if is_wrong or history.remains or stored.snapshots[1:] or (drafts and stored.has_snapshot):
            self._commit(history)  # which also outranks any snapshot that a frozen writer has yet to send
        for run in history.runs:
            if run.stands_in:
                self._replace_with(with_files(self.out, run), self.history)
        for name in drafts:
            self._delete(self.out / "runs" / name)
        self._sweep()
        return stored

    def publish(self, draft: Manifest, keep: int | None) -> None:
        manifest, home = draft.at_home.model_dump_json().encode(), self.out / draft.at_home.path
        (self.out / draft.path / MANIFEST).write(manifest)
        draft, old = draft.but(files=(*draft.files, MANIFEST)), self.history.find(draft.run_id)
        old_files = with_files(self.out, old).files if old else ()
        theirs = set(home.walk()) - set(old_files)
        if clashes := theirs.intersection(draft.files) if old else theirs:
            raise UserError(f"{home / min(clashes)} is not ours. Move it away.")

        after = self._expiring(self.history.having(draft), keep, draft) if keep else self.history
        if old:
            self._replace_with(draft, after.leaving(old.folder, old_files))
        else:  # An object store renames file by file, so the new place is marked as ours to clear first.
            self._record(self.history.leaving(draft.run_id, draft.files))
            if draft.run_id in self.history.names:  # an empty folder, which a rename would move into
                self._delete(home)
            (self.out / draft.path).move(home)
            self._commit(after.having(draft.at_home))
        try:
            self._sweep()
        except FILE_ERRORS as error:  # a failure would have the scheduler repeat a run that is published
            log.warning("The run is published, and the next one will clear the old files. %s", error)

    def _expiring(self, history: History, keep: int, spared: Manifest) -> History:
        gone, trimmed = (
            for_each(partial(with_files, self.out), runs) for runs in history.expired(keep, spared)
        )
        for run in gone:
            history = history.without(run).leaving(run.folder, run.files)
        for run in trimmed:
            history = history.having(run.but(trimmed=True)).leaving(run.folder, run.trimmings)
        return history

    def _replace_with(self, draft: Manifest, history: History) -> None:
        """The draft stands in as the run while a copy of it takes the old one's place."""
        run = draft.at_home
        self._commit(history.having(draft).leaving(run.folder, run.files))
        self._clear(run.folder, self.history.remains[run.folder])
        for_each(lambda file: (self.out / draft.path / file).copy(self.out / run.path / file), run.files)
        self._commit(self.history.having(run).leaving(draft.folder, draft.files))

    def _commit(self, history: History) -> None:
        self._record(history)
        if self.table and history.runs:
            point_table(self.out, self.table, history.listed or history.runs[-1:])

    def _record(self, history: History) -> None:
        """A snapshot holds once latest.json agrees with it, which for a backfill may be at once."""
        name, snapshot = name_after(self._snapshots), Snapshot.of(history)
        self.lock.write(f"{HISTORY}/{name}", snapshot.model_dump_json(exclude_defaults=True).encode())
        data = _latest_json(history)
        if data != (self.out / LATEST).read_if_present():
            self.lock.write(LATEST, data) if data else self._delete(self.out / LATEST)
        self.history, self._snapshots = history, [name, *self._snapshots]

    def _sweep(self) -> None:
        """Delete the remains, and every snapshot but the one that holds."""
        if remains := self.history.remains:
            for folder, files in remains.items():
                self._clear(folder, files)
            self._record(replace(self.history, remains={}))
        for name in reversed(self._snapshots[1:]):
            (self.out / HISTORY / name).delete()
        del self._snapshots[1:]

    def _clear(self, folder: str, files: Collection[str]) -> None:
        """These files, by the largest folders that hold no others."""
        home, ours = self.out / "runs" / folder, set(files)
        present = set(home.walk())
        shared = {parent for file in present - ours for parent in PurePosixPath(file).parents}
        paths = (PurePosixPath(file) for file in present & ours)
        targets = {next(each for each in (*path.parents[::-1], path) if each not in shared) for path in paths}
        for_each(self._delete, [home / str(target) for target in targets] if present - ours else [home])

    def _delete(self, path: HadoopPath) -> None:
        self.lock.check()
        path.delete()


def restore_latest(out: HadoopPath) -> None:
    """For a writer that has lost its lock: an object store may have taken its latest.json all the same."""
    stored = StoredHistory.of(out)
    while stored.has_snapshot and stored.latest != Latest.of(stored.history):
        data = _latest_json(stored.history)
        (out / LATEST).write(data) if data else (out / LATEST).delete()
        stored = StoredHistory.of(out)


def _latest_json(history: History) -> bytes | None:
    latest = Latest.of(history)
    return json.dumps(latest.as_json()).encode() + b"\n" if latest else None


def draft_name(run_id: str, lock: Lock) -> str:
    """No two writers share a draft, so one that lost its lock cannot spoil its successor's run."""
    return f"{run_id}~draft-{lock.token}"


def is_draft(name: str) -> bool:
    return re.fullmatch(f".+~draft-{TOKEN}", name) is not None
