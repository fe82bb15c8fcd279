"""A sample as the fit sees it: a vocabulary, and one document for each distinct bag of terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.errors import UserError
from mftsc_spark.features.boilerplate import find_boilerplate, without_boilerplate
from mftsc_spark.features.documents import Documents
from mftsc_spark.features.embedder import Embedder
from mftsc_spark.features.points import no_embeddings
from mftsc_spark.features.sample import Sample
from mftsc_spark.features.vectors import Vectors
from mftsc_spark.features.vocabulary import UNKNOWN, Columns, Features, Vocabulary
from mftsc_spark.matrices import (
    Labels,
    binary,
    inverse_frequencies,
    keep_entries,
    renumber,
    row_sums,
)
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.text.lexicon import is_topical
from mftsc_spark.text.token_table import Token
from mftsc_spark.text.tokenizer import TermCounts, TokenizedTexts, Tokenizer, commonest_forms

TINY_CORPUS = 300  # texts; so few cannot spare even the terms that occur once
SHORT_TEXT = 40  # terms; in longer texts, stop-word features add style and not subject
MOST_REPEATS = 0.2  # of the documents: what one much-repeated text may weigh, so that it drowns no others
FEWEST_OF_A_LANGUAGE = 100  # documents; fewer cannot show topics of their own

NO_WORDS = "No row has a usable word: all are blank, numbers or stop words. Check --text and --language."
NO_SHARED_WORDS = (
    "No usable word is in three rows, and --no-quotes stores no rarer one. Check --text, or leave it out."
)


@dataclass(frozen=True)
class TrainingSet:
    vocabulary: Vocabulary
    documents: Documents  # one text for each bag of terms; a weight counts the rows known to have that bag
    features: Features
    rows: NDArray[np.float64]  # of the corpus, that each document stands for
    sample: Sample
    of_sample: Labels  # the document of each of the sample's texts; -1 for one with no terms
    fewest_rows: int  # that must have a word for it to be stored
    words: frozenset[str]  # those that enough rows have, in lower case

    @classmethod
    def of(
        cls,
        vocabulary: Vocabulary,
        features: Features,
        sample: Sample,
        fewest_rows: int,
        words: frozenset[str],
    ) -> Self:
        """From the `features` of each of the sample's texts."""
        first, document = _distinct(features.counts, vocabulary.is_topical)
        rows = np.bincount(document + 1, sample.rows, len(first) + 1)[1:].astype(float)
        weights = np.bincount(document + 1, sample.documents.weights, len(first) + 1)[1:].astype(np.int64)
        documents = replace(sample.documents.take(first), weights=weights)
        return cls(vocabulary, documents, features.take(first), rows, sample, document, fewest_rows, words)

    def __len__(self) -> int:
        return len(self.rows)

    def embedded(self, embedder: Embedder) -> Self:
        vocabulary = replace(self.vocabulary, embedder=embedder)
        embeddings = vocabulary.embeddings(self.features.counts, self.documents.vectors)
        return replace(self, vocabulary=vocabulary, features=replace(self.features, embeddings=embeddings))

    def has_word(self, word: str) -> bool:
        return word.lower() in self.words

    @cached_property
    def vectors(self) -> Vectors:
        return Vectors.of(self.features, self.vocabulary)

    @cached_property
    def repeats(self) -> Labels:
        """Every document, then duplicates of those that many rows repeat: at most as many again."""
        extra = np.minimum(self.rows * self.sample.rate - 1, MOST_REPEATS * len(self)).clip(0)
        extra *= min(1, len(self) / max(extra.sum(), 1))
        each = np.arange(len(self))
        return np.concatenate([each, each.repeat(extra.round().astype(int))])

    def languages(self) -> Labels:
        """Each document's. One that few have counts as the commonest."""
        groups = self.vocabulary.tokenizer.language_groups(self.documents.texts)
        sizes = np.bincount(groups)
        return renumber(np.where(sizes[groups] >= FEWEST_OF_A_LANGUAGE, groups, sizes.argmax()))


