"""The one function from term counts to a cluster, a subtopic and a score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.matrices import Floats, Labels, row_sums, rows_by_label, with_values
from mftsc_spark.methods.method import Classifier

EVEN_MARGIN = 0.25  # the lead over the runner-up that scores one half
LEAST_SCORE = 0.001  # 0 is kept for documents that fit no topic well


@dataclass(frozen=True)
class Choice:
    cluster: Labels  # -1 where there is nothing to go on
    runner_up: Labels  # -1 where there is no other cluster
    certainty: Floats


@dataclass(frozen=True)
class Chooser:
    """Picks each document's cluster: by `weights`, unless a paper's own classifier is to decide."""

    weights: Floats  # (terms, clusters): log-likelihoods
    is_known: Floats  # (terms,): 1 for the terms that can place a document
    paper: Classifier | None = None
    paper_columns: Labels | None = None

    def choose(self, counts: csr_array, written: csr_array) -> Choice:
        """A paper's classifier reads `written`, the counts with templates left in."""
        counts = with_values(counts, counts.data)
        scores, length, rows = counts @ self.weights, counts @ self.is_known, np.arange(counts.shape[0])
        cluster = scores.argmax(axis=1)
        if self.paper:
            verdicts = self.paper.scores(written[:, self.paper_columns])
            cluster = np.where(verdicts.max(axis=1) > -np.inf, verdicts.argmax(axis=1), cluster)
        best = scores[rows, cluster]
        scores[rows, cluster] = -np.inf
        runner_up = scores.argmax(axis=1)
        # Evidence adds up with length but so does noise, as its square root.
        margin = np.maximum(best - scores[rows, runner_up], 0) / np.sqrt(np.maximum(length, 1))
        has_rival = (length > 0) & (scores.shape[1] > 1)
        return Choice(
            np.where(length > 0, cluster, -1),
            np.where(has_rival, runner_up, -1),
            1 - EVEN_MARGIN / (margin + EVEN_MARGIN),
        )

    def evidence(self, counts: csr_array, choice: Choice) -> csr_array:
        """How much each of a document's terms speaks for its cluster and against the runner-up."""
        cluster, rival = (
            np.repeat(each, np.diff(counts.indptr)) for each in (choice.cluster, choice.runner_up)
        )
        weights = self._deciding_weights
        lead = np.where(rival >= 0, weights[counts.indices, cluster] - weights[counts.indices, rival], 1)
        return with_values(counts, counts.data * lead * self.is_known[counts.indices] * (cluster >= 0))

    @cached_property
    def _deciding_weights(self) -> Floats:
        if self.paper is None:
            return self.weights
        weights = np.zeros_like(self.weights)
        weights[self.paper_columns] = self.paper.term_weights()
        return weights


@dataclass(frozen=True)
class Subtopics:
    centroids: csr_array  # (subtopics, terms), of unit length, in the order of their clusters
    starts: Labels  # cluster c has the subtopics from starts[c] to starts[c + 1]

    def nearest(self, vectors: csr_array, cluster: Labels) -> tuple[Labels, Floats]:
        """Each document's subtopic within its cluster (-1 with no cluster), and its cosine to it."""
        subtopic, cosine = np.full(len(cluster), -1), np.zeros(len(cluster), np.float32)
        for number, rows in rows_by_label(cluster):
            if number >= 0:
                places, table = self._table(number)
                own = vectors if len(rows) == len(cluster) else vectors[rows]
                cosines = (
                    csr_array((own.data, places.take(own.indices), own.indptr), (len(rows), len(table)))
                    @ table
                )
                subtopic[rows], cosine[rows] = (
                    self.starts[number] + cosines.argmax(axis=1),
                    cosines.max(axis=1),
                )
        return subtopic, cosine

    def _table(self, cluster: int) -> tuple[NDArray[np.uint16], Floats]:
        """A cluster's centroids, dense over their own terms, and each term's row there (0 for the rest)."""
        if cluster not in self._tables:
            own = self.centroids[self.starts[cluster] : self.starts[cluster + 1]]
            terms = np.unique(own.indices)
            places = np.zeros(own.shape[1], np.uint16)
            places[terms] = 1 + np.arange(len(terms))
            table = np.vstack([np.zeros(own.shape[0], np.float32), own[:, terms].toarray().T])
            self._tables[cluster] = places, table
        return self._tables[cluster]

    @cached_property
    def _tables(self) -> dict[int, tuple[NDArray[np.uint16], Floats]]:
        return {}


def fit_vectors(counts: csr_array, idf: Floats) -> csr_array:
    """Unit log-tf-idf, where each unknown word (column 0) lengthens the vector as a rare term would."""
    values = np.log(counts.data + 1, dtype=np.float32) * idf.take(counts.indices)  # log1p is far slower
    squares, unknown = values**2, counts.indices == 0
    squares[unknown] = counts.data[unknown] * np.float32((np.log(2) * idf.max()) ** 2)
    lengths = np.maximum(np.sqrt(row_sums(counts, squares)), 1e-12)
    return with_values(counts, values / lengths.repeat(counts.indptr[1:] - counts.indptr[:-1]))


def scores_of(certainty: Floats, cosine: Floats, poor_fit: float) -> NDArray[np.float64]:
    return np.where(cosine < poor_fit, 0, np.maximum(certainty.astype(float).round(3), LEAST_SCORE))
