"""Grow each lesson from its examples into the sample. It leaves the found topics as they are."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.training import TrainingSet
from mftsc_spark.features.vectors import Vectors
from mftsc_spark.matrices import Floats, Labels, binary, label_count, members, scale_rows, strongest
from mftsc_spark.topics.classifier import Classifier
from mftsc_spark.topics.guidance.edits import Guidance
from mftsc_spark.topics.guidance.lessons import (
    HEAD_START,
    Lessons,
    features_of,
    likelihoods_beside,
)
from mftsc_spark.topics.tree import CENTROID_TERMS, Level, Sums, TopicTree

SEEDS, SEED_SHARE = 30, 0.25  # the nearest documents, but no more than this share of an average topic
ROUNDS = 6
EXAMPLE_WEIGHT = 0.5  # beside 1 for all the documents drawn, so that a lesson cannot wander off
STUNTED = 3  # times its seeds; a lesson that stays smaller may be held back by a topic about the same thing
MOST_OF_A_SEEN_TOPIC = 0.3  # people who add a topic to those that they have seen do not mean one of them
MOST_LEFT_OUT = 20


def taught(
    training: TrainingSet,
    tree: TopicTree,
    classifier: Classifier,
    subtopics: Labels,
    guidance: Guidance,
    listed: set[int],
) -> Lessons:
    """`subtopics` has each document's. The ids `listed` were taught with no regard to the found topics."""
    lessons = Lessons.none(tree).for_guidance(guidance, training.vocabulary)
    if not lessons.each:
        return lessons
    growth, count = _Growth(training, tree, classifier, lessons), len(lessons.each)
    is_own, is_listed = (
        np.isin([each.topic_id for each in lessons.each], list(ids)) for ids in (guidance.own_ids, listed)
    )
    seeds = np.full(count, min(SEEDS, int(SEED_SHARE * len(training) / classifier.k)))
    labels, head_starts = growth.grown(seeds, np.zeros(count, int))

    sizes = np.bincount(labels + 1, minlength=count + 1)[1:]
    suggested = np.array(
        [growth.suggested_size(n, 1 if is_listed[n] else MOST_OF_A_SEEN_TOPIC) for n in range(count)]
    )
    is_stunted = is_own & (sizes < np.minimum(suggested, STUNTED * seeds))
    if is_stunted.any():
        labels, head_starts = growth.grown(np.where(is_stunted, suggested, seeds), suggested * is_stunted)

    takers, ids = (
        _takers(np.where(is_own[labels], labels, -1), is_listed, subtopics, tree),
        tree.ids(Level.SUBTOPIC),
    )
    takers[np.isin(tree.paths[:, : Level.SUBTOPIC], list(guidance.ids)).any(axis=1)] = -1  # edits come first
    each = [
        lesson.but(
            head_start=round(float(head_starts[n]), 4),
            subtopics=ids[takers == n].tolist(),
            is_learned=True,
            is_listed=bool(is_listed[n]),
        )
        for n, lesson in enumerate(lessons.each)
    ]
    return Lessons(each, growth.sums(members(labels + 1, count + 1)[1:]))


