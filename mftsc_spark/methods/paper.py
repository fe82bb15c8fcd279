"""How each paper puts a document in a cluster. Both follow `core.classifier.Classifier`."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.matrices import membership
from mftsc_spark.methods.bisection import descend
from mftsc_spark.methods.set_vectors import features, norms
from mftsc_spark.termsets.grouping import containing


@dataclass(frozen=True)
class _OnTermSets:
    """A (sets, terms) matrix, held as the plain arrays that a model can store."""

    set_starts: NDArray[np.int64]
    set_terms: NDArray[np.int64]
    set_shape: NDArray[np.int64]

    @cached_property
    def sets(self) -> csr_array:
        ones = np.ones(len(self.set_terms), np.int32)
        return csr_array((ones, self.set_terms, self.set_starts), tuple(self.set_shape))


def stored(sets: csr_array) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    return np.array(sets.indptr, np.int64), np.array(sets.indices, np.int64), np.array(sets.shape, np.int64)


@dataclass(frozen=True)
class CoverClassifier(_OnTermSets):
    """MFTSC's equation 4, among the clusters that cover a document, or among all when none does."""

    kind: ClassVar[str] = "cover"
    cluster_starts: NDArray[np.int64]  # cluster i has the sets from cluster_starts[i] to the next

    @cached_property
    def _terms(self) -> csr_array:
        """(terms, clusters), 1 where a set of the cluster has the term."""
        sizes = np.diff(self.cluster_starts)
        return (self.sets.T.tocsr() @ membership(np.repeat(np.arange(len(sizes)), sizes), len(sizes))).sign()

    @cached_property
    def _scales(self) -> NDArray[np.float32]:
        return (1 / np.sqrt(self._terms.sum(axis=0))).astype(np.float32)

    def scores(self, counts: csr_array) -> NDArray[np.float32]:
        occurrences = (counts @ self._terms).toarray()
        covering = containing(counts, self.sets, self.cluster_starts).astype(bool).toarray()
        eligible = np.where(covering.any(axis=1, keepdims=True), covering, occurrences > 0)
        return np.where(eligible, occurrences.astype(np.float32) * self._scales, np.float32(-np.inf))

    def term_weights(self) -> NDArray[np.float32]:
        return self._terms.astype(np.float32).toarray() * self._scales


@dataclass(frozen=True)
class BisectionClassifier(_OnTermSets):
    """CGFTP's tree: at each bisection a document goes to the half with the nearer centroid."""

    kind: ClassVar[str] = "bisection"
    parents: NDArray[np.int64]  # see `bisection.descend`
    planes: NDArray[np.float32]
    centroids: NDArray[np.float32]  # (sets, clusters), of unit length

    def scores(self, counts: csr_array) -> NDArray[np.float32]:
        """The cosine to the cluster that the tree leads to; for the others, their cosine less 2."""
        vectors = features(counts, self.sets)
        lengths = norms(vectors).astype(np.float32)[:, None]
        cosines = vectors.astype(np.float32) @ self.centroids / np.maximum(lengths, 1)
        reached = descend(vectors, self.parents, self.planes)[:, None] == np.arange(cosines.shape[1])
        return np.where(lengths > 0, np.where(reached, cosines, cosines - 2), np.float32(-np.inf))

    def term_weights(self) -> NDArray[np.float32]:
        return self.sets.T.astype(np.float32) @ self.centroids
