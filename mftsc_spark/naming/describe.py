"""Clusters as topics that a person can read, with sizes estimated from the sample."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.clustering.linkage import Gram
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import Labels, binary, groups_of, scale_columns
from mftsc_spark.naming.examples import Examples
from mftsc_spark.naming.names import Naming
from mftsc_spark.naming.terms import distinguishing_terms
from mftsc_spark.naming.topic_sets import sets_by_cluster
from mftsc_spark.termsets.term_sets import TermSets
from mftsc_spark.topics.name import Name
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.topic import Neighbour, Subtopic, TermSet, Topic
from mftsc_spark.topics.tree import Level, TopicTree

TERMS, SUBTOPIC_TERMS, NEAREST = 15, 6, 3


class Describer:
    def __init__(self, training: TrainingSet, tree: TopicTree, predictor: Predictor) -> None:
        self._training, self._tree, self._predictor = training, tree, predictor
        self._found = found = (
            predictor.read(training.documents)[1] if predictor.pins else predictor.predict(training.features)
        )
        self._presence = scale_columns(binary(training.features.counts), training.vocabulary.idf > 0)
        self._rows: dict[tuple[Level, int], Labels] = {}  # by id, as are the terms
        self._terms: dict[tuple[Level, int], list[str]] = {}

        placed = training.repeats[(~found.is_foreign & (found.cluster >= 0))[training.repeats]]
        themes = tree.parents(Level.TOPIC)[found.cluster[placed]]
        self._add(Level.THEME, tree.ids(Level.THEME), placed, themes)
        self._add(Level.TOPIC, tree.ids(Level.TOPIC), placed, found.cluster[placed])
        self._children = groups_of(tree.parents(Level.SUBTOPIC), len(tree.levels[Level.TOPIC]))
        subtopic_ids = tree.ids(Level.SUBTOPIC)
        for node, numbers in zip(tree.levels[Level.TOPIC], self._children, strict=True):
            rows = self._rows[Level.TOPIC, node.id]
            self._add(Level.SUBTOPIC, subtopic_ids[numbers], rows, found.subtopic[rows] - numbers[0])

    def names(self, reserved: Iterable[str]) -> dict[int, Name]:
        """For a found tree. No topic gets one of those `reserved`."""
        naming = Naming(self._training, np.where(self._found.is_foreign, -1, self._found.subtopic))
        return naming.names(self._tree, {key: terms for (_, key), terms in self._terms.items()}, reserved)

    def topics(self, term_sets: TermSets, worded: list[TermSet], quotes: bool) -> list[Topic]:
        """In the order of their ids, and not yet named."""
        training, found, tree = self._training, self._found, self._tree
        topics, ids, placed = [], tree.ids(Level.TOPIC).tolist(), np.flatnonzero(found.cluster >= 0)
        affinities = Gram.of(training.vectors.points[placed], found.cluster[placed], len(ids)).affinities()
        best_sets = sets_by_cluster(training, term_sets, worded, found.cluster, len(ids))
        for number, node in enumerate(tree.levels[Level.TOPIC]):
            rows, similarities = (
                np.unique(self._rows[Level.TOPIC, node.id]),
                affinities[number].round(3).tolist(),
            )
            others = [other for other in np.argsort(-affinities[number], kind="stable") if other != number]
            weights = training.rows[rows]
            topic = Topic(
                cluster_id=node.id,
                name="",
                size=round(weights.sum()),
                mean_score=round(float(weights @ found.score[rows] / max(weights.sum(), 1)), 3),
                terms=self._terms[Level.TOPIC, node.id][:TERMS],
                term_sets=best_sets[number],
                examples=[],
                borderline=[],
                subtopics=list(
                    map(self._subtopic, tree.ids(Level.SUBTOPIC)[self._children[number]].tolist())
                ),
                nearest=[Neighbour(cluster_id=ids[o], similarity=similarities[o]) for o in others[:NEAREST]],
                theme_id=node.parent,
            )
            topics.append(topic)
        if quotes:
            examples = Examples(self._predictor, training.documents, training.features.counts, found)
            topics = examples.added_to(topics)
        return sorted(topics, key=lambda topic: topic.cluster_id)

    def _subtopic(self, key: int) -> Subtopic:
        size = round(self._training.rows[np.unique(self._rows[Level.SUBTOPIC, key])].sum())
        return Subtopic(
            subtopic_id=key, name="", size=size, terms=self._terms[Level.SUBTOPIC, key][:SUBTOPIC_TERMS]
        )

    def _add(self, level: Level, siblings: NDArray[np.int32], rows: Labels, labels: Labels) -> None:
        groups, keys = (
            [rows[part] for part in groups_of(labels, len(siblings))],
            [(level, each) for each in siblings.tolist()],
        )
        terms = distinguishing_terms(self._presence, groups, self._training.vocabulary.forms)
        self._rows.update(zip(keys, groups, strict=True))
        self._terms.update(zip(keys, terms, strict=True))
