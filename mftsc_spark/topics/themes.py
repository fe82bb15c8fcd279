"""The broader themes that topics fall into, and the same ones from fit to fit."""

import numpy as np

from mftsc_spark.clustering.linkage import Gram, Merges, average_linkage, branches, tree_of
from mftsc_spark.matrices import Labels, groups_of
from mftsc_spark.topics.tree import OUTGROWN

APART = 1e6  # more than any mean of affinities, so that it alone decides between topics that had a theme


def find_themes(
    gram: Gram, topics: Labels, had: Labels, merges: Merges | None, *, is_fixed: bool
) -> tuple[Labels, Merges]:
    """Each topic's theme, and the tree of which those are branches: a method's `merges`, if it has any.

    Topics are one theme while they are more alike than chance, or if their documents `had` the same one.
    Unless those are fixed, they start afresh when there are far more to be found.
    """
    earlier = np.array([_commonest(had[rows]) for rows in groups_of(topics, len(gram.sizes))])
    count, kept = min(gram.group_count(), (len(earlier) + 1) // 2), len(np.unique(earlier[earlier >= 0]))
    if merges is None and kept and (is_fixed or OUTGROWN * kept >= count):
        ties = np.where(earlier[:, None] == earlier, APART, -APART) * np.outer(earlier >= 0, earlier >= 0)
        linkage = average_linkage((gram.affinities() + ties) * np.outer(gram.sizes, gram.sizes), gram.sizes)
        count, merges = 1 + int((linkage.costs > 0).sum()), tree_of(linkage.pairs)
    merges = merges or tree_of(gram.by_affinity().pairs)
    return branches(merges, count), merges


def _commonest(labels: Labels) -> int:
    return int(np.bincount(labels + 1, minlength=1).argmax()) - 1
