"""One block as the graph of its documents and terms: where pair supports and bitsets come from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.compiling import compiled
from mftsc_spark.termsets.direct.ragged import Ints, Ragged

type Bits = NDArray[np.uint64]
type Lists = tuple[Ints, NDArray[np.uint32]]  # bounds and values; unsigned ones are quicker to index by


@dataclass(frozen=True)
class Incidence:
    """The other forms are made where they are used, so that only `binary` is ever stored or shipped."""

    binary: csr_array  # (documents, terms) bool

    @cached_property
    def by_term(self) -> csr_array:
        return self.binary.T.tocsr()

    def pair_supports(self, roots: slice) -> csr_array:
        """(roots, terms)."""
        holders, term_count = self.by_term[roots], self.binary.shape[1]
        room = (holders @ np.diff(self.binary.indptr).astype(np.int64)).clip(max=term_count).sum()
        counted = _pair_up(_lists(holders), _lists(self.binary), term_count, room)
        return csr_array(counted, (holders.shape[0], term_count))

    def project(self, roots: Ints, terms: Ragged) -> tuple[Bits, Ints]:
        """For each root and each of its terms, a bit for each of the root's documents; and their bounds."""
        holders = self.by_term[roots]
        bounds = np.r_[0, (-(-np.diff(holders.indptr) // 64)).repeat(terms.sizes).cumsum(dtype=np.int64)]
        words, by_term = np.empty(bounds[-1], np.uint64), np.empty(self.binary.shape[1], np.uint64)
        _project(_lists(holders), _lists(self.binary), terms.bounds, terms.values, by_term, bounds, words)
        return words, bounds


def _lists(matrix: csr_array) -> Lists:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False).view(np.uint32)


@compiled
def _pair_up(holders: Lists, held: Lists, term_count: int, room: int) -> tuple[Ints, Ints, Ints]:
    supports, terms = np.empty(room, np.int64), np.empty(room, np.int64)
    bounds, tally, size = np.zeros(len(holders[0]), np.int64), np.zeros(term_count, np.int32), 0
    for root in range(len(bounds) - 1):
        for document in holders[1][holders[0][root] : holders[0][root + 1]]:
            for term in held[1][held[0][document] : held[0][document + 1]]:
                if not tally[term]:
                    terms[size] = term
                    size += 1
                tally[term] += 1
        for entry in range(bounds[root], size):
            supports[entry], tally[terms[entry]] = tally[terms[entry]], 0
        bounds[root + 1] = size
    return supports[:size], terms[:size], bounds


@compiled
def _project(
    holders: Lists, held: Lists, firsts: Ints, terms: Ints, by_term: Bits, bounds: Ints, words: Bits
) -> None:
    """Fills `words`, from 64 documents at a time."""
    for root in range(len(firsts) - 1):
        documents = holders[1][holders[0][root] : holders[0][root + 1]]
        for word in range(-(-len(documents) // 64)):
            for item in range(firsts[root], firsts[root + 1]):
                by_term[terms[item]] = 0
            for bit, document in enumerate(documents[64 * word : 64 * word + 64]):
                for term in held[1][held[0][document] : held[0][document + 1]]:
                    by_term[term] |= np.uint64(1) << np.uint64(bit)
            for item in range(firsts[root], firsts[root + 1]):
                words[bounds[item] + word] = by_term[terms[item]]
