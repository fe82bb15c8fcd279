from itertools import combinations

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array

from mftsc_spark.clustering.linkage import Gram, average_linkage, tree_of
from mftsc_spark.clustering.reassignment import reassign_by_cosine, reassign_by_likelihood
from mftsc_spark.features.points import Points, directions, no_embeddings
from mftsc_spark.features.vectors import Vectors
from mftsc_spark.matrices import strongest, unit_rows


def random_vectors(seed, shape):
    return unit_rows(csr_array(np.random.default_rng(seed).random(shape, np.float32) ** 4))


def random_points(seed, count, dimensions):
    """And the same as one dense table."""
    tfidf, drawn = (
        random_vectors(seed, (count, 6)),
        np.random.default_rng(seed).normal(size=(count, dimensions)),
    )
    embeddings = 1.4 * directions(drawn.astype(np.float32))
    return Points(tfidf, embeddings), np.hstack([tfidf.toarray(), embeddings])


@pytest.mark.parametrize("dimensions", [0, 3])
@pytest.mark.parametrize("seed", range(3))
def test_merging_by_cohesion_equals_trying_every_pair(seed, dimensions):
    points, table = random_points(seed, 12, dimensions)
    found = Gram.of(points, np.arange(12)).by_cohesion()
    groups = [[row] for row in range(12)]

    def length(rows):
        return np.linalg.norm(table[rows].sum(axis=0))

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


def by_cosine(vectors, labels, sweeps):
    return reassign_by_cosine(vectors.points, labels, sweeps)


@pytest.mark.parametrize("reassign", [by_cosine, reassign_by_likelihood])
def test_reassigning_goes_by_the_embeddings_where_the_words_say_nothing(reassign):
    truth, words = np.arange(90) % 3, unit_rows(csr_array(np.ones((90, 2), np.float32)))
    start = np.where(np.arange(90) < 20, (truth + 1) % 3, truth)
    assert (
        reassign(Vectors(words, words, np.eye(3, dtype=np.float32)[truth]), start, 5).tolist()
        == truth.tolist()
    )


@pytest.mark.parametrize("reassign", [by_cosine, reassign_by_likelihood])
def test_reassigning_mends_wrong_labels_although_each_document_has_words_of_its_own(reassign):
    truth = np.arange(90) % 3
    counts = np.hstack([np.repeat(np.eye(3)[truth], 2, axis=1), 3 * np.eye(90)])
    start = np.where(np.arange(90) < 20, (truth + 1) % 3, truth)
    words = unit_rows(csr_array(counts.astype(np.float32)))
    assert reassign(Vectors(words, words, no_embeddings(90)), start, 5).tolist() == truth.tolist()


def test_strongest_keeps_each_rows_largest():
    dense = random_vectors(1, (8, 10)).toarray()
    expected = np.where(dense >= np.sort(dense)[:, [-3]], dense, 0)
    assert (strongest(csr_array(dense), 3).toarray() == expected).all()
