"""Terms as people wrote them: their case, and the phrases that they stand in."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mftsc_spark.text.cleaning import own_words
from mftsc_spark.text.lexicon import STOP_MARK
from mftsc_spark.text.tokenizer import Tokenizer
from mftsc_spark.text.words import UNSPACED, plain_text

READ_LETTERS = 3000
CONTEXT_LETTERS = 36
MOST_WORDS = 3
USUAL = 0.4  # a neighbour joins a phrase when it stands there this often
PARTICLES = {STOP_MARK + word for word in ("up", "out", "off", "down")}  # "top up"
LINKS = {STOP_MARK + word for word in ("of", "de", "du", "di", "der", "des")}  # "source of funds"


class Word(NamedTuple):
    written: str
    term: str
    terms: frozenset[str]  # with those of its parts
    joined: bool  # no punctuation parts it from the word before


@dataclass(frozen=True)
class Phrase:
    text: str
    terms: frozenset[str]


Span = tuple[list[Word], int, int]


class Wording:
    def __init__(self, tokenizer: Tokenizer, texts: pa.Array) -> None:
        self._texts = texts
        self._lexicons, self._languages = tokenizer.lexicons, tokenizer.language_of_each(texts).tolist()
        self._text, self._words = cache(self._plain), cache(self._words_of)

    def phrase(self, term: str, form: str, rows: np.ndarray) -> Phrase:
        """The longest run of words that usually surrounds the term in these documents."""
        spans = [span for row in rows.tolist() if (span := self._find(term, form, row))]
        if not spans:
            return Phrase(form, frozenset([term]))
        enough = max(2, USUAL * len(spans))
        while spans[0][2] - spans[0][1] < MOST_WORDS and len(longer := _extended(spans)) >= enough:
            spans = longer
        terms = [word.term for word in spans[0][0][spans[0][1] : spans[0][2]]]
        return Phrase(_usual_spelling(spans), frozenset([term, *terms]))

    def occurrences(self, terms: set[str], row: int, text: str) -> list[str]:
        """The words of a text that stand for these terms."""
        found = (word for chunk in text.split() for word in self._words(chunk, self._languages[row]))
        return list(dict.fromkeys(word.written for word in found if terms & word.terms))

    def clean_texts(self, rows: np.ndarray) -> list[str]:
        texts = pc.utf8_slice_codeunits(self._texts.take(rows), 0, READ_LETTERS)
        return [plain_text(text) for text in own_words(texts).to_pylist()]

    def _plain(self, row: int) -> str:
        return plain_text(self._texts[row].as_py()[:READ_LETTERS])

    def _find(self, term: str, form: str, row: int) -> Span | None:
        """The last mention: the first is often in a title, with capitals that the word does not need."""
        text, language = self._text(row), self._languages[row]
        lowered, start = text.lower(), form[: max(3, min(len(term), len(form)) - 1)]
        at = len(lowered)
        for _ in range(3):
            if (at := lowered.rfind(start, 0, at)) < 0:
                return None
            chunks = (
                text[max(0, at - CONTEXT_LETTERS) : at + CONTEXT_LETTERS + len(form)]
                .replace("\n\n", " . ")
                .split()
            )
            context: list[Word] = []
            for before, chunk in zip([".", *chunks], chunks, strict=False):
                found = self._words(chunk, language)
                if found and not (
                    before[-1].isalnum() and self._words(before, language) and chunk[0].isalnum()
                ):
                    found = [found[0]._replace(joined=False), *found[1:]]
                context += found
            for place, word in enumerate(context):
                if term in word.terms:
                    return context, place, place + 1
        return None

    def _words_of(self, chunk: str, language: int) -> list[Word]:
        lexicon, found = self._lexicons[language], list[Word]()
        for word in lexicon.words(chunk):
            joined = not found or found[-1].written + word in chunk
            terms = [term for term, _ in lexicon.tokens(word)]
            found.append(Word(word, terms[0] if terms else STOP_MARK, frozenset(terms), joined))
        return found


def _extended(spans: list[Span]) -> list[Span]:
    """The most spans that one step to the left or right lengthens alike."""
    options: dict[tuple[str, ...], list[Span]] = {}
    for context, start, end in spans:
        for first, last in ((start - 1, end), (start, end + 1), (start - 2, end), (start, end + 2)):
            run = context[max(first, 0) : last]
            if len(run) == last - first <= MOST_WORDS and _is_phrase(run, last - first - (end - start)):
                options.setdefault(tuple(word.term for word in run), []).append((context, first, last))
    return max(options.values(), key=len, default=[])


def _is_phrase(run: list[Word], added: int) -> bool:
    terms = [word.term for word in run]
    if len(set(terms)) < len(terms) or not all(word.joined for word in run[1:]) or terms[0][0] == STOP_MARK:
        return False
    if added == 2:
        return terms[1] in LINKS and terms[2][0] != STOP_MARK
    return terms[-1][0] != STOP_MARK or (terms[-1] in PARTICLES and terms[-2][0] != STOP_MARK)


def _usual_spelling(spans: list[Span]) -> str:
    """Capitals stay only where writers nearly always use them."""
    spellings = Counter(
        _joined([word.written for word in context[start:end]]) for context, start, end in spans
    )
    folded = Counter[str]()
    for spelling, count in spellings.items():
        folded[spelling.lower()] += count
    usual, total = folded.most_common(1)[0]
    if 4 * spellings[usual] >= total:
        return usual
    return next(spelling for spelling, _ in spellings.most_common() if spelling.lower() == usual)


def _joined(written: list[str]) -> str:
    return ("" if any(UNSPACED.match(word) for word in written) else " ").join(written)
