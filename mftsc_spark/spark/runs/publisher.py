"""Every change to the published runs. A kill between any two steps leaves the latest run whole."""

import json
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from mftsc_spark.errors import UserError
from mftsc_spark.model_format import LATEST, foreign_latest
from mftsc_spark.spark.hadoop import HadoopPath, for_each
from mftsc_spark.spark.runs.history import MANIFEST, History, Manifest
from mftsc_spark.spark.runs.lock import TOKEN, Lock
from mftsc_spark.spark.runs.stored_run import StoredRun
from mftsc_spark.spark.runs.table import point_table


@dataclass(frozen=True)
class Publisher:
    out: HadoopPath
    lock: Lock
    table: str | None

    def recover(self, command: str) -> History:
        """Finish what a killed writer had committed, and clear what it had not."""
        history = History.of(self.out)
        if history.latest and not history.manifests:
            raise foreign_latest(str(self.out / LATEST))
        if other := next((run.command for run in history.published if run.command != command), None):
            raise UserError(f"{self.out} holds runs of `mftsc {other}`. Choose another --out.")
        published = {run.folder: run for run in history.published}
        abandoned = [run for run in history.manifests if run.folder not in published]
        drafts = [name for name in history.names if is_draft(name) and name not in published]
        stand_ins = [run for run in published.values() if is_draft(run.folder)]
        unmarked = [run for run in published.values() if not run.published]
        if not (abandoned or drafts or stand_ins or unmarked):
            return history
        for run in unmarked:
            self._mark(run.but(published=True))
        for run in abandoned:
            self.remove(run)
        for name in drafts:
            (self.out / "runs" / name).delete()
        for run in stand_ins:
            is_latest = run.order == history.published[-1].order
            self.replace(published.get(run.run_id), run, is_latest=is_latest)
        return History.of(self.out)

    def add(self, draft: Manifest, *, is_latest: bool) -> None:
        """Publish a new run. Nobody reads it before the commit, so its files move one by one."""
        run = self._claim_home(draft)
        for_each(lambda file: (self.out / draft.path / file).move(self.out / run.path / file), run.files)
        (self.out / draft.path).delete()
        self._commit(run, is_latest)

    def replace(self, old: Manifest | None, draft: Manifest, *, is_latest: bool) -> None:
        """Publish a repeat. The draft stands in as the run while a copy of it takes the old one's place."""
        self._mark(draft)
        self._commit(draft, is_latest)
        if old:
            self.remove(old)
        run = self._claim_home(draft)
        for_each(lambda file: (self.out / draft.path / file).copy(self.out / run.path / file), run.files)
        self._commit(run, is_latest)
        self.remove(draft)

    def point_at(self, run: Manifest) -> None:
        self.lock.replace(LATEST, json.dumps({"run": run.folder}).encode() + b"\n")

    def remove(self, run: Manifest) -> None:
        """Delete the files that we wrote, and the folders that this leaves empty."""
        self._mark(run.but(published=False))
        home = self.out / run.path
        for_each(lambda file: (home / file).delete(), run.files)
        inner = {str(parent) for file in run.files for parent in PurePosixPath(file).parents[:-1]}
        for name in sorted(inner, reverse=True):
            _delete_if_empty(home / name)
        (home / MANIFEST).delete()
        _delete_if_empty(home)

    def _claim_home(self, draft: Manifest) -> Manifest:
        run = draft.but(folder=draft.run_id, published=False)
        if clashes := set((self.out / run.path).walk()) & set(run.files):
            raise UserError(f"{self.out / run.path / min(clashes)} is not ours. Move it away.")
        self._mark(run)
        return run

    def _commit(self, run: Manifest, is_latest: bool) -> None:
        """latest.json commits the latest run; its own manifest commits a backfill."""
        if is_latest:
            self.point_at(run)
        self._mark(run.but(published=True))
        if is_latest and self.table:
            point_table(self.out, self.table, StoredRun.of(self.out, run))

    def _mark(self, run: Manifest) -> None:
        self.lock.replace(f"{run.path}/{MANIFEST}", run.model_dump_json().encode())


def _delete_if_empty(folder: HadoopPath) -> None:
    if not folder.children():
        folder.delete()


def draft_name(run_id: str, lock: Lock) -> str:
    """No two writers share a draft, so one that lost its lock cannot spoil its successor's run."""
    return f"{run_id}~draft-{lock.token}"


def is_draft(name: str) -> bool:
    return re.fullmatch(f".+~draft-{TOKEN}", name) is not None
