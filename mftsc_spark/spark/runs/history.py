"""Which runs a folder holds, and in what order."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

from mftsc_spark.spark.runs.manifest import Manifest, Recorded
from mftsc_spark.spark.runs.run_ids import date_in, shape, sort_key


@dataclass(frozen=True)
class History:
    runs: list[Manifest] = field(default_factory=list)  # the published ones, oldest first
    names: frozenset[str] = frozenset()  # everything under runs/, ours or not
    remains: dict[str, frozenset[str]] = field(default_factory=dict)  # by folder: our files that no run needs
    given_ids: dict[str, int] = field(default_factory=dict)  # `next_ids`, as of runs that may be gone

    @property
    def listed(self) -> list[Manifest]:
        """The runs whose assignments latest.json should list."""
        return self.parts(self.runs[-1]) if self.runs and self.runs[-1].command != "mine" else []

    @property
    def next_ids(self) -> dict[str, int]:
        """By lineage. Those of deleted runs count too."""
        next_ids = dict(self.given_ids)
        for lineage in (run.lineage for run in self.runs if run.lineage):
            next_ids[lineage.id] = max(next_ids.get(lineage.id, 0), lineage.next_cluster_id)
        return next_ids

    def find(self, run_id: str | None) -> Manifest | None:
        return next((run for run in self.runs if run.run_id == run_id), None)

    def without(self, run: Manifest) -> Self:
        others = [other for other in self.runs if other.run_id != run.run_id]
        return replace(self, runs=others, given_ids=self.next_ids)

    def having(self, run: Manifest) -> Self:
        """Once this run is published, in place of any with its id."""
        history = self.without(run)
        remains = {folder: files for folder, files in self.remains.items() if folder != run.folder}
        return replace(history, runs=sorted([*history.runs, run], key=lambda run: run.order), remains=remains)

    def leaving(self, folder: str, files: Iterable[str]) -> Self:
        """With these among the remains."""
        return replace(
            self, remains=self.remains | {folder: frozenset(files).union(self.remains.get(folder, ()))}
        )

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

    def place_of(self, recorded: Recorded, *, is_last: bool) -> dict[str, object]:
        """For a run whose manifest is damaged, as its run.json tells."""
        if recorded.has_given_id:
            return {"era": self.era_of(recorded.run_id) or 0, "anchor": recorded.run_id}
        earlier = [run for run in self.runs if is_last or run.run_id == recorded.parent_run_id]
        return History(earlier).next_place()
