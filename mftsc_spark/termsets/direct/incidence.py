"""One block as the graph of its documents and terms: where pair supports and bitsets come from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from mftsc_spark.features.matrices import batches
from mftsc_spark.termsets.direct.ragged import Ints, Ragged, ranges

type Bits = NDArray[np.uint64]  # (bitsets, words)

PRODUCT_ENTRIES = 1 << 19  # entries added up in one step


def dense_product(weights: csr_array, binary: csr_array) -> NDArray[np.integer]:
    """`weights @ binary` for a 0/1 `binary`. Adding rows in place takes half a sparse product's time."""
    rows = binary[weights.indices]
    weighted = np.repeat(weights.data, np.diff(rows.indptr))
    return csr_array(
        (weighted, rows.indices, rows.indptr[weights.indptr]), (weights.shape[0], binary.shape[1])
    ).toarray()


@dataclass(frozen=True)
class Incidence:
    """The other forms are made where they are used, so that only `binary` is ever stored or shipped."""

    binary: csr_array  # (documents, terms) bool

    @cached_property
    def by_term(self) -> csr_array:
        return self.binary.T.tocsr()

    @cached_property
    def _wide(self) -> csr_array:
        return csr_array(
            (np.ones(self.binary.nnz, np.uint64), self.binary.indices, self.binary.indptr), self.binary.shape
        )

    def pair_supports(self, roots: slice) -> csr_array:
        """(roots, terms)."""
        return vstack([sums for _, sums in self._sums(self.by_term[roots].astype(np.uint64))], format="csr")

    def project(self, roots: Ints, terms: Ragged) -> Bits:
        """For each root and each of its terms, a bit for each of the root's documents."""
        documents = self.by_term[roots]
        sizes = np.diff(documents.indptr).astype(np.int64)
        width = max(1, -(-int(sizes.max()) // 64))
        # Weighing 64 documents by the powers of two makes their sum a word of every term's bitset.
        powers = np.uint64(1) << (ranges(np.zeros_like(sizes), sizes) % 64).astype(np.uint64)
        word_starts = documents.indptr[:-1, None] + np.minimum(64 * np.arange(width), sizes[:, None])
        bounds = np.append(word_starts, documents.nnz).astype(documents.indices.dtype)
        weights = csr_array((powers, documents.indices, bounds), (len(bounds) - 1, self.binary.shape[0]))

        term_count = self.binary.shape[1]
        asked = np.repeat(np.arange(len(roots)) * term_count, terms.sizes) + terms.values
        starts = np.zeros(len(roots) * term_count, np.int64)  # bitset 0 takes the terms that nobody asked for
        starts[asked] = np.arange(1, len(asked) + 1) * width
        bits = np.zeros((len(asked) + 1) * width, np.uint64)
        for part, words in self._sums(weights):
            root, word = np.divmod(np.arange(part.start, part.stop), width)
            found = np.diff(words.indptr)
            bits[starts[np.repeat(root * term_count, found) + words.indices] + np.repeat(word, found)] = (
                words.data
            )
        return bits.reshape(-1, width)[1:]

    def _sums(self, weights: csr_array) -> Iterator[tuple[slice, csr_array]]:
        """`weights @ binary`, some rows at a time."""
        term_count = self.binary.shape[1]
        lengths = np.diff(self.binary.indptr)[weights.indices]
        entries = np.diff(np.append(0, np.cumsum(lengths, dtype=np.int64))[weights.indptr])
        for part in batches(entries, PRODUCT_ENTRIES):
            some = weights[part]
            shape = (some.shape[0], term_count)
            if entries[part].sum() < 2 * shape[0] * term_count:
                yield part, some @ self._wide
                continue
            sums = dense_product(some, self.binary)
            columns = np.tile(np.arange(term_count, dtype=np.int32), shape[0])
            yield (
                part,
                csr_array(
                    (sums.ravel(), columns, np.arange(shape[0] + 1, dtype=np.int32) * term_count), shape
                ),
            )
