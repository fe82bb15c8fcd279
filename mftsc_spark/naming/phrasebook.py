"""Term sets as the documents word them."""

from collections import Counter, defaultdict
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.matrices import Labels, binary, with_values
from mftsc_spark.naming.grammar import Role, as_headline
from mftsc_spark.naming.reader import Reading, Word
from mftsc_spark.naming.spans import Spans
from mftsc_spark.text.korean import without_particles

COMPARED_SPANS = 40
EACH_WORD = 0.8  # a longer wording must be this much commoner
LOWER_CASE = 0.25  # of its uses; a word that has no capital so often needs none
ACRONYM = 4  # letters
PROPER_NAME = 4  # words at most; more with capitals are a headline


class Phrasebook:
    """Numbers the terms of a reading, and the sets of them that some span holds."""

    def __init__(self, reading: Reading, copies: NDArray[np.int64]) -> None:
        """`copies` are the rows that have each text."""
        self._reading, self.copies, self._spans = reading, copies, Spans.of(reading)
        numbers: dict[str, int] = defaultdict(count().__next__)
        terms = [[numbers[term] for term in word.terms] for word in reading.words]
        columns, starts = np.fromiter(chain(*terms), int), np.cumsum([0, *map(len, terms)])
        by_word = csr_array((np.ones(len(columns), np.uint64), columns, starts), (len(terms), len(numbers)))
        self.term_numbers = dict(numbers)

        said = np.flatnonzero(reading.each(lambda word: word.role > Role.FILLER))
        places = reading.texts[said], reading.sequence[said]
        uses = csr_array((np.ones(len(said), np.uint64), places), (len(copies), len(terms)))
        self.terms_held = binary(uses @ by_word)  # (texts, terms)

        # Sums of random codes are equal for the same terms in any order.
        codes = by_word @ np.random.default_rng(0).integers(1 << 63, size=len(numbers), dtype=np.uint64)
        summed, spans = np.concatenate([codes[:1], codes[reading.sequence].cumsum()]), self._spans
        keys = summed[spans.ends] - summed[spans.starts]
        self._by_set = np.argsort(keys, kind="stable")
        _, firsts, repeats = np.unique(keys[self._by_set], return_index=True, return_counts=True)
        self._bounds, self._text_of = np.append(firsts, len(keys)), reading.texts[spans.starts]
        self.sizes = spans.sizes[self._by_set[firsts]]

        places = self._text_of[self._by_set], np.repeat(np.arange(len(firsts)), repeats)
        finish, times = (
            csr_array((values, places), (len(copies), len(firsts)))
            for values in (spans.finish[self._by_set], np.ones(len(keys)))
        )
        self.finish = with_values(finish, finish.data / times.data)  # (texts, sets), where a span holds it

        self._uses = Counter[str]()
        for word, times_used in zip(reading.words, np.bincount(reading.sequence).tolist(), strict=False):
            self._uses[word.written] += times_used

    def terms_of(self, term_set: int) -> frozenset[str]:
        words = self._words(self._by_set[self._bounds[term_set]])
        return frozenset(term for word in words for term in word.terms)

    def usual(self, term_set: int, texts: Labels, fewest_rows: int) -> str | None:
        """The commonest way in which these texts write it, if enough rows agree on one."""
        spans = self._by_set[self._bounds[term_set] : self._bounds[term_set + 1]]
        # A text's last: its first is often in a title, with capitals that the words do not need.
        spans = spans[np.isin(self._text_of[spans], texts)][::-1]
        spellings = defaultdict[str, Counter[str]](Counter)
        rows, worth = Counter[str](), Counter[str]()
        for span in spans[np.unique(self._text_of[spans], return_index=True)[1]][:COMPARED_SPANS].tolist():
            written, text = self._written(self._words(span)), self._text_of[span]
            phrase = written.lower()
            spellings[phrase][written] += 1
            rows[phrase] += self.copies[text]
            worth[phrase] += self._spans.finish[span] * self.copies[text] * EACH_WORD ** phrase.count(" ")
        agreed = (each for each, _ in worth.most_common() if rows[each] >= fewest_rows)
        return next((self._in_usual_case(phrase, spellings[phrase]) for phrase in agreed), None)

    def _words(self, span: int) -> list[Word]:
        numbers = self._reading.sequence[self._spans.starts[span] : self._spans.ends[span]]
        return [self._reading.words[number] for number in numbers.tolist()]

    def _written(self, words: list[Word]) -> str:
        written = "".join(" " * (not word.is_attached) + self._spelled(word) for word in words).strip()
        return as_headline(written) if words[0].language == "en" else written

    def _spelled(self, word: Word) -> str:
        if word.role > Role.FILLER and not word.column:  # a capital on "Not" only begins a sentence
            return word.written.lower()
        noun = without_particles(word.written)
        return noun if self._uses[noun] else word.written

    def _in_usual_case(self, lower: str, spellings: Counter[str]) -> str:
        """Capitals stay only where writers nearly always use them."""
        usual = spellings.most_common(1)[0][0]
        if spellings[lower] >= LOWER_CASE * spellings.total():
            return lower
        by_word = " ".join(map(self._usual_word, usual.split(" ")))
        is_proper_name = (
            usual.split(" ")[-1].istitle() and 0 < usual.count(" ") < PROPER_NAME and spellings[usual] > 2
        )
        return usual if is_proper_name else by_word

    def _usual_word(self, word: str) -> str:
        is_shouted = word.isupper() and len(word) > ACRONYM
        spellings = list(dict.fromkeys([word.lower(), word.capitalize() if is_shouted else word, word]))
        uses = sum(self._uses[each] for each in spellings)
        return next((each for each in spellings if self._uses[each] > LOWER_CASE * uses), word)
