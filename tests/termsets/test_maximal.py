from bisect import bisect_left
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from mftsc_spark.termsets.blocks import LocalBlocks
from mftsc_spark.termsets.direct import item_counts, maximal
from mftsc_spark.termsets.direct.maximal import OverBudget, maximal_sets
from mftsc_spark.termsets.subsets import count_subsets
from mftsc_spark.termsets.term_sets import TermSets

seeded = settings(derandomize=True, deadline=None, max_examples=120, database=None)


def blocks_of(held, parts=1):
    return LocalBlocks([csr_array(part.astype(np.int32)) for part in np.array_split(held, parts)])


def frequent_sets(held, threshold):
    every = (s for size in range(1, held.shape[1] + 1) for s in combinations(range(held.shape[1]), size))
    return {s: support for s in every if (support := held[:, s].all(axis=1).sum()) >= threshold}


def brute_force(held, threshold):
    frequent = frequent_sets(held, threshold)
    inner = {subset for s in frequent for subset in combinations(s, len(s) - 1)}
    return TermSets.of([pair for pair in frequent.items() if pair[0] not in inner], held.shape[1])


@st.composite
def corpora(draw):
    """Sparse and dense terms, some held by every row, some by none, and some twins."""
    rows, terms = draw(st.sampled_from([1, 3, 10, 64, 65, 300])), draw(st.integers(1, 10))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    held = random.random((rows, terms)) < random.choice([0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1], terms)
    if draw(st.booleans()):
        held = held[:, random.integers(terms, size=terms)]
    return held, 1 + int(random.random() ** 2 * rows)


def test_worked_example():
    held = np.array([[letter in row for letter in "abcde"] for row in ["abce", "abc", "cd", "cde"]])
    assert maximal_sets(blocks_of(held), 2) == TermSets(((0, 1, 2), (2, 3), (2, 4)), (2, 2, 2), 5)


@seeded
@given(corpora(), st.sampled_from([1, 7]))
def test_equals_brute_force(corpus, parts):
    held, threshold = corpus
    assert maximal_sets(blocks_of(held, parts), threshold) == brute_force(held, threshold)


def use_tiny_passes(patch):
    for name in ("STRIP_PAIRS", "BATCH_CANDIDATES", "BITSET_BITS"):
        patch.setattr(maximal, name, 20)


@seeded
@given(corpora())
def test_many_small_passes_equal_brute_force(corpus):
    held, threshold = corpus
    with pytest.MonkeyPatch.context() as patch:
        use_tiny_passes(patch)
        assert maximal_sets(blocks_of(held, 2), threshold) == brute_force(held, threshold)


def test_a_wide_vocabulary_equals_the_maximal_intersections_of_two_rows():
    held = np.random.default_rng(1).random((30, 400)) < 0.1
    shared = {frozenset(np.flatnonzero(a & b)) for a, b in combinations(held, 2)} - {frozenset()}
    expected = [(s, held[:, list(s)].all(axis=1).sum()) for s in shared if not any(s < t for t in shared)]
    assert maximal_sets(blocks_of(held, 3), 2) == TermSets.of(expected, 400)


def test_a_set_held_by_every_row():
    assert maximal_sets(blocks_of(np.ones((5, 3))), 5) == TermSets(((0, 1, 2),), (5,), 3)


@pytest.mark.parametrize("held", [np.eye(4), np.zeros((4, 4)), np.zeros((4, 0)), np.zeros((0, 4))])
def test_nothing_frequent(held):
    assert maximal_sets(blocks_of(held), 2) == TermSets((), (), held.shape[1])


def test_a_repeated_term_counts_once_and_a_stored_zero_not_at_all():
    counts = csr_array(([5, 1, 0, 1], [0, 1, 0, 1], [0, 2, 4]))
    assert maximal_sets(LocalBlocks([counts]), 2) == TermSets(((1,),), (2,), 2)


@pytest.mark.parametrize(("rows", "terms"), [(2, 3000), (3, 40)])
def test_rows_that_share_many_terms_take_work_linear_in_them(rows, terms):
    held = np.hstack([np.ones((rows, terms)), np.eye(rows)])
    found = maximal_sets(blocks_of(held), 2, max_work=40 * terms)
    assert found == TermSets((tuple(range(terms)),), (rows,), terms + rows)


def test_a_long_set_is_found_without_its_closed_subsets():
    held = np.vstack([np.ones((2, 60)), 1 - np.eye(60)])  # every one of the 2**60 subsets is closed
    assert maximal_sets(blocks_of(held), 2, max_work=200_000) == TermSets((tuple(range(60)),), (2,), 60)


def test_terms_with_one_signature_are_twins_only_if_their_documents_are(monkeypatch):
    honest = item_counts._totals

    def colliding(counts):
        totals, rows = honest(counts)
        totals[2] = 0
        return totals, rows

    monkeypatch.setattr(item_counts, "_totals", colliding)
    held = (np.random.default_rng(2).random((40, 5)) < 0.6)[:, [0, 1, 0, 2, 3, 4, 4]]
    assert maximal_sets(blocks_of(held, 3), 8) == brute_force(held, 8)


def test_the_set_budget_is_exact():
    blocks = blocks_of(1 - np.eye(8))  # any four terms have a support of four
    assert len(maximal_sets(blocks, 4, max_sets=70)) == 70
    with pytest.raises(OverBudget, match="69 maximal sets"):
        maximal_sets(blocks, 4, max_sets=69)


def test_the_work_budget_depends_on_neither_blocks_nor_row_order_nor_passes(monkeypatch):
    held = np.random.default_rng(3).random((90, 14)) < 0.4

    def fits(blocks, work):
        try:
            maximal_sets(blocks, 5, max_work=work)
        except OverBudget:
            return False
        return True

    least = bisect_left(range(1 << 20), True, key=lambda work: fits(blocks_of(held), work))
    use_tiny_passes(monkeypatch)
    assert fits(blocks_of(held[::-1], 7), least)
    assert not fits(blocks_of(held[::-1], 7), least - 1)


@seeded
@given(corpora())
def test_subsets_of_the_maximal_sets_count_the_frequent_sets(corpus):
    held, threshold = corpus
    term_sets, expected = brute_force(held, threshold), len(frequent_sets(held, threshold))
    assert count_subsets(term_sets, expected) == expected
    assert count_subsets(term_sets, expected - 1) >= expected
