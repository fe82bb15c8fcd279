"""Files' bytes, from wherever Spark can reach to Python on the executors.

Spark's text source hands over a file of any size byte for byte, decompressed. It cuts the file at a
separator, and joining the cuts gives the file back.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from mftsc_spark.spark.hadoop import without_globbing
from mftsc_spark.spark.inputs.listing import File, shown
from mftsc_spark.spark.inputs.parsers.reading import LONGEST_LINE
from mftsc_spark.spark.inputs.source import union

_BOM = 3  # bytes that Hadoop drops from the start of UTF-8


def cuts_of(spark: SparkSession, files: Sequence[File], separator: bytes, sizes_are_known: bool) -> DataFrame:
    def cuts(is_compressed: bool) -> DataFrame:
        reader = spark.read.option("recursiveFileLookup", True)  # the partitions' columns come from `File`
        if sizes_are_known or not is_compressed:  # Hadoop drops a longer line unsaid: only the size shows it
            reader.option("mapreduce.input.linerecordreader.line.maxlength", LONGEST_LINE)
        paths = [without_globbing(file.uri) for file in files if bool(file.compression) == is_compressed]
        size = F.lit(0).cast("long") if is_compressed else F.col("_metadata.file_size")
        return reader.text(paths, lineSep=separator.decode()).select(
            "_metadata.file_path",
            "_metadata.file_block_start",
            size.alias("size"),
            F.col("value").cast("binary"),
        )

    return union([cuts(each) for each in {bool(file.compression) for file in files}])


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
