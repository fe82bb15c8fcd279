"""Where a run stands in its folder: its line of runs, their models and people's edits."""

import logging
from dataclasses import dataclass, replace
from typing import Self

from mftsc_spark.ancestry import Ancestry
from mftsc_spark.errors import UserError
from mftsc_spark.folder import Folder
from mftsc_spark.model import TopicModel
from mftsc_spark.model_format import StoredModel
from mftsc_spark.report.record import Lineage
from mftsc_spark.spark.runs.pending_run import PendingRun
from mftsc_spark.spark.runs.stored_run import StoredRun
from mftsc_spark.spark.runs.topics_file import folder_at, write_guidance
from mftsc_spark.topics.guidance.checks import require_consistent
from mftsc_spark.topics.guidance.edits import NO_LINEAGE, Guidance
from mftsc_spark.topics.guidance.toml_file import TOPICS_FILE

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Descent:
    ancestry: Ancestry
    lineage_id: str
    first_id: int  # where the ids begin that a parent of format 1 gets on opening

    @classmethod
    def of(cls, run: PendingRun, fresh: bool, imported: Guidance | None) -> Self:
        """It checks the edits, and writes down the ids and the lineage that they lack."""
        folder = replace(folder_at(run.out), latest=run.latest.run_id if run.latest else None)
        lineage = None if fresh else _lineage_to_join(run)
        if lineage is None:
            guidance, lineage_id = _guidance(run, folder, None, imported), run.run_id
            if run.replaces or lineage_id in {*run.next_ids, *(edit.lineage for edit in guidance.edits)}:
                lineage_id += f"+{run.lock.token}"  # its ids start again, and must not be taken for those
            return cls(Ancestry(guidance=replace(guidance, lineage=lineage_id)), lineage_id, 0)

        next_id = max(lineage.next_cluster_id, run.next_ids.get(lineage.id, 0))
        before = run.replaces.known_lineage if run.replaces else None
        first_id = (before.first_id if before else None) or next_id

        models = {run.parent.run_id: _model(run.parent, first_id)} if run.parent else {}
        wanted = [run.parent, run.replaces, run.latest if imported or folder.has_edits else None]
        for key, each in {each.run_id: each for each in wanted if each}.items():
            if key not in models and not each.is_trimmed and (each.known_lineage or lineage).id == lineage.id:
                try:
                    models[key] = _model(each, first_id)
                except UserError as error:  # a repeat is the cure for a damaged run
                    log.warning("This run goes on without the model of run %s. %s", key, error)
        parent, replaced, latest = (models.get(each.run_id) if each else None for each in wanted)
        guidance = replace(_guidance(run, folder, latest, imported), lineage=lineage.id)
        next_id = max([next_id, guidance.next_id, *(each.history.next_id for each in models.values())])
        return cls(Ancestry(parent, guidance, next_id, replaced, latest), lineage.id, first_id)

    def lineage(self, model: TopicModel) -> Lineage:
        parent = self.ancestry.parent
        known = {*parent.found.names, *parent.tree.names, *parent.history.absent_ids} if parent else set()
        return Lineage(
            id=self.lineage_id,
            new_cluster_ids=[topic.cluster_id for topic in model.topics if topic.cluster_id not in known],
            first_id=self.first_id,
            next_cluster_id=model.history.next_id,
        )


def _lineage_to_join(run: PendingRun) -> Lineage | None:
    """A run with no parent still keeps clear of the ids of the runs around it."""
    if run.parent:
        return run.parent.known_lineage or run.parent.record().lineage
    others = [run.replaces] if run.replaces else run.published
    return next((each.known_lineage for each in others if each.known_lineage), None)


def _model(run: StoredRun, first_id: int) -> TopicModel:
    try:
        return TopicModel.from_stored(StoredModel.read(folder_at(run.path).read, "model/"), first_id)
    except UserError as error:
        raise UserError(f"{run.path / 'model'}: {error}") from error


def _guidance(
    run: PendingRun, folder: Folder, latest: TopicModel | None, imported: Guidance | None
) -> Guidance:
    """The run keeps a copy of the file."""
    if imported is None and not folder.has_edits:
        return Guidance()
    seen = run.latest.known_lineage if run.latest else None
    next_id = max([latest.history.next_id if latest else 0, *run.next_ids.values()])
    guidance = folder.edits(seen.id if seen else NO_LINEAGE, imported).settled(next_id)
    if latest:
        latest.guided(guidance)  # which refuses what it cannot take
    else:
        require_consistent(replace(guidance, lineage=None))
    data = write_guidance(run.lock, folder, guidance)
    if guidance.edits:
        (run.path / TOPICS_FILE).write(data)
    return guidance
