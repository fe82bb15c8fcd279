"""The tree of lasting topics: themes, their topics and their subtopics, in one space of ids."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from mftsc_spark.clustering.linkage import Merges
from mftsc_spark.features.points import Points
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.features.vectors import Vectors
from mftsc_spark.matrices import Floats, Labels, members, scale_rows, strongest
from mftsc_spark.records import Record
from mftsc_spark.topics.name import PERSON, Name

OUTGROWN = 3  # times as many themes or subtopics as were kept, if a fresh look finds them, replace those
CENTROID_TERMS = 300  # of a subtopic's tf-idf sum; weaker ones hardly move a cosine


class Level(IntEnum):
    THEME = 0
    TOPIC = 1  # the level of `cluster_id`
    SUBTOPIC = 2


class Node(Record):
    id: int
    parent: int | None
    name: Name = Name()


@dataclass(frozen=True)
class Sums:
    """Summed features, a row for each node. A node's are the sum of its children's."""

    sizes: Floats  # distinct documents of the sample
    counts: csr_array  # weighted counts, which give a term distribution
    tfidf: csr_array  # unit vectors, which give a centroid
    embeddings: Floats  # the centroid's other part

    @classmethod
    def of(cls, training: TrainingSet, labels: Labels, count: int) -> Self:
        vectors, repeats = training.vectors, training.repeats
        counts = members(labels[repeats], count) @ vectors.weighted_counts[repeats]
        sums = cls.of_members(members(labels, count), vectors)
        return replace(sums, counts=counts, tfidf=strongest(sums.tfidf, CENTROID_TERMS))

    @classmethod
    def of_members(cls, own: csr_array, vectors: Vectors) -> Self:
        """`own` is (nodes, documents)."""
        return cls(
            own.sum(axis=1), own @ vectors.weighted_counts, own @ vectors.tfidf, own @ vectors.embeddings
        )

    @property
    def points(self) -> Points:
        return Points(self.tfidf, self.embeddings)

    def added(self, parents: Labels, count: int | None = None) -> Self:
        children = members(parents, count)
        return type(self)(
            *(children @ each for each in (self.sizes, self.counts, self.tfidf, self.embeddings))
        )

    def take(self, rows: Labels | slice) -> Self:
        return type(self)(self.sizes[rows], self.counts[rows], self.tfidf[rows], self.embeddings[rows])

    def moved(self, columns: Labels, width: int) -> Self:
        """Over other terms: each goes to its one of the `columns`, or for -1 is left out."""
        onto = members(columns + 1, width + 1)[1:].T.tocsr()
        return replace(self, counts=self.counts @ onto, tfidf=self.tfidf @ onto)

    def scaled(self, weights: NDArray[np.floating]) -> Self:
        counts, tfidf = scale_rows(self.counts, weights), scale_rows(self.tfidf, weights)
        embeddings = (self.embeddings * weights[:, None]).astype(np.float32)
        return type(self)((self.sizes * weights).astype(np.float32), counts, tfidf, embeddings)

    def blank(self, dimensions: int) -> Self:
        """With zeros for its embeddings."""
        return replace(self, embeddings=np.zeros((len(self.sizes), dimensions), np.float32))

    def stacked(self, below: Self) -> Self:
        counts, points = vstack([self.counts, below.counts], "csr"), self.points.stacked(below.points)
        return type(self)(np.concatenate([self.sizes, below.sizes]), counts, points.tfidf, points.embeddings)


@dataclass(frozen=True)
class TopicTree:
    """Every theme and topic has a child. A node's number is its place in its level."""

    levels: list[list[Node]]  # by `Level`; subtopics are in the order of their topics
    leaf_sums: Sums
    merges: Merges  # a binary tree over the topics' numbers, of which each theme is a branch

    def ids(self, level: Level) -> NDArray[np.int32]:
        return np.array([node.id for node in self.levels[level]], np.int32)

    def parents(self, level: Level) -> Labels:
        """The number of each node's parent."""
        numbers = {node.id: number for number, node in enumerate(self.levels[level - 1])}
        return np.array([numbers[node.parent or 0] for node in self.levels[level]], np.intp)

    @property
    def paths(self) -> Labels:
        """(subtopics, levels): the ids of each subtopic's theme, its topic and itself."""
        topics = self.parents(Level.SUBTOPIC)
        themes = self.ids(Level.THEME)[self.parents(Level.TOPIC)[topics]]
        return np.column_stack([themes, self.ids(Level.TOPIC)[topics], self.ids(Level.SUBTOPIC)]).astype(
            np.intp
        )

    def sums(self, level: Level) -> Sums:
        if level == Level.SUBTOPIC:
            return self.leaf_sums
        return self.sums(Level(level + 1)).added(self.parents(Level(level + 1)), len(self.levels[level]))

    @property
    def names(self) -> dict[int, Name]:
        return {node.id: node.name for nodes in self.levels for node in nodes}

    def renamed(self, names: Mapping[int, Name]) -> Self:
        """A theme with one topic, and a topic's only subtopic, are that topic and share its name's text."""
        names = self.names | dict(names)
        children = Counter(node.parent for nodes in self.levels for node in nodes)
        _, topics, subtopics = self.levels
        same = {node.parent or 0: node.id for node in topics if children[node.parent] == 1}
        same |= {node.id: node.parent or 0 for node in subtopics if children[node.parent] == 1}
        names |= {
            key: Name(text=names[topic].text)
            for key, topic in same.items()
            if names[key].author != PERSON and key != topic
        }
        levels = [[node.but(name=names[node.id]) for node in nodes] for nodes in self.levels]
        return replace(self, levels=levels)
