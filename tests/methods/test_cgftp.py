from dataclasses import astuple

import numpy as np
import pytest
from scipy.sparse import csr_array, vstack

from benchmarks.labelled import everything
from mftsc_spark.errors import UserError
from mftsc_spark.features.sample import Sample
from mftsc_spark.methods import cgftp as cgftp_module
from mftsc_spark.methods import set_vectors as features_module
from mftsc_spark.methods.bisection import SPLIT_RULES, Tree
from mftsc_spark.methods.cgftp import Cgftp
from mftsc_spark.methods.set_vectors import set_vectors
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.termsets.blocks import LocalBlocks
from mftsc_spark.termsets.direct.maximal import maximal_sets
from mftsc_spark.termsets.mined import Mined
from mftsc_spark.termsets.term_sets import TermSets

# canteen, friday, great, jamia, lunch, today
EXAMPLE = csr_array(np.array([[1, 1, 1, 0, 0, 0], [1, 1, 0, 1, 1, 1], [1, 1, 1, 1, 1, 1]], np.int32))


TERMS = [f"term{letter}x" for letter in "abcdefghijklmnopqrstuvwx"]


def cgftp(blocks, term_sets, sample_rows=None, **given):
    rows = vstack(blocks.blocks).toarray()
    terms = TERMS[: rows.shape[1]]
    sample = everything(" ".join(np.repeat(terms, row)) for row in rows)
    if sample_rows:
        sample = Sample(sample.documents.take(np.arange(sample_rows)), sample_rows / len(rows))
    settings = FitSettings(method="cgftp", refine=False, split_iterations=100, split_passes=100, **given)
    result = Cgftp.cluster(Mined(terms, blocks, term_sets), sample, settings)
    return result.rule, result.merges, result.record


