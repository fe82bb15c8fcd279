"""A larger corpus of distinct texts, each of which brings a new word, as ids and typos do."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq


def copies(table: pa.Table, times: int, folder: Path) -> Path:
    """Each further copy of a text lacks one of its sentences, and ends in a code that no other row has."""
    if not folder.exists():
        folder.mkdir(parents=True)
        originals, half = table["text"].to_pylist(), len(table) // 2
        for copy in range(times):
            texts = [varied(text, copy, row) for row, text in enumerate(originals)] if copy else originals
            grown = table.drop_columns(["id", "text"]).add_column(0, "text", pa.array(texts))
            grown = grown.add_column(0, "id", pc.binary_join_element_wise(table["id"], str(copy), "-"))
            for part, rows in enumerate((grown[:half], grown[half:])):
                pq.write_table(rows, folder / f"{copy}-{part}.parquet", row_group_size=10_000)
    return folder


def varied(text: str, copy: int, row: int) -> str:
    sentences = text.split(". ")
    dropped = copy % len(sentences) if len(sentences) > 3 else None
    return f"{'. '.join(each for at, each in enumerate(sentences) if at != dropped)} ref{copy}x{row}"
