"""What a folder knows of each run. A manifest is written once, and never changed."""

import re

from mftsc_spark.folder import lineage_in, parsed
from mftsc_spark.records import Record
from mftsc_spark.report.record import Lineage
from mftsc_spark.spark.hadoop import HadoopPath
from mftsc_spark.spark.runs.run_ids import sort_key

MANIFEST = "_manifest.json"
_LIKE_OURS = re.compile(
    r"(run|clusters|_manifest)\.json|report\.html|topics\.toml|counts/.+|.+/\.?(part-|_SUCCESS)[^/]*"
)
_OUTLIVES_TRIMMING = re.compile(r"(assignments|counts)/.*|(run|_manifest)\.json")


class Manifest(Record):
    """Marks a folder under runs/ as ours, and lists the only files in it that we may delete."""

    run_id: str
    folder: str  # the run id, but for a repeat that is still standing in for the run it replaces
    command: str
    parent: str | None = None
    # Given ids order themselves within an `era`, which ends when they change their shape. A run without
    # one is the `step`-th after the given id `anchor`.
    era: int = 0
    anchor: str = ""
    step: int = 0
    lineage: Lineage | None = None  # less its list of new ids
    columns: str | None = None  # a digest of the names and types in an update's assignments
    files: tuple[str, ...] = ()  # none in a snapshot
    published: bool = True  # release 0.1.0 changed this in place
    trimmed: bool = False  # in a snapshot: retention has left only what later updates need

    @property
    def path(self) -> str:
        return f"runs/{self.folder}"

    @property
    def series(self) -> str:
        """The command that begins a folder of such runs."""
        return "cluster" if self.is_update else self.command

    @property
    def is_update(self) -> bool:
        return self.command == "update"

    @property
    def stands_in(self) -> bool:
        return self.folder != self.run_id

    @property
    def at_home(self) -> "Manifest":
        return self.but(folder=self.run_id)

    @property
    def trimmings(self) -> tuple[str, ...]:
        return tuple(file for file in self.files if not _OUTLIVES_TRIMMING.fullmatch(file))

    @property
    def order(self) -> tuple:
        return self.era, sort_key(self.anchor), self.step

    def shares_ids_with(self, other: "Manifest") -> bool:
        """As far as is known."""
        return not (self.lineage and other.lineage) or self.lineage.id == other.lineage.id


class Recorded(Record):
    """The part of run.json from which a manifest can be made again."""

    run_id: str
    command: str = "cluster"
    parent_run_id: str | None = None
    created: str = ""
    settings: dict[str, object] = {}

    @property
    def has_given_id(self) -> bool:
        return bool(self.settings.get("run_id"))

    def manifest(self, folder: str) -> Manifest:
        return Manifest(run_id=self.run_id, folder=folder, command=self.command, parent=self.parent_run_id)


def read_manifest(run: HadoopPath) -> Manifest | None:
    """Its files include itself."""
    stored = parsed((run / MANIFEST).read_if_present(), Manifest)
    return stored.but(files=(*stored.files, MANIFEST)) if stored else None


def read_recorded(run: HadoopPath) -> Recorded | None:
    return parsed((run / "run.json").read_if_present(), Recorded)


def with_lineage(out: HadoopPath, run: Manifest) -> Manifest:
    """From run.json, for a draft or a manifest of release 0.1.0."""
    if run.lineage or run.series != "cluster":
        return run
    lineage = lineage_in((out / run.path / "run.json").read_if_present())
    return run.but(lineage=lineage and lineage.but(new_cluster_ids=[]))


def with_files(out: HadoopPath, run: Manifest) -> Manifest:
    """Where the list of them is lost, they are known by their names."""
    stored = run if run.files else read_manifest(out / run.path)
    return run.but(
        files=stored.files if stored else tuple(filter(_LIKE_OURS.fullmatch, (out / run.path).walk()))
    )
