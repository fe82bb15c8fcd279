"""One block's share of the counting. Every answer is an integer array, summed over the blocks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.core.mining.ragged import Ints, Ragged, batches, ranges
from mftsc_spark.core.mining.tree import Branches, Nodes

Bits = NDArray[np.uint64]  # (bitsets, words)

CACHE_WORDS = 1 << 15  # words handled in one step, so that they stay in the processor's cache
PRODUCT_ENTRIES = 1 << 21  # most entries in one sparse product
LOOKUP_CELLS = 1 << 21  # most (root, term) cells in the table that builds a tier


@dataclass(frozen=True)
class Incidence:
    """Which documents hold which terms. The wide forms are made where they are used, not shipped."""

    held: csr_array  # (documents, terms) bool

    @cached_property
    def by_document(self) -> csr_array:
        return csr_array(
            (np.ones(self.held.nnz, np.uint64), self.held.indices, self.held.indptr), self.held.shape
        )

    @cached_property
    def by_term(self) -> csr_array:
        return self.held.T.tocsr()

    def pair_supports(self, roots: slice) -> csr_array:
        """(roots, terms)."""
        return self.by_term[roots] @ self.by_document

    def project(self, roots: Ints, terms: Ragged) -> Bits:
        """For each root and each of its terms, a bit for each of the root's documents."""
        documents = self.by_term[roots]
        sizes = np.diff(documents.indptr).astype(np.int64)
        width = max(1, -(-int(sizes.max()) // 64))
        # Weighing 64 documents by the powers of two makes their sum a word of every term's bitset.
        powers = np.uint64(1) << (ranges(np.zeros_like(sizes), sizes) % 64).astype(np.uint64)
        word_starts = documents.indptr[:-1, None] + np.minimum(64 * np.arange(width), sizes[:, None])
        bounds = np.append(word_starts, documents.nnz).astype(documents.indices.dtype)
        weights = csr_array((powers, documents.indices, bounds), (len(bounds) - 1, self.held.shape[0]))
        entries = np.append(0, np.cumsum(np.diff(self.held.indptr)[documents.indices], dtype=np.int64))

        term_count = self.held.shape[1]
        rows = np.zeros(len(roots) * term_count, np.int32)  # row 0 takes the terms that nobody asked for
        asked = np.repeat(np.arange(len(roots)) * term_count, terms.sizes) + terms.values
        rows[asked] = np.arange(1, len(asked) + 1)
        bits = np.zeros((len(asked) + 1, width), np.uint64)
        for part in batches(np.diff(entries[bounds]), PRODUCT_ENTRIES):
            words = weights[part] @ self.by_document
            root, word = np.divmod(np.arange(part.start, part.stop), width)
            found = np.diff(words.indptr)
            bits[rows[np.repeat(root * term_count, found) + words.indices], np.repeat(word, found)] = (
                words.data
            )
        return bits[1:]


@dataclass(frozen=True)
class Bitsets:
    """The items' bitsets, in tiers of roots whose documents fill about as many words."""

    tiers: list[Bits]

    @classmethod
    def of(cls, incidence: Incidence, roots: Ints, terms: Ragged) -> "Bitsets":
        words = np.maximum.accumulate(np.diff(incidence.by_term.indptr)[roots]) // 64 + 1
        lookups = np.arange(len(roots)) * incidence.held.shape[1] // LOOKUP_CELLS
        edges = [0, *np.flatnonzero(np.diff(np.floor(2 * np.log2(words)) + lookups)) + 1, len(roots)]
        return cls([incidence.project(roots[a:b], terms[a:b]) for a, b in pairwise(edges)])

    def suffix_supports(self, nodes: Nodes) -> Ints:
        """For each node, the support of its head with the last 1, 2, ... items of its tail."""
        supports = np.zeros(nodes.tails.sum(), np.int64)
        starts = np.cumsum(nodes.tails) - nodes.tails
        for table, first, part in self._parts(nodes):
            alive = np.arange(part.start, part.stop)
            bits = _heads(table, first, nodes.path, part)
            taken = 0
            while len(alive):
                bits &= table.take(nodes.items.values[nodes.items.ends[alive] - 1 - taken] - first, axis=0)
                supports[starts[alive] + taken] = counts = _count(bits)
                taken += 1
                keep = np.flatnonzero((counts > 0) & (nodes.tails[alive] > taken))
                alive, bits = alive[keep], bits.take(keep, axis=0)
        return supports

    def meeting_supports(self, nodes: Nodes, widths: Ints) -> Ints:
        """For each branch, the support of its head with each item that it meets."""
        branches = Branches.of(nodes, widths)
        meetings = branches.meetings
        supports = []
        for table, first, part in self._parts(nodes):
            heads = _heads(table, first, nodes.path, part)
            start, stop = branches.node.searchsorted([part.start, part.stop])
            for step in batches(meetings[start:stop], CACHE_WORDS // table.shape[1]):
                some = slice(start + step.start, start + step.stop)
                bits = heads.take(branches.node[some] - part.start, axis=0)
                bits &= table.take(nodes.items.values[branches.position[some]] - first, axis=0)
                met = table.take(nodes.items.values[branches.partners(nodes, some)] - first, axis=0)
                met &= np.repeat(bits, meetings[some], axis=0)
                supports.append(_count(met))
        return np.concatenate(supports, dtype=np.int64)

    def _parts(self, nodes: Nodes) -> Iterator[tuple[Bits, int, slice]]:
        """Runs of nodes, each with its tier and the number of that tier's first item."""
        firsts = np.cumsum([0, *map(len, self.tiers)])
        tier = firsts.searchsorted(nodes.items.values[nodes.items.starts], "right") - 1
        edges = tier.searchsorted(np.arange(len(firsts)))
        for table, first, (start, stop) in zip(self.tiers, firsts, pairwise(edges), strict=False):
            step = max(1, 2 * CACHE_WORDS // table.shape[1])
            for at in range(start, stop, step):
                yield table, first, slice(at, min(at + step, stop))


def _heads(table: Bits, first: int, paths: Ragged, part: slice) -> Bits:
    sizes = paths.sizes[part]
    order = np.argsort(-sizes)  # longest first, so that the paths still going are a prefix
    starts = paths.starts[part][order]
    bits = np.full((len(sizes), table.shape[1]), ~np.uint64(0))
    for depth, going in enumerate(len(sizes) - np.cumsum(np.bincount(sizes))[:-1]):
        bits[:going] &= table.take(paths.values[starts[:going] + depth] - first, axis=0)
    return bits.take(np.argsort(order), axis=0)


def _count(bits: Bits) -> Ints:
    # BLAS sums short rows far faster than `sum`. float32 is exact to 2**24 documents in a block.
    exact = np.float32 if bits.shape[1] <= 1 << 18 else np.float64
    return (np.bitwise_count(bits).astype(exact) @ np.ones(bits.shape[1], exact)).astype(np.int64)
