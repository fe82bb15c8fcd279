"""The parts of each topic: as many as its documents fall into, and the same ones from fit to fit."""

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.clustering.levels import efficiency
from mftsc_spark.clustering.linkage import Gram
from mftsc_spark.clustering.pilot import draw_seeds, merge_down, nearest
from mftsc_spark.clustering.reassignment import reassign_by_cosine
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.features.vectors import Vectors
from mftsc_spark.matrices import (
    Labels,
    document_frequencies,
    groups_of,
    label_count,
    members,
    renumber,
)
from mftsc_spark.topics.tree import OUTGROWN

FEWEST_DOCUMENTS = 16  # for each subtopic, on average; fewer are a handful and not a subject
MOST_SUBTOPICS, MORE_PER_TOPIC = 1000, 3  # in all; this bounds a model's size
SEEDS_PER_ROOT, MOST_SEEDS = 1.5, 100  # for the square root of a topic's documents; they are merged down
FINENESS = 0.15  # see `Gram.group_count`
LEAST_EFFICIENCY = 0.05  # parts of a topic that has none still tell this much, by chance
# So that an outage stands out, a few texts that fill this many rows, and this share of their topic's,
# are each a subtopic.
MOST_FLOODS, FLOOD_ROWS, FLOOD_SHARE = 3, 20, 0.002


def find_subtopics(
    training: TrainingSet,
    topic: Labels,
    k: int,
    initial: Labels,
    earlier: Labels,
    is_edited: NDArray[np.bool_],
    *,
    is_fixed: bool,
) -> tuple[Labels, Labels]:
    """Each document's subtopic, and each subtopic's topic.

    `earlier` has the subtopic that each document had, or -1. Unless those are fixed, or people have
    edited them, a topic starts afresh when there are far more to be found in it.
    """
    subtopic, parents = np.zeros(len(topic), np.intp), list[int]()
    fewest = max(FEWEST_DOCUMENTS, len(topic) // (MOST_SUBTOPICS + MORE_PER_TOPIC * k))
    earlier_sizes = np.bincount(earlier + 1)
    for number, rows in enumerate(groups_of(topic, k)):
        vectors = training.vectors.take(rows)
        vectors = vectors.over(np.flatnonzero(document_frequencies(vectors.weighted_counts)))
        # A subtopic goes where most of its documents go.
        had = earlier[rows]
        stay = (had >= 0) & (2 * np.bincount(had + 1)[had + 1] > earlier_sizes[had + 1])
        labels, has_edits = (
            _split(vectors, initial[rows], len(rows) // fewest),
            2 * is_edited[rows].sum() > len(rows),
        )
        if stay.any() and (is_fixed or has_edits or OUTGROWN * len(np.unique(had[stay])) > labels.max()):
            labels = _continued(vectors, labels, had, stay)
        if not has_edits:
            labels = _with_floods(labels, training.documents.weights[rows], training.rows[rows].sum())
        labels = renumber(labels)
        subtopic[rows] = len(parents) + labels
        parents += [number] * (labels.max(initial=0) + 1)
    return subtopic, np.array(parents)


def _split(vectors: Vectors, initial: Labels, most: int) -> Labels:
    whole, points = np.zeros(len(vectors), np.intp), vectors.points
    if most < 2:
        return whole
    count = min(MOST_SEEDS, round(SEEDS_PER_ROOT * len(vectors) ** 0.5))
    seeds = draw_seeds(points, initial, count, np.random.default_rng(0))
    fine = reassign_by_cosine(points, nearest(points, seeds), 1)
    labels = merge_down(points, fine, min(most, Gram.of(points, fine).group_count(FINENESS)))
    return labels if efficiency(vectors, labels) >= LEAST_EFFICIENCY else whole


def _continued(vectors: Vectors, fresh: Labels, earlier: Labels, stay: NDArray[np.bool_]) -> Labels:
    """The earlier subtopics of those that stay, and the fresh ones whose documents mostly had none."""
    sizes = np.bincount(fresh)
    is_new = ((2 * np.bincount(fresh, earlier < 0) > sizes) & (sizes >= FEWEST_DOCUMENTS))[fresh]
    placed = np.flatnonzero(stay | is_new)
    labels = renumber(np.where(is_new, label_count(earlier) + fresh, earlier)[placed])
    everyone = vectors.points.products(vectors.points[placed].summed(members(labels)).unit()).argmax(axis=1)
    everyone[placed] = labels
    return everyone


def _with_floods(labels: Labels, copies: NDArray[np.int64], rows: float) -> Labels:
    floods = np.argsort(-copies, kind="stable")[:MOST_FLOODS]
    floods = floods[copies[floods] >= max(FLOOD_ROWS, FLOOD_SHARE * rows)]
    labels[floods] = labels.max(initial=0) + 1 + np.arange(len(floods))
    return labels
