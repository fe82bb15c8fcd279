"""From the chunks that each text uses to its counts. SciPy's sparse product does this in thrice the time."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.compiling import compiled

type Integers = NDArray[np.int32]


def count_targets(uses: csr_array, starts: Integers, targets: Integers, columns: int) -> csr_array:
    """Chunk c counts once in each column of `targets[starts[c] : starts[c + 1]]` that is not -1."""
    is_kept = targets >= 0
    starts, targets = np.r_[0, is_kept.cumsum()][starts].astype(np.int32), np.append(targets[is_kept], 0)
    room = np.diff(starts).take(uses.indices).sum() + 1
    rows, held, counts = (np.zeros(size, np.int32) for size in (len(uses.indptr), room, room))
    _count(
        uses.indptr,
        uses.indices,
        starts,
        targets.astype(np.int32),
        np.zeros(columns, np.int32),
        rows,
        held,
        counts,
    )
    return csr_array((counts[: rows[-1]], held[: rows[-1]], rows), (uses.shape[0], columns))


@compiled
def _count(
    firsts: Integers,
    chunks: Integers,
    starts: Integers,
    targets: Integers,
    tally: Integers,
    rows: Integers,
    held: Integers,
    counts: Integers,
) -> None:
    """Fills the last three, a CSR matrix. It writes, then keeps or not: a branch would cost more."""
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
