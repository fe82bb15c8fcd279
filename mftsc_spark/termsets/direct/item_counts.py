"""The first pass: which terms are frequent, and which of those always appear together."""

from dataclasses import dataclass
from functools import partial
from operator import add

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.termsets.blocks import Blocks
from mftsc_spark.termsets.direct.ragged import Ints, Ragged


@dataclass(frozen=True)
class ItemCounts:
    """The frequent terms, rarest first. Columns that have the very same documents are one term."""

    columns: Ragged
    supports: Ints
    cooccurrence_bounds: (
        Ints  # the summed length of each term's documents, which bounds the terms that occur with it
    )
    column_count: int
    block_rows: int  # of the largest block

    @classmethod
    def of(cls, blocks: Blocks[csr_array], threshold: int) -> "ItemCounts":
        totals, block_rows = blocks.reduce(_totals, lambda a, b: (a[0] + b[0], max(a[1], b[1])))
        supports, cooccurrence_bounds, signatures = totals.view(np.int64)
        frequent = np.flatnonzero(supports >= threshold)
        _, first, kind = np.unique(signatures[frequent], return_index=True, return_inverse=True)
        leader = frequent[first[kind]]
        twins = np.flatnonzero(leader != frequent)
        if len(twins):  # a signature is a hash, so it only suggests
            differences = blocks.reduce(partial(_differences, frequent[twins], leader[twins]), add)
            leader[twins] = np.where(differences == 0, leader[twins], frequent[twins])
        order = np.lexsort([leader, supports[leader]])
        starts = np.flatnonzero(np.diff(leader[order], prepend=-1))
        terms = leader[order][starts]
        columns = Ragged(frequent[order], np.diff(starts, append=len(order)))
        return cls(columns, supports[terms], cooccurrence_bounds[terms], len(supports), block_rows)


def _totals(counts: csr_array) -> tuple[NDArray[np.uint64], int]:
    binary = (counts > 0).astype(np.uint64)
    lengths = np.diff(binary.indptr).astype(np.uint64)
    hashes = binary @ np.random.PCG64(0).random_raw(binary.shape[1])
    # A linear hash would confuse terms with equal pair supports.
    hashes *= hashes >> np.uint64(29) | np.uint64(1)
    totals = binary.T @ np.column_stack([np.ones_like(lengths), lengths, hashes])
    return np.ascontiguousarray(totals.T), binary.shape[0]


def _differences(these: Ints, those: Ints, counts: csr_array) -> Ints:
    """For each pair of columns, the rows that hold one and not the other."""
    binary = counts > 0
    return np.bincount((binary[:, these] != binary[:, those]).indices, minlength=len(these))
