"""CGFTP's modified document-term matrix: a column for each maximal term set."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array, vstack

from mftsc_spark.matrices import membership
from mftsc_spark.termsets.grouping import containing

_PAIRS_AT_ONCE = 1 << 19  # bounds the (document, set) intersections binary together


def set_vectors(counts: csr_array, sets: csr_array) -> csr_array:
    """(documents, sets): the number of terms of each set that the document contains.

    A document that contains none has the sizes of its maximal intersections with the sets. The paper
    divides every entry by the number of frequent terms, which no cosine can see.
    """
    weighted = containing(counts, sets)
    weighted.data = np.diff(sets.indptr)[weighted.indices].astype(np.int32)
    pairs = counts.sign() @ sets.sum(axis=0)
    lacking = np.flatnonzero((np.diff(weighted.indptr) == 0) & (pairs > 0))
    if len(lacking):
        chunks = np.split(lacking, np.flatnonzero(np.diff(pairs[lacking].cumsum() // _PAIRS_AT_ONCE)) + 1)
        subsets = vstack([_maximal_intersections(counts[rows].sign(), sets) for rows in chunks], format="csr")
        weighted = weighted + membership(lacking, counts.shape[0]).T.tocsr() @ subsets
    weighted.sort_indices()  # a fixed order of addition makes a score a function of its row alone
    return weighted


def norms(vectors: csr_array) -> NDArray[np.float64]:
    return np.sqrt(vectors.astype(np.int64).power(2).sum(axis=1))


def _maximal_intersections(binary: csr_array, sets: csr_array) -> csr_array:
    """Documents share most of their intersections, so containment is tested among the distinct ones."""
    coded = binary.astype(np.uint64)
    coded.data *= np.random.default_rng(0).integers(1, 1 << 64, binary.shape[1], np.uint64)[coded.indices]
    hashes = (coded @ sets.T.astype(np.uint64)).tocoo()
    _, first, number = np.unique(hashes.data, return_index=True, return_inverse=True)
    distinct = binary[hashes.row[first]] * sets[hashes.col[first]]
    proper_subsets = containing(distinct, distinct) - eye_array(len(first), dtype=np.int32)
    has = csr_array((np.ones(hashes.nnz, np.int32), (hashes.row, number)), (binary.shape[0], len(first)))
    outdone = has @ proper_subsets
    outdone.sort_indices()  # for the look-up
    kept = np.flatnonzero(outdone[hashes.row, number] == 0)
    sizes = np.diff(distinct.indptr).astype(np.int32)
    return csr_array((sizes[number[kept]], (hashes.row[kept], hashes.col[kept])), hashes.shape)
