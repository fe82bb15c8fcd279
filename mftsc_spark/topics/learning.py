"""What a night's documents add to the tree's sums, and the topics that they begin."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.clustering.reassignment import reassign_by_likelihood
from mftsc_spark.clustering.smoothing import PRIOR
from mftsc_spark.clustering.term_weights import by_mutual_information
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import (
    Floats,
    Labels,
    document_frequencies,
    keep_entries,
    label_count,
    members,
    renumber,
    scale_columns,
    strongest,
)
from mftsc_spark.settings.fit_settings import MAX_K
from mftsc_spark.topics.carrying import tree_from
from mftsc_spark.topics.centroids import Centroids
from mftsc_spark.topics.decay import kept_share
from mftsc_spark.topics.matching import match_by_documents
from mftsc_spark.topics.new_ids import NewIds
from mftsc_spark.topics.previous import RECALLED, PreviousModel
from mftsc_spark.topics.tree import CENTROID_TERMS, Level, Sums, TopicTree
from mftsc_spark.topics.warm_start import FEWEST_NEW, lasting_topics

SWEEPS, SWEEPS_FOR_A_NEW_TOPIC = 2, 6
MOST_GROWTH, SPARE = 2, 10  # times the middle topic's growth, and documents: so that no flood makes it over
FEWEST_TO_WEIGH, FEWEST_HOLDERS = 100, 5  # documents, for a night to weigh any term; and for one term
FADED = 0.15  # of one use in a short text
MOST_COUNTS = 3_000_000  # entries; about what the largest fit stores


def settled(
    training: TrainingSet, previous: PreviousModel, past: TopicTree, seeds: Labels, term_weights: Floats
) -> Labels:
    """The topic that each document is added to: one of the `past` ones, a new one after those, or -1.

    `seeds` has each document's issue among those that have lasted. A topic whose subject is absent learns
    nothing from the strays that it gets, and none learns from a document that is quite unlike it.
    """
    numbers = {key: number for number, key in enumerate(past.ids(Level.TOPIC).tolist())}
    k, repeats = len(numbers), training.repeats
    labels = np.array([*(numbers.get(key, -1) for key in previous.cluster_ids), -1])[previous.labels]
    is_unlike = ~np.append(previous.are_there, False)[previous.labels] | (previous.likeness < RECALLED)
    new = lasting_topics(training.vectors.tfidf[repeats], seeds, repeats, previous)
    moved = np.where((new >= 0) & (k + new < MAX_K), k + new, labels)
    if len(rows := np.flatnonzero(moved >= 0)):
        sums = past.sums(Level.TOPIC)
        moved[rows] = reassign_by_likelihood(
            training.vectors.reweighted(term_weights).take(rows),
            moved[rows],
            SWEEPS_FOR_A_NEW_TOPIC if moved.max() >= k else SWEEPS,
            prior=PRIOR,
            past=(scale_columns(sums.counts, term_weights), sums.embeddings),
        )
    has_melted = (moved >= k) & (np.bincount(moved + 1, training.documents.weights)[moved + 1] < FEWEST_NEW)
    return np.where(has_melted | (is_unlike & (moved < k) & (seeds < 0)), -1, moved)


def reweighed(term_weights: Floats, training: TrainingSet, topics: Labels, documents: float) -> Floats:
    """Each moves to what tonight says of it, by tonight's part of its holders among so many past `documents`.

    So a new topic's own words come to count. A night of few topics cannot tell what any term is worth.
    """
    counts, vocabulary = training.vectors.weighted_counts[topics >= 0], training.vocabulary
    if counts.shape[0] < FEWEST_TO_WEIGH or 2 * np.bincount(topics + 1)[1:].max() > counts.shape[0]:
        return term_weights
    held = document_frequencies(counts)
    part = (
        (held >= FEWEST_HOLDERS)
        * vocabulary.is_topical
        * held
        / np.maximum(documents / np.exp(vocabulary.idf), held)
    )
    tonight = by_mutual_information(counts, [renumber(topics[topics >= 0])])
    return (term_weights + part * (tonight - term_weights)).astype(np.float32)


def grown(
    past: TopicTree, training: TrainingSet, topics: Labels, earlier: list[list[Labels]], new_ids: NewIds
) -> tuple[TopicTree, Labels]:
    """The tree with the documents added to their `topics`, and each document's nearest subtopic there.

    A new topic is one subtopic. It may take an id from the documents' `earlier` ones, which are by `Level`.
    """
    k, points, paths = len(past.levels[Level.TOPIC]), training.vectors.points, past.paths
    starts = past.parents(Level.SUBTOPIC).searchsorted(np.arange(k + 1))
    subtopics, _ = Centroids(past.leaf_sums.points.unit(), starts).nearest(
        points, np.where(topics < k, topics, -1)
    )
    if len(rows := np.flatnonzero(topics >= k)):
        born = renumber(topics[rows])
        subtopics[rows] = len(paths) + born
        unused = [np.where(np.isin(each, paths), -1, each)[:, rows] for each in earlier]
        ids = [
            match_by_documents(born, label_count(born), [each[level] for each in unused], new_ids)
            for level in (Level.TOPIC, Level.SUBTOPIC)
        ]
        paths = np.r_[paths, np.column_stack([np.full(label_count(born), -1), *ids])]
    tonight = Sums.of_members(members(subtopics + 1, len(paths) + 1)[1:], training.vectors)
    before = past.leaf_sums.added(np.arange(len(past.paths)), len(paths))
    tree = tree_from(
        paths, _with_night(before, tonight, renumber(paths[:, Level.TOPIC])), past.names, new_ids
    )
    return tree, points.products(tree.leaf_sums.points.unit()).argmax(axis=1)


def _with_night(past: Sums, tonight: Sums, topics: Labels) -> Sums:
    """By subtopic, of which each has one of the `topics`. One with no documents tonight stays as it is."""
    had, added = (np.bincount(topics, each.sizes) for each in (past, tonight))
    most = MOST_GROWTH * np.median(added[had > 0] / had[had > 0]) * had + SPARE
    taken = np.where(had > 0, most / added.clip(1), 1).clip(max=1)
    kept = np.array(list(map(kept_share, had, taken * added)))
    both = past.scaled(kept[topics]).stacked(tonight.scaled(taken[topics]))
    sums = both.added(np.tile(np.arange(len(topics)), 2))
    tfidf = strongest(sums.tfidf.sorted_indices(), CENTROID_TERMS)
    return replace(sums, counts=_without_faded(sums.counts), tfidf=tfidf)


def _without_faded(counts: csr_array) -> csr_array:
    largest = np.sort(counts.data)[::-1]
    return keep_entries(counts, counts.data >= max(FADED, largest[:MOST_COUNTS][-1]))
