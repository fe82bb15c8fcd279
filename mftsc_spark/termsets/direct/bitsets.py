"""One block's share of the counting. Every answer is an integer array, summed over the blocks."""

from dataclasses import dataclass
from typing import NamedTuple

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
        supports = np.zeros(nodes.tails.sum(), np.int64)
        _count_suffixes(self.words, self.bounds, _arrays(nodes), self._room(), supports)
        return supports

    def candidate_supports(self, nodes: Nodes, widths: Ints) -> Ints:
        """For each branch, the support of its head alone, then with each later and each excluded item."""
        supports = np.zeros(candidates_of(nodes, widths).sum(), np.int64)
        _count_candidates(
            self.words, self.bounds, _arrays(nodes), widths, self._room(), self._room(), supports
        )
        return supports

    def _room(self) -> Bits:
        return np.empty(np.diff(self.bounds).max(), np.uint64)


class _NodeArrays(NamedTuple):
    """`Nodes`, in a form that the compiler takes."""

    paths: Ints
    path_bounds: Ints
    items: Ints
    item_bounds: Ints
    tails: Ints


def _arrays(nodes: Nodes) -> _NodeArrays:
    path, items = nodes.path, nodes.items
    return _NodeArrays(path.values, path.bounds, items.values, items.bounds, nodes.tails)


@compiled
def _count_suffixes(words: Bits, bounds: Ints, nodes: _NodeArrays, head: Bits, supports: Ints) -> None:
    done = 0
    for node in range(len(nodes.tails)):
        size, last = _fill_head(words, bounds, nodes, node, head), nodes.item_bounds[node + 1] - 1
        for taken in range(nodes.tails[node]):
            supports[done + taken] = _narrow(head, words, bounds[nodes.items[last - taken]], size, head)
            if not supports[done + taken]:
                break
        done += nodes.tails[node]


@compiled
def _count_candidates(
    words: Bits, bounds: Ints, nodes: _NodeArrays, widths: Ints, head: Bits, branch: Bits, supports: Ints
) -> None:
    done, items = 0, nodes.items
    for node in range(len(widths)):
        first, end = nodes.item_bounds[node], nodes.item_bounds[node + 1]
        tail, size = end - nodes.tails[node], _fill_head(words, bounds, nodes, node, head)
        for added in range(tail, tail + widths[node]):
            _narrow(head, words, bounds[items[added]], size, branch)
            for step in range(end - added + tail - first):
                partner = items[added + step if added + step < end else added + step - end + first]
                supports[done] = _shared(branch, words, bounds[partner], size)
                done += 1


@compiled
def _fill_head(words: Bits, bounds: Ints, nodes: _NodeArrays, node: int, head: Bits) -> int:
    """With the documents that hold the node's path. Returns the number of words that they take."""
    item = nodes.items[nodes.item_bounds[node]]
    size = bounds[item + 1] - bounds[item]
    for word in range(size):
        head[word] = ~np.uint64(0)
    for step in range(nodes.path_bounds[node], nodes.path_bounds[node + 1]):
        _narrow(head, words, bounds[nodes.paths[step]], size, head)
    return int(size)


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
