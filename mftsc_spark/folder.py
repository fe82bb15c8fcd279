"""The model and the edits in a folder, through whatever can read its files."""

import json
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter, ValidationError

from mftsc_spark.errors import UserError, os_failure
from mftsc_spark.model_format import LATEST, METADATA_FILES, Reader, StoredModel, parse_latest
from mftsc_spark.records import Record
from mftsc_spark.report.record import Lineage
from mftsc_spark.topics.guidance.edits import Edit, Guidance
from mftsc_spark.topics.guidance.toml_file import TOPICS_FILE, TopicsFile

NAMES_FILE = "names.json"  # where format 1 kept people's names, by lineage and id
HISTORY = "_history"
RESTORE = "Restore it from a copy, repeat that run, or run `mftsc cluster --fresh` with a new --run-id."


class SnapshotHead(Record):
    """What readers need of the folder's history."""

    latest: str | None = None
    next_ids: dict[str, int] = {}  # by lineage


class _RunIds(Record):
    lineage: Lineage | None = None


@dataclass(frozen=True)
class Folder:
    path: str
    read: Reader
    latest: str | None  # the name of that run's folder; none if this is a run or a saved model

    @classmethod
    def at(cls, path: str, read: Reader) -> Self:
        """Each file is read once, so that a run published meanwhile cannot mix two states."""
        read = cache(read)
        data = b"".join(read(LATEST))
        try:
            return cls(path, read, parse_latest(data, f"{path}/{LATEST}"))
        except UserError:
            snapshot = _newest_snapshot(read)
            if data and not snapshot:
                raise
            return cls(path, read, snapshot.latest if snapshot else None)

    @cached_property
    def model(self) -> StoredModel:
        run = f"runs/{self.latest}/" if self.latest else ""
        for folder in (run, f"{run}model/"):
            if self.read(folder + METADATA_FILES):
                return StoredModel.read(self.read, folder)
        raise UserError(
            f"{self.path} holds no model. Give an output folder of `cluster`, one of its runs or a saved "
            "model."
        )

    @cached_property
    def file(self) -> TopicsFile:
        data, name = b"".join(self.read(TOPICS_FILE)), f"{self.path}/{TOPICS_FILE}"
        if data.strip():
            return TopicsFile.parse(data, name)
        if self.latest and self.read(copy := f"runs/{self.latest}/{TOPICS_FILE}"):
            raise UserError(
                f"{name} is missing or empty, but the latest run has edits. Restore it, if need be from "
                f"{self.path}/{copy}. To drop every edit, leave only a comment in it."
            )
        return TopicsFile()

    @property
    def has_edits(self) -> bool:
        return bool(self.file.tables or self.read(NAMES_FILE))

    def edits(self, lineage: str, imported: Guidance | None = None) -> Guidance:
        """An id that was written with no lineage is of this one."""
        guidance = self._with_old_names(self.file.guidance(lineage))
        return guidance if imported is None else guidance.importing(imported)

    def guidance(self, next_id: int) -> Guidance:
        """For the latest run. A new topic of the team's own gets an unused id, from `next_id` on."""
        if not (latest := self._lineages(str(self.latest))):
            raise UserError(f"{self.path}/runs/{self.latest}/run.json is damaged or missing. {RESTORE}")
        guidance = self.edits(latest[0].id)
        return guidance.settled(self.next_id(next_id) if guidance.needs_ids else next_id)

    def next_id(self, least: int) -> int:
        """A backfill may have given out ids that the latest run knows nothing of."""
        if snapshot := _newest_snapshot(self.read):
            return max([least, *snapshot.next_ids.values()])
        return max([least, *(lineage.next_cluster_id for lineage in self._lineages("*"))])

    def _lineages(self, runs: str) -> list[Lineage]:
        """Of the records that can be read."""
        return [lineage for data in self.read(f"runs/{runs}/run.json") if (lineage := lineage_in(data))]

    def _with_old_names(self, guidance: Guidance) -> Guidance:
        try:
            files = list(map(TypeAdapter(dict[str, dict[int, str]]).validate_json, self.read(NAMES_FILE)))
        except ValidationError:
            raise UserError(
                f"{self.path}/{NAMES_FILE} is damaged, or was not written by `mftsc rename`. Restore it, or "
                "move it away."
            ) from None
        renamed = [edit for edit in guidance.edits if edit.name]
        names = [
            Edit.checked({"id": key, "name": name, "lineage": lineage})
            for by_lineage in files
            for lineage, by_id in by_lineage.items()
            for key, name in by_id.items()
            if not any(edit.id == key and edit.lineage in (None, lineage) for edit in renamed)
        ]
        return replace(guidance, edits=(*guidance.edits, *names))


def parsed[R: Record](data: bytes | None, kind: type[R]) -> R | None:
    """None if the file is missing or damaged."""
    try:
        return kind.model_validate(json.loads(data or b""))  # pydantic's parser refuses a deep tree
    except (ValueError, RecursionError):
        return None


def lineage_in(run_json: bytes | None) -> Lineage | None:
    record = parsed(run_json, _RunIds)
    return record.lineage if record else None


def _newest_snapshot(read: Reader) -> SnapshotHead | None:
    return next(filter(None, (parsed(data, SnapshotHead) for data in reversed(read(f"{HISTORY}/*")))), None)


def read_local(folder: Path, pattern: str) -> list[bytes]:
    try:
        return [file.read_bytes() for file in sorted(folder.glob(pattern))]
    except OSError as error:
        raise os_failure(error, f"read {error.filename}") from error
