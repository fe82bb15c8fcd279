"""Naive Bayes: a document's cluster is the one under which its terms are likeliest."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.clustering.smoothing import PRIOR, Smoothing, background_of, pulls_of
from mftsc_spark.features.points import directions, plus_products, precise
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.features.vectors import Vectors
from mftsc_spark.features.vocabulary import Features, Vocabulary
from mftsc_spark.matrices import Floats, Labels, entry_rows, members, used_columns, with_values

NEVER = -20  # the log-likelihood of a term under a cluster that allows none but its own


@dataclass(frozen=True)
class Likelihoods:
    """A term's log-likelihood under a cluster is its weight times the sum of its lift and the offset."""

    lifts: csr_array  # (terms, clusters)
    offsets: Floats  # (clusters,)
    weights: Floats  # (terms,)
    directions: Floats  # (clusters, dimensions), of the embeddings

    @classmethod
    def of(cls, sums: csr_array, embeddings: Floats, weights: Floats, among: csr_array | None = None) -> Self:
        """From each cluster's summed weighted counts and embeddings. They may be smoothed `among` others."""
        by_term, among = sums.T.tocsr(), sums if among is None else among
        smoothing = Smoothing.of(background_of(among), among.T.tocsr(), PRIOR)
        totals = np.ones(by_term.shape[0], np.float32) @ by_term
        lifts = smoothing.lifts(by_term.data, entry_rows(by_term), totals[by_term.indices])
        return cls(with_values(by_term, lifts), smoothing.offsets(totals), weights, directions(embeddings))

    def scores(self, features: Features) -> Floats:
        """(documents, clusters): log-likelihoods."""
        terms, counts = used_columns(features.counts)
        scores = counts @ self.table(terms)
        if not features.embeddings.shape[1]:
            return scores
        pulls = pulls_of(features.embeddings, (counts @ self.weights[terms]).clip(1))
        return plus_products(scores, pulls, precise(self.directions))

    def take(self, clusters: Labels) -> Self:
        return type(self)(
            self.lifts[:, clusters], self.offsets[clusters], self.weights, self.directions[clusters]
        )

    def table(self, terms: NDArray[np.integer]) -> Floats:
        """(terms, clusters), dense, for a batch's own terms."""
        table = self.lifts[terms].toarray()
        table += self.offsets
        table *= self.weights[terms, None]
        return table


@dataclass(frozen=True)
class Classification:
    cluster: Labels  # -1 where there is nothing to go on
    runner_up: Labels  # -1 where there is no other cluster
    margin: Floats  # the lead over the runner-up
    likelihood: Floats  # its log, under the cluster


@dataclass(frozen=True)
class Classifier:
    likelihoods: Likelihoods
    is_known: Floats  # (terms,): 1 for the terms that can place a document

    @property
    def k(self) -> int:
        return len(self.likelihoods.offsets)

    def classify(self, features: Features, allies: Labels | None = None) -> Classification:
        """Clusters with one label in `allies` are not each other's runners-up."""
        scores = self.likelihoods.scores(features)
        length = (features.counts @ self.is_known).astype(np.float32)
        has_evidence = (length > 0) | features.embeddings.any(axis=1)
        rows, cluster = np.arange(len(scores)), self.choose(scores, features)
        best = scores[rows, cluster]
        scores[(rows, cluster) if allies is None else allies[cluster, None] == allies] = -np.inf
        runner_up = scores.argmax(axis=1)
        # Evidence adds up with length but so does noise, as its square root.
        margin = np.maximum(best - scores[rows, runner_up], 0) / np.sqrt(np.maximum(length, 1))
        has_rival = has_evidence & np.isfinite(margin)
        return Classification(
            np.where(has_evidence, cluster, -1), np.where(has_rival, runner_up, -1), margin, best
        )

    def term_weights(self, vocabulary: Vocabulary) -> Floats:
        return self.likelihoods.weights / vocabulary.count_weights.clip(1e-9)

    def choose(self, likelihoods: Floats, features: Features) -> Labels:
        return likelihoods.argmax(axis=1)

    def deciding_weights(self, terms: NDArray[np.integer]) -> Floats:
        """(terms, clusters): what `choose` goes by."""
        return self.likelihoods.table(terms)

    def evidence(self, counts: csr_array, cluster: Labels, runner_up: Labels) -> csr_array:
        """How much each of a document's terms speaks for its cluster and against the runner-up."""
        terms, used = used_columns(counts)
        weights = self.deciding_weights(terms)
        cluster, rival = (np.repeat(each, np.diff(counts.indptr)) for each in (cluster, runner_up))
        lead = np.where(rival >= 0, weights[used.indices, cluster] - weights[used.indices, rival], 1)
        return with_values(counts, counts.data * lead * self.is_known[counts.indices] * (cluster >= 0))


def train_classifier(
    training: TrainingSet, labels: Labels, k: int | None, term_weights: Floats
) -> Classifier:
    """No cluster is empty. Without k one that would be is dropped; with k it takes a document for itself."""
    vectors, vocabulary = training.vectors.reweighted(term_weights), training.vocabulary
    own, repeated = members(labels[training.repeats], k), vectors.take(training.repeats)
    sums = own @ repeated.weighted_counts
    likelihoods = Likelihoods.of(sums, own @ repeated.embeddings, vocabulary.count_weights * term_weights)
    pinned = np.zeros(len(training), bool)
    while True:
        classifier = Classifier(likelihoods, vocabulary.is_known)
        found = classifier.classify(training.features)
        sizes = np.bincount(found.cluster, minlength=classifier.k)
        candidates = np.flatnonzero((sizes[found.cluster] > 1) & ~pinned)
        if sizes.all() or (k and not len(candidates)):
            return classifier
        if k:
            empty = np.flatnonzero(sizes == 0)[: len(candidates)]
            misfits = candidates[np.argsort(found.margin[candidates], kind="stable")][: len(empty)]
            likelihoods = _alone(likelihoods, empty, vectors.take(misfits), background_of(sums))
            pinned[misfits] = True
        else:
            likelihoods = likelihoods.take(np.flatnonzero(sizes))


def _alone(likelihoods: Likelihoods, clusters: Labels, vectors: Vectors, background: Floats) -> Likelihoods:
    """Give each cluster one document's own distribution. None is likelier to give it, so it stays."""
    documents, centres = vectors.weighted_counts, likelihoods.directions.copy()
    centres[clusters] = directions(vectors.embeddings)
    shares = documents.data / documents.sum(axis=1)[entry_rows(documents)]
    own = with_values(documents, np.log(shares / background[documents.indices]) - NEVER)
    is_kept = ~np.isin(np.arange(len(likelihoods.offsets)), clusters)
    lifts = likelihoods.lifts.multiply(is_kept) + (members(clusters, len(is_kept)) @ own).T
    return Likelihoods(
        csr_array(lifts), np.where(is_kept, likelihoods.offsets, NEVER), likelihoods.weights, centres
    )
