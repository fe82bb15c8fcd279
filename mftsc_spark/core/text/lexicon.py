"""One language's way from a word to its terms."""

from functools import cache

from mftsc_spark.core.text.languages import UNSPACED_LANGUAGES, stop_words
from mftsc_spark.core.text.stemmers import stemmer
from mftsc_spark.core.text.words import UNSPACED, fold, words

HINT = "~"  # marks a term that helps to place a short text but is never shown
CACHED_WORDS = 500_000


class Lexicon:
    def __init__(
        self, language: str, user_stop_words: tuple[str, ...], japanese: bool, with_english: bool
    ) -> None:
        self.japanese = japanese
        self._stem = stemmer(language)
        self._stop_words = stop_words(language).union(*map(stop_words, UNSPACED_LANGUAGES))
        if with_english:  # it finds its way into the other languages of a mixed corpus
            self._stop_words |= stop_words("en")
        self._terms: dict[str, str | None] = {}
        self._unwanted = {
            self._stem(fold(word))
            for entry in user_stop_words
            for chunk in entry.split()
            for word in words(chunk, japanese)
        }

    def term(self, word: str) -> str | None:
        """A word's stem; a hint for a stop word or a lone letter; None for one that the user removed."""
        if word not in self._terms:
            if len(self._terms) >= CACHED_WORDS:
                self._terms.clear()
            self._terms[word] = self._new_term(fold(word))
        return self._terms[word]

    def parts(self, word: str) -> list[str]:
        """Terms inside a word: the words of a compound, and as hints the characters of a Chinese word."""
        if "-" in word:
            terms = (self.term(part) for part in word.split("-") if not part.isdigit())
            return [term for term in terms if term and term[0] != HINT]
        return [HINT + letter for letter in word] if not word.isascii() and UNSPACED.match(word) else []

    def _new_term(self, word: str) -> str | None:
        stem = self._stem(word) or word
        if self._unwanted and not self._unwanted.isdisjoint([stem, *map(self._stem, word.split("-"))]):
            return None
        is_lone_letter = len(word) == 1 and not UNSPACED.match(word)
        return HINT + word if word in self._stop_words or is_lone_letter else stem


shared_lexicon = cache(Lexicon)  # a worker keeps its stems from task to task
