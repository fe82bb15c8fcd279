"""The direct miner: the caller walks the search tree, and the blocks count for it, a batch at a time."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from operator import add, methodcaller

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.matrices import batches
from mftsc_spark.termsets.blocks import Blocks
from mftsc_spark.termsets.direct.bitsets import Bitsets
from mftsc_spark.termsets.direct.incidence import Incidence
from mftsc_spark.termsets.direct.item_counts import ItemCounts
from mftsc_spark.termsets.direct.ragged import Ints, Ragged
from mftsc_spark.termsets.direct.search_tree import (
    Branches,
    Children,
    Nodes,
    candidates_of,
    children_of,
    look_ahead,
)
from mftsc_spark.termsets.term_sets import TermSets

# Sizes of one pass over the blocks. They bound memory, and change neither the result nor the work.
STRIP_PAIRS = 1 << 22
BATCH_CANDIDATES = 1 << 21
BITSET_BITS = 1 << 29

NODE_CANDIDATES = 1 << 24  # a node is never split, so one that needs more than this is over any budget
# Counting a candidate is one unit of work. These weights keep the units about equally slow.
WORK_PER_STEP = 8  # for each candidate that proves frequent, and each term of a node's head and tail
WORK_PER_TERM = 32  # for each term of a result, so that the work budget bounds the result's memory too


class OverBudget(Exception):
    """Mining stopped, with no partial result. The text says which limit was passed."""


@dataclass
class _Results:
    """The sets found and the work done. Both totals are functions of the documents and the threshold."""

    items: ItemCounts
    max_sets: float
    max_work: float
    sets: int = 0
    work: int = 0
    by_length: dict[int, list[Ints]] = field(default_factory=lambda: defaultdict(list))

    def spend(self, work: int) -> None:
        self.work += int(work)
        if self.work > self.max_work:
            raise OverBudget(f"more than {self.max_work:,} units of work")

    def keep(self, terms: Ragged, supports: Ints) -> None:
        self.sets += len(supports)
        if self.sets > self.max_sets:
            raise OverBudget(f"more than {self.max_sets:,} maximal sets")
        sizes = np.add.reduceat(self.items.columns.sizes[terms.values], terms.starts)
        self.spend(WORK_PER_TERM * int(sizes.sum()))
        terms = Ragged(self.items.columns[terms.values].values, sizes)
        for length in np.flatnonzero(np.bincount(terms.sizes)).tolist():
            rows = np.flatnonzero(terms.sizes == length)
            self.by_length[length].append(
                np.column_stack([supports[rows], terms[rows].values.reshape(-1, length)])
            )

    def term_sets(self) -> TermSets:
        """What `TermSets.of` gives, sorted as arrays: there may be a million."""
        term_count = self.items.column_count
        sets: list[tuple[int, ...]] = []
        supports: list[int] = []
        numbers = np.arange(term_count).astype(object)  # so that the tuples share their integers
        for length in sorted(self.by_length, reverse=True):
            found = np.concatenate(self.by_length[length])
            terms = np.sort(found[:, 1:], axis=1).astype(np.min_scalar_type(term_count))
            order = np.lexsort([*terms.T[::-1], -found[:, 0]])
            sets += zip(*numbers[terms[order].T].tolist(), strict=True)
            supports += found[order, 0].tolist()
        return TermSets(tuple(sets), tuple(supports), term_count)


def maximal_sets(
    blocks: Blocks[csr_array], threshold: int, *, max_sets: float = math.inf, max_work: float = math.inf
) -> TermSets:
    """The non-empty sets of columns that at least `threshold` rows hold, and no larger such set contains.

    Raises OverBudget past `max_sets` or `max_work`.
    """
    items = ItemCounts.of(blocks, threshold)
    results = _Results(items, max_sets, max_work)
    columns = items.columns.values[items.columns.starts]
    with blocks.map(lambda counts: Incidence((counts > 0)[:, columns])) as incidence:
        for strip in batches(np.minimum(items.cooccurrence_bounds, len(columns)), STRIP_PAIRS):
            _mine_roots(incidence, strip, items, threshold, results)
    return results.term_sets()


def _mine_roots(
    incidence: Blocks[Incidence], strip: slice, items: ItemCounts, threshold: int, results: _Results
) -> None:
    """Find the sets whose rarest term, their root, is in the strip. Terms are numbered rarest first."""
    supports = items.supports
    pairs = incidence.reduce(methodcaller("pair_supports", strip), add)
    results.spend(int(np.count_nonzero(pairs.data)))
    roots = np.arange(strip.start, strip.stop)
    head = np.repeat(roots - strip.start, np.diff(pairs.indptr))
    hits = np.flatnonzero((pairs.data >= threshold) & (pairs.indices != head + strip.start))
    head, term, support = head[hits], pairs.indices[hits].astype(np.int64), pairs.data[hits].astype(np.int64)
    results.spend(WORK_PER_STEP * len(hits))
    rank = support * len(supports) + term  # a sparse product's own order depends on the blocks
    children = Children.of(
        supports[strip], head=head, item=term, support=support, later=term > head + strip.start, rank=rank
    )
    heads = Ragged.singles(roots) + children.implied
    results.keep(heads[children.maximal], supports[strip][children.maximal])

    roots, heads = roots[children.growing], heads[children.growing]
    for part in batches(
        children.items.sizes * np.clip(supports[roots], 64, max(64, items.block_rows)), BITSET_BITS
    ):
        terms = children.items[part]
        no_path = Ragged(terms.values[:0], np.zeros_like(terms.sizes))
        nodes = Nodes(no_path, Ragged(np.arange(len(terms.values)), terms.sizes), children.tails[part])
        with incidence.map(partial(Bitsets.of, roots=roots[part], terms=terms)) as bitsets:
            _descend(bitsets, nodes, heads[part], terms.values, threshold, results)


def _descend(
    bitsets: Blocks[Bitsets], nodes: Nodes, heads: Ragged, term_of: Ints, threshold: int, results: _Results
) -> None:
    """Depth first by batches: few passes, and only one batch's children wait at each depth."""
    waiting: list[tuple[Nodes, Ragged, Ints]] = []

    def queue(nodes: Nodes, heads: Ragged) -> None:
        results.spend(WORK_PER_STEP * int(nodes.tails.sum() + heads.sizes.sum()))
        suffix_supports = bitsets.reduce(methodcaller("suffix_supports", nodes), add)
        nodes, moved, widths = look_ahead(nodes, suffix_supports, threshold)
        heads += moved.through(term_of)
        candidates = candidates_of(nodes, widths)
        if candidates.max() > NODE_CANDIDATES:
            raise OverBudget(f"more than {NODE_CANDIDATES:,} candidates for one term set")
        results.spend(int(candidates.sum()))
        for part in batches(candidates + widths * heads.sizes, BATCH_CANDIDATES):
            waiting.append((nodes[part], heads[part], widths[part]))

    queue(nodes, heads)
    while waiting:
        nodes, heads, widths = waiting.pop()
        counts = bitsets.reduce(methodcaller("candidate_supports", nodes, widths), add)
        results.spend(WORK_PER_STEP * int(np.count_nonzero(counts >= threshold)))
        branches = Branches.of(nodes, widths)
        children, supports = children_of(nodes, branches, counts, threshold)

        added = nodes.items.values[branches.position]
        maximal, growing = (
            heads[branches.node[rows]]
            + (Ragged.singles(added[rows]) + children.implied[rows]).through(term_of)
            for rows in (children.maximal, children.growing)
        )
        results.keep(maximal, supports[children.maximal])
        path = nodes.path[branches.node[children.growing]] + Ragged.singles(added[children.growing])
        if len(children.growing):
            queue(Nodes(path, children.items, children.tails), growing)
