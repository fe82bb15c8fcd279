"""Arrow batches of text in, sparse term counts out."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from mftsc_spark.features.matrices import document_frequencies, slices, tallied
from mftsc_spark.text.chunk_table import ChunkTable
from mftsc_spark.text.chunks import as_text, byte_bounds, chunk_occurrences
from mftsc_spark.text.cleaning import own_words
from mftsc_spark.text.languages import (
    UNSPACED_LANGUAGES,
    corpus_languages,
    language_codes,
    stop_word_hits,
)
from mftsc_spark.text.lexicon import HINT, Lexicon, shared_lexicon
from mftsc_spark.text.words import words

CACHED_TERMS = 500_000
CACHE_BITS = 20  # 60 MB, shared out among the languages
BLOCK_BYTES = 1 << 20  # so that the arrays made from a block stay in the processor's cache
UNKNOWN = ""  # first in a fixed vocabulary: it stands for every term that is not there
DETECTION_TEXTS = 4_000
DETECTION_LETTERS = 600


@dataclass(frozen=True)
class TermCounts:
    terms: list[str]
    counts: csr_array  # (texts, terms) int32


@dataclass(frozen=True)
class Tokenizer:
    """A text's terms depend on that text alone, whatever batch it comes in."""

    languages: tuple[str, ...] = ("en",)  # with several, each text takes the one whose stop words it uses
    stop_words: tuple[str, ...] = ()  # the user's, removed in all their inflections
    detailed: bool = False  # also the parts of compounds, and hints; these would only clutter term sets

    def with_languages_of(self, texts: pa.Array) -> "Tokenizer":
        """Reads the first few thousand texts, so give them in hash order."""
        openings = [text[:DETECTION_LETTERS] for text in as_text(texts[:DETECTION_TEXTS]).to_pylist() if text]
        chunks, occurrences = chunk_occurrences(pa.array(openings or [""]))
        counts = occurrences.copy()
        counts.sum_duplicates()
        return replace(self, languages=corpus_languages(counts, chunks))

    @classmethod
    def for_corpus(cls, texts: pa.Array, language: str | None, stop_words: tuple[str, ...]) -> "Tokenizer":
        """In the languages named, or else in those of the texts."""
        if not language or language == "auto":
            return cls(stop_words=stop_words).with_languages_of(texts)
        return cls(language_codes(language), stop_words)

    def count(self, texts: pa.Array) -> TermCounts:
        """Counts over these texts' own terms. A null or invalid text gives an empty row."""
        return shared_counter(self).count_own_terms(texts)

    def written_forms(self, texts: pa.Array) -> Counter[tuple[str, str]]:
        """How often each (term, word in lower case) occurs."""
        forms: Counter[tuple[str, str]] = Counter()
        for lexicon, _, own_texts in self.by_language(as_text(texts)):
            chunks, occurrences = chunk_occurrences(own_texts)
            for chunk, count in zip(chunks, document_frequencies(occurrences).tolist(), strict=True):
                for word in words(chunk, lexicon.japanese):
                    for term, written in lexicon.terms(word, self.detailed):
                        forms[term, written.lower()] += count
        return forms

    def by_language(self, texts: pa.Array) -> Iterator[tuple[Lexicon, NDArray[np.intp], pa.Array]]:
        """Each language's lexicon, rows and texts."""
        if len(self._spaced_languages) == 1:
            yield self._lexicon(0), np.arange(len(texts)), texts
            return
        choice = self._choose_languages(texts)
        for language in np.unique(choice).tolist() if len(texts) else [0]:
            rows = np.flatnonzero(choice == language)
            yield self._lexicon(language), rows, texts.take(rows)

    def lexicons_of(self, texts: pa.Array) -> list[Lexicon]:
        return [self._lexicon(language) for language in self._choose_languages(texts).tolist()]

    @property
    def _spaced_languages(self) -> list[str]:
        return [code for code in self.languages if code not in UNSPACED_LANGUAGES] or ["en"]

    def _lexicon(self, language: int) -> Lexicon:
        japanese = "ja" in self.languages and "zh" not in self.languages
        return shared_lexicon(
            self._spaced_languages[language], self.stop_words, japanese, "en" in self.languages
        )

    def _choose_languages(self, texts: pa.Array) -> NDArray[np.intp]:
        if len(self._spaced_languages) == 1:
            return np.zeros(len(texts), np.intp)
        chunks, occurrences = chunk_occurrences(pc.utf8_slice_codeunits(texts, 0, DETECTION_LETTERS))
        return (occurrences @ stop_word_hits(chunks, self._spaced_languages)).toarray().argmax(axis=1)


