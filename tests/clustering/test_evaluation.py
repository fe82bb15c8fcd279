from itertools import combinations
from math import log

import numpy as np
import pytest

from mftsc_spark.clustering.evaluation import contingency, scores


def test_a_worked_example():
    result = scores(contingency(list("aaabbb"), [0, 0, 1, 1, 2, 2]))
    information = 2 / 3 * log(2)
    assert result.f_measure == pytest.approx(0.8)
    assert result.purity == pytest.approx(5 / 6)
    assert result.nmi == pytest.approx(information / ((log(2) + log(3)) / 2))


def test_the_rand_index_equals_counting_pairs():
    classes, clusters = np.random.default_rng(0).integers(4, size=(2, 60))
    pairs = np.array(
        [(classes[a] == classes[b], clusters[a] == clusters[b]) for a, b in combinations(range(60), 2)]
    )
    same_class, same_cluster = pairs.sum(axis=0)
    chance = same_class * same_cluster / len(pairs)
    expected = (pairs.all(axis=1).sum() - chance) / ((same_class + same_cluster) / 2 - chance)
    assert scores(contingency(classes, clusters)).ari == pytest.approx(expected)
