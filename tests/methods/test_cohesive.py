from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array

from mftsc_spark.methods.cohesive import _associations, cohesive_sets


@pytest.mark.parametrize("seed", range(5))
def test_the_sets_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    held = rng.random((120, 12)) < np.where(np.arange(120)[:, None] % 4 == np.arange(12) % 4, 0.75, 0.04)
    matrix = csr_array(held.astype(np.float32))
    linked = _associations(matrix, 3).toarray() > 0
    allowed = {
        terms: int(held[:, terms].all(axis=1).sum())
        for size in range(2, 6)
        for terms in combinations(range(12), size)
        if all(linked[a, b] for a, b in combinations(terms, 2)) and held[:, terms].all(axis=1).sum() >= 12
    }
    expected = {
        terms: count for terms, count in allowed.items() if not any(set(terms) < set(o) for o in allowed)
    }
    found = cohesive_sets(matrix, threshold=12, ceiling=120, most_terms=12, associates=3)
    assert expected
    assert dict(zip(found.sets, found.supports, strict=True)) == expected
