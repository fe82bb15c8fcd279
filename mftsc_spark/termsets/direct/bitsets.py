"""One block's share of the counting. Every answer is an integer array, summed over the blocks."""

from dataclasses import dataclass

import numpy as np

from mftsc_spark.compiling import compiled
from mftsc_spark.termsets.direct.incidence import Bits, Incidence
from mftsc_spark.termsets.direct.ragged import Ints, Ragged
from mftsc_spark.termsets.direct.search_tree import Nodes, candidates_of

_PAIRS, _NIBBLES, _BYTES, _EACH_BYTE = (np.uint64(0x0101010101010101 * byte) for byte in (85, 51, 15, 1))


@dataclass(frozen=True)
class Bitsets:
    """Each item's, with a bit for each document of its root."""

    words: Bits
    bounds: Ints  # item i has the words from bounds[i] to bounds[i + 1]

    @classmethod
    def of(cls, incidence: Incidence, roots: Ints, terms: Ragged) -> "Bitsets":
        return cls(*incidence.project(roots, terms))

    def suffix_supports(self, nodes: Nodes) -> Ints:
        """For each node, the support of its head with the last 1, 2, ... items of its tail."""
        return self._supports(nodes, np.zeros_like(nodes.tails), int(nodes.tails.sum()))

    def candidate_supports(self, nodes: Nodes, widths: Ints) -> Ints:
        """For each branch, the support of its head alone, then with each later and each excluded item."""
        return self._supports(nodes, widths, int(candidates_of(nodes, widths).sum()))

    def _supports(self, nodes: Nodes, widths: Ints, count: int) -> Ints:
        supports = np.zeros(count, np.int64)
        head, branch = np.empty((2, np.diff(self.bounds).max()), np.uint64)
        paths, items = (nodes.path.values, nodes.path.bounds), (nodes.items.values, nodes.items.bounds)
        _count(self.words, self.bounds, *paths, *items, nodes.tails, widths, head, branch, supports)
        return supports


@compiled
def _count(
    words: Bits,
    bounds: Ints,
    paths: Ints,
    path_bounds: Ints,
    items: Ints,
    item_bounds: Ints,
    tails: Ints,
    widths: Ints,
    head: Bits,
    branch: Bits,
    supports: Ints,
) -> None:
    """Of each node's candidates, or of its tail's suffixes if its width is 0."""
    done = 0
    for node in range(len(tails)):
        first, end = item_bounds[node], item_bounds[node + 1]
        tail, size = end - tails[node], bounds[items[first] + 1] - bounds[items[first]]
        for word in range(size):
            head[word] = ~np.uint64(0)
        for step in range(path_bounds[node], path_bounds[node + 1]):
            _narrow(head, words, bounds[paths[step]], size, head)
        if not widths[node]:
            for taken in range(tails[node]):
                supports[done + taken] = _narrow(head, words, bounds[items[end - 1 - taken]], size, head)
                if not supports[done + taken]:
                    break
            done += tails[node]
        for added in range(tail, tail + widths[node]):
            _narrow(head, words, bounds[items[added]], size, branch)
            for step in range(end - added + tail - first):
                partner = items[added + step if added + step < end else added + step - end + first]
                supports[done] = _shared(branch, words, bounds[partner], size)
                done += 1


@compiled
def _narrow(bits: Bits, words: Bits, start: int, size: int, result: Bits) -> int:
    for word in range(size):
        result[word] = bits[word] & words[start + word]
    return _shared(result, words, start, size)


@compiled
def _shared(bits: Bits, words: Bits, start: int, size: int) -> int:
    """The compiler knows this way of counting bits, and uses the processor's own."""
    total = np.int64(0)
    for word in range(size):
        both = bits[word] & words[np.uint64(start + word)]  # unsigned, or each index is tested for its sign
        both -= both >> np.uint64(1) & _PAIRS
        both = (both & _NIBBLES) + (both >> np.uint64(2) & _NIBBLES)
        total += np.int64((both + (both >> np.uint64(4)) & _BYTES) * _EACH_BYTE >> np.uint64(56))
    return int(total)