def encode(
    sample: Sample,
    tokenizer: Tokenizer,
    settings: FitSettings,
    required: Sequence[str],
    *,
    may_be_few: bool = False,
) -> TrainingSet:
    """Over the commonest terms and those `required`. Terms of one row count only where too few are shared.

    The documents `may_be_few`er than k on a night that continues earlier topics.
    """
    k, fewest_rows, copies = settings.k or 1, settings.fewest_rows, sample.documents.weights
    tokenizer = replace(tokenizer, detailed=True)
    tokenized = tokenizer.tokenize(sample.documents.texts)
    spellings = stored_spellings(tokenized, sample, fewest_rows)
    forms, words = commonest_forms(spellings), frozenset(word for _, word in spellings)
    if not any(map(is_topical, forms)):
        raise UserError(NO_WORDS if settings.quotes else NO_SHARED_WORDS)
    tokenizer = replace(tokenizer, stop_words=_stop_words_in_use(sample, tokenizer, fewest_rows))

    def over(chosen: list[str]) -> TrainingSet:
        terms = (UNKNOWN, *sorted({*chosen, *required}))
        topical, raw = np.array(list(map(is_topical, terms))), tokenized.count_over(Columns(terms))
        judged = raw[_distinct(raw, topical)[0]] if settings.clean else raw[:0]
        boilerplate = find_boilerplate(judged, topical)
        features = Features(raw, without_boilerplate(raw, boilerplate, topical), no_embeddings(raw.shape[0]))
        idf = inverse_frequencies(features.counts[_distinct(features.counts, topical)[0]]) * topical
        written = tuple(forms.get(term, term) for term in terms)
        vocabulary = Vocabulary(tokenizer.pinned(tokenized, terms, words), terms, written, idf, boilerplate)
        return TrainingSet.of(vocabulary, features, sample, fewest_rows, words)

    frequencies = _frequencies(tokenized.count(), copies)
    storable = (term for term in frequencies if term in forms)
    commonest = sorted(storable, key=lambda term: (-frequencies[term], term))[: settings.max_terms]
    if len(sample.rows) >= TINY_CORPUS:
        training = over([term for term in commonest if frequencies[term] > 1])
        if len(training) >= k and 2 * training.rows.sum() > sample.rows.sum():
            return training
    training = over(commonest)
    if len(training) < (1 if may_be_few else k):
        raise UserError(
            f"-k is {k}, but the input has only {len(training):,} distinct "
            f"document{'s' * (len(training) > 1)} with usable words. Lower -k, or leave it out."
        )
    return training


def stored_spellings(tokenized: TokenizedTexts, sample: Sample, fewest_rows: int) -> dict[Token, int]:
    return {
        token: rows
        for token, rows in tokenized.holders(sample.documents.weights).items()
        if rows >= fewest_rows
    }


def _frequencies(found: TermCounts, copies: NDArray[np.int64]) -> dict[str, float]:
    """The texts that hold each term, where a repeated text counts twice. Long texts get no stop words."""
    topical = np.array(list(map(is_topical, found.terms)), bool)
    wanted = topical | (np.median(found.counts @ topical) <= SHORT_TEXT)
    frequencies = (binary(found.counts).T @ copies.clip(max=2)).tolist()
    return {found.terms[column]: frequencies[column] for column in np.flatnonzero(wanted)}


def _stop_words_in_use(sample: Sample, tokenizer: Tokenizer, fewest_rows: int) -> tuple[str, ...]:
    """The others are not stored: one may be a name that has been erased from the rows."""
    if not tokenizer.stop_words:
        return ()
    plain = replace(tokenizer, stop_words=())
    found = plain.tokenize(sample.documents.texts).count()
    rows = dict(zip(found.terms, binary(found.counts).T @ sample.documents.weights, strict=True))

    def is_used(word: str) -> bool:
        return any(rows.get(lexicon.term(word), 0) >= fewest_rows for lexicon in plain.lexicons)

    return tuple(given for given in tokenizer.stop_words if any(map(is_used, plain.words(given))))


def _distinct(counts: csr_array, topical: NDArray[np.bool_]) -> tuple[Labels, Labels]:
    """The first row with each mix of topical terms, and each row's place among those (-1 with no terms).

    Rows whose counts are in proportion are one mix: no linear model tells them apart.
    """
    counts = keep_entries(counts, topical[counts.indices])
    usable = np.flatnonzero(row_sums(counts, counts.data) > 0)
    document = np.full(counts.shape[0], -1)
    if not len(usable):
        return usable, document
    counts = counts[usable]
    divisors = np.gcd.reduceat(counts.data, counts.indptr[:-1])
    codes = np.random.default_rng(0).integers(1 << 63, size=counts.shape[1], dtype=np.uint64)
    shares = (counts.data // np.repeat(divisors, np.diff(counts.indptr))).astype(np.uint64)
    keys = np.add.reduceat(shares * codes[counts.indices], counts.indptr[:-1])
    _, first, mix = np.unique(keys, return_index=True, return_inverse=True)
    document[usable] = np.argsort(np.argsort(first))[mix]
    return usable[np.sort(first)], document
