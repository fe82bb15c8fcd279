"""From the chunks that each text uses to its counts. SciPy's sparse product takes twice as long."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.compiling import compiled

type Integers = NDArray[np.int32]


def count_targets(uses: csr_array, starts: Integers, targets: Integers, columns: int) -> csr_array:
    """Chunk c counts once in each column of `targets[starts[c] : starts[c + 1]]` that is not -1."""
    is_kept = targets >= 0
    starts, targets = np.r_[0, is_kept.cumsum()][starts], np.append(targets[is_kept], 0)  # one to read ahead
    starts, targets = starts.astype(np.int32), targets.astype(np.int32)
    room = np.diff(starts).take(uses.indices).sum() + 1
    counted = _count(uses.indptr, uses.indices, starts, targets, columns, room)
    return csr_array(counted, (uses.shape[0], columns))


@compiled
def _count(
    firsts: Integers, chunks: Integers, starts: Integers, targets: Integers, columns: int, room: int
) -> tuple[Integers, Integers, Integers]:
    """It writes an entry and then keeps it or not, since a branch would cost more."""
    counts, held = np.empty(room, np.int32), np.empty(room, np.int32)
    rows, tally = np.zeros(len(firsts), np.int32), np.zeros(columns, np.int32)
    for text in range(len(firsts) - 1):
        end = size = rows[text]
        for use in range(firsts[text], firsts[text + 1]):
            start, stop = starts[chunks[use]], starts[chunks[use] + 1]
            held[end] = targets[start]
            for token in range(start + 1, stop):
                held[end + token - start] = targets[token]
            end += stop - start
        for entry in range(rows[text], end):
            held[size] = column = held[entry]
            size += tally[column] == 0
            tally[column] += 1
        for entry in range(rows[text], size):
            counts[entry], tally[held[entry]] = tally[held[entry]], 0
        rows[text + 1] = size
    return counts[: rows[-1]], held[: rows[-1]], rows
