"""The source for every format that has a parser. The input is parsed once, and the rows are kept on disk."""

import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import AtomicType, StringType

from mftsc_spark.errors import NO_ROWS, UserError
from mftsc_spark.report.record import Layout
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.columns import UNREADABLE
from mftsc_spark.spark.hadoop import FEW_FILES, Hadoop
from mftsc_spark.spark.inputs import source
from mftsc_spark.spark.inputs.column_names import column, loose, suggests_text
from mftsc_spark.spark.inputs.fields import Field
from mftsc_spark.spark.inputs.listing import File
from mftsc_spark.spark.inputs.parsers import reading
from mftsc_spark.spark.inputs.parsers.cells import schema_of, text_at, type_of, widened
from mftsc_spark.spark.inputs.parsers.reading import LONGEST_LINE, Findings, Parser
from mftsc_spark.spark.inputs.scan import FINDINGS, Scan
from mftsc_spark.spark.inputs.transport import cuts_of

DRIVER_BYTES = 8_000_000  # up to here, the driver is done before a Spark job would have started
PIECE_BYTES = 16 << 20  # at least
_PREVIEW_BYTES = 8 << 20
_NEVER_CUT = 1 << 42


class ParsedSource:
    def __init__(self, hadoop: Hadoop, files: list[File], parser: Parser, settings: InputSettings) -> None:
        self.hadoop, self.spark, self.files = hadoop, hadoop.spark, files
        self.scan = Scan(parser, settings, {str(file): file for file in files})
        self.shapes: dict[str, Any] = {}  # of every column met so far
        self.spellings: dict[str, str] = {}
        self.rows: list[dict[str, Any]] = []  # the first
        self.kept: DataFrame | None = None
        self.unpacked: dict[File, int] = {}

        some = files[:: 1 + (len(files) - 1) // FEW_FILES]
        sizes = {file: hadoop.path(file.uri).size() for file in some}
        if some == files and sum(sizes.values()) <= DRIVER_BYTES:  # so it is quick to see what they unpack to
            packed = (file for file in files if file.compression and sizes[file])
            self.unpacked = {file: hadoop.path(file.uri).size(decompress=True) for file in packed}
        sizes |= self.unpacked
        self.total_bytes, seen = sum(sizes.values()) * len(files) // len(some), 0
        for file in dict.fromkeys([*sizes, *files]):
            if self.rows and (
                len(self.rows) >= source.PREVIEW_ROWS or seen > _PREVIEW_BYTES or file not in sizes
            ):
                break
            seen += self._look_at(file).bytes_read
        if not self.rows:
            raise UserError(
                f"The input has no rows that can be read, as in {files[0]}. Check it, and --format."
            )
        self.schema = schema_of(self.shapes)

        # A JSON array may be one line, and old Macs end theirs with a carriage return.
        start = next(self._chunks(max(sizes, key=sizes.__getitem__)), b"")
        self.scan.separator = next((mark for mark in (b"\n", b"\r", b",") if mark in start), b"\n")
        self.piece_bytes = max(
            PIECE_BYTES, 1 + self.total_bytes // self.spark.sparkContext.defaultParallelism
        )
        large = [file for file, size in sizes.items() if size > self.piece_bytes]
        blocks = {file: next(self._chunks(file)).rpartition(b"\n")[0] for file in large}
        is_ascii_like = all(block and b"\0" not in block for block in blocks.values())
        if (
            len(files) <= FEW_FILES
            and is_ascii_like
            and all(self._look_at(file).is_by_line for file in large)
        ):
            self.scan.first_blocks = blocks

    def preview(self, fields: Sequence[Field]) -> dict[Field, list[str]]:
        return {
            each: [text_at(row, each.path)[: source.PREVIEW_LETTERS] for row in self.rows] for each in fields
        }

    def read(self, wanted: source.Wanted) -> source.Table:
        """Parses again if a file turns out otherwise than its start promised, which is rare."""
        names = list(filter(wanted, self.shapes))
        frame, found = self._parse(replace(self.scan, names=names))
        is_faulty = any(each.fault for each in found)
        encodings = {(each.file, each.layout.encoding) for each in found}
        if self.scan.first_blocks and (is_faulty or len(encodings) > len(self.files)):
            self.scan.first_blocks = {}  # a piece may have begun inside quotes
            return self.read(wanted)
        for each in found:
            self._learn(each)
        if is_faulty or names != list(filter(wanted, self.shapes)):
            return self.read(wanted)
        return self._table(frame, names, found)

    def _look_at(self, file: File) -> Findings:
        findings, rows = Findings(file), list[dict[str, Any]]()
        for batch in self.scan.batches(findings, self._chunks(file)):
            names = [self.spellings.setdefault(loose(name), name) for name in batch]
            rows += (dict(zip(names, row, strict=True)) for row in zip(*batch.values(), strict=True))
            if len(rows) >= source.PREVIEW_ROWS or findings.bytes_read > _PREVIEW_BYTES:
                break
        self._learn(findings)
        if findings.fault:
            return self._look_at(file)
        self.rows += [row for row in rows if not row[UNREADABLE]][: source.PREVIEW_ROWS - len(self.rows)]
        return findings

    def _learn(self, findings: Findings) -> None:
        if isinstance(findings.fault, reading.ReadAgain):
            self.scan.faults.setdefault(findings.file, []).append(findings.fault)
        elif findings.fault:
            raise findings.fault
        for name, shape in (dict.fromkeys(findings.file.partition) | findings.shapes).items():
            name = self.spellings.setdefault(loose(name), name)
            self.shapes[name] = widened(self.shapes.get(name), shape)

    def _parse(self, scan: Scan) -> tuple[DataFrame, list[Findings]]:
        is_small = self.total_bytes <= DRIVER_BYTES and len(self.files) <= FEW_FILES
        far = [file for file in self.files if not file.escapes_spark and not is_small]
        frames, found = [], self._parse_on_executors(scan, far) if far else []
        frames += [self.kept] if self.kept else []
        done = {each.file for each in found}  # Spark has nothing to say of an empty file
        if rest := [file for file in self.files if file not in done]:
            if sum(map(self._size, rest)) > LONGEST_LINE:
                file = max(rest, key=self._size)
                unread = UserError(
                    f"Spark cannot read {file} by that name. Start it with a letter, in lower case."
                )
                raise unread if file.escapes_spark else reading.line_too_long(file)
            batches = (each for file in rest for each in scan.cells(Findings(file), self._chunks(file)))
            table = pa.Table.from_batches(batches).combine_chunks()
            frames.append(source.frame_of_table(self.spark, table))
            found += map(pickle.loads, table[FINDINGS].drop_null().to_pylist())
        return source.union(frames), sorted(found, key=lambda each: each.file.uri)

    def _parse_on_executors(self, scan: Scan, files: list[File]) -> list[Findings]:
        if self.kept:
            self.kept.unpersist()
        size = self.piece_bytes if scan.first_blocks else _NEVER_CUT
        conf = {f"spark.sql.files.{key}": size for key in ("maxPartitionBytes", "openCostInBytes")}
        with source.configured(self.spark, conf | {"spark.sql.inMemoryColumnarStorage.compressed": False}):
            cuts = source.in_few_tasks(
                cuts_of(self.spark, files, scan.separator, bool(self.unpacked)), len(files), self.total_bytes
            )
            self.kept = cuts.mapInArrow(scan.cells_of_cuts, from_arrow_schema(scan.schema))
            self.kept.unpersist().persist(StorageLevel.DISK_ONLY)  # not what these paths held before
            rows = self.kept.select(FINDINGS).dropna().collect()
        found: list[Findings] = [pickle.loads(row[0]) for row in rows]
        missing = Counter({each.file: self.unpacked.get(each.file, each.size) for each in found})
        for each in found:
            missing[each.file] -= _NEVER_CUT if each.fault else each.bytes_read
        if lost := [file for file, size in missing.items() if size > LONGEST_LINE // 2]:
            raise reading.line_too_long(lost[0])
        return found

    def _table(self, cells: DataFrame, names: list[str], found: list[Findings]) -> source.Table:
        if not (filled := [each for each in found if each.rows]):
            raise UserError(NO_ROWS)
        frame = cells.where(F.col(FINDINGS).isNull()).drop(FINDINGS)
        typed = {
            name: column(name).cast(kind)
            if isinstance(kind, AtomicType)
            else F.from_json(column(name), kind.json())
            for name in names
            if (kind := type_of(self.shapes[name])) != StringType()
        }
        shapes: dict[File, Any] = {}
        for each in filled:
            # A lone JSON object may leave out an empty text, so long as it does not call it something else.
            if not (each.is_json and each.rows == 1) or any(map(suggests_text, each.shapes)):
                shapes[each.file] = widened(shapes.get(each.file), each.shapes)
        return source.Table(
            frame.withColumns(typed),
            {file: schema_of(shape) for file, shape in shapes.items()},
            Layout.of_all([each.layout for each in filled]),
            {str(each.layout.encoding): each.word for each in reversed(found) if each.word},
            sorted(set(self.files) - {each.file for each in filled}, key=str),
            source.spread_to(
                self.spark, sum(each.bytes_read for each in found), max(e.bytes_read for e in found)
            ),
        )

    def _size(self, file: File) -> int:
        return self.unpacked.get(file) or self.hadoop.path(file.uri).size()

    def _chunks(self, file: File) -> Iterator[bytes]:
        is_packed = bool(file.compression and self._size(file))
        return self.hadoop.path(file.uri).chunks(reading.BLOCK_BYTES, decompress=is_packed)
