"""The models that a fit takes ids from, and the edits that it must keep."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from mftsc_spark.alerts.issue import Issue
from mftsc_spark.errors import UserError
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import Labels
from mftsc_spark.model import TopicModel
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.topics.belonging import Belonging
from mftsc_spark.topics.carrying import classifier_from, tree_from
from mftsc_spark.topics.detail import Detail
from mftsc_spark.topics.guidance.checks import require_consistent
from mftsc_spark.topics.guidance.correction import Correction
from mftsc_spark.topics.guidance.edits import NO_LINEAGE, Guidance
from mftsc_spark.topics.guidance.kept import Kept
from mftsc_spark.topics.memory import IDF, RATE, WEIGHT, Memory
from mftsc_spark.topics.name import Name
from mftsc_spark.topics.new_ids import NewIds
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.previous import PreviousModel
from mftsc_spark.topics.tree import Level, TopicTree

ANYTHING = Belonging(power=0, no_topic=0, poor=0, sure=0)  # a thin night's bars would fit no other


@dataclass(frozen=True)
class Ancestry:
    parent: TopicModel | None = None  # the one to continue
    guidance: Guidance = field(default_factory=Guidance)
    next_id: int = 0
    replaced: TopicModel | None = None  # that of the run which a repeat replaces
    latest: TopicModel | None = None  # the one that people have seen, where that is not the parent
    issues: list[Issue] = field(default_factory=list)  # that have alerted, and may become topics

    @classmethod
    def of(cls, parent: TopicModel | None, imported: Guidance | None = None) -> Self:
        """Outside a folder. With no parent, the edits that name ids are set aside."""
        if parent is None:
            guidance = Guidance(lineage=NO_LINEAGE).importing(imported or Guidance()).settled(0)
            guidance = replace(guidance, lineage=None)
            require_consistent(guidance)
            return cls(guidance=guidance)
        parent = parent if imported is None else parent.guided(parent.guidance.importing(imported))
        return cls(parent, parent.guidance, parent.history.next_id)

    def new_ids(self) -> NewIds:
        return NewIds(self.next_id, self.guidance.own_ids)

    @property
    def names(self) -> dict[int, Name]:
        """Of every node that may get its id back."""
        models = [each for each in (self.edited, self.parent) if each]
        return {key: name for each in models for key, name in (each.found.names | each.history.names).items()}

    @property
    def listed(self) -> set[int]:
        """The team's own topics that it did not add to ones that it had seen."""
        if not (models := [each for each in (self.parent, self.replaced, self.latest) if each]):
            return self.guidance.own_ids
        earlier = {lesson.topic_id for each in models for lesson in each.lessons.each if lesson.is_listed}
        return earlier | {edit.key for edit in self.guidance.in_force if edit.imported}

    def view_of(
        self, model: TopicModel, training: TrainingSet, settings: FitSettings | None = None
    ) -> PreviousModel:
        """With its remembered subtopics in their places again. Without settings, at its own level."""
        cut = Detail.towards(*details(settings, model)) if settings else Level.TOPIC
        predictor, tree, history = model.found_predictor, model.found, model.history
        if history.memory:
            known = model.all_known(self.guidance.ids)
            sums, terms = known.over(training.vocabulary), known.terms_of(training.vocabulary)
            # Remembered subtopics are known by their words alone.
            vocabulary = replace(training.vocabulary, idf=terms[:, IDF], embedder=None)
            tree = tree_from(known.paths, sums.blank(0), tree.names | history.names, NewIds(history.next_id))
            classifier = classifier_from(tree, vocabulary, terms[:, WEIGHT])
            predictor = Predictor.of(
                Correction.none(tree), vocabulary, classifier, ANYTHING, predictor.max_bytes
            )
            history = replace(history, rates=terms[:, RATE], baseline=terms[:, RATE])
        dormant = frozenset(tree.names.keys() - model.found.names.keys())
        return PreviousModel.of(predictor, tree, history, training, cut, dormant)

    def replaced_view(self, training: TrainingSet, settings: FitSettings) -> PreviousModel | None:
        """If it has today's level of detail."""
        if self.replaced and details(settings, self.replaced)[0] == details(settings, self.parent)[1]:
            return self.view_of(self.replaced, training, settings)
        return None

    @property
    def edited(self) -> TopicModel | None:
        """The model that tells what the edited ids mean: the parent, unless the edits are newer than it."""
        is_newer = self.parent and not self.guidance.ids <= self.parent.guidance.ids
        both = (self.latest, self.parent) if is_newer else (self.parent, self.latest)
        models = [each for each in both if each and self._edited_in(each)]
        return max(models, key=lambda model: len(self._edited_in(model)), default=None)

    def require_levels(self, settings: FitSettings) -> None:
        """Another --detail drops the level at one end of the tree, or with two steps all of them."""
        if not (model := self.edited):
            return
        had, wanted = details(settings, model)
        lost = {0: [], 1: [Level.THEME], -1: [Level.SUBTOPIC]}.get(wanted - had, list(Level))
        edited = {*self.guidance.regrouped_ids, *self.guidance.taught_ids}
        edited |= {
            node.id
            for node in model.found.levels[Level.SUBTOPIC]
            if node.parent in self.guidance.by_id("split")
        }
        if ids := sorted(edited.intersection(model.found.paths[:, lost].ravel().tolist())):
            raise UserError(
                f"--detail {wanted.name.lower()} has no level for {ids[0]}, which people have edited. Keep "
                f"--detail {had.name.lower()}, delete that edit, or pass --fresh."
            )

    def kept(self, training: TrainingSet, settings: FitSettings, previous: PreviousModel | None) -> Kept:
        """`previous` is the parent's view."""
        if not (model := self.edited or self.parent):
            return Kept.none(len(training))
        view = previous if previous and model is self.parent else self.view_of(model, training, settings)
        return Kept.of(self.guidance, model.all_known(self.guidance.ids), view)

    def memory_for(
        self, tree: TopicTree, subtopics: Labels, kept: Kept, settings: FitSettings, *, is_usual: bool
    ) -> Memory:
        """To hand on with today's tree, in which the documents have these `subtopics`."""
        if not (model := self.edited or self.parent) or len(set(details(settings, model))) > 1:
            return Memory.none()
        memory = model.all_known(self.guidance.ids)
        if not is_usual:  # as on a flooded night, when even a topic that has its rows is badly drawn
            return memory.kept(np.ones(len(memory), bool), self.guidance.ids)
        has_new_topic = not np.isin(tree.ids(Level.TOPIC), memory.paths).all()
        # A merge that makes room for a new topic is not final, since that may be one night's flood.
        if not (has_new_topic and settings.k and settings.k == model.settings["k"]):
            memory = memory.following(kept.places, tree.paths[subtopics], self.guidance.ids)
        return memory.missed_in(tree, self.guidance.ids, set(self.guidance.by_id("split")))

    def _edited_in(self, model: TopicModel) -> set[int]:
        return self.guidance.ids & {*model.found.names, *model.history.memory.paths.ravel().tolist()}


def details(settings: FitSettings, model: TopicModel | None) -> tuple[Detail, Detail]:
    """An earlier model's and today's."""
    if settings.k or not settings.refine:
        return Detail.NORMAL, Detail.NORMAL
    had = model.record.detail if model else "normal"
    return Detail[had.upper()], Detail[(settings.detail or had).upper()]
