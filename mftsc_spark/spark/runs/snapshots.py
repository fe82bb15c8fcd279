"""A folder's history as it is stored. Each change adds a snapshot, and latest.json tells which one holds."""

import time
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Self

from mftsc_spark.folder import HISTORY, SnapshotHead, parsed
from mftsc_spark.model_format import LATEST
from mftsc_spark.records import Record
from mftsc_spark.spark.hadoop import HadoopPath, for_each
from mftsc_spark.spark.runs.history import History
from mftsc_spark.spark.runs.manifest import Manifest, read_manifest, read_recorded, with_files, with_lineage


class Latest(Record):
    run: str
    assignments: list[str] | None = None  # release 0.1.0 listed none

    @classmethod
    def of(cls, history: History) -> Self | None:
        listed = [f"{run.path}/assignments" for run in history.listed]
        return cls(run=history.runs[-1].folder, assignments=listed) if history.runs else None

    @property
    def folders(self) -> set[str]:
        return {self.run, *(PurePosixPath(path).parent.name for path in self.assignments or ())}


class Snapshot(SnapshotHead):
    runs: list[Manifest]
    remains: dict[str, frozenset[str]] = {}

    @classmethod
    def of(cls, history: History) -> Self:
        runs = [run.but(files=(), published=True) for run in history.runs]
        latest = runs[-1].folder if runs else None
        return cls(latest=latest, next_ids=history.next_ids, runs=runs, remains=history.remains)


def name_after(names: list[str]) -> str:
    """A writer that lost its lock may add one with its successor's number, but with an earlier time."""
    numbers = (int(number) for name in names if (number := name.partition("-")[0]).isdecimal())
    return f"{max(numbers, default=0) + 1:09}-{time.time_ns()}.json"


@dataclass(frozen=True)
class StoredHistory:
    history: History
    snapshots: list[str]  # their names
    has_snapshot: bool  # that can be read
    latest_json: bytes

    @classmethod
    def of(cls, out: HadoopPath) -> Self:
        """It takes no lock, and reads the manifests only of the runs that the snapshot lacks."""
        data, files = (out / LATEST).read_if_present() or b"", sorted((out / HISTORY).names(), reverse=True)
        latest, names = parsed(data, Latest), frozenset((out / "runs").names())
        found = [
            each for name in files if (each := parsed((out / HISTORY / name).read_if_present(), Snapshot))
        ]
        agreeing = (each for each in found if Latest.of(History(each.runs)) == latest)
        snapshot = next(agreeing, found[0] if found else Snapshot(runs=[]))
        runs = [run for run in snapshot.runs if run.folder in names]
        history = History(runs, names, snapshot.remains, snapshot.next_ids)
        return cls(_adopting(out, history, None if found else latest), files, bool(found), data)

    @property
    def latest(self) -> Latest | None:
        """What latest.json says, unless it is damaged."""
        return parsed(self.latest_json, Latest)


def _adopting(out: HadoopPath, history: History, latest: Latest | None) -> History:
    """With the runs that no snapshot tells of. A copy of a run under another name is the user's."""
    others = sorted(history.names - {run.folder for run in history.runs} - history.remains.keys())
    named, lost, adopted = latest.folders if latest else set(), [], []
    for name, run in zip(others, for_each(lambda name: _stored(out, name), others), strict=True):
        if not run:
            lost.append(name)
        elif name in named or (run.folder == name and run.published):
            adopted.append(run.but(folder=name))
        elif run.folder == name:
            history = history.leaving(name, run.files)
    for run in adopted:
        history = _with(out, history, run)

    records = zip(for_each(lambda name: read_recorded(out / "runs" / name), lost), lost, strict=True)
    ours = [(each, name) for each, name in records if each and name in (each.run_id, *named)]
    for recorded, name in sorted(ours, key=lambda each: (not each[0].has_given_id, each[0].created)):
        where = history.place_of(recorded, is_last=latest is not None and name == latest.run)
        history = _with(out, history, with_lineage(out, recorded.manifest(name).but(**where)))
    return history


def _with(out: HadoopPath, history: History, run: Manifest) -> History:
    """Of two with one id, the stand-in is whole and the other is being replaced."""
    if not (other := history.find(run.run_id)):
        return history.having(run)
    winner, loser = (run, other) if run.stands_in else (other, run)
    return history.having(winner).leaving(loser.folder, with_files(out, loser).files)


def _stored(out: HadoopPath, name: str) -> Manifest | None:
    if not (run := read_manifest(out / "runs" / name)):
        return None
    is_trimmed = bool(run.trimmings) and set(run.trimmings).isdisjoint((out / "runs" / name).walk())
    return with_lineage(out, run.but(folder=name)).but(folder=run.folder, trimmed=is_trimmed)
