"""Naive Bayes: a document's cluster is the one under which its terms are likeliest."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.clustering.reassignment import log_probabilities
from mftsc_spark.features.matrices import Floats, Labels, with_values
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.features.vocabulary import Features


@dataclass(frozen=True)
class Classification:
    cluster: Labels  # -1 where there is nothing to go on
    runner_up: Labels  # -1 where there is no other cluster
    margin: Floats  # the lead over the runner-up


@dataclass(frozen=True)
class Classifier:
    weights: Floats  # (terms, clusters): log-likelihoods
    is_known: Floats  # (terms,): 1 for the terms that can place a document

    def classify(self, features: Features) -> Classification:
        counts = with_values(features.counts, features.counts.data)
        scores, length, rows = counts @ self.weights, counts @ self.is_known, np.arange(counts.shape[0])
        cluster = self.choose(scores, features)
        best = scores[rows, cluster]
        scores[rows, cluster] = -np.inf
        runner_up = scores.argmax(axis=1)
        # Evidence adds up with length but so does noise, as its square root.
        margin = np.maximum(best - scores[rows, runner_up], 0) / np.sqrt(np.maximum(length, 1))
        has_rival = (length > 0) & (scores.shape[1] > 1)
        return Classification(np.where(length > 0, cluster, -1), np.where(has_rival, runner_up, -1), margin)

    def choose(self, likelihoods: Floats, features: Features) -> Labels:
        return likelihoods.argmax(axis=1)

    @property
    def deciding_weights(self) -> Floats:
        """(terms, clusters): what `choose` goes by."""
        return self.weights

    def evidence(self, counts: csr_array, cluster: Labels, runner_up: Labels) -> csr_array:
        """How much each of a document's terms speaks for its cluster and against the runner-up."""
        weights, terms = self.deciding_weights, counts.indices
        cluster, rival = (np.repeat(each, np.diff(counts.indptr)) for each in (cluster, runner_up))
        lead = np.where(rival >= 0, weights[terms, cluster] - weights[terms, rival], 1)
        return with_values(counts, counts.data * lead * self.is_known[terms] * (cluster >= 0))


def train_classifier(
    training: TrainingSet, labels: Labels, k: int | None, term_weights: Floats
) -> Classifier:
    """No cluster is empty. Without k one that would be is dropped; with k it takes a document for itself.

    No distribution is likelier to give a document than its own, so that document stays.
    """
    counts, vocabulary = training.vectors.reweighted(term_weights).weighted_counts, training.vocabulary
    weights = log_probabilities(counts[training.repeats], labels[training.repeats], k)
    pinned = np.zeros(len(training), bool)
    while True:
        classifier = Classifier(for_counts(weights, training) * term_weights[:, None], vocabulary.is_known)
        cluster = classifier.classify(training.features).cluster
        sizes = np.bincount(cluster, minlength=weights.shape[1])
        candidates = np.flatnonzero((sizes[cluster] > 1) & ~pinned)
        if sizes.all() or (k and not len(candidates)):
            return classifier
        if not k:
            weights = weights[:, sizes > 0]
            continue
        likelihood = (counts[candidates] @ weights)[np.arange(len(candidates)), cluster[candidates]]
        misfits = candidates[np.argsort(likelihood / counts[candidates].sum(axis=1), kind="stable")]
        for empty, row in zip(np.flatnonzero(sizes == 0), misfits, strict=False):
            alone = counts[[row]].toarray()[0]
            weights[:, empty], pinned[row] = np.log(alone / alone.sum() + 1e-9), True


def for_counts(weights: Floats, training: TrainingSet) -> Floats:
    """Log-probabilities as weights of plain counts. Centring keeps the sums small and changes no choice."""
    return (weights - weights.mean(axis=1, keepdims=True)) * training.vocabulary.count_weights[:, None]
