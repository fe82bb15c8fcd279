"""One clustering from several: average linkage on how often they put two documents together."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import hstack

from mftsc_spark.clustering.linkage import average_linkage
from mftsc_spark.clustering.pilot import MOST_FINE, nearest
from mftsc_spark.features.points import Points
from mftsc_spark.matrices import Labels, cluster_sums, members, unit_rows

# Linkage on every document would be slow, so it starts from this many groups for each cluster, and more.
GROUPS_PER_CLUSTER, MORE_GROUPS = 6, 40


def consensus(clusterings: Sequence[Labels], weights: Sequence[float], k: int, seed: int) -> Labels:
    """The dot product of two rows of `memberships` is the documents' weighted co-association."""
    parts = [
        members(each).T * np.float32(weight**0.5) for each, weight in zip(clusterings, weights, strict=True)
    ]
    memberships = unit_rows(hstack(parts, format="csr"))
    count = min(GROUPS_PER_CLUSTER * k + MORE_GROUPS, k + MOST_FINE)
    seeds = memberships[np.random.default_rng(seed).permutation(memberships.shape[0])[:count]]
    groups = nearest(Points.of_words(memberships), Points.of_words(seeds))
    sums = cluster_sums(memberships, groups)
    return average_linkage((sums.T @ sums).astype(float), np.bincount(groups).astype(float)).cut(k)[groups]
