import numpy as np
import pytest
from scipy.sparse import csr_array

from mftsc_spark.errors import UserError
from mftsc_spark.methods import mftsc as module
from mftsc_spark.methods.mftsc import CoverRule, Mftsc
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.termsets.blocks import LocalBlocks
from mftsc_spark.termsets.direct.maximal import maximal_sets
from mftsc_spark.termsets.grouping import covers, group_sets
from mftsc_spark.termsets.mined import Mined
from mftsc_spark.termsets.term_sets import TermSets

TABLE_1 = [
    ("movie actor actress director role", {1, 2, 3, 4, 5, 6, 7}),
    ("movie actor actress star", {1, 2, 3, 4, 8, 9, 10, 11}),
    ("actor actress director role star", {1, 2, 5, 6, 7, 9, 11, 12, 13}),
    ("star earth planet moon satellite", {14, 15, 16, 17, 18, 19, 20}),
    ("star earth planet moon human", {15, 17, 18, 19, 20, 21, 22, 23}),
    ("human planet satellite", {18, 19, 20, 23, 24, 25, 26}),
]


def mftsc(blocks, term_sets, k):
    result = Mftsc.cluster(Mined([], blocks, term_sets), None, FitSettings(method="mftsc", k=k, refine=False))
    return result.rule, result.record


@pytest.fixture
def table_1():
    """Counts for documents 1 to 26, the sets, and each set's number in the table."""
    terms = sorted({term for words, _ in TABLE_1 for term in words.split()})
    sets = [tuple(sorted(map(terms.index, words.split()))) for words, _ in TABLE_1]
    counts = np.zeros((26, len(terms)), np.int32)
    for columns, (_, documents) in zip(sets, TABLE_1, strict=True):
        counts[np.ix_([document - 1 for document in documents], columns)] = 1
    term_sets = TermSets.of(zip(sets, (len(documents) for _, documents in TABLE_1), strict=True), len(terms))
    return csr_array(counts), term_sets, [sets.index(one) + 1 for one in term_sets.sets]


def test_table_1_gives_a_film_group_and_a_space_group(table_1):
    counts, term_sets, numbers = table_1
    groups = group_sets(term_sets, mismatch=2, min_seed_terms=4)
    assert [sorted(numbers[member] for member in group) for group in groups] == [[1, 2, 3], [4, 5, 6]]

    rule, record = mftsc(LocalBlocks([counts]), term_sets, k=2)
    assert rule.scores(counts).argmax(axis=1).tolist() == [0] * 13 + [1] * 13
    assert not record.loosened


def test_the_groups_of_table_2_have_its_covers(table_1):
    counts, term_sets, numbers = table_1
    groups = [[numbers.index(number) for number in group] for group in ([1, 2, 3], [4, 5], [6])]
    found = [
        set(np.flatnonzero(column) + 1) for column in covers(counts, term_sets.matrix, groups).toarray().T
    ]
    # Documents 15 and 17 hold sets 4 and 5, and so every term of set 6, though the table leaves them out.
    assert found == [set(range(1, 14)), set(range(14, 24)), {18, 19, 20, 23, 24, 25, 26} | {15, 17}]


def test_grouping_is_loosened_to_reach_k(table_1):
    counts, term_sets, _ = table_1
    rule, record = mftsc(LocalBlocks([counts]), term_sets, k=4)
    assert set(rule.scores(counts).argmax(axis=1)) == {0, 1, 2, 3}
    assert record.loosened and record.mismatch == 0


def test_equation_4_chooses_among_the_covering_clusters():
    sets = csr_array(np.array([[1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0], [0, 0, 0, 1, 1, 0]]))
    rule = CoverRule.of(sets, [[0], [1, 2]])
    covered_once, covered_twice = [1, 1, 9, 0, 0, 0], [1, 2, 1, 1, 3, 0]
    uncovered, unrelated = [2, 0, 1, 0, 3, 0], [0, 0, 0, 0, 0, 5]
    scores = rule.scores(csr_array(np.array([covered_once, covered_twice, uncovered, unrelated])))
    expected = np.array([[2, -np.inf], [3, 5], [2, 4], [-np.inf, -np.inf]]) / np.sqrt([2, 3])
    np.testing.assert_allclose(scores, expected, rtol=1e-6)
    weights = np.array([[1, 0], [1, 0], [0, 1], [0, 1], [0, 1], [0, 0]]) / np.sqrt([2, 3])
    np.testing.assert_allclose(rule.term_weights(), weights, rtol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_exactly_k_clusters_win_documents_however_the_rows_are_split(seed):
    rng = np.random.default_rng(seed)
    counts = csr_array(rng.poisson(1.2 / np.arange(1, 21) ** 0.6, (150, 20)).astype(np.int32))
    term_sets, k = maximal_sets(LocalBlocks([counts]), 8), 1 + seed
    shuffled = LocalBlocks([counts[rows] for rows in np.array_split(rng.permutation(150), 7)])
    whole, split = (
        mftsc(blocks, term_sets, k=k)[0].scores(counts) for blocks in (LocalBlocks([counts]), shuffled)
    )
    assert whole.shape[1] == len(set(whole.argmax(axis=1)[np.isfinite(whole.max(axis=1))])) == k
    np.testing.assert_array_equal(whole, split)


def test_covers_that_share_nothing_leave_the_k_largest():
    counts = csr_array(np.repeat(np.eye(3, dtype=np.int32), [2, 5, 3], axis=0))
    blocks = LocalBlocks([counts])
    rule, _ = mftsc(blocks, maximal_sets(blocks, 2), k=2)
    assert rule.term_weights().tolist() == [[0, 0], [1, 0], [0, 1]]


def test_too_many_groups_are_refused(table_1, monkeypatch):
    counts, term_sets, _ = table_1
    monkeypatch.setattr(module, "MAX_GROUPS", 1)
    with pytest.raises(UserError, match="Raise --min-support"):
        mftsc(LocalBlocks([counts]), term_sets, k=2)
