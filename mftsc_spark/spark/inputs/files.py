"""A set of input files: as bytes on the driver when it is small, else as a lazy frame."""

import io
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, reduce
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import Column, DataFrame, DataFrameReader, Row, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from mftsc_spark.errors import UserError
from mftsc_spark.spark.hadoop import FEW_FILES, Hadoop, without_globbing
from mftsc_spark.spark.inputs.failures import corrupt, could_be_the_file
from mftsc_spark.spark.inputs.listing import DECOMPRESSORS, File

LINE = "_mftsc_line"
SMALL_BYTES = 100_000_000  # text input up to here, once decompressed, is parsed on the driver
SMALL_FILES = 50_000
SMALL_LINES = 3_000_000  # a spreadsheet holds a million rows
HEAD_BYTES = 1 << 20  # holds a whole bzip2 block
_CALL_BYTES = 8 << 20  # beyond this, a Spark job moves bytes faster than calls into the JVM
_TASK_BYTES = 64 << 20


class Files:
    """The files to read, among those that were `listed`."""

    def __init__(self, hadoop: Hadoop, chosen: Sequence[File], listed: Sequence[File]) -> None:
        self.hadoop, self.spark, self.chosen, self.listed = hadoop, hadoop.spark, list(chosen), listed

    def __iter__(self) -> Iterator[File]:
        return iter(self.chosen)

    def __len__(self) -> int:
        return len(self.chosen)

    def only(self, chosen: Sequence[File]) -> "Files":
        return Files(self.hadoop, chosen, self.listed)

    def head(self, file: File) -> bytes:
        """The file's start, not ending within a UTF-8 character."""
        start = _decompress(file, self.hadoop.path(file.uri).read(0, HEAD_BYTES), HEAD_BYTES // 2)
        return start.rstrip(bytes(range(0x80, 0x100)))

    @cached_property
    def sizes(self) -> dict[File, int]:
        known: dict[str, int] = dict(self._collect("length")) if len(self) > FEW_FILES else {}
        return {
            file: known[file.uri] if file.uri in known else self.hadoop.path(file.uri).size() for file in self
        }

    def contents(self) -> dict[File, bytes] | None:
        """Every file, decompressed; None for input too large for the driver."""
        if len(self) > SMALL_FILES:
            return None
        least = sum(size * (2 if file.compression else 1) for file, size in self.sizes.items())
        if least > SMALL_BYTES:
            return None
        known: dict[str, bytes] = (
            dict(self._collect("content")) if len(self) > FEW_FILES or least > _CALL_BYTES else {}
        )
        contents, room, lines = {}, SMALL_BYTES, 0
        for file, size in self.sizes.items():
            stored = (
                bytes(known.pop(file.uri)) if file.uri in known else self.hadoop.path(file.uri).read(0, size)
            )
            contents[file] = _decompress(file, stored, room + 1)
            room -= len(contents[file])
            lines += contents[file].count(b"\n")
            if room < 0 or lines > SMALL_LINES:
                return None
        return contents

    def _collect(self, column: str) -> list[Row]:
        """The URI and a column of Spark's binaryFile source, for the files that it does not skip."""
        visible = self.only([file for file in self if not file.hidden])
        if not visible:
            return []
        frame = visible.load("binaryFile", partitioned=False)
        return frame.select("path", column).coalesce(self.cores).collect()

    @cached_property
    def cores(self) -> int:
        return self.spark.sparkContext.defaultParallelism

    def load(self, source: str, schema: Any = None, *, partitioned: bool = True, **options: Any) -> DataFrame:
        """Exactly these files as a lazy frame. Left alone, Spark skips subfolders beside partitions."""
        layouts = defaultdict(list)
        for file in self:
            if file.hidden:
                raise UserError(f"Spark skips {file}, as its name starts with '_' or '.'. Rename it.")
            if source != "binaryFile" and file.compression and not file.name.endswith(file.compression):
                raise UserError(
                    f"Spark would not decompress {file}. Rename it to end in .{file.compression}."
                )
            keys = tuple(file.partition) if partitioned else ()
            above = re.sub(r"/[^/]*=.*", "", f"/{file.relative}")
            layouts[file.folder + above if keys else None, keys].append(file)
        frames = []
        for (base, _), files in layouts.items():
            reader = self.spark.read.format(source).options(**options)
            reader = reader.option("basePath", base) if base else reader.option("recursiveFileLookup", True)
            frames.append(self._load(reader.schema(schema) if schema else reader, self._paths(files, base)))
        return union(frames)

    def infer(self, source: str, **options: Any) -> DataFrame:
        """`load` for a source that reads files to learn its schema, but may not say which one failed."""
        try:
            return self.load(source, **options)
        except (Py4JJavaError, PySparkException) as error:
            if isinstance(error, AnalysisException) or not could_be_the_file(error):
                raise
            if len(self) == 1:
                raise corrupt(str(self.chosen[0]), error) from error
            for half in (self.chosen[: len(self) // 2], self.chosen[len(self) // 2 :]):
                self.only(half).infer(source, **options)
            raise

    def lines(self) -> DataFrame:
        """LINE, and the partitions' columns as strings, which they are on the driver too."""
        names = [LINE, *self.partition_keys]
        return self.load("text", strings(names))

    @cached_property
    def partition_keys(self) -> list[str]:
        return list(dict.fromkeys(key for file in self for key in file.partition))

    def _paths(self, files: list[File], base: str | None) -> list[str]:
        """A folder stands for its files where that means the same, since Spark lists it much faster."""
        wanted = set(files)
        partial = {file.folder for file in self.listed if file.named or not (file.hidden or file in wanted)}
        if base:
            nested = ("=" not in part for file in files for part in file.relative.split("/")[:-1])
            partial |= {files[0].folder} if any(nested) else set()
        paths = dict.fromkeys(file.uri if file.folder in partial else file.folder for file in files)
        return list(map(without_globbing, paths))

    def _load(self, reader: DataFrameReader, paths: list[str]) -> DataFrame:
        # By default Spark starts a task for each path that it lists.
        with setting(self.spark, "spark.sql.sources.parallelPartitionDiscovery.parallelism", 4 * self.cores):
            return reader.load(paths)

    def balance(self, frame: DataFrame, pieces: int | None) -> tuple[DataFrame, int | None]:
        """The frame in fewer tasks if its files are tiny, and how far to spread it if one is too large.

        `pieces` is how many tasks can share the largest file; None for any number.
        """
        sizes, total = self.some_sizes.values(), self._estimated_bytes
        pieces = 1 if any(file.compression == "gz" for file in self.some_sizes) else pieces
        tasks = max(self.cores, total // _TASK_BYTES)
        if len(self) > FEW_FILES:
            return frame.coalesce(max(2 * tasks, len(self) // 5000)), None
        uneven = pieces is not None and max(sizes) / pieces > max(1.4 * total / self.cores, 4 << 20)
        return frame, tasks if uneven else None

    @property
    def many_and_small(self) -> bool:
        return len(self) > 1000 and self._estimated_bytes < SMALL_BYTES

    @property
    def _estimated_bytes(self) -> int:
        return sum(self.some_sizes.values()) * len(self) // len(self.some_sizes)

    @cached_property
    def some_sizes(self) -> dict[File, int]:
        """Of all the files if they are few, else of an even sample."""
        return {
            file: self.hadoop.path(file.uri).size()
            for file in self.chosen[:: 1 + (len(self) - 1) // FEW_FILES]
        }


@contextmanager
def setting(spark: SparkSession, key: str, value: object) -> Iterator[None]:
    before = spark.conf.get(key)
    spark.conf.set(key, str(value))
    try:
        yield
    finally:
        spark.conf.set(key, str(before))


def is_invalid_utf8(text: Column) -> Column:
    return F.format_string("%s", text) != text  # formatting decodes, which alters nothing else


def strings(names: Iterable[str]) -> StructType:
    return StructType([StructField(name, StringType()) for name in names])


def union(frames: Sequence[DataFrame]) -> DataFrame:
    return reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), frames)


def _decompress(file: File, stored: bytes, limit: int) -> bytes:
    if not file.compression:
        return stored[:limit]
    try:
        with DECOMPRESSORS[file.compression](io.BytesIO(stored)) as stream:
            return bytes(stream.read(limit))
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{file} is corrupt or cut short ({error}). Replace it.") from error
