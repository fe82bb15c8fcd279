import numpy as np
import pytest
from scipy.sparse import csr_array

from mftsc_spark.termsets import grouping
from mftsc_spark.termsets.grouping import covers, group_sets
from mftsc_spark.termsets.term_sets import TermSets


def random_sets(rng, terms=12):
    found = {frozenset(rng.choice(terms, rng.integers(1, 7), replace=False)) for _ in range(30)}
    return TermSets.of([(terms, len(terms) % 3) for terms in found], terms)


def algorithm_1(term_sets, mismatch, min_seed_terms, min_shared):
    remaining = dict(enumerate(map(set, term_sets.sets)))
    groups = []
    while remaining and len(seed := remaining[min(remaining)]) >= min_seed_terms:
        groups.append(
            [
                number
                for number, terms in remaining.items()
                if len(terms - seed) <= mismatch and len(terms & seed) >= max(1, min_shared * len(terms))
            ]
        )
        remaining = {number: terms for number, terms in remaining.items() if number not in groups[-1]}
    return groups


def test_the_papers_mismatch_example():
    a, b, c = ([ord(letter) - ord("a") for letter in word] for word in ("abcde", "acdef", "bfgh"))
    term_sets = TermSets.of([(a, 1), (b, 1), (c, 1)], 8)
    assert group_sets(term_sets, mismatch=2, min_seed_terms=4) == [[0, 1], [2]]


@pytest.mark.parametrize("seed", range(24))
def test_groups_equal_algorithm_1(seed):
    term_sets = random_sets(np.random.default_rng(seed))
    options = {"mismatch": seed % 3, "min_seed_terms": 1 + seed % 4, "min_shared": 0.5 * (seed > 11)}
    assert group_sets(term_sets, **options) == algorithm_1(term_sets, **options)


@pytest.mark.parametrize("documents", [0, 1, 63, 64, 65, 200])
@pytest.mark.parametrize("words_at_once", [1, 1 << 21])
def test_covers_equal_brute_force(documents, words_at_once, monkeypatch):
    monkeypatch.setattr(grouping, "_WORDS_AT_ONCE", words_at_once)
    rng = np.random.default_rng(documents)
    term_sets = random_sets(rng)
    groups = group_sets(term_sets, mismatch=1, min_seed_terms=3)
    counts = rng.poisson(0.8, (documents, 12)).astype(np.int32)
    expected = [
        [int(any(row[list(term_sets.sets[number])].all() for number in group)) for group in groups]
        for row in counts
    ]
    assert covers(csr_array(counts), term_sets.matrix, groups).toarray().tolist() == expected


def test_no_sets_give_no_groups():
    nothing = TermSets.of([], 0)
    assert group_sets(nothing, mismatch=2, min_seed_terms=1) == []
    assert covers(csr_array((3, 0), dtype=np.int32), nothing.matrix, []).shape == (3, 0)