def topical(seed, documents=300, topics=4):
    rng = np.random.default_rng(seed)
    rates = np.where(np.arange(24) % topics == np.arange(documents)[:, None] % topics, 1.2, 0.05)
    counts = csr_array(rng.poisson(rates).astype(np.int32))
    return counts, maximal_sets(LocalBlocks([counts]), documents // 15)


def shuffled(counts, blocks=7):
    order = np.random.default_rng(0).permutation(counts.shape[0])
    return LocalBlocks([counts[rows] for rows in np.array_split(order, blocks)])


def test_the_papers_example_to_the_digit():
    term_sets = maximal_sets(LocalBlocks([EXAMPLE]), 2)
    assert term_sets.sets == ((0, 1, 3, 4, 5), (0, 1, 2))

    def table_2(counts):
        return (set_vectors(counts, term_sets.matrix).toarray()[:, ::-1] / 6).round(2).tolist()

    assert table_2(EXAMPLE) == [[0.5, 0], [0, 0.83], [0.5, 0.83]]
    assert table_2(csr_array(np.array([[0, 0, 0, 1, 1, 0]]))) == [[0, 0.33]]
    classifier, merges, _ = cgftp(LocalBlocks([EXAMPLE]), term_sets, k=2)
    d1, d2, d3 = classifier.scores(EXAMPLE).argmax(axis=1)
    assert d1 != d2 == d3
    assert merges == [(0, 1)]


@pytest.mark.parametrize("pairs_at_once", [40, 1 << 19])
@pytest.mark.parametrize("seed", range(8))
def test_features_equal_brute_force(seed, pairs_at_once, monkeypatch):
    monkeypatch.setattr(features_module, "_PAIRS_AT_ONCE", pairs_at_once)
    rng = np.random.default_rng(seed)
    term_sets = maximal_sets(LocalBlocks([csr_array(rng.poisson(0.7, (30, 10)))]), 3)
    counts = rng.poisson(rng.uniform(0, 0.7, (60, 1)), (60, 10))

    def row(held):
        sets = list(map(set, term_sets.sets))
        if any(one <= held for one in sets):
            return [len(one) * (one <= held) for one in sets]
        return [len(one & held) * (not any(one & held < other & held for other in sets)) for one in sets]

    expected = [row(set(np.flatnonzero(document))) for document in counts]
    assert set_vectors(csr_array(counts), term_sets.matrix).toarray().tolist() == expected


@pytest.mark.parametrize("sample_rows", [40, None])
@pytest.mark.parametrize("rule", SPLIT_RULES)
def test_k_clusters_and_the_same_model_however_the_rows_are_split(rule, sample_rows):
    counts, term_sets = topical(1)
    (whole, _, record), (split, _, _) = (
        cgftp(blocks, term_sets, sample_rows, k=13, split_rule=rule)
        for blocks in (LocalBlocks([counts]), shuffled(counts))
    )
    assert record.tree_sampled == (sample_rows == 40)
    assert set(whole.scores(counts).argmax(axis=1)) == set(range(13))
    for one, other in zip(astuple(whole), astuple(split), strict=True):
        assert one.dtype in (np.int64, np.float32)
        np.testing.assert_array_equal(one, other)


@pytest.mark.parametrize("sample_rows", [30, None])
def test_every_bisection_is_a_two_means_of_all_its_documents(sample_rows):
    counts, term_sets = topical(2)
    classifier, merges, _ = cgftp(shuffled(counts), term_sets, sample_rows, k=5)
    vectors = set_vectors(counts, term_sets.matrix).toarray()
    usable = vectors.any(axis=1)
    units = vectors[usable] / np.linalg.norm(vectors[usable], axis=1, keepdims=True)
    members = [classifier.scores(counts).argmax(axis=1)[usable] == cluster for cluster in range(5)]
    for one, other in merges:
        sums = np.array([units[members[one]].sum(axis=0), units[members[other]].sum(axis=0)])
        cosines = units @ sums.T / np.linalg.norm(sums, axis=1)
        margins = cosines[:, 0] - cosines[:, 1]
        assert margins[members[one]].min() > -1e-6 and margins[members[other]].max() < 1e-6
        members.append(members[one] | members[other])
    assert members[-1].all()


def test_too_many_sets_are_refused(monkeypatch):
    monkeypatch.setattr(cgftp_module, "MAX_WEIGHTS", 3)
    blocks = LocalBlocks([EXAMPLE])
    with pytest.raises(UserError, match="2 term sets, and cgftp takes at most 1 "):
        cgftp(blocks, maximal_sets(blocks, 2), k=2)


def test_merges_undo_the_bisections():
    assert Tree(np.array([0, 0, 1]), np.zeros((1, 3))).merges() == [(1, 3), (0, 2), (5, 4)]


def test_the_least_gain_finds_the_planted_topics():
    counts = csr_array(
        np.repeat(np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 1]]), [50, 50, 50, 1], axis=0)
    )
    term_sets = TermSets.of([([term], 50) for term in range(3)], 3)
    for min_gain, clusters in ((0.01, 3), (0, 4)):
        _, _, record = cgftp(LocalBlocks([counts]), term_sets, k=None, split_gain=min_gain)
        assert record.clusters == clusters


def test_a_score_comes_from_its_row_alone_and_no_terms_rule_out_every_cluster():
    counts, term_sets = topical(3)
    classifier, _, _ = cgftp(LocalBlocks([counts]), term_sets, k=4)
    alone = np.vstack([classifier.scores(counts[[row]]) for row in range(40)])
    np.testing.assert_array_equal(alone, classifier.scores(counts)[:40])
    assert np.isneginf(classifier.scores(csr_array((2, 24), dtype=np.int32))).all()
    assert classifier.scores(csr_array((0, 24), dtype=np.int32)).shape == (0, 4)
    assert classifier.term_weights().shape == (24, 4)


def test_the_tree_grows_on_no_more_of_the_sample_than_there_is_room_for(monkeypatch):
    monkeypatch.setattr(cgftp_module, "ROWS_AT_ONCE", 10)
    monkeypatch.setattr(cgftp_module, "TREE_ENTRIES", 1)
    counts, term_sets = topical(1)
    _, _, record = cgftp(LocalBlocks([counts]), term_sets, k=4)
    assert (record.tree_vectors, record.tree_sampled, record.clusters) == (10, True, 4)


def test_a_sample_with_none_of_the_terms_gives_one_cluster():
    blocks = LocalBlocks([EXAMPLE])
    mined = Mined(TERMS[:6], blocks, maximal_sets(blocks, 2))
    assert Cgftp.cluster(mined, everything(["other"]), FitSettings(method="cgftp", k=2)).record.clusters == 1
