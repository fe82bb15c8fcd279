"""A sample as the fit sees it: one row for each distinct bag of terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.errors import UserError
from mftsc_spark.features.boilerplate import find_templates, without_templates
from mftsc_spark.features.matrices import Labels, keep_entries, row_sums, with_values
from mftsc_spark.features.sample import Sample
from mftsc_spark.features.vectors import Space
from mftsc_spark.features.vocabulary import Vocabulary, choose_terms, inverse_frequencies, topical
from mftsc_spark.text.lexicon import STOP_MARK
from mftsc_spark.text.tokenizer import TermCounts, Tokenizer, commonest_forms

TINY_CORPUS = 300  # texts; below it even a term that occurs once is kept
SHORT_TEXT = 40  # terms; in longer texts hints add style, not subject
MOST_REPEATS = 0.2  # of the distinct documents: how much one text may weigh in the fit


@dataclass(frozen=True)
class Training:
    vocabulary: Vocabulary
    texts: pa.Array  # one text of each document
    written: csr_array  # counts with templates left in
    counts: csr_array
    rows: NDArray[np.float64]  # of the corpus, that each document stands for
    copies: NDArray[np.int64]  # rows known to have these very terms
    rate: float

    @classmethod
    def of(
        cls, sample: Sample, tokenizer: Tokenizer, *, k: int, most_terms: int, required: list[str]
    ) -> "Training":
        tokenized = tokenizer.tokenize(sample.texts)
        found = tokenized.count()
        if all(term[0] == STOP_MARK for term in found.terms):
            raise UserError(
                "No row has a usable word: all are blank, numbers or stop words. Check --text and --language."
            )
        forms = commonest_forms(tokenized.spellings())
        for fewest_rows in (1,) if len(sample.texts) < TINY_CORPUS else (2, 1):
            training = cls._over(sample, tokenizer, found, forms, fewest_rows, most_terms, required)
            if len(training) >= k and (fewest_rows == 1 or 2 * training.rows.sum() > sample.rows.sum()):
                return training
        if len(training) >= k:
            return training
        plural = "s" * (len(training) > 1)
        raise UserError(
            f"-k is {k}, but the input has only {len(training):,} distinct document{plural}"
            f" with usable words. Lower -k, or leave it out."
        )

    @classmethod
    def _over(
        cls,
        sample: Sample,
        tokenizer: Tokenizer,
        found: TermCounts,
        forms: dict[str, str],
        fewest_rows: int,
        most_terms: int,
        required: list[str],
    ) -> "Training":
        frequencies = with_values(found.counts, np.ones(found.counts.nnz)).T @ sample.copies.clip(max=2)
        is_hint = np.array([term[0] == STOP_MARK for term in found.terms])
        if np.median(found.counts @ ~is_hint) > SHORT_TEXT:
            frequencies[is_hint] = 0
        terms, written = choose_terms(
            found, frequencies, fewest_rows=fewest_rows, most_terms=most_terms, required=required
        )
        is_topical = topical(terms)
        templates = find_templates(written[_distinct(written, is_topical)[0]], is_topical)
        counts = without_templates(written, templates, is_topical)
        first, document = _distinct(counts, is_topical)
        idf = inverse_frequencies(counts[first], is_topical)
        vocabulary = Vocabulary(tokenizer, terms, tuple(forms.get(t, t) for t in terms), idf, templates)
        rows, copies = (
            np.bincount(document + 1, each, len(first) + 1)[1:] for each in (sample.rows, sample.copies)
        )
        texts = sample.texts.take(first)
        return cls(
            vocabulary,
            texts,
            written[first],
            counts[first],
            rows.astype(float),
            copies.astype(np.int64),
            sample.rate,
        )

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def space(self) -> Space:
        return Space.of(self.counts, self.vocabulary.idf, self.vocabulary.term_weights)

    @cached_property
    def repeats(self) -> Labels:
        """Every document, then more of those that many rows repeat: in the measure due, within bounds."""
        extra = np.minimum(self.rows * self.rate - 1, MOST_REPEATS * len(self)).clip(0)
        extra *= min(1, len(self) / max(extra.sum(), 1))
        return np.concatenate(
            [np.arange(len(self)), np.repeat(np.arange(len(self)), extra.round().astype(int))]
        )


def _distinct(counts: csr_array, is_topical: NDArray[np.bool_]) -> tuple[Labels, Labels]:
    """The first row with each mix of topical terms, and each row's place among those (-1 with no terms).

    Rows whose counts are in proportion are one mix: no linear model tells them apart.
    """
    own = keep_entries(counts, is_topical[counts.indices])
    usable = np.flatnonzero(row_sums(own, own.data) > 0)
    document = np.full(counts.shape[0], -1)
    if not len(usable):
        return usable, document
    own = own[usable]
    divisors = np.gcd.reduceat(own.data, own.indptr[:-1])
    codes = np.random.default_rng(0).integers(1 << 63, size=counts.shape[1], dtype=np.uint64)
    shares = (own.data // np.repeat(divisors, np.diff(own.indptr))).astype(np.uint64)
    keys = np.add.reduceat(shares * codes[own.indices], own.indptr[:-1])
    _, first, mix = np.unique(keys, return_index=True, return_inverse=True)
    document[usable] = np.argsort(np.argsort(first))[mix]
    return usable[np.sort(first)], document
