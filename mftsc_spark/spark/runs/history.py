"""Which runs a folder holds, and in what order."""

import re
from dataclasses import dataclass
from itertools import count

from pydantic import ValidationError

from mftsc_spark.model_format import LATEST, parse_latest
from mftsc_spark.records import Record
from mftsc_spark.spark.hadoop import HadoopPath, for_each

MANIFEST = "_manifest.json"


class Manifest(Record):
    """Marks a folder under runs/ as ours, and lists the only files in it that we may delete."""

    run_id: str
    folder: str  # the run id, but for a repeat that is still standing in for the run it replaces
    command: str
    parent: str | None
    # Given ids order themselves. A run without one is the `step`-th after the given id `anchor`.
    anchor: str
    step: int
    files: tuple[str, ...] = ()
    published: bool = False

    @property
    def path(self) -> str:
        return f"runs/{self.folder}"

    @property
    def order(self) -> tuple:
        """Numbers compare as numbers, so night-9 comes before night-10."""
        parts = re.split(r"(\d+)", self.anchor)
        return [int(part) if part.isdigit() else part for part in parts], self.anchor, self.step


def read_manifest(run: HadoopPath) -> Manifest | None:
    try:
        return Manifest.model_validate_json((run / MANIFEST).read_if_present() or b"")
    except ValidationError:
        return None


def read_latest(out: HadoopPath) -> str | None:
    """The name of the latest run's folder."""
    data = (out / LATEST).read_if_present()
    return parse_latest(data, str(out / LATEST)) if data else None


@dataclass(frozen=True)
class History:
    latest: str | None
    names: list[str]  # everything under runs/, ours or not
    manifests: list[Manifest]  # ours, oldest first

    @classmethod
    def of(cls, out: HadoopPath) -> "History":
        latest = read_latest(out)
        names = [child.name for child in (out / "runs").children()]
        found = for_each(lambda name: read_manifest(out / "runs" / name), names)
        # A copy of a run under another name is the user's.
        ours = [run for name, run in zip(names, found, strict=True) if run and run.folder == name]
        return cls(latest, names, sorted(ours, key=lambda run: run.order))

    @property
    def published(self) -> list[Manifest]:
        return [run for run in self.manifests if run.published or run.folder == self.latest]

    def find(self, run_id: str | None) -> Manifest | None:
        return next((run for run in self.published if run.run_id == run_id), None)

    def plan(self, command: str, run_id: str | None, now: str) -> Manifest:
        """The place of the next run. A repeat keeps its place, and its parent while that is kept."""
        repeated = self.find(run_id)
        if repeated:
            run = repeated.but(files=(), published=False)
            if run.parent is None or self.find(run.parent):
                return run
        else:
            anchor, step = run_id or "", 0
            if run_id is None:
                times = (f"{now}-{number}" if number > 1 else now for number in count(1))
                run_id = next(time for time in times if time not in self.names)
                if self.published:
                    anchor, step = self.published[-1].anchor, self.published[-1].step + 1
            run = Manifest(
                run_id=run_id, folder=run_id, command=command, parent=None, anchor=anchor, step=step
            )
        earlier = [other.run_id for other in self.published if other.order < run.order]
        return run.but(parent=earlier[-1] if earlier else None)

    def expired(self, keep: int) -> list[Manifest]:
        """All but the newest `keep` and the parent that a repeat of the latest would start from."""
        runs = self.published
        return [run for run in runs[:-keep] if run.run_id != runs[-1].parent]
