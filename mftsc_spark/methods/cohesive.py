"""MFTSC's stages on cohesive term sets: those whose terms are pairwise strongly associated."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.clustering.pilot import centroids_of, nearest
from mftsc_spark.features.matrices import (
    Labels,
    column_bits,
    document_frequencies,
    entry_rows,
    keep_entries,
    members,
    row_sums,
    strongest,
    with_values,
)
from mftsc_spark.termsets.blocks import LocalBlocks
from mftsc_spark.termsets.grouping import covers, group_sets
from mftsc_spark.termsets.merging import merge_by_overlap
from mftsc_spark.termsets.term_sets import TermSets

KEY_TERMS = 24  # associations are measured among each document's weightiest terms
LIFT = 2  # associates occur together this many times as often as chance
FIRST_GROUPS = 3  # times the groups kept: how many enter the merge


def cohesive_sets(
    directions: csr_array, *, threshold: int, ceiling: int, most_terms: int, associates: int
) -> TermSets:
    """Frequent sets of mutual associates that no other associate can extend and leave frequent."""
    frequencies = document_frequencies(directions)
    eligible = (frequencies >= threshold) & (frequencies <= max(ceiling, threshold))
    terms = np.sort(np.argsort(-frequencies * eligible, kind="stable")[: min(most_terms, eligible.sum())])
    held = directions[:, terms]
    graph = _associations(held, associates)
    neighbours = [set(row.tolist()) for row in np.split(graph.indices, graph.indptr[1:-1])]
    holders = [int.from_bytes(words.tobytes(), "little") for words in column_bits(held).T]
    found = _maximal_cliques(neighbours, holders, threshold)
    return TermSets.of(((terms[list(clique)], support) for clique, support in found), directions.shape[1])


def rough_clusters(
    directions: csr_array, term_sets: TermSets, *, count: int, mismatch: int, balance: float, overlap: float
) -> Labels:
    """Group the sets, merge the groups' covers, and put each document in the nearest coherent group."""
    groups = group_sets(term_sets, mismatch=mismatch, min_seed_terms=1, min_shared=0.5)
    if not groups:
        return np.zeros(directions.shape[0], np.intp)
    covered = covers(directions, term_sets, groups).T.tocsr().astype(np.float32)
    key_terms = strongest(directions, KEY_TERMS)
    covered = covered[_most_coherent(covered, key_terms, FIRST_GROUPS * count)]
    blocks = LocalBlocks([covered.T.tocsr().astype(np.int32)])
    owners = np.zeros(covered.shape[0], np.intp)
    for owner, merged in enumerate(merge_by_overlap(blocks, balance=balance, threshold=overlap, fewest=1)):
        owners[merged] = owner
    covered = (members(owners) @ covered).sign()
    return nearest(key_terms, centroids_of(covered[_most_coherent(covered, key_terms, count)] @ key_terms))


def _most_coherent(covered: csr_array, directions: csr_array, count: int) -> Labels:
    """By how much longer the sum of a cover's documents is than that of unrelated ones."""
    sums = covered @ directions
    coherence = np.sqrt(row_sums(sums, sums.data**2)) - np.sqrt(
        covered @ row_sums(directions, directions.data**2)
    )
    return np.argsort(-coherence, kind="stable")[:count]


def _associations(directions: csr_array, associates: int) -> csr_array:
    """(terms, terms): an entry where each of two terms is among the other's strongest associates."""
    key = strongest(directions, KEY_TERMS).sign()
    frequencies = document_frequencies(key).astype(np.float32)
    together = key.T.tocsr() @ key
    together = keep_entries(together, together.data >= 2)
    together.sort_indices()
    first, second = entry_rows(together), together.indices
    product = frequencies[first] * frequencies[second]
    expected = product / np.float32(key.shape[0])
    strength = with_values(together, (together.data - expected) / np.sqrt(product))
    chosen = strongest(
        keep_entries(strength, (together.data >= LIFT * expected) & (first != second)), associates
    )
    return chosen.multiply(chosen.T).tocsr()


def _maximal_cliques(
    neighbours: list[set[int]], holders: list[int], threshold: int
) -> Iterator[tuple[tuple[int, ...], int]]:
    def grow(clique: tuple[int, ...], cover: int, options: set[int]) -> Iterator[tuple[tuple[int, ...], int]]:
        frequent = {t: both for t in options if (both := cover & holders[t]).bit_count() >= threshold}
        if not frequent and len(clique) > 1:
            yield clique, cover.bit_count()
        for term, both in frequent.items():
            if term > clique[-1]:
                yield from grow((*clique, term), both, frequent.keys() & neighbours[term])

    for term, cover in enumerate(holders):
        yield from grow((term,), cover, neighbours[term])
