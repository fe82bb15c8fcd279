"""One language's way from a word to its terms."""

from functools import cache

from mftsc_spark.text.languages import UNSPACED_LANGUAGES, stop_words
from mftsc_spark.text.stemmers import stemmer
from mftsc_spark.text.words import UNSPACED, fold, words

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
        self._terms: dict[str, str] = {}
        self._unwanted: set[str] = set()
        listed = (
            word for entry in user_stop_words for chunk in entry.split() for word in words(chunk, japanese)
        )
        self._unwanted = {self.term(word).removeprefix(HINT) for word in listed}
        self._terms.clear()

    def term(self, word: str) -> str:
        """A word's stem; a hint for a stop word or a lone letter; nothing for one that the user removed."""
        if (term := self._terms.get(word)) is None:
            if len(self._terms) >= CACHED_WORDS:
                self._terms.clear()
            term = self._terms[word] = self._new_term(fold(word))
        return term

    def terms(self, word: str, detailed: bool) -> list[tuple[str, str]]:
        """Each term, and how it is written. Details are hints and the words inside a compound."""
        term = self.term(word)
        if not term or not detailed:
            return [(term, word)] if term and term[0] != HINT else []
        if "-" in word:
            parts = [(self.term(part), part) for part in word.split("-") if not part.isdigit()]
            return [(term, word), *(part for part in parts if part[0] and part[0][0] != HINT)]
        if not word.isascii() and UNSPACED.match(word):
            return [(term, word), *((HINT + letter, letter) for letter in word)]
        return [(term, word)]

    def _new_term(self, word: str) -> str:
        if "-" in word and word not in self._stop_words:
            parts = [self.term(part).removeprefix(HINT) for part in word.split("-")]
            stem = "-".join(parts) if all(parts) else ""
        else:
            stem = self._stem(word) or word
        if stem in self._unwanted:
            return ""
        is_lone_letter = len(word) == 1 and not UNSPACED.match(word)
        return HINT + word if word in self._stop_words or is_lone_letter else stem


shared_lexicon = cache(Lexicon)  # a worker keeps its stems from task to task
