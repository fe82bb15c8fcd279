"""Small operations on sparse (documents, terms) matrices."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float32]
Labels = NDArray[np.intp]


def entry_rows(matrix: csr_array) -> NDArray[np.int32]:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def tallied(rows: NDArray[np.int32], columns: NDArray[np.int32], shape: tuple[int, int]) -> csr_array:
    """How often each pair occurs. Sorting them as single numbers is quicker than SciPy's conversion."""
    bits = shape[1].bit_length()
    kind = np.int32 if shape[0] << bits < 1 << 31 else np.int64
    pairs = rows.astype(kind, copy=False) << bits | columns
    pairs.sort()
    is_edge = np.ones(len(pairs) + 1, bool)
    np.not_equal(pairs[1:], pairs[:-1], out=is_edge[1:-1])
    edges = is_edge.nonzero()[0]
    distinct = pairs.take(edges[:-1])
    starts = distinct.searchsorted(np.arange(shape[0] + 1, dtype=kind) << bits)
    parts = (edges[1:] - edges[:-1], distinct & (1 << bits) - 1, starts)
    return csr_array(tuple(part.astype(np.int32, copy=False) for part in parts), shape)


def with_values(matrix: csr_array, values: NDArray) -> csr_array:
    return csr_array((values.astype(np.float32, copy=False), matrix.indices, matrix.indptr), matrix.shape)


def keep_entries(matrix: csr_array, kept: NDArray[np.bool_]) -> csr_array:
    starts = np.concatenate([[0], np.cumsum(kept, dtype=np.int32)], dtype=np.int32)[matrix.indptr]
    return csr_array((matrix.data[kept], matrix.indices[kept], starts), matrix.shape)


def scale_columns(matrix: csr_array, weights: NDArray) -> csr_array:
    scaled = with_values(matrix, matrix.data * weights[matrix.indices])
    return keep_entries(scaled, scaled.data != 0)


def scale_rows(matrix: csr_array, weights: NDArray) -> csr_array:
    return with_values(matrix, matrix.data * np.repeat(weights, np.diff(matrix.indptr)))


def row_sums(matrix: csr_array, values: NDArray) -> Floats:
    """The sum of `values`, one for each entry, over each row."""
    sums = np.zeros(matrix.shape[0], np.float32)
    filled = matrix.indptr[1:] > matrix.indptr[:-1]
    sums[filled] = np.add.reduceat(values, matrix.indptr[:-1][filled], dtype=np.float32)
    return sums


def unit_rows(matrix: csr_array) -> csr_array:
    return scale_rows(matrix, 1 / np.sqrt(row_sums(matrix, matrix.data**2)).clip(1e-12))


def document_frequencies(matrix: csr_array) -> NDArray[np.intp]:
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def strongest(matrix: csr_array, count: int) -> csr_array:
    """Each row's `count` largest entries, all positive; ties go to the earlier entry."""
    rows = entry_rows(matrix)
    # The bits of a positive float sort as the float does.
    keys = (rows.astype(np.int64) << 32) - matrix.data.astype(np.float32).view(np.int32)
    kept = np.zeros(matrix.nnz, bool)
    kept[np.argsort(keys, kind="stable")] = np.arange(matrix.nnz) - matrix.indptr[rows] < count
    return keep_entries(matrix, kept)


def members(labels: Labels, count: int | None = None) -> csr_array:
    """(clusters, documents), 1 for each member."""
    places = (labels.astype(np.int32), np.arange(len(labels), dtype=np.int32))
    return csr_array((np.ones(len(labels), np.float32), places), (count or labels.max() + 1, len(labels)))


def cluster_sums(matrix: csr_array, labels: Labels, count: int | None = None) -> Floats:
    """(terms, clusters), dense."""
    count = count or labels.max() + 1
    sums = np.zeros((matrix.shape[1], count), np.float32)
    np.add.at(
        sums.reshape(-1), flat_places(matrix, labels, count), matrix.data.astype(np.float32, copy=False)
    )
    return sums


def flat_places(matrix: csr_array, labels: Labels, count: int) -> NDArray[np.intp]:
    """Where each entry falls in a flattened (terms, clusters) array."""
    return matrix.indices * np.intp(count) + np.repeat(labels, np.diff(matrix.indptr))


def renumber(labels: NDArray) -> Labels:
    """Labels from 0, with no gaps."""
    return np.unique(labels, return_inverse=True)[1]


def groups_of(labels: Labels, count: int) -> list[NDArray[np.intp]]:
    """Each label's rows, ascending."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.cumsum(np.bincount(labels, minlength=count))[:-1])


def rows_by_label(labels: Labels) -> list[tuple[int, NDArray[np.intp]]]:
    """Each label that occurs, and its rows."""
    return [(label, (labels == label).nonzero()[0]) for label in set(labels.tolist())]


def slices(bounds: NDArray[np.integer], most: int) -> list[slice]:
    """Runs of rows of about `most` in size, given where each row begins and where the last ends."""
    if bounds[-1] - bounds[0] <= most:
        return [slice(0, len(bounds) - 1)]
    cuts = np.flatnonzero(np.diff((bounds[:-1] - bounds[0]) // most)) + 1
    return [slice(*pair) for pair in pairwise([0, *cuts.tolist(), len(bounds) - 1])]
