"""Clusters as topics that a person can read, with sizes estimated from the sample."""

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.clustering.linkage import Gram
from mftsc_spark.features.matrices import Labels, binary, groups_of, scale_columns
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.naming.examples import Examples
from mftsc_spark.naming.names import Naming
from mftsc_spark.naming.terms import distinguishing_terms
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.topic import Neighbour, Subtopic, TermSet, Topic
from mftsc_spark.topics.tree import Level, TopicTree

TERMS, SUBTOPIC_TERMS, NEAREST = 15, 6, 3


class Describer:
    def __init__(self, training: TrainingSet, tree: TopicTree, predictor: Predictor) -> None:
        self._training, self._tree, self._predictor = training, tree, predictor
        self._found = found = predictor.predict(training.features)
        self._presence = scale_columns(binary(training.features.counts), training.vocabulary.idf > 0)
        self._rows: dict[int, Labels] = {}  # by id, as are the terms
        self._terms: dict[int, list[str]] = {}

        placed = training.repeats[~found.is_foreign[training.repeats]]
        self._add(tree.ids(Level.THEME), placed, tree.parents(Level.TOPIC)[found.cluster[placed]])
        self._add(tree.ids(Level.TOPIC), placed, found.cluster[placed])
        self._children = groups_of(tree.parents(Level.SUBTOPIC), len(tree.levels[Level.TOPIC]))
        subtopic_ids = tree.ids(Level.SUBTOPIC)
        for node, numbers in zip(tree.levels[Level.TOPIC], self._children, strict=True):
            rows = self._rows[node.id]
            self._add(subtopic_ids[numbers], rows, found.subtopic[rows] - numbers[0])

    def named_tree(self) -> TopicTree:
        naming = Naming(self._training, np.where(self._found.is_foreign, -1, self._found.subtopic))
        return self._tree.renamed(naming.names(self._tree, self._terms))

    def topics(
        self, tree: TopicTree, term_sets: list[list[TermSet]], gram: Gram, quotes: bool
    ) -> list[Topic]:
        """In the order of their ids."""
        topics, ids, affinities = [], tree.ids(Level.TOPIC).tolist(), gram.affinities()
        training, found = self._training, self._found
        for number, node in enumerate(tree.levels[Level.TOPIC]):
            rows, similarities = np.unique(self._rows[node.id]), affinities[number].round(3).tolist()
            others = [other for other in np.argsort(-affinities[number], kind="stable") if other != number]
            weights = training.rows[rows]
            topic = Topic(
                cluster_id=node.id,
                name=node.name.text,
                size=self._size(node.id),
                mean_score=round(float(weights @ found.score[rows] / max(weights.sum(), 1)), 3),
                terms=self._terms[node.id][:TERMS],
                term_sets=term_sets[number],
                examples=[],
                borderline=[],
                subtopics=[self._subtopic(tree, child) for child in self._children[number]],
                nearest=[Neighbour(cluster_id=ids[o], similarity=similarities[o]) for o in others[:NEAREST]],
                theme_id=node.parent,
            )
            topics.append(topic)
        if quotes:
            examples = Examples(self._predictor, training.documents, training.features.counts, found)
            topics = examples.added_to(topics)
        return sorted(topics, key=lambda topic: topic.cluster_id)

    def _subtopic(self, tree: TopicTree, number: int) -> Subtopic:
        node = tree.levels[Level.SUBTOPIC][number]
        terms = self._terms[node.id][:SUBTOPIC_TERMS]
        return Subtopic(subtopic_id=node.id, name=node.name.text, size=self._size(node.id), terms=terms)

    def _add(self, siblings: NDArray[np.int32], rows: Labels, labels: Labels) -> None:
        groups = [rows[part] for part in groups_of(labels, len(siblings))]
        terms = distinguishing_terms(self._presence, groups, self._training.vocabulary.forms)
        self._rows.update(zip(siblings.tolist(), groups, strict=True))
        self._terms.update(zip(siblings.tolist(), terms, strict=True))

    def _size(self, node_id: int) -> int:
        return round(self._training.rows[np.unique(self._rows[node_id])].sum())
