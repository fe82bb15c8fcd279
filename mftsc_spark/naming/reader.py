"""Texts word by word, as they are written."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mftsc_spark.features.vocabulary import Features, Vocabulary
from mftsc_spark.matrices import Labels
from mftsc_spark.naming.grammar import JOINERS, NEGATION, TIMES, Role, negations, role_of_stop_word
from mftsc_spark.text.chunks import cut_after_spaces
from mftsc_spark.text.languages import UNSPACED_LANGUAGES
from mftsc_spark.text.lexicon import STOP_MARK
from mftsc_spark.text.words import ELIDED, UNSPACED, fold, plain_text

_ENDS_ELIDED = re.compile(rf"(?i)\b{ELIDED}$")


class Word(NamedTuple):
    written: str
    role: Role
    terms: tuple[str, ...] = ()  # a compound has its parts', so that "top-up" is "top up"
    column: int = 0  # in the vocabulary, for a CONTENT word
    language: str = ""
    is_attached: bool = False  # to the word before, with no space


PUNCTUATION = Word("", Role.BREAK)


class Reader:
    """Words and their roles, in one of a vocabulary's languages."""

    def __init__(self, vocabulary: Vocabulary, language: int) -> None:
        tokenizer = vocabulary.tokenizer
        self._vocabulary, self._lexicon = vocabulary, tokenizer.lexicons[language]
        self._language = tokenizer.spaced_languages[language]
        self._negations = negations({self._language, *UNSPACED_LANGUAGES, "ko"})
        self._known: dict[str, Word] = {}

    @classmethod
    def each_language(cls, vocabulary: Vocabulary) -> list[Self]:
        return [cls(vocabulary, language) for language in range(len(vocabulary.tokenizer.lexicons))]

    def terms(self, text: str) -> list[str]:
        return [term for chunk in text.split() for word in self.words(chunk) for term in word.terms]

    def occurrences(self, terms: set[str], text: str) -> list[str]:
        """The words of a text that stand for these terms."""
        words = (word for chunk in text.split() for word in self._lexicon.words(chunk))
        return [
            word
            for word in dict.fromkeys(words)
            if any(term in terms for term, _ in self._lexicon.chunk_tokens(word))
        ]

    def words(self, chunk: str) -> Iterator[Word]:
        """Of a chunk and the space after it. The end of a line counts as punctuation."""
        rest, is_attached = plain_text(chunk).rstrip(" "), False
        for written in self._lexicon.words(rest.strip()):
            gap, _, rest = rest.partition(written)
            elided = _ENDS_ELIDED.search(gap) if gap else None
            if gap and not (elided and elided[0] == gap):
                yield PUNCTUATION
            if elided:
                yield Word(elided[0], Role.FILLER)
            word = self._known.get(written) or self._known.setdefault(written, self._word(written))
            if rest.startswith("'s") and word.role == Role.CONTENT:
                word, rest = word._replace(written=f"{written}'s", role=Role.MODIFIER), rest[2:]
            if gap[-1:].isdigit() and UNSPACED.match(written):  # a number's unit
                word = word._replace(role=Role.BREAK)
            yield word._replace(is_attached=True) if is_attached or elided else word
            is_attached = True
        if rest:
            yield PUNCTUATION

    def _word(self, written: str) -> Word:
        term, folded = self._lexicon.term(written), fold(written)
        language = "" if not folded.isascii() and UNSPACED.match(folded) else self._language
        if term and (folded in self._negations or folded.endswith("n't")):
            return Word(written, Role.NEGATION, (NEGATION,), language=language)
        if term.startswith(STOP_MARK):
            role = role_of_stop_word(folded, language)
            return Word(written, role, (term,) * (role > Role.FILLER), language=language)
        if folded in JOINERS and term:
            return Word(written, Role.FILLER, language=language)
        column = self._vocabulary.columns[term]
        if not self._vocabulary.is_known[column] or TIMES.fullmatch(folded):
            return Word(written, Role.BREAK, (term,))
        parts = (
            [each for part in written.split("-") for each in self._word(part).terms] if "-" in term else []
        )
        return Word(written, Role.CONTENT, tuple(parts) or (term,), column, language)


@dataclass(frozen=True)
class Reading:
    words: list[Word]  # distinct; the first is PUNCTUATION
    sequence: Labels  # of all the texts, each followed by PUNCTUATION
    texts: Labels  # the text of each place in the sequence

    @classmethod
    def of(cls, texts: pa.Array, vocabulary: Vocabulary) -> Self:
        """Python sees each distinct chunk once for each language."""
        pieces, starts = cut_after_spaces(pc.binary_join_element_wise(texts, "", "\n"))
        distinct, text_of = pc.dictionary_encode(pieces), np.repeat(np.arange(len(texts)), np.diff(starts))
        readers = Reader.each_language(vocabulary)
        chunks, languages = distinct.dictionary.to_pylist(), vocabulary.tokenizer.language_of_each(texts)
        pairs, pair_of = np.unique(languages[text_of] * len(chunks) + distinct.indices, return_inverse=True)
        numbers: dict[Word, int] = defaultdict(count(1).__next__, {PUNCTUATION: 0})
        words = [
            [numbers[word] for word in readers[language].words(chunks[chunk])]
            for language, chunk in (divmod(pair, len(chunks)) for pair in pairs.tolist())
        ]
        read = pa.array(words, pa.list_(pa.int32())).take(pair_of)
        return cls(list(numbers), read.flatten().to_numpy(), text_of[read.value_parent_indices()])

    def each(self, value: Callable[[Word], object]) -> NDArray:
        """For every place in the sequence."""
        return np.array(list(map(value, self.words)))[self.sequence]

    def without_boilerplate(self, features: Features) -> Self:
        """`features` has a row for each text. A term that is only in its boilerplate becomes a break."""
        removed = features.raw_counts.sign() - features.counts.sign()
        if not removed.nnz:
            return self
        is_removed = removed[self.texts, self.each(lambda word: word.column)] > 0
        return replace(self, sequence=np.where(is_removed, 0, self.sequence))
