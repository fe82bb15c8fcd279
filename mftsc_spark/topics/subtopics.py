"""The parts of each cluster, and how near to one a document must be to fit at all."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from mftsc_spark.clustering.pilot import draw_seeds, merge_down, nearest
from mftsc_spark.features.matrices import (
    Floats,
    Labels,
    document_frequencies,
    entry_rows,
    groups_of,
    members,
    renumber,
    row_sums,
    strongest,
    unit_rows,
)
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.features.vectors import tfidf_with_unknowns

MOST_SUBTOPICS = 8  # as many as a reader takes in; n of them need 8 n² documents, so that none is a handful
SEEDS_PER_SUBTOPIC = 4  # merged down, so that no subtopic hangs on one lucky seed
SUBTOPIC_TERMS = 300  # of a centroid, which bounds the model's size
# So that an outage stands out, a few texts that fill this many rows, and this share of their cluster's,
# are each a subtopic.
MOST_FLOODS, FLOOD_ROWS, FLOOD_SHARE = 3, 20, 0.002
# The bar of a poor fit fails at most this share of unseen documents like those fitted on. It is also at most
# this part of their median cosine, so that a uniform corpus has no poor fits.
POOR_FIT_SHARE, POOR_FIT_COSINE = 0.05, 0.6
CALIBRATING_DOCUMENTS = 5000  # enough to place that quantile


@dataclass(frozen=True)
class Subtopics:
    centroids: csr_array  # (subtopics, terms), of unit length, in the order of their clusters
    starts: Labels  # cluster c has the subtopics from starts[c] to starts[c + 1]

    def nearest(self, vectors: csr_array, cluster: Labels) -> tuple[Labels, Floats]:
        """Each document's subtopic within its cluster (-1 with no cluster), and its cosine to it."""
        subtopic, cosine = np.full(len(cluster), -1), np.zeros(len(cluster), np.float32)
        present, places = np.unique(cluster, return_inverse=True)
        for number, rows in zip(present, groups_of(places, len(present)), strict=False):
            if number >= 0:
                first, end = self.starts[number : number + 2]
                cosines = vectors[rows] @ self.centroids[first:end].T.toarray(order="C")
                subtopic[rows], cosine[rows] = first + cosines.argmax(axis=1), cosines.max(axis=1)
        return subtopic, cosine


def find_subtopics(training: TrainingSet, cluster: Labels, initial: Labels, k: int) -> Subtopics:
    sums = []
    for rows in groups_of(cluster, k):
        tfidf, copies = training.vectors.tfidf[rows], training.documents.weights[rows]
        labels = _split(tfidf, initial[rows], copies, max(training.rows[rows].sum(), 1))
        sums.append(members(labels) @ tfidf if len(rows) else csr_array((1, tfidf.shape[1])))
    centroids = unit_rows(strongest(vstack(sums, format="csr"), SUBTOPIC_TERMS))
    return Subtopics(centroids, np.cumsum([0, *(part.shape[0] for part in sums)]))


def poor_fit_bar(training: TrainingSet, subtopics: Subtopics, cluster: Labels) -> tuple[float, float]:
    """The cosine to its subtopic below which a document fits poorly, and the share expected below it."""
    tfidf, centroids = training.vectors.tfidf, subtopics.centroids
    vectors = tfidf_with_unknowns(training.features.counts, training.vocabulary.idf)
    subtopic, _ = subtopics.nearest(vectors, cluster)
    sums = (members(subtopic, centroids.shape[0]) @ tfidf).multiply(centroids > 0).tocsr()
    lengths = np.sqrt(row_sums(sums, sums.data**2))[subtopic[:CALIBRATING_DOCUMENTS]]
    tfidf, vectors = tfidf[:CALIBRATING_DOCUMENTS], vectors[:CALIBRATING_DOCUMENTS]
    others = (sums[subtopic[entry_rows(tfidf)], tfidf.indices] - tfidf.data).clip(0)
    shrink = np.sqrt(row_sums(vectors, vectors.data**2))  # by the document's unknown words
    unseen = row_sums(tfidf, tfidf.data * others) * shrink / lengths.clip(1e-9)
    bar = float(min(np.quantile(unseen, POOR_FIT_SHARE), POOR_FIT_COSINE * np.median(unseen)))
    return bar, round(float((unseen < bar).mean()), 4)


def _split(tfidf: csr_array, initial: Labels, copies: NDArray[np.int64], rows: float) -> Labels:
    count = min(MOST_SUBTOPICS, int((len(initial) / MOST_SUBTOPICS) ** 0.5))
    labels = np.zeros(len(initial), np.intp)
    if count > 1:
        tfidf = tfidf[:, np.flatnonzero(document_frequencies(tfidf))]
        seeds = draw_seeds(tfidf, initial, SEEDS_PER_SUBTOPIC * count, np.random.default_rng(0))
        labels = merge_down(tfidf, nearest(tfidf, seeds), count)
    floods = np.argsort(-copies, kind="stable")[:MOST_FLOODS]
    floods = floods[(copies[floods] >= FLOOD_ROWS) & (copies[floods] / rows >= FLOOD_SHARE)]
    labels[floods] = MOST_SUBTOPICS + np.arange(len(floods))
    return renumber(labels)
