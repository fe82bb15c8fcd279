"""Every change to the published runs. A kill between any two steps leaves the listed assignments whole."""

import json
import logging
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from mftsc_spark.errors import UserError
from mftsc_spark.folder import INDEX
from mftsc_spark.model_format import LATEST, foreign_latest
from mftsc_spark.spark.hadoop import HadoopPath, for_each
from mftsc_spark.spark.runs.history import History
from mftsc_spark.spark.runs.lock import TOKEN, Lock
from mftsc_spark.spark.runs.manifest import MANIFEST, Manifest, RunIndex, with_files
from mftsc_spark.spark.runs.table import point_table

log = logging.getLogger(__name__)

_OUTLIVES_TRIMMING = re.compile(r"(assignments|counts)/.*|run\.json")


class Publisher:
    def __init__(self, out: HadoopPath, lock: Lock, table: str | None) -> None:
        self.out, self.lock, self.table = out, lock, table
        self.history = History()

    def recover(self) -> History:
        """Finish what a killed writer had committed, and clear what it had not."""
        history = self.history = History.of(self.out)
        if history.latest_json and not (history.runs or history.unindexed or history.index):
            raise foreign_latest(str(self.out / LATEST))
        for name in sorted(history.latest.folders - history.names) if history.latest else ():
            log.warning("%s has been deleted, so its rows will no longer be listed", self.out / "runs" / name)
        if history.runs and not history.latest:
            log.warning("%s was missing or damaged, and is restored", self.out / LATEST)
            self._write_latest()
        published = {run.folder for run in history.runs}
        stand_ins = [run for run in history.runs if run.stands_in]
        for run in stand_ins:
            self._commit(with_files(self.out, run))
        for run in history.unindexed:
            if run.folder not in published:
                self._remove(run)
            elif run.trimmed:
                self._trim(run)
            elif not run.published:
                self._mark(run.but(published=True))
        for name in history.names - published:
            if is_draft(name):
                (self.out / "runs" / name).delete()
        for run in stand_ins:
            self._copy_home(with_files(self.out, run))
        return self.history

    def publish(self, draft: Manifest) -> None:
        old = self.history.find(draft.run_id)
        self._write_index(self.history.having(draft), without=[draft])  # its ids are now taken for good
        if old:  # The draft stands in as the run while a copy of it takes the old one's place.
            self._mark(draft)
            self._commit(draft)
            self._remove(old)
            self._copy_home(draft)
        else:  # Nobody reads a new run before the commit, so its files move one by one.
            run = self._claim_home(draft)
            for_each(lambda file: (self.out / draft.path / file).move(self.out / run.path / file), run.files)
            (self.out / draft.path).delete()
            self._commit(run)
        self._write_index(self.history)

    def expire(self, keep: int, spared: Manifest) -> None:
        gone, trimmed = self.history.expired(keep, spared)
        self._write_index(self.history, without=[*gone, *trimmed])
        for run in gone:
            self._remove(run)
        self.history = replace(self.history, runs=[run for run in self.history.runs if run not in gone])
        for run in trimmed:
            self._trim(run)
        self._write_index(self.history)

    def _copy_home(self, draft: Manifest) -> None:
        run = self._claim_home(draft)
        for_each(lambda file: (self.out / draft.path / file).copy(self.out / run.path / file), run.files)
        self._commit(run)
        self._remove(draft)

    def _claim_home(self, draft: Manifest) -> Manifest:
        run = draft.but(folder=draft.run_id, published=False)
        if clashes := set((self.out / run.path).walk()) & set(run.files):
            raise UserError(f"{self.out / run.path / min(clashes)} is not ours. Move it away.")
        self._mark(run)
        return run

    def _commit(self, run: Manifest) -> None:
        """latest.json commits a run that it names or lists; any other is committed by its manifest."""
        self.history = self.history.having(run)
        self._write_latest()
        self._mark(run.but(published=True))
        if self.table:
            point_table(self.out, self.table, self.history.listed or self.history.runs[-1:])

    def _remove(self, run: Manifest) -> None:
        run, home = with_files(self.out, run), self.out / run.path
        self._mark(run.but(published=False))
        _delete(home, run.files)
        (home / MANIFEST).delete()
        _delete_if_empty(home)

    def _trim(self, run: Manifest) -> None:
        run = with_files(self.out, run).but(trimmed=True, published=True)
        kept = tuple(filter(_OUTLIVES_TRIMMING.fullmatch, run.files))
        self._mark(run)
        _delete(self.out / run.path, set(run.files) - set(kept))
        self._mark(run.but(files=kept))
        self.history = self.history.having(run.but(files=kept))

    def _mark(self, run: Manifest) -> None:
        self.lock.replace(f"{run.path}/{MANIFEST}", run.model_dump_json().encode())

    def _write_latest(self) -> None:
        listed = [f"{run.path}/assignments" for run in self.history.listed]
        data = json.dumps({"run": self.history.runs[-1].folder, "assignments": listed}).encode() + b"\n"
        if data != self.history.latest_json:
            self.lock.replace(LATEST, data)
            self.history = replace(self.history, latest_json=data)

    def _write_index(self, history: History, without: Iterable[Manifest] = ()) -> None:
        changing = {run.run_id for run in without}
        runs = [run.but(files=(), published=True) for run in history.runs if run.run_id not in changing]
        index = RunIndex(latest=runs[-1].folder if runs else None, next_ids=history.next_ids, runs=runs)
        if index != self.history.index:
            self.lock.replace(INDEX, index.model_dump_json(exclude_defaults=True).encode())
            self.history = replace(self.history, index=index)


def _delete(home: HadoopPath, files: Collection[str]) -> None:
    """These files, and the folders that this leaves empty."""
    for_each(lambda file: (home / file).delete(), files)
    inner = {str(parent) for file in files for parent in PurePosixPath(file).parents[:-1]}
    for name in sorted(inner, reverse=True):
        _delete_if_empty(home / name)


def _delete_if_empty(folder: HadoopPath) -> None:
    if not folder.children():
        folder.delete()


def draft_name(run_id: str, lock: Lock) -> str:
    """No two writers share a draft, so one that lost its lock cannot spoil its successor's run."""
    return f"{run_id}~draft-{lock.token}"


def is_draft(name: str) -> bool:
    return re.fullmatch(f".+~draft-{TOKEN}", name) is not None
