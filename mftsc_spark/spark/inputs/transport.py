"""Files' bytes, from wherever Spark can reach to Python.

Spark's text source hands a file of any size to the executors byte for byte, decompressed. It cuts the file
at a separator, and joining the cuts gives the file back. The driver reads through Hadoop.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from itertools import groupby
from operator import itemgetter

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from mftsc_spark.spark.globs import without_globbing
from mftsc_spark.spark.hadoop import FEW_FILES, Hadoop
from mftsc_spark.spark.inputs.listing import File, shown
from mftsc_spark.spark.inputs.parsers.reading import BLOCK_BYTES, LONGEST_LINE, Findings, line_too_long
from mftsc_spark.spark.inputs.source import in_few_tasks, union

DRIVER_BYTES = 8_000_000  # up to here, the driver is done before a Spark job would have started
PIECE_BYTES = 16 << 20  # at least
_BOM = 3  # bytes that Hadoop drops from the start of UTF-8


class Transport:
    def __init__(self, hadoop: Hadoop, files: list[File]) -> None:
        self.hadoop, self.files, self.are_few = hadoop, files, len(files) <= FEW_FILES
        some = files[:: 1 + (len(files) - 1) // FEW_FILES]
        self.sizes = {file: hadoop.path(file.uri).size() for file in some}  # of all, if they are few
        self.are_measured = self.are_few and sum(self.sizes.values()) <= DRIVER_BYTES
        for file in filter(self._is_packed, files) if self.are_measured else ():
            self.sizes[file] = hadoop.path(file.uri).size(decompress=True)
        self.total_bytes = sum(self.sizes.values()) * len(files) // len(some)
        self.piece_bytes = max(
            PIECE_BYTES, 1 + self.total_bytes // hadoop.spark.sparkContext.defaultParallelism
        )
        self.separator = self._frequent_mark() if self.for_executors() else b"\n"

    def size(self, file: File) -> int:
        return self.sizes[file] if file in self.sizes else self.hadoop.path(file.uri).size()

    def opened(self, file: File) -> AbstractContextManager[Iterator[bytes]]:
        """Left to the garbage collector, a half-read file could be closed inside another call to the JVM."""
        return closing(self.hadoop.path(file.uri).chunks(BLOCK_BYTES, decompress=self._is_packed(file)))

    def for_executors(self) -> list[File]:
        is_small = self.are_few and self.total_bytes <= DRIVER_BYTES
        return [] if is_small else [file for file in self.files if not file.escapes_spark]

    def first_blocks(self) -> dict[File, bytes]:
        """Of the files that are larger than a piece, if they can all be cut at a line break."""
        large = (file for file, size in self.sizes.items() if size > self.piece_bytes and self.are_few)
        blocks = {file: self._start(file).rpartition(b"\n")[0] for file in large}
        return blocks if all(block and b"\0" not in block for block in blocks.values()) else {}

    def cuts(self, files: Sequence[File]) -> DataFrame:
        frames = []
        for is_packed in {bool(file.compression) for file in files}:
            reader = self.hadoop.spark.read.option("recursiveFileLookup", True)  # `File` knows the partitions
            if self.are_measured or not is_packed:  # Hadoop drops a longer line, which only the size shows
                reader.option("mapreduce.input.linerecordreader.line.maxlength", LONGEST_LINE)
            paths = [without_globbing(file.uri) for file in files if bool(file.compression) == is_packed]
            size = F.lit(0).cast("long") if is_packed else F.col("_metadata.file_size")
            piece = "_metadata.file_path", "_metadata.file_block_start", size.alias("size")
            cuts = reader.text(paths, lineSep=self.separator.decode())
            frames.append(cuts.select(*piece, F.col("value").cast("binary")))
        return in_few_tasks(union(frames), len(files), self.total_bytes)

    def require_every_byte(self, found: Sequence[Findings]) -> None:
        missing = Counter(self.sizes if self.are_measured else {each.file: each.size for each in found})
        for each in found:
            missing[each.file] -= each.bytes_read
        for each in found:
            if missing[each.file] > LONGEST_LINE // 2:
                raise line_too_long(each.file)

    def _frequent_mark(self) -> bytes:
        """A JSON array may be one line, and old Macs end theirs with a carriage return."""
        start = self._start(max(self.sizes, key=self.size))
        frequent = (mark for mark in (b"\n", b"\r", b",") if mark in start and len(start) == BLOCK_BYTES)
        return next(frequent, b"\n")

    def _start(self, file: File) -> bytes:
        with self.opened(file) as chunks:
            return next(chunks, b"")

    def _is_packed(self, file: File) -> bool:
        return bool(file.compression and self.size(file))


def pieces_of(
    cuts: Iterable[pa.RecordBatch], separator: bytes
) -> Iterator[tuple[str, int, int, Iterator[bytes]]]:
    """Each piece's path and start, its file's size (0 if that is compressed), and its bytes."""
    runs = (run for batch in cuts if len(batch) for run in _joined(batch, separator))
    for (path, start, size), parts in groupby(runs, itemgetter(0)):
        yield shown(path), start, size, _unended(map(itemgetter(1), parts), size)


def _joined(batch: pa.RecordBatch, separator: bytes) -> Iterator[tuple[tuple[str, int, int], bytes]]:
    *piece, cuts = batch.columns
    changes = pc.or_(*(pc.not_equal(each[1:], each[:-1]) for each in piece[:2]))
    starts = [0, *(at + 1 for at in pc.indices_nonzero(changes).to_pylist())]
    runs = pc.binary_join(
        pa.ListArray.from_arrays([*starts, len(batch)], cuts), pa.scalar(separator, cuts.type)
    )
    keys = zip(*(each.take(starts).to_pylist() for each in piece), strict=True)
    return zip(keys, (run.as_py() + separator for run in runs), strict=True)


def _unended(chunks: Iterator[bytes], size: int) -> Iterator[bytes]:
    """Without the last separator, where the file had none: its size tells, and JSON ends in no comma."""
    last, left = next(chunks), size
    for chunk in chunks:
        yield last
        last, left = chunk, left - len(last)
    is_added = left - len(last) in (-1, _BOM - 1) if size else last.endswith(b",")
    yield last[:-1] if is_added else last
