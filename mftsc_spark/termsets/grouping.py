"""Groups of term sets by k-mismatch (MFTSC's Algorithm 1), and the documents that they cover."""

from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from mftsc_spark.matrices import column_bits
from mftsc_spark.termsets.term_sets import TermSets

_WORDS_AT_ONCE = 1 << 21  # bounds the bitsets held while covering


def group_sets(
    term_sets: TermSets, *, mismatch: int, min_seed_terms: int, min_shared: float = 0.0
) -> list[list[int]]:
    """Set numbers, seed first. The longest remaining set takes all within `mismatch` terms of it.

    A set must share a term with its seed, and at least `min_shared` of its terms. A set that is too
    short to seed and joins no seed is in no group.
    """
    lengths = np.diff(term_sets.matrix.indptr)
    by_term = term_sets.matrix.tocsc()
    holders = np.split(by_term.indices, by_term.indptr[1:-1])
    remaining = np.ones(len(term_sets), bool)
    groups = []
    for seed in np.flatnonzero(lengths >= max(min_seed_terms, 1)):
        if not remaining[seed]:
            continue
        touched = np.concatenate([holders[term] for term in term_sets.sets[seed]])
        near, shared = np.unique(touched[remaining[touched]], return_counts=True)
        members = near[(lengths[near] - shared <= mismatch) & (shared / lengths[near] >= min_shared)]
        remaining[members] = False
        groups.append(members.tolist())
    return groups


def covers(counts: csr_array, sets: csr_array, groups: list[list[int]]) -> csr_array:
    """(documents, groups): 1 where the document holds every term of one of the group's sets."""
    grouped = sets[np.fromiter(chain.from_iterable(groups), np.intp)]
    return containing(counts, grouped, np.cumsum([0, *map(len, groups)]))


def containing(counts: csr_array, sets: csr_array, runs: NDArray[np.integer] | None = None) -> csr_array:
    """(documents, sets): 1 where the document holds the set, which is a row that is not empty.

    With `runs`, column i is for any of the sets from runs[i] up to runs[i + 1].
    """
    runs = np.arange(sets.shape[0] + 1) if runs is None else runs
    if len(runs) == 1 or not counts.shape[0]:
        return csr_array((counts.shape[0], len(runs) - 1), dtype=np.int32)
    step = 64 * max(1, _WORDS_AT_ONCE // max(sets.nnz, sets.shape[1]))
    parts = []
    for start in range(0, counts.shape[0], step):
        rows = counts[start : start + step]
        holding = np.bitwise_and.reduceat(column_bits(rows)[:, sets.indices], sets.indptr[:-1], axis=1)
        parts.append(_matrix(np.bitwise_or.reduceat(holding, runs[:-1], axis=1), rows.shape[0]))
    return vstack(parts, format="csr")


def _matrix(words: NDArray[np.uint64], row_count: int) -> csr_array:
    """The inverse of `column_bits`."""
    word_rows, columns = (axis.astype(np.int32) for axis in words.nonzero())
    bits = np.flatnonzero(
        np.unpackbits(words[word_rows, columns].view(np.uint8), bitorder="little").view(bool)
    )
    places = (word_rows[bits >> 6] * 64 + (bits & 63).astype(np.int32), columns[bits >> 6])
    return csr_array((np.ones(len(bits), np.int32), places), (row_count, words.shape[1]))