class _Growth:
    """All lessons at once, so that they compete for documents."""

    def __init__(
        self, training: TrainingSet, tree: TopicTree, classifier: Classifier, lessons: Lessons
    ) -> None:
        self._training, self._tree, self._classifier, self._lessons = training, tree, classifier, lessons
        vocabulary, found = training.vocabulary, classifier.classify(training.features)
        self._to_beat, self._sizes = found.likelihood, np.bincount(found.cluster, minlength=classifier.k)
        self._lengths = (training.features.counts @ classifier.likelihoods.weights).clip(1e-6)

        weights, features = classifier.term_weights(vocabulary), features_of(lessons.each, vocabulary)
        examples = Vectors.of(features, vocabulary).reweighted(weights)
        self._points, self._examples = training.vectors.reweighted(weights).points, examples.points
        self._presence = binary(self._points.tfidf)
        self._homes = classifier.classify(features).cluster
        self._lesson_of = np.repeat(
            np.arange(len(lessons.each)), [len(each.examples) for each in lessons.each]
        )
        self._nearness = csr_array(
            self._points.products(self._examples.summed(members(self._lesson_of))).T.clip(0)
        )

    def grown(self, seeds: NDArray[np.integer], fewest: NDArray[np.integer]) -> tuple[Labels, Floats]:
        """Each document's lesson or -1, and the head starts that give each lesson its `fewest`."""
        training, numbers = self._training, np.arange(len(seeds))
        drawn = binary(strongest(self._nearness, seeds))
        for _ in range(ROUNDS):
            own = likelihoods_beside(self.sums(drawn), self._classifier, self._tree, training.vocabulary)
            leads = (own.scores(training.features) - self._to_beat[:, None]) / self._lengths[:, None]
            needed = [-np.partition(leads[:, n], -fewest[n])[-fewest[n]] if fewest[n] else 0 for n in numbers]
            head_starts = np.maximum(needed, HEAD_START, dtype=np.float32)
            leads += head_starts
            labels = np.where(leads.max(axis=1) >= 0, leads.argmax(axis=1), -1)
            drawn = members(labels + 1, len(seeds) + 1)[1:]
        return labels, head_starts

    def sums(self, drawn: csr_array) -> Sums:
        """`drawn` is (lessons, documents)."""
        examples, sums = self._lessons.sums, Sums.of_members(drawn, self._training.vectors)
        weights = (EXAMPLE_WEIGHT * sums.counts.sum(axis=1) / examples.counts.sum(axis=1)).clip(1)
        counts = sums.counts + scale_rows(examples.counts, weights)
        tfidf = strongest(sums.tfidf + examples.tfidf, CENTROID_TERMS)
        return Sums(sums.sizes, counts, tfidf, sums.embeddings + examples.embeddings)

    def suggested_size(self, lesson: int, most: float) -> int:
        """An example that is left out ranks, by its nearness to the others, about halfway down its topic.

        At most the share `most` of the found topic that has most of the examples, and 0 if none has.
        """
        rows = np.flatnonzero(self._lesson_of == lesson)
        homes, examples = np.bincount(self._homes[rows] + 1)[1:], self._examples.tfidf[rows]
        if 2 * homes.max(initial=0) <= len(rows):
            return 0
        if len(rows) == 1:  # such as a name: the documents that hold most of it
            size = (self._presence @ examples.power(2).T >= 0.5).sum()
        else:
            left_out = examples[:MOST_LEFT_OUT].toarray()
            others = examples.sum(axis=0) - left_out
            own = (left_out * others).sum(axis=1)
            size = 2 * np.median((self._points.tfidf @ others.T > own).sum(axis=0) * (own > 1e-6))
        return int(min(size, most * self._sizes[homes.argmax()]))


def _takers(lessons: Labels, is_listed: NDArray[np.bool_], subtopics: Labels, tree: TopicTree) -> Labels:
    """Each subtopic's lesson or -1: the one that has most of it, or a listed one with most of its topic."""
    parents = tree.parents(Level.SUBTOPIC)
    of_subtopic = _majority(subtopics, lessons, len(parents))
    lessons = np.where(of_subtopic[subtopics] >= 0, of_subtopic[subtopics], lessons)
    of_topic = _majority(parents[subtopics], np.where(is_listed[lessons], lessons, -1), label_count(parents))
    return np.where(of_subtopic >= 0, of_subtopic, of_topic[parents])


def _majority(groups: Labels, labels: Labels, count: int) -> Labels:
    shared = (members(groups, count) @ members(labels + 1).T).toarray()
    return np.where(2 * shared.max(axis=1) > shared.sum(axis=1), shared.argmax(axis=1) - 1, -1)
