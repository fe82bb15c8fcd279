"""What one run hands the next so that it can tell what is new: term_counts/ in its folder."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mftsc_spark.alerts.alert import Alert
from mftsc_spark.alerts.announcement import announced
from mftsc_spark.alerts.emerging import emerging_in
from mftsc_spark.alerts.evidence import Evidence, seed_cells
from mftsc_spark.alerts.hashing import Cells, Words
from mftsc_spark.alerts.issue import Issue, still_open
from mftsc_spark.alerts.night import Night
from mftsc_spark.alerts.sketch import Sketch
from mftsc_spark.alerts.surprise import CellComparison, Reals
from mftsc_spark.features.sample import Sample
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.tree import TopicTree

MOST_ALERTS = 50
type Fetch = Callable[[Cells], Sample]  # the new rows that hold one of these cells, and some others


@dataclass(frozen=True)
class Lookout:
    history: Sketch
    issues: list[Issue]

    @classmethod
    def none(cls) -> Self:
        return cls(Sketch.none(), [])

    @classmethod
    def parse(cls, data: bytes) -> Self:
        table = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True).read()
        described = json.loads(table.schema.metadata[b"mftsc"])
        history = Sketch.at(table["cell"].to_numpy(), table["rows"].to_numpy(), described["rows"])
        return cls(history, [Issue(**each) for each in described["issues"]])

    @property
    def data(self) -> bytes:
        counts, sink = self.history.counts, pa.BufferOutputStream()
        described = {"rows": self.history.rows, "issues": [each.as_json() for each in self.issues]}
        columns = {"cell": counts.indices.astype(np.int32), "rows": counts.data.astype(np.float32)}
        pq.write_table(
            pa.table(columns, metadata={"mftsc": json.dumps(described)}),
            sink,
            use_dictionary=["rows"],
            column_encoding={"cell": "DELTA_BINARY_PACKED"},
            write_page_checksum=True,
        )
        return sink.getvalue().to_pybytes()

    def after(
        self,
        night: Night,
        fetch: Fetch,
        predictor: Predictor,
        tree: TopicTree,
        usual: Reals,
        *,
        fewest_rows: int,
        quotes: bool,
        earlier: Predictor | None = None,
    ) -> tuple[Self, list[Alert]]:
        """`usual` has each subtopic's rows before tonight, to any scale.

        Where the model has learned from these rows, only the `earlier` one can tell how torn they are.
        """
        # The input's own older rows are the better history, unless most of them are missing tonight.
        is_replaced = 2 * night.older.rows >= self.history.rows
        history = night.older if is_replaced else self.history
        if not night.new.rows:
            return replace(self, history=history), []
        later = type(self)(history.followed_by(night.new), still_open(self.issues, night.new))
        comparison = CellComparison(night.new, history, fewest_rows)
        if not len(cells := seed_cells(comparison)):
            return later, []

        sample = fetch(cells)
        tokenized = predictor.vocabulary.tokenizer.tokenize(sample.documents.texts)
        _, found = predictor.read_tokens(tokenized, sample.documents.vectors)
        margins = (earlier.read(sample.documents)[1] if earlier else found).classes.margin
        words = Words.of(tokenized, found.is_outlandish)
        evidence = Evidence(comparison, cells, sample, words, found, margins, tree, night, usual)
        if not (emerging := emerging_in(evidence, self.issues)[:MOST_ALERTS]):
            return later, []
        later = replace(later, issues=[*later.issues, *(each.issue for each in emerging)])
        return later, announced(emerging, evidence, predictor, quotes)
