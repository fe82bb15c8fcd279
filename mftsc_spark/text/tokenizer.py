"""Arrow batches of text in, sparse term counts out."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import count
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from mftsc_spark.text.bags import count_targets
from mftsc_spark.text.chunks import as_text, count_chunks, only
from mftsc_spark.text.cleaning import Cleaner
from mftsc_spark.text.dictionary import Dictionary, Stemming, WordLists, segmenter_versions
from mftsc_spark.text.korean import HANGUL
from mftsc_spark.text.languages import (
    UNSPACED_LANGUAGES,
    corpus_languages,
    language_codes,
    stop_word_hits,
    stop_words,
)
from mftsc_spark.text.lexicon import Lexicon, is_topical, library_stemmer
from mftsc_spark.text.patterns import matches
from mftsc_spark.text.privacy import masked
from mftsc_spark.text.token_table import Numbering, Token, Tokens
from mftsc_spark.text.words import UNSPACED, fold

LEXICON_BYTES = 200_000_000  # about 750,000 distinct chunks, shared out among the languages
DETECTION_TEXTS = 4_000  # enough to hold 40 texts of a language that is 1% of the corpus
DETECTION_LETTERS = 600  # a paragraph has stop words enough to tell its language


@dataclass(frozen=True)
class TermCounts:
    terms: list[str]
    counts: csr_array  # (texts, terms) int32


@dataclass(frozen=True)
class TokenizedTexts:
    uses: csr_array  # (texts, chunks): an entry for each time that a text has a chunk
    by_language: Sequence[Tokens]  # of those chunks, in an order that depends on what the process has read

    @property
    def tokens(self) -> list[Token]:
        return [token for each in self.by_language for token in each.listed()]

    def mapped(self, key: Hashable, numbering: Numbering) -> NDArray[np.int32]:
        """A number for each of the `tokens`. The process remembers it for later batches with this key."""
        return np.concatenate([each.table.mapped(each.places, key, numbering) for each in self.by_language])

    def count(self) -> TermCounts:
        """Over these texts' own terms, sorted."""
        terms = sorted({term for term, _ in self.tokens})
        return TermCounts(terms, self.count_over({term: column for column, term in enumerate(terms)}))

    def count_over(self, columns: Mapping[str, int], key: Hashable = None) -> csr_array:
        """`columns` answers -1 to leave a term out, and its `key` spares asking again. Rows come sorted."""

        def numbering(tokens: list[Token]) -> NDArray[np.int32]:
            return np.fromiter(map(columns.__getitem__, map(itemgetter(0), tokens)), np.int32)

        targets = numbering(self.tokens) if key is None else self.mapped(key, numbering)
        return self.count_tokens(targets, len(columns)).tocsc().tocsr()  # in linear time

    def holders(self, rows: NDArray[np.int64]) -> dict[Token, int]:
        """How many rows write each term as each word, in lower case. `rows` are those of each text."""
        numbers: dict[Token, int] = defaultdict(count().__next__)
        targets = [numbers[term, word.lower()] for term, word in self.tokens]
        held = self.count_tokens(np.array(targets, np.int32), len(numbers)).sign()
        return dict(zip(numbers, (held.T @ rows).tolist(), strict=True))

    def count_tokens(self, targets: NDArray[np.int32], columns: int) -> csr_array:
        """`targets` has the column of each of the `tokens`, or -1."""
        starts = np.concatenate([[0], *(each.sizes for each in self.by_language)]).cumsum(dtype=np.int32)
        return count_targets(self.uses, starts, targets, columns)


