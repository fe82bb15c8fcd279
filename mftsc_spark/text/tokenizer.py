"""Arrow batches of text in, sparse term counts out."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from mftsc_spark.text.chunks import as_text, count_chunks
from mftsc_spark.text.cleaning import clean
from mftsc_spark.text.languages import UNSPACED_LANGUAGES, corpus_languages, language_codes, stop_word_hits
from mftsc_spark.text.lexicon import Lexicon, Token

LEXICON_BYTES = 250_000_000  # about a million distinct chunks, shared out among the languages
DETECTION_TEXTS = 4_000  # enough to hold 40 texts of a language that is 1% of the corpus
DETECTION_LETTERS = 600  # a paragraph has stop words enough to tell its language


@dataclass(frozen=True)
class TermCounts:
    terms: list[str]
    counts: csr_array  # (texts, terms) int32


@dataclass(frozen=True)
class TokenizedTexts:
    uses: csr_array  # (texts, chunks): an entry for each time that a text has a chunk
    tokens: list[tuple[Token, ...]]  # of each chunk

    def count(self) -> TermCounts:
        """Over these texts' own terms."""
        columns: dict[str, int] = defaultdict(count().__next__)
        counts = self.count_over(columns)
        return TermCounts(list(columns), counts)

    def count_over(self, columns: Mapping[str, int]) -> csr_array:
        """`columns` is asked for every term, and answers -1 to leave one out. Each row comes sorted."""
        terms = map(itemgetter(0), chain.from_iterable(self.tokens))
        targets = np.fromiter(map(columns.__getitem__, terms), np.int32)
        starts = np.fromiter(chain([0], map(len, self.tokens)), np.int32).cumsum(dtype=np.int32)
        by_chunk = ((targets >= 0).astype(np.int32), targets.clip(0), starts)
        counts = self.uses @ csr_array(by_chunk, (len(self.tokens), len(columns)))
        counts.sort_indices()
        return counts

    def spellings(self) -> Counter[Token]:
        """How often each term is written as each word, in lower case."""
        found = Counter[Token]()
        for tokens, uses in zip(self.tokens, np.bincount(self.uses.indices).tolist(), strict=True):
            for term, word in tokens:
                found[term, word.lower()] += uses
        return found


@dataclass(frozen=True)
class Tokenizer:
    """A text's terms depend on that text alone, whatever batch it comes in."""

    languages: tuple[str, ...] = ("en",)  # with several, each text takes the one whose stop words it uses
    stop_words: tuple[str, ...] = ()  # the user's, removed in all their inflections
    detailed: bool = False  # see `Lexicon.tokens`; the details would only clutter term sets

    @classmethod
    def for_corpus(cls, texts: pa.Array, language: str | None, stop_words: tuple[str, ...]) -> "Tokenizer":
        """In the languages named, or else in those of the first texts, which should be in random order."""
        if language and language != "auto":
            return cls(language_codes(language), stop_words)
        chunks, uses = count_chunks(_openings(texts[:DETECTION_TEXTS]))
        return cls(corpus_languages(uses, chunks), stop_words)

    def tokenize(self, texts: pa.Array) -> TokenizedTexts:
        """`texts` are strings or bytes. A null or invalid one has no tokens."""
        texts = clean(as_text(texts))
        languages, uses, tokens = self.language_of_each(texts), [], list[tuple[Token, ...]]()
        for number, lexicon in enumerate(self.lexicons):
            chunks, own_uses = count_chunks(pc.if_else(languages == number, texts, None))
            uses.append(own_uses)
            tokens += map(lexicon.__getitem__, chunks)
        return TokenizedTexts(hstack(uses, format="csr"), tokens)

    @property
    def lexicons(self) -> list[Lexicon]:
        """One for each of the `spaced_languages`."""
        return _lexicons(self)

    @property
    def spaced_languages(self) -> list[str]:
        return [code for code in self.languages if code not in UNSPACED_LANGUAGES] or ["en"]

    def language_of_each(self, texts: pa.Array) -> NDArray[np.intp]:
        if len(self.spaced_languages) == 1:
            return np.zeros(len(texts), np.intp)
        chunks, uses = count_chunks(_openings(texts))
        return (uses @ stop_word_hits(chunks, self.spaced_languages)).toarray().argmax(axis=1)


def commonest_forms(spellings: Mapping[Token, int]) -> dict[str, str]:
    """Each term's commonest word; ties go to the first in the alphabet."""
    return dict(sorted(spellings, key=lambda token: (-spellings[token], token[1]), reverse=True))


def _openings(texts: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(texts, 0, DETECTION_LETTERS)


@lru_cache(maxsize=2)
def _lexicons(tokenizer: Tokenizer) -> list[Lexicon]:
    """Kept for the process, since Spark unpickles a new tokenizer for each task."""
    room = LEXICON_BYTES // len(tokenizer.spaced_languages)
    return [
        Lexicon(language, tokenizer.languages, tokenizer.stop_words, tokenizer.detailed, room)
        for language in tokenizer.spaced_languages
    ]
