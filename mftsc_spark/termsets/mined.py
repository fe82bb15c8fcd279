"""What mining a corpus gives."""

from dataclasses import dataclass

from scipy.sparse import csr_array

from mftsc_spark.records import Record
from mftsc_spark.termsets.blocks import Blocks
from mftsc_spark.termsets.term_sets import TermSets


class MiningRecord(Record):
    miner: str
    miner_reason: str
    support_given: bool
    support_asked: int | float
    support_used: float
    support_moved: str | None
    threshold: int
    max_threshold: int
    rows: int
    frequent_terms: int
    term_sets: int
    languages: list[str] | None = None


@dataclass(frozen=True)
class Mined:
    terms: list[str]  # the frequent terms within max_support, ascending
    blocks: Blocks[csr_array]  # int32 counts of those terms, a row for each document
    term_sets: TermSets
