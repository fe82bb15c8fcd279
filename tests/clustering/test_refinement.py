from itertools import combinations

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array

from mftsc_spark.clustering.linkage import Gram, average_linkage, tree_of
from mftsc_spark.clustering.reassignment import reassign_by_cosine, reassign_by_likelihood
from mftsc_spark.features.matrices import strongest, unit_rows


def random_vectors(seed, shape):
    return unit_rows(csr_array(np.random.default_rng(seed).random(shape, np.float32) ** 4))


@pytest.mark.parametrize("seed", range(3))
def test_merging_by_cohesion_equals_trying_every_pair(seed):
    vectors = random_vectors(seed, (12, 6))
    found = Gram.of(vectors, np.arange(12)).by_cohesion()
    groups = [[row] for row in range(12)]

    def length(rows):
        return np.linalg.norm(vectors.toarray()[rows].sum(axis=0))

    while len(groups) > 1:
        a, b = min(combinations(groups, 2), key=lambda p: length(p[0]) + length(p[1]) - length(p[0] + p[1]))
        groups = [group for group in groups if group not in (a, b)] + [sorted(a + b)]
        labels = found.cut(len(groups))
        assert sorted(np.flatnonzero(labels == label).tolist() for label in set(labels)) == sorted(groups)


def test_average_linkage_equals_scipy():
    vectors = random_vectors(0, (20, 6)).toarray().astype(float)
    found = average_linkage(vectors @ vectors.T, np.ones(20))
    expected = linkage(vectors, "average", "cosine")
    assert 1 + found.costs == pytest.approx(expected[:, 2], abs=1e-6)
    assert [sorted(pair) for pair in tree_of(found.pairs)] == expected[:, :2].tolist()


@pytest.mark.parametrize("reassign", [reassign_by_cosine, reassign_by_likelihood])
def test_reassigning_mends_wrong_labels_although_each_document_has_words_of_its_own(reassign):
    truth = np.arange(90) % 3
    counts = np.hstack([np.repeat(np.eye(3)[truth], 2, axis=1), 3 * np.eye(90)])
    start = np.where(np.arange(90) < 20, (truth + 1) % 3, truth)
    assert reassign(unit_rows(csr_array(counts.astype(np.float32))), start, 5).tolist() == truth.tolist()


def test_strongest_keeps_each_rows_largest():
    dense = random_vectors(1, (8, 10)).toarray()
    expected = np.where(dense >= np.sort(dense)[:, [-3]], dense, 0)
    assert (strongest(csr_array(dense), 3).toarray() == expected).all()
