"""A model's terms, and the counting of texts over them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.boilerplate import without_templates
from mftsc_spark.features.matrices import Floats, document_frequencies
from mftsc_spark.features.vectors import HINT_WEIGHT
from mftsc_spark.text.lexicon import STOP_MARK
from mftsc_spark.text.tokenizer import TermCounts, Tokenizer

UNKNOWN = ""


@dataclass(frozen=True)
class Vocabulary:
    """Column 0 counts the terms that the model does not know."""

    tokenizer: Tokenizer
    terms: tuple[str, ...]
    forms: tuple[str, ...]  # each term's commonest word
    idf: Floats  # 0 for hints and column 0
    templates: csr_array  # (templates, terms) counts, taken off the documents that hold them

    def count(self, texts: pa.Array) -> csr_array:
        return self.tokenizer.tokenize(texts).count_over(self.columns)

    def own(self, counts: csr_array) -> csr_array:
        return without_templates(counts, self.templates, self.is_topical)

    @cached_property
    def is_topical(self) -> NDArray[np.bool_]:
        return topical(self.terms)

    @cached_property
    def is_known(self) -> Floats:
        """1 for the terms that can place a document."""
        return (self.idf > 0).astype(np.float32)

    @cached_property
    def term_weights(self) -> Floats:
        """What one occurrence weighs in a likelihood."""
        weights = np.where(self.is_topical, self.idf > 0, HINT_WEIGHT).astype(np.float32)
        weights[0] = 0
        return weights

    @cached_property
    def columns(self) -> dict[str, int]:
        return Columns((term, column) for column, term in enumerate(self.terms))


class Columns(dict[str, int]):
    def __missing__(self, term: str) -> int:
        return -1 if term[0] == STOP_MARK else 0


def topical(terms: tuple[str, ...]) -> NDArray[np.bool_]:
    return np.array([term != UNKNOWN and term[0] != STOP_MARK for term in terms])


def choose_terms(
    found: TermCounts, frequencies: NDArray, *, fewest_rows: int, most_terms: int, required: list[str]
) -> tuple[tuple[str, ...], csr_array]:
    """The commonest terms and those required, in ascending order, and the counts over them."""
    eligible = np.flatnonzero(frequencies >= fewest_rows).tolist()
    if len(eligible) > most_terms:
        eligible.sort(key=lambda column: (-frequencies[column], found.terms[column]))
    terms = (UNKNOWN, *sorted({*(found.terms[column] for column in eligible[:most_terms]), *required}))
    return terms, recount(found, terms)


def recount(found: TermCounts, terms: tuple[str, ...]) -> csr_array:
    columns = {term: column for column, term in enumerate(terms)}
    targets = np.array([columns.get(term, -(term[0] == STOP_MARK)) for term in found.terms], np.int32)
    kept = np.flatnonzero(targets >= 0).astype(np.int32)
    mapping = csr_array((np.ones(len(kept), np.int32), (kept, targets[kept])), (len(targets), len(terms)))
    return (found.counts @ mapping).tocsc().tocsr()  # sorts each row, in linear time


def inverse_frequencies(counts: csr_array, is_topical: NDArray[np.bool_]) -> Floats:
    frequencies = document_frequencies(counts)
    idf = np.log((counts.shape[0] + 1) / frequencies.clip(1))
    return np.where(is_topical & (frequencies > 0), idf, 0).astype(np.float32)
