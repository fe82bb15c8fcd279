"""A cluster's term distribution: its own terms, mixed with the corpus's background.

A term's log-likelihood, less the background's, is a lift plus the cluster's offset. The lift is 0 for a term
that the cluster lacks, so a model need store only the others.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.matrices import Floats

BACKGROUND_WEIGHT = 0.4  # beside 1 for the cluster's own terms
BACKGROUND_POWER = 0.45  # flattens the corpus's term distribution, so that one rare term decides less
BACKGROUND_MASS = 0.03  # of an average cluster's, added to each, so that a tiny one cannot live on noise
# Each word counts this much of the log of a cluster's share. A large cluster is broad, and so gives any one
# word a low probability: with no prior its small neighbours would eat into it.
PRIOR = 0.07
PULL = 2  # nats for each word, times an embedding's product with a cluster's direction


def background_of(counts: csr_array) -> Floats:
    flattened = counts.sum(axis=0).clip(1e-6) ** BACKGROUND_POWER
    return (BACKGROUND_WEIGHT * flattened / flattened.sum()).astype(np.float32)


def pulls_of(embeddings: Floats, masses: Floats) -> Floats:
    """Times a cluster's direction, each adds to the log-likelihood of a document of that mass."""
    return embeddings * (PULL * masses)[:, None]


@dataclass(frozen=True)
class Smoothing:
    background: Floats  # (terms,)
    totals: Floats  # (clusters,): the sum of each one's counts
    padding: float
    prior: float

    @classmethod
    def of(cls, background: Floats, sums: Floats | csr_array, prior: float = 0) -> Self:
        """`sums` is (terms, clusters)."""
        totals = np.ones(len(background), np.float32) @ sums
        return cls(background, totals, float(BACKGROUND_MASS * totals.mean()) + 1e-6, prior)

    def lifts(self, counts: Floats, terms: NDArray[np.integer], totals: Floats) -> Floats:
        """For `counts` of these terms, in clusters with these totals."""
        lifts = np.maximum(counts, 0)
        lifts /= self.background.take(terms)
        lifts /= totals + 2 * self.padding
        lifts += 1
        return np.log(lifts, out=lifts)

    def offsets(self, totals: Floats) -> Floats:
        padded = totals + self.padding
        share = padded / (self.totals + self.padding).sum()
        return np.log((padded + self.padding) / (2 * padded)) + self.prior * np.log(share)

    def table(self, sums: Floats) -> Floats:
        """(terms, clusters), dense: lifts plus offsets."""
        table = self.lifts(sums, np.arange(len(sums))[:, None], self.totals)
        table += self.offsets(self.totals)
        return table
