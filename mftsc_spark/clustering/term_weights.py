"""Which terms matter: those that several documents hold, and whose documents gather in few clusters."""

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.matrices import Floats, Labels, binary, cluster_sums, document_frequencies

POWER = 0.25  # pilot runs make mistakes, so they only tilt the weights
FLOOR = 0.1  # of the usual information, added so that no term is silenced
HALF_WEIGHT = 3  # a term in so many documents counts half
PRIOR = 2  # documents' worth of chance in each estimate, which a rare term cannot outweigh


def by_support(counts: csr_array) -> Floats:
    """Below 1 for a rare term. Enough of those can be grouped by chance to outvote a common, telling one."""
    return (1 / (1 + (HALF_WEIGHT / document_frequencies(counts).clip(1)) ** 2)).astype(np.float32)


def by_mutual_information(counts: csr_array, clusterings: list[Labels]) -> Floats:
    """A weight near 1 for each term, from what it tells of a document's cluster."""
    presence = binary(counts)
    frequencies = document_frequencies(presence)
    information = np.zeros(presence.shape[1])
    for labels in clusterings:
        sums = cluster_sums(presence, labels)
        terms, clusters = np.nonzero(sums)
        inside, chance = sums[terms, clusters], (sums.sum(axis=0) / presence.nnz)[clusters]
        # Each document is left out of its own evidence, or every rare term would look telling.
        likelihood = (inside - 1 + PRIOR * chance) / (frequencies[terms] - 1 + PRIOR)
        information += np.bincount(terms, inside * np.log(likelihood / chance), presence.shape[1])
    information = (information / frequencies.clip(1)).clip(0)
    usual = max(np.average(information, weights=frequencies), 1e-9)
    return ((information / usual + FLOOR) ** POWER).astype(np.float32)