def commonest_forms(forms: Mapping[tuple[str, str], int]) -> dict[str, str]:
    """Each term's commonest word; ties go to the first in the alphabet."""
    ranked = sorted(forms, key=lambda pair: (-forms[pair], pair[1]))
    return dict(reversed(ranked))


class TermCounter:
    """Counts over a fixed vocabulary or, given none, over every term that it has met."""

    def __init__(self, tokenizer: Tokenizer, vocabulary: tuple[str, ...] | None = None) -> None:
        self.tokenizer = tokenizer
        self.terms = list(vocabulary or [])
        self.first_words: list[str] = []  # the word in which each term was met
        self._grows = vocabulary is None
        self._columns = {term: column for column, term in enumerate(self.terms)}
        self._tables: dict[Lexicon, ChunkTable] = {}
        self._lock = Lock()  # a service may call from several threads

    def count(self, texts: pa.Array) -> csr_array:
        texts = as_text(texts)
        if self._grows and len(self.terms) > CACHED_TERMS:
            self.terms, self.first_words, self._columns, self._tables = [], [], {}, {}
        parts = self._count_as_they_are(texts, np.arange(len(texts)))
        cued = np.concatenate([rows[cues] for rows, _, cues in parts])
        if len(cued):
            cued = np.unique(cued)
            parts += self._count_as_they_are(own_words(texts.take(cued)), cued)
        if len(parts) == 1:
            return parts[0][1]
        latest = np.empty(len(texts), np.intp)
        offset = 0
        for rows, counts, _ in parts:
            counts.resize((len(rows), len(self.terms)))
            latest[rows] = offset + np.arange(len(rows))
            offset += len(rows)
        return vstack([counts for _, counts, _ in parts], format="csr")[latest]

    def count_own_terms(self, texts: pa.Array) -> TermCounts:
        counts = self.count(texts)
        used = document_frequencies(counts) > 0
        columns = (np.cumsum(used, dtype=np.int32) - 1)[counts.indices]
        terms = [self.terms[column] for column in np.flatnonzero(used).tolist()]
        return TermCounts(terms, csr_array((counts.data, columns, counts.indptr), (len(texts), len(terms))))

    def _count_as_they_are(
        self, texts: pa.Array, rows: NDArray[np.intp]
    ) -> list[tuple[NDArray[np.intp], csr_array, NDArray[np.int32]]]:
        """For each block of one language: its rows, their counts, and which of them need cleaning."""
        parts = []
        for lexicon, own_rows, own_texts in self.tokenizer.by_language(texts):
            for block in slices(byte_bounds(own_texts), BLOCK_BYTES):
                with self._lock:
                    found = self._table(lexicon).occurrences(own_texts[block])
                counts = tallied(found.texts, found.columns, (block.stop - block.start, len(self.terms)))
                parts.append((rows[own_rows[block]], counts, found.cued))
        return parts

    def _table(self, lexicon: Lexicon) -> ChunkTable:
        if lexicon not in self._tables:
            bits = CACHE_BITS - (len(self.tokenizer.languages) - 1).bit_length()
            self._tables[lexicon] = ChunkTable(partial(self._columns_of, lexicon), bits)
        return self._tables[lexicon]

    def _columns_of(self, lexicon: Lexicon, chunk: str) -> list[int]:
        columns = []
        for word in words(chunk, lexicon.japanese):
            for term, written in lexicon.terms(word, self.tokenizer.detailed):
                if self._grows and term not in self._columns:
                    self._columns[term] = len(self.terms)
                    self.terms.append(term)
                    self.first_words.append(written)
                column = self._columns.get(term)
                if column is not None or term[0] != HINT:
                    columns.append(column or 0)
        return columns


shared_counter = lru_cache(maxsize=2)(TermCounter)  # a worker keeps its cache from task to task
