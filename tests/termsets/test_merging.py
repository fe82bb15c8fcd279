from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array

from mftsc_spark.termsets.blocks import LocalBlocks
from mftsc_spark.termsets.merging import SUMMARY_ENTRIES, merge_by_overlap, overlap


def one_pair_at_a_time(covered, balance, threshold, fewest):
    clusters = [([group], set(np.flatnonzero(column))) for group, column in enumerate(covered.T)]
    while len(clusters) > fewest:
        overlaps = {
            (i, j): overlap(len(a & b), len(a), len(b), balance)
            for (i, (_, a)), (j, (_, b)) in combinations(enumerate(clusters), 2)
        }
        i, j = max(overlaps, key=overlaps.get)
        if overlaps[i, j] <= threshold:
            break
        groups, documents = clusters.pop(j)
        clusters[i] = (sorted(clusters[i][0] + groups), clusters[i][1] | documents)
    return [groups for groups, _ in clusters]


def blocks_of(covered, count):
    return LocalBlocks([csr_array(part.astype(np.int32)) for part in np.array_split(covered, count)])


def test_overlap_is_equation_3():
    assert overlap(3, 10, 7, 0.7) == pytest.approx(3 / (0.7 * 7 + 0.3 * 70**0.5))


@pytest.mark.parametrize("summary_entries", [1, 500, SUMMARY_ENTRIES])
@pytest.mark.parametrize("seed", range(18))
def test_equals_merging_one_pair_at_a_time(seed, summary_entries):
    rng = np.random.default_rng(seed)
    covered = rng.random((rng.choice([5, 40, 300]), 16)) < rng.uniform(0, 0.35, 16)
    options = {"balance": (0.7, 1, 0)[seed % 3], "threshold": (0, 0.3)[seed % 2], "fewest": 1 + seed % 4}
    expected = one_pair_at_a_time(covered, **options)
    for count in (1, 7):
        blocks = blocks_of(covered, count)
        assert merge_by_overlap(blocks, **options, summary_entries=summary_entries) == expected


@pytest.mark.parametrize("groups", [0, 1, 3])
def test_covers_that_share_nothing_stay_apart(groups):
    blocks = blocks_of(np.eye(4)[:, :groups], 2)
    assert merge_by_overlap(blocks, balance=0.7, threshold=0, fewest=1) == [[g] for g in range(groups)]
