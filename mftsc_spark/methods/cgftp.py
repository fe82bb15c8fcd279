"""CGFTP: cosine bisecting k-means on vectors of maximal term sets."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from mftsc_spark.errors import UserError
from mftsc_spark.features.sample import Sample
from mftsc_spark.features.vocabulary import Columns
from mftsc_spark.matrices import Floats
from mftsc_spark.methods.bisection import descend, grow, recentre
from mftsc_spark.methods.paper import CLUSTERS_WITHOUT_K, Paper, PaperRecord, Rule
from mftsc_spark.methods.set_vectors import norms, set_vectors
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.termsets.mined import Mined

MAX_SETS = 100_000  # each is a column of every vector
MAX_WEIGHTS = 50_000_000  # sets times clusters, in the model
TREE_ENTRIES = 8_000_000  # of the vectors on which the driver grows the tree
ROWS_AT_ONCE = 500


class CgftpRecord(PaperRecord):
    tree_vectors: int
    tree_sampled: bool


@dataclass(frozen=True)
class BisectionRule(Rule):
    """At each bisection a document goes to the half with the nearer centroid."""

    kind: ClassVar[str] = "bisection"
    parents: NDArray[np.int64]  # see `bisection.descend`
    planes: Floats
    centroids: Floats  # (sets, clusters), of unit length

    def scores(self, counts: csr_array) -> Floats:
        """The cosine to the cluster that the tree leads to; for the others, their cosine less 2."""
        vectors = set_vectors(counts, self.sets)
        lengths = norms(vectors).astype(np.float32)[:, None]
        cosines = vectors.astype(np.float32) @ self.centroids / np.maximum(lengths, 1)
        reached = descend(vectors, self.parents, self.planes)[:, None] == np.arange(cosines.shape[1])
        return np.where(lengths > 0, np.where(reached, cosines, cosines - 2), np.float32(-np.inf))

    def term_weights(self) -> Floats:
        return self.sets.T.astype(np.float32) @ self.centroids


class Cgftp(Paper):
    START_SUPPORT = 0.05  # the paper's

    @classmethod
    def cluster(cls, mined: Mined, sample: Sample, settings: FitSettings) -> Self:
        clusters, term_sets = settings.k or CLUSTERS_WITHOUT_K, mined.term_sets
        if len(term_sets) > (limit := min(MAX_SETS, MAX_WEIGHTS // clusters)):
            raise UserError(
                f"There are {len(term_sets):,} term sets, and cgftp takes at most {limit:,} "
                f"for {clusters} clusters. Raise --min-support."
            )
        min_gain = 0 if settings.k or settings.refine else settings.split_gain
        vectors, weights, is_whole = _sample_vectors(mined, sample, settings)
        tree = grow(vectors, weights, clusters, min_gain, settings)
        with (
            mined.blocks.broadcast(term_sets.matrix) as sets,
            mined.blocks.map(lambda counts: set_vectors(counts, sets.value)) as everyone,
        ):
            tree, centroids = recentre(everyone, tree, passes=0 if is_whole else settings.split_passes)
        rule = BisectionRule.on(term_sets.matrix, tree.parents, tree.planes, centroids)
        record = CgftpRecord(
            clusters=centroids.shape[1], tree_vectors=len(weights), tree_sampled=not is_whole
        )
        is_final = settings.k or not settings.refine
        return cls(settings, mined.terms, term_sets, rule, record, tree.merges() if is_final else None)


def _sample_vectors(
    mined: Mined, sample: Sample, settings: FitSettings
) -> tuple[csr_array, NDArray[np.float64], bool]:
    """As many as there is room for, the rows that each stands for, and whether that is the whole corpus."""
    counts = sample.tokenizer(settings).tokenize(sample.documents.texts).count_over(Columns(mined.terms))
    parts = []
    for start in range(0, counts.shape[0], ROWS_AT_ONCE):
        parts.append(set_vectors(counts[start : start + ROWS_AT_ONCE], mined.term_sets.matrix))
        if sum(part.nnz for part in parts) >= TREE_ENTRIES:
            break
    vectors = vstack(parts, format="csr")
    usable = np.flatnonzero(np.diff(vectors.indptr))
    return vectors[usable], sample.rows[usable], sample.is_whole and vectors.shape[0] == counts.shape[0]
