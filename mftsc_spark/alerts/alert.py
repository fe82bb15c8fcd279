"""A row of alerts/."""

from datetime import date
from typing import Literal

from mftsc_spark.records import Record


class Quote(Record):
    id: int | str | None  # its row's
    text: str  # masked


class Alert(Record):
    kind: Literal["emerging", "spike"]
    name: str
    terms: list[str]
    cluster_id: int | None  # the topic that has most of its rows
    rows: int
    expected: float  # rows, going by history
    examples: list[Quote]
    days: tuple[date, date] | None = None  # a spike's first and last, with --time; only run.json has them
