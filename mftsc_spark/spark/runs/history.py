"""Which runs a folder holds, and in what order."""

from dataclasses import dataclass, field, replace
from typing import Self

from mftsc_spark.folder import parsed
from mftsc_spark.model_format import LATEST
from mftsc_spark.spark.hadoop import HadoopPath, for_each
from mftsc_spark.spark.runs.manifest import (
    Latest,
    Manifest,
    Recorded,
    RunIndex,
    read_index,
    read_manifest,
    read_recorded,
    with_lineage,
)
from mftsc_spark.spark.runs.run_ids import date_in, shape, sort_key


@dataclass(frozen=True)
class History:
    runs: list[Manifest] = field(default_factory=list)  # the published ones, oldest first
    names: frozenset[str] = frozenset()  # everything under runs/, ours or not
    unindexed: tuple[Manifest, ...] = ()  # published or not; a killed writer's are among them
    index: RunIndex | None = None
    latest_json: bytes = b""

    @classmethod
    def of(cls, out: HadoopPath) -> Self:
        """It reads the manifests only of the runs that the index lacks."""
        data, index = (out / LATEST).read_if_present() or b"", read_index(out)
        names = frozenset((out / "runs").names())
        indexed = [run for run in index.runs if run.folder in names] if index else []
        others = sorted(names - {run.folder for run in indexed})
        found = for_each(lambda name: _manifest_in(out, name), others)
        unindexed = tuple(run for run in found if run)

        named = latest.folders if (latest := parsed(data, Latest)) else set()
        committed = [run for run in unindexed if run.published or run.folder in named]
        runs = {run.run_id: run for run in sorted([*indexed, *committed], key=lambda run: run.stands_in)}
        history = cls(sorted(runs.values(), key=lambda run: run.order), names, unindexed, index, data)

        return history._with_lost(out, [name for name, run in zip(others, found, strict=True) if not run])

    @property
    def latest(self) -> Latest | None:
        """What latest.json says, unless it is damaged."""
        return parsed(self.latest_json, Latest)

    @property
    def listed(self) -> list[Manifest]:
        """The runs whose assignments latest.json should list."""
        return self.parts(self.runs[-1]) if self.runs and self.runs[-1].command != "mine" else []

    @property
    def next_ids(self) -> dict[str, int]:
        """By lineage. Those of deleted runs count too."""
        next_ids = dict(self.index.next_ids) if self.index else {}
        for lineage in (run.lineage for run in self.runs if run.lineage):
            next_ids[lineage.id] = max(next_ids.get(lineage.id, 0), lineage.next_cluster_id)
        return next_ids

    def find(self, run_id: str | None) -> Manifest | None:
        return next((run for run in self.runs if run.run_id == run_id), None)

    def having(self, run: Manifest) -> Self:
        """Once this run is published, in place of any with its id."""
        others = (other for other in self.runs if other.run_id != run.run_id)
        return replace(self, runs=sorted([*others, run.but(published=True)], key=lambda run: run.order))

    def before(self, run: Manifest) -> list[Manifest]:
        return [other for other in self.runs if other.order < run.order]

    def after(self, run: Manifest) -> list[Manifest]:
        return [other for other in self.runs if other.order > run.order]

    def parts(self, last: Manifest) -> list[Manifest]:
        """The runs whose assignments hold every row once, as of `last`, which ends the list."""
        parts, earlier = [last], self.before(last)
        while parts[-1].is_update and earlier and earlier[-1].shares_ids_with(parts[-1]):
            parts.append(earlier.pop())
        return parts[::-1]

    def next_place(self) -> dict[str, object]:
        """Straight after the latest run."""
        last = self.runs[-1] if self.runs else None
        return {"era": last.era, "anchor": last.anchor, "step": last.step + 1} if last else {}

    def era_of(self, run_id: str) -> int | None:
        """That of a new id, or none if it does not sort with the others."""
        if not self.runs or not self.runs[-1].anchor:
            return 0
        last = self.runs[-1]
        if shape(last.anchor) and not shape(run_id):
            return None
        alike = [run for run in self.runs if run.anchor and shape(run.anchor) == shape(run_id)]
        if later := [run for run in alike if sort_key(run.anchor) > sort_key(run_id)]:
            return later[0].era
        if last in alike:
            return last.era
        # It goes back to the ids of before a stray one, or tells the time better than the last.
        follows = alike or not shape(last.anchor) or date_in(run_id) > date_in(last.anchor)
        return last.era + 1 if follows else None

    def expired(self, keep: int, spared: Manifest) -> tuple[list[Manifest], list[Manifest]]:
        """The runs to delete, and the ones to trim because a run that stays needs their assignments."""
        whole = {run.run_id for run in (*self.runs[-keep:], spared)} | {self.runs[-1].parent}
        needed = {part.run_id for run in self.runs if run.run_id in whole for part in self.parts(run)}
        old = [run for run in self.runs if run.run_id not in whole]
        return (
            [run for run in old if run.run_id not in needed],
            [run for run in old if run.run_id in needed and not run.trimmed],
        )

    def _with_lost(self, out: HadoopPath, names: list[str]) -> Self:
        """With those of these folders that are runs whose manifest is damaged, as run.json tells."""
        records = for_each(lambda name: read_recorded(out / "runs" / name), names)
        lost = [(recorded, name) for recorded, name in zip(records, names, strict=True) if recorded]
        history, latest = self, self.latest
        for recorded, name in sorted(lost, key=lambda each: (not each[0].has_given_id, each[0].created)):
            # A copy of a run under another name is the user's.
            if recorded.run_id == name or (latest and name in latest.folders):
                where = history._place_of(recorded, is_last=latest is not None and name == latest.run)
                history = history.having(with_lineage(out, recorded.manifest(name).but(**where)))
        return history

    def _place_of(self, recorded: Recorded, *, is_last: bool) -> dict[str, object]:
        if recorded.has_given_id:
            return {"era": self.era_of(recorded.run_id) or 0, "anchor": recorded.run_id}
        earlier = [run for run in self.runs if is_last or run.run_id == recorded.parent_run_id]
        return History(earlier).next_place()


def _manifest_in(out: HadoopPath, name: str) -> Manifest | None:
    run = read_manifest(out / "runs" / name)
    return with_lineage(out, run) if run and run.folder == name else None
