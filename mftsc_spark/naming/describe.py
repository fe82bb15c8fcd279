"""Clusters as topics that a person can read, with sizes estimated from the sample."""

import numpy as np

from mftsc_spark.clustering.linkage import Gram
from mftsc_spark.features.matrices import Labels, binary, document_frequencies, groups_of, scale_columns
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.naming.examples import Examples
from mftsc_spark.naming.names import Group, Namer, name_key
from mftsc_spark.naming.phrases import Wording
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.topic import Neighbour, Subtopic, TermSet, Topic
from mftsc_spark.topics.tree import Level, TopicTree

TERMS, SUBTOPIC_TERMS, NEAREST = 15, 6, 3
PHRASES = {Level.THEME: 2, Level.TOPIC: 3, Level.SUBTOPIC: 2}


class Describer:
    def __init__(self, training: TrainingSet, tree: TopicTree, predictor: Predictor) -> None:
        vocabulary, found = training.vocabulary, predictor.predict(training.features)
        wording = Wording(vocabulary.tokenizer, training.documents.texts)
        self._training, self._tree, self._score = training, tree, found.score
        self._namer = Namer(vocabulary, wording)
        self._examples = Examples(training, predictor, found, wording)
        self._presence = scale_columns(binary(training.features.counts), vocabulary.idf > 0)
        self._placed = training.repeats[~found.is_foreign[training.repeats]]
        self._themes = self._groups(Level.THEME, tree.parents(Level.TOPIC)[found.cluster])
        self._topics = self._groups(Level.TOPIC, found.cluster)
        self._children = groups_of(tree.parents(Level.SUBTOPIC), len(self._topics))
        self._subtopics = [
            part
            for topic, numbers in zip(self._topics, self._children, strict=True)
            for part in self._parts(topic.rows, found.subtopic[topic.rows] - numbers[0], len(numbers))
        ]

    def named_tree(self) -> TopicTree:
        """A topic keeps the name that it has. So does any other node, while the corpus has its words."""
        tree, names = self._tree, self._names(Level.TOPIC, self._topics, np.arange(len(self._topics)))
        for numbers in self._children:
            names |= self._names(Level.SUBTOPIC, self._subtopics, numbers)
        names |= self._names(Level.THEME, self._themes, np.arange(len(self._themes)))
        return tree.renamed(names)

    def topics(
        self, tree: TopicTree, term_sets: list[list[TermSet]], gram: Gram, quotes: bool
    ) -> list[Topic]:
        """In the order of their ids."""
        topics, ids, affinities = [], tree.ids(Level.TOPIC).tolist(), gram.affinities()
        for number, (node, group) in enumerate(zip(tree.levels[Level.TOPIC], self._topics, strict=True)):
            rows, similarities = np.unique(group.rows), affinities[number].round(3).tolist()
            others = [other for other in np.argsort(-affinities[number], kind="stable") if other != number]
            weights = self._training.rows[rows]
            topic = Topic(
                cluster_id=node.id,
                name=node.name,
                size=self._size(group),
                mean_score=round(float(weights @ self._score[rows] / max(weights.sum(), 1)), 3),
                terms=self._namer.terms(group)[:TERMS],
                term_sets=term_sets[number],
                examples=self._examples.typical(rows) if quotes else [],
                borderline=self._examples.borderline(rows) if quotes else [],
                subtopics=[self._subtopic(tree, child) for child in self._children[number]],
                nearest=[Neighbour(cluster_id=ids[o], similarity=similarities[o]) for o in others[:NEAREST]],
                theme_id=node.parent,
            )
            topics.append(topic)
        return sorted(topics, key=lambda topic: topic.cluster_id)

    def _subtopic(self, tree: TopicTree, number: int) -> Subtopic:
        node, group = tree.levels[Level.SUBTOPIC][number], self._subtopics[number]
        terms = self._namer.terms(group)[:SUBTOPIC_TERMS]
        return Subtopic(subtopic_id=node.id, name=node.name, size=self._size(group), terms=terms)

    def _names(self, level: Level, groups: list[Group], numbers: Labels) -> dict[int, str]:
        nodes = self._tree.levels[level]
        names = {node.id: node.name for node in (nodes[number] for number in numbers) if node.name}
        if level != Level.TOPIC:
            names = {key: name for key, name in names.items() if self._namer.has_words_of(name)}
        taken = set(map(name_key, names.values()))
        for number in sorted(numbers.tolist(), key=lambda number: -self._size(groups[number])):
            if nodes[number].id not in names:
                names[nodes[number].id] = self._namer.name(groups[number], taken, PHRASES[level])
        return names

    def _groups(self, level: Level, labels: Labels) -> list[Group]:
        return self._parts(self._placed, labels[self._placed], len(self._tree.levels[level]))

    def _parts(self, rows: Labels, labels: Labels, count: int) -> list[Group]:
        around = document_frequencies(self._presence[rows])
        return [Group(self._presence, rows[part], around, len(rows)) for part in groups_of(labels, count)]

    def _size(self, group: Group) -> int:
        return round(self._training.rows[np.unique(group.rows)].sum())
