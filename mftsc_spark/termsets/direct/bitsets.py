"""One block's share of the counting. Every answer is an integer array, summed over the blocks."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.matrices import batches
from mftsc_spark.termsets.direct.incidence import Bits, Incidence, dense_product
from mftsc_spark.termsets.direct.ragged import Ints, Ragged, ranges
from mftsc_spark.termsets.direct.search_tree import Branches, Nodes, candidates_of

CACHE_WORDS = 1 << 16  # words handled in one step, so that they stay in the processor's cache
LARGE_NODE_WORDS = 1 << 18  # a node with this many words to count repays a sparse product's overhead
MOST_ENTRIES = 1 << 24  # in that product
SPARSE_COST = 4  # of an entry in a sparse product, in words
LOOKUP_CELLS = 1 << 20  # most (root, term) cells in the table that builds a tier
_ONES_IN_BYTE = np.array([byte.bit_count() for byte in range(256)], np.uint8)


@dataclass(frozen=True)
class Bitsets:
    """The items' bitsets, in tiers of roots whose documents fill about as many words."""

    tiers: list[Bits]

    @classmethod
    def of(cls, incidence: Incidence, roots: Ints, terms: Ragged) -> "Bitsets":
        words = np.maximum.accumulate(np.diff(incidence.by_term.indptr)[roots]) // 64 + 1
        lookups = np.arange(len(roots)) * incidence.binary.shape[1] // LOOKUP_CELLS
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

    def candidate_supports(self, nodes: Nodes, widths: Ints) -> Ints:
        """For each branch, the support of its head with each item that may join it."""
        sizes = candidates_of(nodes, widths)
        starts = np.cumsum(sizes) - sizes
        supports = np.empty(sizes.sum(), np.int64)
        for table, first, part in self._parts(nodes):
            heads = _heads(table, first, nodes.path, part)
            by_words = np.ones(len(heads), bool)
            for place in np.flatnonzero(sizes[part] * table.shape[1] > LARGE_NODE_WORDS):
                node = part.start + place
                items = np.roll(
                    nodes.items.values[nodes.items.starts[node] : nodes.items.ends[node]], nodes.tails[node]
                )
                found = _count_by_documents(table[items - first] & heads[place], widths[node])
                if found is not None:
                    supports[starts[node] : starts[node] + sizes[node]] = found
                    by_words[place] = False
            rest = part.start + np.flatnonzero(by_words)
            supports[ranges(starts[rest], sizes[rest])] = _count_by_words(
                table, first, heads[by_words], nodes[rest], widths[rest]
            )
        return supports

    def _parts(self, nodes: Nodes) -> Iterator[tuple[Bits, int, slice]]:
        """Runs of nodes, each with its tier and the number of that tier's first item."""
        firsts = np.cumsum([0, *map(len, self.tiers)])
        tier = firsts.searchsorted(nodes.items.values[nodes.items.starts], "right") - 1
        edges = tier.searchsorted(np.arange(len(firsts)))
        for table, first, (start, stop) in zip(self.tiers, firsts, pairwise(edges), strict=False):
            step = max(1, CACHE_WORDS // table.shape[1])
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


def _count_by_words(table: Bits, first: int, heads: Bits, nodes: Nodes, widths: Ints) -> Ints:
    branches = Branches.of(nodes, widths)
    partners = branches.partners(nodes)
    supports = np.empty(len(partners.values), np.int64)
    for some in batches(partners.sizes, CACHE_WORDS // table.shape[1]):
        candidates = slice(partners.starts[some.start], partners.ends[some.stop - 1])
        bits = heads.take(branches.node[some], axis=0)
        bits &= table.take(partners.values[partners.starts[some]] - first, axis=0)
        joined = table.take(partners.values[candidates] - first, axis=0)
        joined &= bits.repeat(partners.sizes[some], axis=0)
        supports[candidates] = _count(joined)
    return supports


def _count_by_documents(items: Bits, width: int) -> NDArray[np.integer] | None:
    """One node's candidates, its tail first, as a sparse product; None if its bitsets are too full."""
    sizes = _count(items).astype(np.int64)
    documents = max(1, int(_ones(np.bitwise_or.reduce(items)).sum()))
    if SPARSE_COST * sizes[:width].mean() * sizes.mean() / documents > items.shape[1]:
        return None
    words = np.flatnonzero(items != 0)
    ones = np.flatnonzero(np.unpackbits(items.ravel()[words].view(np.uint8)).view(bool))
    columns = ((words % items.shape[1] * 64)[ones >> 6] + (ones & 63)).astype(np.int32)
    starts = np.append(0, np.cumsum(sizes)).astype(np.int32)
    by_item = csr_array((np.ones_like(columns), columns, starts), (len(items), 64 * items.shape[1]))
    by_document = by_item.T.tocsr()
    if np.diff(by_document.indptr)[columns[: starts[width]]].sum(dtype=np.int64) > MOST_ENTRIES:
        return None
    return dense_product(by_item[:width], by_document)[~np.tri(width, len(items), -1, bool)]


def _ones(words: Bits) -> NDArray[np.uint8]:
    if hasattr(np, "bitwise_count"):  # since numpy 2, which Databricks 16.4 cannot take
        return np.bitwise_count(words)
    return _ONES_IN_BYTE[words[..., None].view(np.uint8)].sum(axis=-1, dtype=np.uint8)


def _count(bits: Bits) -> NDArray[np.number]:
    counts = _ones(bits)
    if bits.shape[1] == 1:
        return counts[:, 0]
    # BLAS sums short rows far faster than `sum`. float32 is exact to 2**24 documents in a block.
    exact = np.float32 if bits.shape[1] <= 1 << 18 else np.float64
    return counts.astype(exact) @ np.ones(bits.shape[1], exact)
