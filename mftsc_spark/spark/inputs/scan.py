"""One pass of a parser over files, on the driver or the executors."""

import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from mftsc_spark.errors import UserError
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.batches import pooled
from mftsc_spark.spark.columns import UNREADABLE
from mftsc_spark.spark.inputs.column_names import loose
from mftsc_spark.spark.inputs.listing import File
from mftsc_spark.spark.inputs.parsers.cells import as_cells, shape_with
from mftsc_spark.spark.inputs.parsers.reading import Batch, Findings, Parser, Reading, stream_of
from mftsc_spark.spark.inputs.transport import pieces_of

FINDINGS = "_mftsc_findings"  # a last row for each piece of a file holds these, pickled, and no cells


@dataclass
class Scan:
    parser: Parser
    settings: InputSettings
    files: Mapping[str, File]  # by path
    separator: bytes
    names: Sequence[str] | None = None  # of the columns to give; None for all
    faults: dict[File, list[UserError]] = field(default_factory=dict)  # of the readings tried so far
    first_blocks: Mapping[File, bytes] = field(default_factory=dict)  # of the files that are cut into pieces

    @property
    def schema(self) -> pa.Schema:
        cells = ((name, pa.string()) for name in self.names or ())
        return pa.schema([*cells, (UNREADABLE, pa.bool_()), (FINDINGS, pa.binary())])

    def batches(self, findings: Findings, chunks: Iterator[bytes], start: int = 0) -> Iterator[Batch]:
        """A fault goes into the findings: Spark would retry an exception, and wrap it in a trace."""
        file, wanted = findings.file, set(map(loose, self.names or ()))
        reading = Reading(
            findings,
            stream_of(chunks),
            self.settings,
            wants=lambda name: name != UNREADABLE and (self.names is None or loose(name) in wanted),
            faults=self.faults.get(file, ()),
            first_block=self.first_blocks[file] if start else None,
        )
        try:
            for batch in self.parser(reading):
                rows = len(batch[UNREADABLE])
                findings.rows += rows
                batch = {key: [value] * rows for key, value in file.partition.items()} | batch
                for name in filter(reading.wants, batch):
                    findings.shapes[name] = shape_with(findings.shapes.get(name), batch[name])
                yield batch
        except UserError as fault:
            findings.fault = fault

    def cells(self, findings: Findings, chunks: Iterator[bytes], start: int = 0) -> Iterator[pa.RecordBatch]:
        schema, names = self.schema, list(map(loose, self.names or ()))
        for batch in self.batches(findings, chunks, start):
            values, unreadable = {loose(name): each for name, each in batch.items()}, batch[UNREADABLE]
            nulls = [None] * len(unreadable)
            cells = [as_cells(values.get(name, nulls), unreadable) for name in names]
            yield pa.record_batch([*cells, unreadable, nulls], schema=schema)
        yield pa.record_batch([*[[None]] * len(names), [False], [pickle.dumps(findings)]], schema=schema)

    def cells_of_cuts(self, cuts: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return pooled(
            cells
            for path, start, size, chunks in pieces_of(cuts, self.separator)
            for cells in self.cells(Findings(self.files[path], size), chunks, start)
        )
