"""How well clusters match known classes."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array

from mftsc_spark.records import Record


class Scores(Record):
    f_measure: float  # class-weighted, of each class's best match
    nmi: float  # over the arithmetic mean of the entropies
    ari: float
    purity: float


def contingency(classes: ArrayLike, clusters: ArrayLike, counts: ArrayLike | None = None) -> coo_array:
    """(classes, clusters) document counts, each axis in ascending order of its values."""
    rows, columns = (np.unique(values, return_inverse=True)[1] for values in (classes, clusters))
    table = coo_array((np.ones(len(rows), np.int64) if counts is None else counts, (rows, columns)))
    table.sum_duplicates()
    return table


def scores(table: coo_array) -> Scores:
    cells = table.data.astype(float)
    total, classes, clusters = cells.sum(), table.sum(axis=1).astype(float), table.sum(axis=0).astype(float)
    best_f, largest = np.zeros(len(classes)), np.zeros(len(clusters))
    np.maximum.at(best_f, table.row, 2 * cells / (classes[table.row] + clusters[table.col]))
    np.maximum.at(largest, table.col, cells)

    joint, by_class, by_cluster = (-(x / total) @ np.log(x / total) for x in (cells, classes, clusters))
    entropy = (by_class + by_cluster) / 2

    together, same_class, same_cluster = (x @ (x - 1) / 2 for x in (cells, classes, clusters))
    chance = same_class * same_cluster / max(total * (total - 1) / 2, 1)
    most = (same_class + same_cluster) / 2
    return Scores(
        f_measure=classes @ best_f / total,
        nmi=max(by_class + by_cluster - joint, 0) / entropy if entropy > 0 else 1,
        ari=(together - chance) / (most - chance) if most > chance else 1,
        purity=largest.sum() / total,
    )
