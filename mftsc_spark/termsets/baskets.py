"""Baskets as term counts: their items are kept as written."""

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from mftsc_spark.text.tokenizer import TermCounts


def count_items(baskets: pa.Array) -> TermCounts:
    """From lists of binary items. Nulls are skipped, and a byte that is not UTF-8 is spelled as \\xNN."""
    items = baskets.flatten()
    sizes = baskets.value_lengths().fill_null(0).to_numpy()
    rows = np.repeat(np.arange(len(baskets), dtype=np.int32), sizes)[items.is_valid().to_numpy(False)]
    encoded = items.drop_null().dictionary_encode()
    columns: dict[str, int] = {}
    spellings = (item.decode(errors="backslashreplace") for item in encoded.dictionary.to_pylist())
    column_of = np.fromiter((columns.setdefault(item, len(columns)) for item in spellings), np.int32)
    cells = (rows, column_of[encoded.indices.to_numpy()])
    return TermCounts(list(columns), csr_array((np.ones_like(rows), cells), (len(baskets), len(columns))))