@dataclass(frozen=True)
class Tokenizer:
    """A text's terms depend on that text alone, whatever batch it comes in."""

    languages: tuple[str, ...] = ("en",)  # with several, each text takes the one whose stop words it uses
    stop_words: tuple[str, ...] = ()  # the user's, removed in all their inflections
    detailed: bool = False  # see `Lexicon.tokens`; the details would only clutter term sets
    dictionary: Dictionary | None = None  # without one, stems and stop words are the libraries'
    cleaner: Cleaner | None = field(default_factory=Cleaner)
    strips_particles: bool = True  # from Korean nouns; a model of format 1 has them in its terms

    @classmethod
    def for_corpus(
        cls, texts: pa.Array, language: str | None, stop_words: tuple[str, ...], clean: bool = True
    ) -> "Tokenizer":
        """In the languages named, or else in those of the first texts, which should be in random order."""
        if language and language != "auto":
            languages = language_codes(language)
        else:
            chunks, uses = count_chunks(_openings(texts[:DETECTION_TEXTS]))
            languages = corpus_languages(uses, chunks)
        return cls(languages, stop_words, cleaner=Cleaner() if clean else None)

    def own_words(self, texts: pa.Array) -> pa.Array:
        """Masked, then cleaned. All that is counted or quoted comes through here."""
        texts = masked(as_text(texts))
        return self.cleaner(texts) if self.cleaner else texts

    def tokenize(self, texts: pa.Array) -> TokenizedTexts:
        """`texts` are strings or bytes. A null or invalid one has no tokens."""
        texts = self.own_words(texts)
        languages = self.language_of_each(texts)
        found = [each.look_up(only(texts, languages == number)) for number, each in enumerate(self.lexicons)]
        uses, tokens = zip(*found, strict=True)
        return TokenizedTexts(hstack(uses, format="csr"), tokens)

    def words(self, text: str) -> list[str]:
        """Of one short text, such as a name."""
        return [word for chunk in text.split() for word in self.lexicons[0].words(chunk)]

    def is_unwanted(self, word: str) -> bool:
        return not all(lexicon.term(word) for lexicon in self.lexicons)

    def require_segmenters(self) -> None:
        if self.dictionary:
            self.dictionary.require_segmenters()

    @property
    def lexicons(self) -> list[Lexicon]:
        """One for each of the `spaced_languages`."""
        return _lexicons(replace(self, cleaner=None))

    @property
    def reads_korean(self) -> bool:
        return self.strips_particles and "ko" in self.languages

    @property
    def spaced_languages(self) -> list[str]:
        return [code for code in self.languages if code not in UNSPACED_LANGUAGES] or ["en"]

    def language_of_each(self, texts: pa.Array) -> NDArray[np.intp]:
        if len(self.spaced_languages) == 1:
            return np.zeros(len(texts), np.intp)
        chunks, uses = count_chunks(_openings(texts))
        lists = [lexicon.listed for lexicon in self.lexicons]
        return (uses @ stop_word_hits(chunks, lists)).toarray().argmax(axis=1)

    def language_groups(self, texts: pa.Array) -> NDArray[np.intp]:
        """As `language_of_each`, with one more for the scripts that have no spaces."""
        groups = self.language_of_each(texts)
        if len(self.languages) > len(self.spaced_languages):
            is_unspaced = matches(_openings(texts), r"\p{Han}|\p{Hiragana}|\p{Katakana}")
            groups[is_unspaced] = len(self.spaced_languages)
        return groups

    def pinned(
        self,
        tokenized: TokenizedTexts,
        terms: Iterable[str],
        storable: Container[str],
        earlier: Dictionary | None = None,
    ) -> "Tokenizer":
        """With a dictionary that reads those texts' `storable` words just as the libraries did.

        It reads other words as the `earlier` one does.
        """
        stems = {part for term in terms if is_topical(term) for part in term.split("-")}
        stem_of = {}
        for language, lexicon, tokens in zip(
            self.spaced_languages, self.lexicons, tokenized.by_language, strict=True
        ):
            stem = library_stemmer(language, self.reads_korean)
            unwanted = {part: stem(part) for word in lexicon.unwanted_words for part in fold(word).split("-")}
            stems.update(unwanted.values())
            stem_of[language] = unwanted | {
                fold(word): term
                for term, word in set(tokens.listed())
                if is_topical(term)
                and word.lower() in storable
                and "-" not in word
                and not UNSPACED.match(word)
            }
        lists = WordLists(
            stop_words={
                code: sorted(stop_words(code)) for code in (*self.spaced_languages, *UNSPACED_LANGUAGES)
            },
            stemming={
                language: Stemming.learn(found, stems, earlier.lists.stemming[language] if earlier else None)
                for language, found in stem_of.items()
            },
            stems=sorted(stems),
            segmenters=segmenter_versions(self.languages),
        )
        return replace(self, dictionary=Dictionary.of(lists))


def commonest_forms(spellings: Mapping[Token, int]) -> dict[str, str]:
    """Each term's commonest word; ties go to the first in the alphabet. A bare Korean noun comes first."""

    def rank(token: Token) -> tuple[bool, int, str]:
        term, word = token
        return not (term == word and HANGUL.match(word)), -spellings[token], word

    return dict(sorted(spellings, key=rank, reverse=True))


def _openings(texts: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(texts, 0, DETECTION_LETTERS)


@lru_cache(maxsize=2)
def _lexicons(tokenizer: Tokenizer) -> list[Lexicon]:
    """Kept for the process, since Spark unpickles a new tokenizer for each task."""
    languages, dictionary = tokenizer.languages, tokenizer.dictionary

    def stemmer(language: str) -> Callable[[str], str]:
        if dictionary:
            return partial(dictionary.lists.stemming[language].stem, stems=dictionary.stems)
        return library_stemmer(language, tokenizer.reads_korean)

    def listed(language: str) -> frozenset[str]:
        return frozenset(dictionary.lists.stop_words[language]) if dictionary else stop_words(language)

    english = {"en"} & set(languages)  # it finds its way into the others of a mixed corpus
    return [
        Lexicon(
            stemmer(language),
            listed(language),
            frozenset().union(*map(listed, {*UNSPACED_LANGUAGES, *english})),
            tokenizer.stop_words,
            japanese="ja" in languages and "zh" not in languages,
            korean=tokenizer.reads_korean,
            detailed=tokenizer.detailed,
            room=LEXICON_BYTES // len(tokenizer.spaced_languages),
        )
        for language in tokenizer.spaced_languages
    ]
