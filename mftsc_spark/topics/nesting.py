"""The sample's documents in themes, topics and subtopics: a tree that has no ids yet."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mftsc_spark.clustering.linkage import Gram, Merges
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import Floats, Labels, label_count
from mftsc_spark.topics.classifier import Classifier, train_classifier
from mftsc_spark.topics.detail import Detail
from mftsc_spark.topics.guidance.kept import Kept
from mftsc_spark.topics.matching import match_by_documents, match_topics
from mftsc_spark.topics.new_ids import NewIds
from mftsc_spark.topics.previous import PreviousModel, Surroundings
from mftsc_spark.topics.subtopics import find_subtopics
from mftsc_spark.topics.themes import find_themes
from mftsc_spark.topics.tree import Level, Node, Sums, TopicTree


@dataclass(frozen=True)
class Clusters:
    """What a method or the refinement has found."""

    classifier: Classifier
    term_weights: Floats
    detail: Detail = Detail.NORMAL
    merges: Merges | None = None  # the method's own tree, while these are still its clusters


@dataclass(frozen=True)
class Nesting:
    classifier: Classifier
    topics: Labels  # of each document
    subtopics: Labels
    theme_of_topic: Labels
    topic_of_subtopic: Labels
    merges: Merges

    @classmethod
    def around(
        cls,
        clusters: Clusters,
        training: TrainingSet,
        initial: Labels,
        earlier: Surroundings,
        kept: Kept,
        wanted: Detail,
    ) -> Self:
        """The levels above and below the clusters. One that is nearer to `wanted` takes their place."""
        classifier, detail = clusters.classifier, clusters.detail
        topics, k = classifier.classify(training.features).cluster, classifier.k
        gram = Gram.of(training.vectors.points, topics, k)
        # The normal level is never redrawn, even while it is not that of the topics.
        themes, merges = find_themes(
            gram,
            topics,
            earlier.themes,
            clusters.merges,
            is_fixed=detail == Detail.FINE or kept.has_fixed_themes,
        )
        subtopics, parents = find_subtopics(
            training,
            topics,
            k,
            initial,
            earlier.subtopics,
            kept.has_fixed_parts,
            is_fixed=detail == Detail.BROAD,
        )
        nesting = cls(classifier, topics, subtopics, themes, parents, merges)
        cut = detail.towards(wanted)
        if cut == Level.TOPIC:
            return nesting
        labels, weights = nesting.labels[cut], clusters.term_weights
        moved = Clusters(
            train_classifier(training, labels, label_count(labels), weights), weights, detail.at(cut)
        )
        return cls.around(
            moved, training, initial, Surroundings.of(nesting.labels, cut), Kept.none(len(training)), wanted
        )

    @property
    def labels(self) -> list[Labels]:
        """By `Level`."""
        return [self.theme_of_topic[self.topics], self.topics, self.subtopics]

    def as_tree(
        self, training: TrainingSet, models: list[PreviousModel], kept: Kept, new_ids: NewIds
    ) -> TopicTree:
        """Nodes that one of the `models` had keep their ids. None has a name yet."""
        sums = Sums.of(training, self.subtopics, len(self.topic_of_subtopic))
        topics = match_topics(
            training, self.topics, sums.added(self.topic_of_subtopic), models, kept, new_ids
        )
        earlier = [each.surroundings for each in models] or [Surroundings.none(len(training))]
        earlier = list(map(kept.within, earlier))
        subtopics = match_by_documents(
            self.subtopics, len(sums.sizes), [each.subtopics for each in earlier], new_ids
        )
        themes = match_by_documents(
            self.labels[Level.THEME],
            label_count(self.theme_of_topic),
            [each.themes for each in earlier],
            new_ids,
        )
        levels = [
            [Node(id=each, parent=None) for each in themes],
            _children(topics, np.take(themes, self.theme_of_topic)),
            _children(subtopics, np.take(topics, self.topic_of_subtopic)),
        ]
        return TopicTree(levels, sums, self.merges)


def _children(ids: list[int], parents: Labels) -> list[Node]:
    return [Node(id=each, parent=parent) for each, parent in zip(ids, parents.tolist(), strict=True)]
