"""One language's way from a chunk to its terms."""

from collections.abc import Callable
from functools import lru_cache

import pyarrow as pa
from scipy.sparse import csr_array

from mftsc_spark.text.korean import is_plain_predicate, korean_stem
from mftsc_spark.text.languages import SNOWBALL
from mftsc_spark.text.token_table import Token, Tokens, TokenTable
from mftsc_spark.text.words import UNSPACED, fold, words

STOP_MARK = "~"  # begins a stop-word feature: a term that helps to place a short text, but is never shown
MOST_PARTS = 30_000  # of compounds, whose terms are remembered: most new words are made of old ones


class Lexicon:
    def __init__(
        self,
        stem: Callable[[str], str],
        listed: frozenset[str],
        borrowed: frozenset[str],
        unwanted: tuple[str, ...],
        *,
        japanese: bool,
        korean: bool,
        detailed: bool,
        room: int,
    ) -> None:
        """Stop words are `listed` for the language, `borrowed` from others, or the user's `unwanted`.

        `room` is in bytes.
        """
        self._detailed = detailed
        self._stem, self._japanese, self._korean = stem, japanese, korean
        self.listed, self._stop_words = listed, listed | borrowed
        self._unwanted: set[str] = set()
        self._part_term = lru_cache(MOST_PARTS)(self.term)
        self.unwanted_words = [word for chunk in " ".join(unwanted).split() for word in self.words(chunk)]
        self._unwanted = {self.term(word).removeprefix(STOP_MARK) for word in self.unwanted_words}
        self._part_term.cache_clear()  # those were found before any was unwanted
        self._table = TokenTable(self.chunk_tokens, room)

    def look_up(self, texts: pa.Array) -> tuple[csr_array, Tokens]:
        self._table = self._table.with_room()
        return self._table.look_up(texts)

    def chunk_tokens(self, chunk: str) -> list[Token]:
        return [token for word in self.words(chunk) for token in self.tokens(word)]

    def words(self, chunk: str) -> list[str]:
        return words(chunk, self._japanese)

    def tokens(self, word: str) -> list[Token]:
        """Details are stop-word features, the words inside a compound and the letters of a Chinese word."""
        term, parts = self._analyse(word)
        if not term or not self._detailed:
            return [(term, word)] if is_topical(term) else []
        if not word.isascii() and UNSPACED.match(word):
            return [(term, word), *((STOP_MARK + letter, letter) for letter in word)]
        return [
            (term, word),
            *((part, form) for part, form in parts if is_topical(part) and not form.isdigit()),
        ]

    def term(self, word: str) -> str:
        """A word's stem; a marked stop word or lone letter; nothing for a word that the user removed."""
        return self._analyse(word)[0]

    def _analyse(self, written: str) -> tuple[str, list[Token]]:
        """A word's term, and those of its parts if it is a compound."""
        parts = [(self._part_term(part), part) for part in written.split("-")] if "-" in written else []
        word = fold(written)
        is_segmented = not word.isascii() and UNSPACED.match(word)
        if parts and word not in self._stop_words:
            stems = [term.removeprefix(STOP_MARK) for term, _ in parts]
            stem = "-".join(stems) if all(stems) else ""
        else:
            stem = word if is_segmented else self._stem(word) or word
        if stem in self._unwanted:
            return "", []
        is_stop_word = word in self._stop_words or (len(word) == 1 and not is_segmented)
        is_stop_word |= self._korean and is_plain_predicate(word)
        return STOP_MARK + word if is_stop_word else stem, parts


def is_topical(term: str) -> bool:
    return term != "" and term[0] != STOP_MARK


def library_stemmer(language: str, korean: bool = False) -> Callable[[str], str]:
    """The words of a language that Snowball lacks stay as they are. Korean ones are told by their script."""
    from nltk.stem.snowball import SnowballStemmer  # slow to import, and a fitted model has its own stems

    if korean:
        stem = library_stemmer(language)
        return lambda word: stem(korean_stem(word))
    if language == "ar":  # it remembers the last word's flags, so equal words could get different stems
        return lambda word: SnowballStemmer("arabic").stem(word)
    return SnowballStemmer(SNOWBALL[language]).stem if language in SNOWBALL else str
