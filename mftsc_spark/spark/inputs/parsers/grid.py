"""From the rows of a CSV file or a sheet to named columns."""

from collections.abc import Iterator
from itertools import islice

from mftsc_spark.spark.columns import UNREADABLE
from mftsc_spark.spark.inputs.parsers.header import Header, Row, is_filled
from mftsc_spark.spark.inputs.parsers.reading import Batch, Reading


def batches_under(header: Header, rows: Iterator[Row], reading: Reading) -> Iterator[Batch]:
    """A short row is padded. One with more cells than the header is unreadable: its text may be split."""
    above = [] if reading.first_block else list(islice(rows, header.row))[:-1]
    reading.note(title_rows=sum(map(is_filled, above)))
    reading.findings.shapes = dict.fromkeys(header.names, "")
    width, empty, repeated = len(header.names), 0, 0
    wanted = {name: at for at, name in enumerate(header.names) if reading.wants(name)}
    for batch in reading.batched(rows):
        filled = [row for row in batch if row and (row[0].strip() or is_filled(row))]
        kept = [row for row in filled if row not in header.rows]
        empty, repeated = empty + len(batch) - len(filled), repeated + len(filled) - len(kept)
        reading.note(empty_rows=empty, extra_header_rows=repeated)
        yield {
            **{
                name: [row[at] or None if at < len(row) else None for row in kept]
                for name, at in wanted.items()
            },
            UNREADABLE: [len(row) > width and is_filled(row[width:]) for row in kept],
        }
