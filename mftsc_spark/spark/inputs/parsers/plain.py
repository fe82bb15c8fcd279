"""Plain text: a document or basket on each line, or a document in each file."""

from collections.abc import Iterator

from mftsc_spark.spark.columns import UNREADABLE
from mftsc_spark.spark.inputs.parsers.reading import LONGEST_LINE, Batch, NotText, Reading


def parse_lines(reading: Reading) -> Iterator[Batch]:
    """A blank line is a row, as an empty document or basket."""
    reading.findings.is_by_line = True
    for lines in reading.batched(reading.lines()):
        yield {"text": [line.rstrip("\r\n") for line in lines], UNREADABLE: [False] * len(lines)}


def parse_document(reading: Reading, *, whole_path: bool) -> Iterator[Batch]:
    """One row, with the file's path as `id`."""
    try:  # the rest could not make it any more too_large
        text = "".join(each for each in reading.blocks() if reading.findings.bytes_read <= LONGEST_LINE)
    except NotText:
        text = None
    path = str(reading.file) if whole_path else reading.file.relative
    yield {"id": [path], "text": [text], UNREADABLE: [text is None]}
