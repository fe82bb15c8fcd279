"""A bounded, weighted sample of the distinct vectors of a corpus, by priority sampling."""

from dataclasses import dataclass
from functools import partial
from operator import add

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from mftsc_spark.methods.set_vectors import column_codes
from mftsc_spark.termsets.blocks import Blocks

_BUCKET_BITS = 18


@dataclass(frozen=True)
class Sample:
    vectors: csr_array
    weights: NDArray[np.float64]  # the documents that each vector stands for
    complete: bool  # every distinct vector is here, with its exact count


def draw_sample(vectors: Blocks[csr_array], *, rows: int, entries: int) -> Sample:
    """Two passes. Copies share a hash, so the first finds the much-repeated vectors and favours them."""
    loads = vectors.reduce(_bucket_loads, add)
    kernel = partial(_Drawn.of, loads=loads, rows=rows, entries=entries)
    drawn = vectors.reduce(kernel, partial(_Drawn.join, rows=rows, entries=entries))
    if drawn.copies.sum() == loads.sum():
        return Sample(drawn.vectors, drawn.copies.astype(float), complete=True)
    chances = np.minimum(1, drawn.priorities[-1] * loads[_buckets(drawn.hashes)])
    return Sample(drawn.vectors, drawn.copies / chances, complete=False)


def _hashes(vectors: csr_array) -> NDArray[np.uint64]:
    return vectors.astype(np.uint64) @ column_codes(vectors.shape[1])


def _buckets(hashes: NDArray[np.uint64]) -> NDArray[np.intp]:
    return (hashes >> np.uint64(64 - _BUCKET_BITS)).astype(np.intp)


def _bucket_loads(vectors: csr_array) -> NDArray[np.int32]:
    buckets = _buckets(_hashes(vectors)[np.diff(vectors.indptr) > 0])
    return np.bincount(buckets, minlength=1 << _BUCKET_BITS).astype(np.int32)


@dataclass(frozen=True)
class _Drawn:
    hashes: NDArray[np.uint64]
    priorities: NDArray[np.float64]
    copies: NDArray[np.int64]
    vectors: csr_array

    @classmethod
    def of(cls, vectors: csr_array, *, loads: NDArray[np.int32], rows: int, entries: int) -> "_Drawn":
        vectors = vectors[np.flatnonzero(np.diff(vectors.indptr))]
        hashes = _hashes(vectors)
        uniform = ((hashes & np.uint64(0xFFFFFFFF)) + 1.0) / 2**32
        everything = cls(hashes, uniform / loads[_buckets(hashes)], np.ones(len(hashes), np.int64), vectors)
        return everything.first(rows, entries)

    def join(self, other: "_Drawn", *, rows: int, entries: int) -> "_Drawn":
        return _Drawn(
            np.concatenate([self.hashes, other.hashes]),
            np.concatenate([self.priorities, other.priorities]),
            np.concatenate([self.copies, other.copies]),
            vstack([self.vectors, other.vectors], format="csr"),
        ).first(rows, entries)

    def first(self, rows: int, entries: int) -> "_Drawn":
        """The vector that crosses the bound stays, so that no later one can slip in from another block."""
        _, distinct, number = np.unique(self.hashes, return_index=True, return_inverse=True)
        order = np.argsort(self.priorities[distinct], kind="stable")[:rows]
        sizes = np.diff(self.vectors.indptr)[distinct[order]]
        order = order[sizes.cumsum() - sizes < entries]
        kept, copies = distinct[order], np.bincount(number, self.copies).astype(np.int64)[order]
        return _Drawn(self.hashes[kept], self.priorities[kept], copies, self.vectors[kept])
