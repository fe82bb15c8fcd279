"""The phrases that tell a group of documents from its siblings, and how well they do."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from unicodedata import east_asian_width

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mftsc_spark.features.matrices import Labels, binary
from mftsc_spark.naming.grammar import NEGATION
from mftsc_spark.naming.phrasebook import Phrasebook
from mftsc_spark.text.lexicon import is_topical

Shares = NDArray[np.float64]  # of the corpus

SHORTLISTED = 8  # term sets of each size
AS_A_SPAN = 0.3  # the part of a set's fit that counts only the texts that have its terms side by side
EACH_TERM, IDLE_TERM, LONE_WORD = 1.5, 0.6, 0.6  # a name that says more may speak for fewer rows
TELLING = 2  # times as common as elsewhere; a term that is less so adds less
AS_A_KEYWORD = {1: 1, 2: 1.3, 3: 0.5, 4: 0.1}  # by its terms: a list is read best in ones and twos
LEADING_TERMS = 20
MOST = 0.7  # of a group; a phrase that so many have speaks for it, whatever else they share
# To speak for a group, a phrase needs this much of it; more of a large one, and more if it is one word.
ENOUGH, FOR_THE_WHOLE_CORPUS, FOR_ONE_WORD = 0.05, 0.35, 3


@dataclass(frozen=True)
class Phrase:
    term_set: int  # its number in the `Phrasebook`
    terms: frozenset[str]
    holders: Labels  # the group's texts that have all its terms, by their places among the siblings'
    share: float  # of the group that they are
    worth: float  # as a name
    keyword_worth: float  # as one of a list
    speaks_for_group: bool


class Siblings:
    """The texts of all the groups that have one parent."""

    def __init__(self, phrasebook: Phrasebook, texts: Labels, weights: Shares, term_rates: Shares) -> None:
        """`weights` and `term_rates` are for every text and term of the phrasebook."""
        self.phrasebook, self.texts, self.weights, self.term_rates = (
            phrasebook,
            texts,
            weights[texts],
            term_rates,
        )
        self.finish, self.terms_held = phrasebook.finish[texts], phrasebook.terms_held[texts]
        self.by_set, self.by_term = binary(self.finish).T @ self.weights, self.terms_held.T @ self.weights
        self._postings = self.terms_held.T.tocsr()

    def holders(self, terms: Iterable[int]) -> Labels:
        starts, texts = self._postings.indptr, self._postings.indices
        postings = sorted((texts[starts[term] : starts[term + 1]] for term in terms), key=len)
        return reduce(lambda few, many: few[many.take(many.searchsorted(few), mode="clip") == few], postings)


class Contrast:
    """One group beside its siblings. A term set's fit is the F-measure of its holders against the group."""

    def __init__(self, siblings: Siblings, is_inside: NDArray[np.bool_]) -> None:
        self.siblings, self._is_inside, self._inside = siblings, is_inside, np.flatnonzero(is_inside)
        self.texts, self._weights = siblings.texts[self._inside], siblings.weights[self._inside]
        self.size = float(self._weights.sum())

    @cached_property
    def phrases(self) -> list[Phrase]:
        """Best first."""
        return sorted(self._judged(), key=lambda phrase: -phrase.worth) if self.size else []

    def fit(self, terms: Iterable[str]) -> float:
        numbers = [self.siblings.phrasebook.term_numbers.get(term, -1) for term in terms]
        if not numbers or -1 in numbers or not self.size:
            return 0
        holders = self.siblings.holders(numbers)
        weights = self.siblings.weights[holders]
        return float(self._f_measure(weights @ self._is_inside[holders], weights.sum()))

    def _judged(self) -> Iterator[Phrase]:
        phrasebook, weights = self.siblings.phrasebook, self.siblings.weights
        telling, term_fits = self._term_scores()
        leading = np.sort(term_fits[term_fits > 0])[-LEADING_TERMS:]
        for term_set, span_fit, finish in self._shortlist():
            terms, size = phrasebook.terms_of(term_set), phrasebook.sizes[term_set]
            own = sorted(phrasebook.term_numbers[term] for term in terms)
            holders = self.siblings.holders(own)
            inside = holders[self._is_inside[holders]]
            covered, everywhere = weights[inside].sum(), weights[holders].sum()

            set_fit = self._f_measure(covered, everywhere)
            fit = set_fit ** (1 - AS_A_SPAN) * span_fit**AS_A_SPAN
            # Past two terms, a run of words is a phrase only as far as writers end it there.
            said = (IDLE_TERM + (EACH_TERM - IDLE_TERM) * telling[own].mean()) ** size * (
                0.5 + finish / 2
            ) ** max(size - 2, 0)
            clarity = _readability(terms) * np.sqrt(finish)
            keeps_best_term = term_fits[own].max() / leading[-1]
            part = (
                (term_fits[own] ** 2).sum()
                / (leading**2).sum()
                * np.sqrt(covered / self.size)
                * fit
                / set_fit
            )
            enough = (ENOUGH + FOR_THE_WHOLE_CORPUS * self.size) * (FOR_ONE_WORD if size == 1 else 1)
            yield Phrase(
                term_set,
                terms,
                inside,
                share=covered / self.size,
                worth=fit * said * clarity * keeps_best_term * (LONE_WORD if size == 1 else 1),
                keyword_worth=span_fit * (covered / everywhere) ** 0.25 * clarity * AS_A_KEYWORD[size],
                speaks_for_group=part * _readability(terms) >= enough or covered >= MOST * self.size,
            )

    def _term_scores(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """How telling each term is, from 0 to 1, and its fit. A parent's own terms tell, but do not fit."""
        siblings = self.siblings
        inside = siblings.terms_held[self._inside].T @ self._weights
        held, (telling, fits) = np.flatnonzero(inside), np.zeros((2, len(inside)))
        rates = np.stack([siblings.by_term[held] / siblings.weights.sum(), siblings.term_rates[held]])
        lifts = np.full(rates.shape, TELLING) if self._is_inside.all() else inside[held] / self.size / rates
        among_siblings, in_corpus = (np.log(lifts) / np.log(TELLING)).clip(0.05, 1)
        telling[held] = np.maximum(among_siblings, in_corpus)
        fits[held] = self._f_measure(inside[held], siblings.by_term[held]) * among_siblings
        fits[siblings.phrasebook.term_numbers.get(NEGATION, [])] = 0  # it is no subject by itself
        return telling, fits

    def _shortlist(self) -> Iterator[tuple[int, float, float]]:
        """Term sets that two rows have as a span, each with those spans' fit and their mean finish."""
        phrasebook, spans = self.siblings.phrasebook, self.siblings.finish[self._inside]
        sets, set_of = np.unique(spans.indices, return_inverse=True)
        weights, copies = (
            each.repeat(np.diff(spans.indptr)) for each in (self._weights, phrasebook.copies[self.texts])
        )
        covered = np.bincount(set_of, weights)
        fits = self._f_measure(covered, self.siblings.by_set[sets])
        finish, is_shared = (
            np.bincount(set_of, weights * spans.data) / covered,
            np.bincount(set_of, copies) > 1,
        )
        for size in AS_A_KEYWORD:
            places = np.flatnonzero(is_shared & (phrasebook.sizes[sets] == size))
            for place in places[np.argsort(-(fits * finish)[places], kind="stable")[:SHORTLISTED]]:
                yield sets[place], fits[place], finish[place]

    def _f_measure(self, inside: ArrayLike, everywhere: ArrayLike) -> NDArray[np.float64]:
        return 2 * np.divide(inside, np.add(self.size, everywhere))


def _readability(terms: frozenset[str]) -> float:
    """Two letters, or one Chinese character, say little."""
    letters = "".join(filter(is_topical, terms))
    return 1 if sum(1 + (east_asian_width(letter) == "W") for letter in letters) > 2 else 0.2
