"""The sample's documents in themes, topics and subtopics: a tree that has no ids yet."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mftsc_spark.clustering.linkage import Gram, Merges
from mftsc_spark.features.matrices import Labels
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.topics.changes import Regrouping
from mftsc_spark.topics.classifier import Classifier
from mftsc_spark.topics.matching import match_by_documents, match_topics
from mftsc_spark.topics.new_ids import NewIds
from mftsc_spark.topics.previous import PreviousModel, Surroundings
from mftsc_spark.topics.subtopics import find_subtopics
from mftsc_spark.topics.themes import find_themes
from mftsc_spark.topics.tree import Level, Node, Sums, TopicTree


@dataclass(frozen=True)
class Nesting:
    topics: Labels  # of each document
    subtopics: Labels
    theme_of_topic: Labels
    topic_of_subtopic: Labels
    merges: Merges
    gram: Gram  # of the topics

    @classmethod
    def around(
        cls,
        classifier: Classifier,
        training: TrainingSet,
        initial: Labels,
        earlier: Surroundings,
        normal: Level,
        merges: Merges | None = None,
    ) -> Self:
        """The levels above and below the classifier's. Of the two, one that is `normal` is never redrawn."""
        topics, k = classifier.classify(training.features).cluster, classifier.k
        gram = Gram.of(training.vectors.tfidf, topics, k)
        themes, merges = find_themes(gram, topics, earlier.themes, merges, is_fixed=normal == Level.THEME)
        subtopics, parents = find_subtopics(
            training, topics, k, initial, earlier.subtopics, is_fixed=normal == Level.SUBTOPIC
        )
        return cls(topics, subtopics, themes, parents, merges, gram)

    @property
    def labels(self) -> list[Labels]:
        """By `Level`."""
        return [self.theme_of_topic[self.topics], self.topics, self.subtopics]

    def as_tree(
        self, training: TrainingSet, previous: PreviousModel | None, new_ids: NewIds
    ) -> tuple[TopicTree, Regrouping]:
        """Nodes that the previous model had keep their ids and names. The others have no name yet."""
        sums = Sums.of(training, self.subtopics, len(self.topic_of_subtopic))
        topics, regrouping = match_topics(
            training, self.topics, sums.added(self.topic_of_subtopic), previous, new_ids
        )
        earlier = previous.surroundings if previous else Surroundings.none(len(training))
        subtopics = match_by_documents(self.subtopics, len(sums.sizes), earlier.subtopics, new_ids)
        themes = match_by_documents(
            self.labels[Level.THEME], self.theme_of_topic.max() + 1, earlier.themes, new_ids
        )
        levels = [
            [Node(id=each, parent=None) for each in themes],
            _children(topics, np.take(themes, self.theme_of_topic)),
            _children(subtopics, np.take(topics, self.topic_of_subtopic)),
        ]
        return TopicTree(levels, sums, self.merges).renamed(previous.names if previous else {}), regrouping


def _children(ids: list[int], parents: Labels) -> list[Node]:
    return [Node(id=each, parent=parent) for each, parent in zip(ids, parents.tolist(), strict=True)]
