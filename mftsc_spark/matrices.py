"""Small operations on sparse (documents, terms) matrices."""

from collections.abc import Iterator
from copy import copy

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

type Floats = NDArray[np.float32]
type Labels = NDArray[np.intp]


def entry_rows(matrix: csr_array) -> NDArray[np.int32]:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def with_values(matrix: csr_array, values: NDArray) -> csr_array:
    changed = copy(matrix)  # shares the arrays, and spares the constructor's checks
    changed.data = values.astype(np.float32, copy=False)
    return changed


def binary(matrix: csr_array) -> csr_array:
    return with_values(matrix, np.ones(matrix.nnz))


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


def inverse_frequencies(matrix: csr_array) -> Floats:
    """Each term's idf; 0 for one that no document has."""
    held_by = document_frequencies(matrix)
    return np.where(held_by > 0, np.log((matrix.shape[0] + 1) / held_by.clip(1)), 0).astype(np.float32)


def used_columns(matrix: csr_array) -> tuple[NDArray[np.intp], csr_array]:
    """The columns that have an entry, and the matrix over only those."""
    is_used = np.zeros(matrix.shape[1], bool)
    is_used[matrix.indices] = True
    columns, places = np.flatnonzero(is_used), np.empty(matrix.shape[1], np.int32)
    places[columns] = np.arange(len(columns))
    entries = (matrix.data.astype(np.float32, copy=False), places.take(matrix.indices), matrix.indptr)
    return columns, csr_array(entries, (matrix.shape[0], len(columns)))


def strongest(matrix: csr_array, count: int | NDArray[np.integer]) -> csr_array:
    """Each row's `count` largest entries, all positive; ties go to the earlier entry."""
    rows = entry_rows(matrix)
    # The bits of a positive float sort as the float does.
    keys = (rows.astype(np.int64) << 32) - matrix.data.astype(np.float32).view(np.int32)
    kept = np.zeros(matrix.nnz, bool)
    kept[np.argsort(keys, kind="stable")] = (
        np.arange(matrix.nnz) - matrix.indptr[rows] < np.broadcast_to(count, matrix.shape[0])[rows]
    )
    return keep_entries(matrix, kept)


def label_count(labels: NDArray[np.integer]) -> int:
    return int(labels.max()) + 1


def ones_at(columns: NDArray[np.int32], starts: NDArray[np.int32], width: int) -> csr_array:
    """Row r has a whole 1 for each of `columns[starts[r] : starts[r + 1]]`."""
    return csr_array((np.ones(len(columns), np.int32), columns, starts), (len(starts) - 1, width))


def membership(labels: Labels, count: int) -> csr_array:
    """(members, clusters), a whole 1 at each member's cluster."""
    return ones_at(labels.astype(np.int32), np.arange(len(labels) + 1, dtype=np.int32), count)


def members(labels: Labels, count: int | None = None) -> csr_array:
    """(clusters, members), for summing vectors."""
    by_cluster = membership(labels, label_count(labels) if count is None else count).T.tocsr()
    return with_values(by_cluster, by_cluster.data)


def column_bits(matrix: csr_array) -> NDArray[np.uint64]:
    """(rows / 64, columns): a bit for each entry that is not zero."""
    rows, columns = matrix.nonzero()
    words = np.zeros((-(-matrix.shape[0] // 64), matrix.shape[1]), "<u8")
    places = (rows >> 6).astype(np.intp) * matrix.shape[1] + columns
    np.bitwise_or.at(words.reshape(-1), places, np.uint64(1) << (rows & 63).astype(np.uint64))
    return words


def cluster_sums(matrix: csr_array, labels: Labels, count: int | None = None) -> Floats:
    """(terms, clusters), dense."""
    count = count or label_count(labels)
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


def places_in(ordered: NDArray[np.integer], wanted: NDArray[np.integer]) -> Labels:
    """-1 for one that is not there."""
    places = ordered.searchsorted(wanted)
    return np.where(np.append(ordered, -1)[places] == wanted, places, -1)


def groups_of(labels: Labels, count: int) -> list[NDArray[np.intp]]:
    """The rows of each of `count` labels, ascending."""
    return np.split(labels.argsort(kind="stable"), np.bincount(labels, minlength=count).cumsum()[:-1])


def batches(costs: NDArray[np.integer], limit: int) -> Iterator[slice]:
    """Consecutive slices that each cost at most `limit`, or hold one element."""
    totals = np.cumsum(costs)
    start = 0
    while start < len(costs):
        stop = max(start + 1, int(totals.searchsorted(totals[start] - costs[start] + limit, "right")))
        yield slice(start, stop)
        start = stop
