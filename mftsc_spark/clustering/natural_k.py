"""How many clusters to make, when the user does not say."""

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.clustering.linkage import Gram
from mftsc_spark.features.matrices import Labels, renumber

# A larger corpus affords finer topics, so there it takes more affinity to be one topic: this share of the
# usual affinity to a nearest neighbour, for each factor of e by which it is larger than a small one.
FINENESS, SMALL_CORPUS = 0.05, 1000
# Duplicates are a topic of their own when they are this much of a fine cluster, and this much of everything.
MOSTLY_DUPLICATES, MANY_DUPLICATES = 0.8, 0.05


def natural_k(tfidf: csr_array, fine: Labels, distinct: int) -> int:
    """How many groups of fine clusters are hardly more alike than chance.

    The rows after `distinct` are duplicates. Beside them all else would look alike, so they count apart.
    """
    gram = Gram.of(tfidf[:distinct], renumber(fine[:distinct]))
    closest = (gram.affinities() - 2 * np.eye(len(gram.sizes))).max(axis=1)
    bar = FINENESS * max(0, np.log(distinct / SMALL_CORPUS)) * np.median(closest).clip(0)
    duplicates = np.bincount(fine[distinct:], minlength=fine.max() + 1)
    floods = duplicates > np.maximum(MOSTLY_DUPLICATES * np.bincount(fine), MANY_DUPLICATES * len(fine))
    return 1 + int((-gram.by_affinity().costs < bar).sum()) + int(floods.sum())
