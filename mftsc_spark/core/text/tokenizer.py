"""Arrow batches of text in, sparse term counts out."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from mftsc_spark.core.text.chunks import Chunks, as_text
from mftsc_spark.core.text.cleaning import CUE, own_words
from mftsc_spark.core.text.languages import (
    UNSPACED_LANGUAGES,
    corpus_languages,
    language_codes,
    stop_word_hits,
)
from mftsc_spark.core.text.lexicon import HINT, Lexicon, shared_lexicon
from mftsc_spark.core.text.words import words

CACHED_CHUNKS = 500_000
CACHED_CHUNK_LENGTH = 40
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
        chunks = Chunks.of(pa.array(openings or [""]))
        counts = chunks.matrix().copy()
        counts.sum_duplicates()
        return replace(self, languages=corpus_languages(counts, chunks.distinct))

    @classmethod
    def for_corpus(cls, texts: pa.Array, language: str | None, stop_words: tuple[str, ...]) -> "Tokenizer":
        """In the languages named, or else in those of the texts."""
        if not language or language == "auto":
            return cls(stop_words=stop_words).with_languages_of(texts)
        return cls(language_codes(language), stop_words)

    def count(self, texts: pa.Array) -> TermCounts:
        """Counts over these texts' own terms. A null or invalid text gives an empty row."""
        counter = shared_counter(self)
        counts = counter.count(texts)
        used = np.bincount(counts.indices, minlength=counts.shape[1]) > 0
        columns = (np.cumsum(used, dtype=np.int32) - 1)[counts.indices]
        terms = [counter.terms[column] for column in np.flatnonzero(used)]
        return TermCounts(terms, csr_array((counts.data, columns, counts.indptr), (len(texts), len(terms))))

    def written_forms(self, texts: pa.Array) -> Counter[tuple[str, str]]:
        """How often each (term, word in lower case) occurs."""
        forms: Counter[tuple[str, str]] = Counter()
        for lexicon, _, chunks in self.by_language(as_text(texts)):
            for chunk, count in zip(chunks.distinct, np.bincount(chunks.sequence).tolist(), strict=False):
                for word in words(chunk, lexicon.japanese):
                    for part in {word, *word.split("-")} if self.detailed else [word]:
                        if term := lexicon.term(part):
                            forms[term, part.lower()] += count
        return forms

    def by_language(self, texts: pa.Array) -> Iterator[tuple[Lexicon, NDArray[np.intp], Chunks]]:
        """Each language's lexicon, rows and chunks."""
        choice = self._choose_languages(texts)
        for language in np.flatnonzero(np.bincount(choice)) if len(texts) else [0]:
            rows = np.flatnonzero(choice == language)
            yield (
                self._lexicon(language),
                rows,
                Chunks.of(texts if len(rows) == len(texts) else texts.take(rows)),
            )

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
        chunks = Chunks.of(pc.utf8_slice_codeunits(texts, 0, DETECTION_LETTERS))
        return (
            (chunks.matrix() @ stop_word_hits(chunks.distinct, self._spaced_languages))
            .toarray()
            .argmax(axis=1)
        )


def commonest_forms(forms: Mapping[tuple[str, str], int]) -> dict[str, str]:
    """Each term's commonest word; ties go to the first in the alphabet."""
    ranked = sorted(forms, key=lambda pair: (-forms[pair], pair[1]))
    return dict(reversed(ranked))


class TermCounter:
    """Counts over a fixed vocabulary or, given none, over every term that it has met."""

    def __init__(self, tokenizer: Tokenizer, vocabulary: tuple[str, ...] | None = None) -> None:
        self.tokenizer = tokenizer
        self.terms = list(vocabulary or [])
        self._grows = vocabulary is None
        self._columns = {term: column for column, term in enumerate(self.terms)}
        self._known: dict[Lexicon, dict[str, tuple[int, ...]]] = {}

    def count(self, texts: pa.Array) -> csr_array:
        texts = as_text(texts)
        if self._grows and len(self.terms) > CACHED_CHUNKS:
            self.terms, self._columns, self._known = [], {}, {}
        parts = self._count_as_they_are(texts, np.arange(len(texts)))
        cued = np.concatenate([rows[cues] for rows, _, cues in parts])
        if len(cued):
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

    def _count_as_they_are(
        self, texts: pa.Array, rows: NDArray[np.intp]
    ) -> list[tuple[NDArray[np.intp], csr_array, NDArray[np.bool_]]]:
        """For each language: its rows, their counts, and which of them need cleaning."""
        parts = []
        for lexicon, own_rows, chunks in self.tokenizer.by_language(texts):
            columns = pa.array(self._columns_of(chunks.distinct, lexicon), pa.list_(pa.int32()))
            found = columns.values.to_numpy()
            is_term = (found >= 0).astype(np.int32)
            starts = columns.offsets.to_numpy()
            shape = (len(columns), len(self.terms))
            is_cue = np.zeros(len(columns), np.int32)
            is_cue[np.searchsorted(starts, np.flatnonzero(found < 0), "right") - 1] = 1
            kept_starts = np.concatenate([[0], np.cumsum(is_term)]).astype(np.int32)[starts]
            terms = csr_array((is_term[found >= 0], found[found >= 0], kept_starts), shape)
            occurrences = chunks.matrix()
            parts.append((rows[own_rows], occurrences @ terms, occurrences @ is_cue > 0))
        return parts

    def _columns_of(self, chunks: list[str], lexicon: Lexicon) -> list[tuple[int, ...] | None]:
        known = self._known.setdefault(lexicon, {})
        if len(known) > CACHED_CHUNKS:
            known.clear()
        found = list(map(known.get, chunks))
        for place in [place for place, columns in enumerate(found) if columns is None]:
            chunk = chunks[place]
            found[place] = columns = self._analyse(chunk, lexicon)
            if len(chunk) <= CACHED_CHUNK_LENGTH:
                known[chunk] = columns
        return found

    def _analyse(self, chunk: str, lexicon: Lexicon) -> tuple[int, ...]:
        """A chunk's columns, and -1 if it is a cue for cleaning."""
        terms = []
        for word in words(chunk, lexicon.japanese):
            term = lexicon.term(word)
            if term and self.tokenizer.detailed:
                terms += [term, *lexicon.parts(word)]
            elif term and term[0] != HINT:
                terms.append(term)
        if self._grows:
            for term in terms:
                if self._columns.setdefault(term, len(self.terms)) == len(self.terms):
                    self.terms.append(term)
        columns = tuple(
            self._columns.get(term, 0) for term in terms if term[0] != HINT or term in self._columns
        )
        return (*columns, -1) if CUE.search(chunk) else columns


shared_counter = lru_cache(maxsize=2)(TermCounter)  # a worker keeps its cache from task to task
