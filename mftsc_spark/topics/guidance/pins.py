"""Rows whose topic people have fixed: the examples themselves, and the holders of a term set."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from mftsc_spark.errors import UserError
from mftsc_spark.matrices import Labels
from mftsc_spark.termsets.grouping import containing
from mftsc_spark.text.privacy import redacted, with_marks
from mftsc_spark.text.tokenizer import TokenizedTexts, Tokenizer
from mftsc_spark.topics.guidance.checks import contradiction
from mftsc_spark.topics.guidance.edits import Guidance, Statement, at

SHOWN_LETTERS = 40


class _Columns(dict[str, int]):
    """Column 0 counts every other term."""

    def __missing__(self, term: str) -> int:
        return 0


@dataclass(frozen=True)
class Pins:
    """They have terms of their own, since a model may lack their words. Topics are places in `taught_ids`."""

    columns: _Columns
    examples: dict[bytes, int]  # by bag of terms
    sets: csr_array  # longest first
    topics_of_sets: Labels

    @classmethod
    def of(cls, guidance: Guidance, tokenizer: Tokenizer) -> Self:
        numbers = {key: number for number, key in enumerate(guidance.taught_ids)}
        # A row may have what was masked, or the placeholder.
        examples = [
            (each, text) for each in guidance.examples for text in (with_marks(each.value), each.value)
        ]
        tokenized = tokenizer.tokenize(pa.array([text for _, text in examples], pa.string()))
        pinned = [(each, terms) for each in guidance.said("terms") for terms in _term_sets(each, tokenizer)]
        pinned.sort(key=lambda pair: -len(pair[1]))
        terms = sorted({*tokenized.count().terms, *(term for _, terms in pinned for term in terms)})
        columns = _Columns((term, column) for column, term in enumerate(["", *terms]))

        counts = tokenized.count_over(columns)
        bags = _unique([(each, _bag(counts, row)) for row, (each, _) in enumerate(examples)])
        sets = _unique(pinned)
        holds = np.zeros((len(sets), len(columns)), np.int32)
        for row, held in enumerate(sets):
            holds[row, [columns[term] for term in held]] = 1
        topics = np.array([numbers[each.id] for each in sets.values()], np.intp)
        return cls(columns, {bag: numbers[each.id] for bag, each in bags.items()}, csr_array(holds), topics)

    def topics(self, tokenized: TokenizedTexts) -> Labels:
        """Of each text, or -1. An example comes before a term set."""
        counts = tokenized.count_over(self.columns, self._key)
        first, holding = np.full(counts.shape[0], len(self.topics_of_sets)), containing(counts, self.sets)
        np.minimum.at(first, *holding.nonzero())
        topics = np.append(self.topics_of_sets, -1)[first]
        for row in np.flatnonzero(counts[:, [0]].toarray().ravel() == 0).tolist():
            topics[row] = self.examples.get(_bag(counts, row), topics[row])
        return topics

    @cached_property
    def _key(self) -> int:
        return hash(("pins", *self.columns))


def _bag(counts: csr_array, row: int) -> bytes:
    entries = slice(*counts.indptr[row : row + 2])
    return np.array([counts.indices[entries], counts.data[entries]], np.int32).tobytes()


def _term_sets(pin: Statement, tokenizer: Tokenizer) -> list[tuple[str, ...]]:
    """One for each language."""
    for chunk in pin.value.split():
        words = tokenizer.words(chunk)
        if not words or redacted(chunk) != chunk or any(map(tokenizer.is_unwanted, words)):
            cause = "it is masked, is not a word, or is one of your stop words"
            raise UserError(at(pin.place, f"No row can hold {redacted(chunk)!r}: {cause}. Leave it out."))
    return [tuple(sorted(set(map(each.term, tokenizer.words(pin.value))))) for each in tokenizer.lexicons]


def _unique[K](keyed: list[tuple[Statement, K]]) -> dict[K, Statement]:
    first: dict[K, Statement] = {}
    for each, key in keyed:
        shown = repr(each.value[:SHOWN_LETTERS])
        if not key:
            raise UserError(at(each.place, f"{shown} has no word to teach by. Leave it out."))
        if (other := first.setdefault(key, each)).id != each.id:
            raise contradiction(
                each, other, f"The words of {shown} cannot teach both {other.id} and {each.id}"
            )
    return first
