"""The phrases that tell a group of documents from its siblings, and how well they do."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mftsc_spark.matrices import Labels, binary
from mftsc_spark.naming.aptness import Aptness
from mftsc_spark.naming.grammar import NEGATION
from mftsc_spark.naming.phrasebook import Phrasebook
from mftsc_spark.text.lexicon import is_topical

type Shares = NDArray[np.float64]  # of the corpus
type Scores = NDArray[np.float64]

SHORTLISTED = 8  # term sets of each size
WHOLE, CONTINUED = 0.5, 0.65  # a span is a fragment if this many of its texts go on to one with such a finish
AS_A_SPAN = 0.3  # the part of a set's fit that counts only the texts that have its terms side by side
# A name that says more may speak for fewer rows: each term multiplies its worth by up to 1.5.
TELLING_TERM, IDLE_TERM, LONE_WORD = 1.5, 0.6, 0.6
TELLING = 2  # times as common as elsewhere; a term that is less so is partly idle
AS_A_KEYWORD = {1: 1, 2: 1.3, 3: 0.5, 4: 0.1}  # by its terms: a list is read best in ones and twos
LEADING_TERMS = 20
# To speak for a group, a phrase needs this part of what its leading terms tell: more if the group is a large
# share of the corpus, and more if it is one word. Or else most of the group must have it.
ENOUGH, FOR_THE_WHOLE_CORPUS, FOR_ONE_WORD, MOST = 0.05, 0.35, 3, 0.7


class Usage(NamedTuple):
    """Of a term set as a span, in one group."""

    term_set: int
    terms: frozenset[str]
    covered: float  # of the corpus
    fit: float
    finish: float  # the mean

    def is_fragment_of(self, other: "Usage") -> bool:
        """As "large language" is of "large language models"."""
        return (
            other.finish >= WHOLE and other.covered >= CONTINUED * self.covered and self.terms < other.terms
        )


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

    def __init__(
        self, phrasebook: Phrasebook, aptness: Aptness, texts: Labels, weights: Shares, term_rates: Shares
    ) -> None:
        """`weights` and `term_rates` are for every text and term of the phrasebook."""
        self.phrasebook, self.aptness, self.texts = phrasebook, aptness, texts
        self.weights, self.term_rates = weights[texts], term_rates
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
        self.size, self._centre = (
            float(self._weights.sum()),
            siblings.aptness.centre(self.texts, self._weights),
        )

    @cached_property
    def phrases(self) -> list[Phrase]:
        """Best first."""
        if not self.size:
            return []
        usages, scores = list(self._shortlist()), self._term_scores()
        whole = (usage for usage in usages if not any(map(usage.is_fragment_of, usages)))
        return sorted((self._phrase(usage, *scores) for usage in whole), key=lambda phrase: -phrase.worth)

    def fit(self, terms: Iterable[str]) -> float:
        numbers = [self.siblings.phrasebook.term_numbers.get(term, -1) for term in terms]
        if not numbers or -1 in numbers or not self.size:
            return 0
        holders = self.siblings.holders(numbers)
        weights = self.siblings.weights[holders]
        return float(self._f_measure(weights @ self._is_inside[holders], weights.sum()))

    def _phrase(self, usage: Usage, telling: Scores, term_fits: Scores, leading: Scores) -> Phrase:
        phrasebook, weights = self.siblings.phrasebook, self.siblings.weights
        own, size = (
            sorted(map(phrasebook.term_numbers.__getitem__, usage.terms)),
            phrasebook.sizes[usage.term_set],
        )
        holders = self.siblings.holders(own)
        inside = holders[self._is_inside[holders]]
        covered, everywhere = weights[inside].sum(), weights[holders].sum()
        set_fit, share = self._f_measure(covered, everywhere), covered / self.size
        closeness, readability = (usage.fit / set_fit) ** AS_A_SPAN, _readability(usage.terms)

        said = np.interp(telling[own].mean(), [0, 1], [IDLE_TERM, TELLING_TERM]) ** size
        # Past two terms, a run of words is a phrase only as far as writers end it there.
        said *= LONE_WORD if size == 1 else usage.finish ** (size / 2 - 1)
        clarity, keeps_best_term = readability * np.sqrt(usage.finish), term_fits[own].max() / leading[-1]

        part = (term_fits[own] ** 2).sum() / (leading**2).sum() * np.sqrt(share) * closeness * readability
        enough = (ENOUGH + FOR_THE_WHOLE_CORPUS * self.size) * (FOR_ONE_WORD if size == 1 else 1)
        return Phrase(
            usage.term_set,
            usage.terms,
            inside,
            share,
            worth=set_fit
            * closeness
            * said
            * clarity
            * keeps_best_term
            * self.siblings.aptness.factor(own, self._centre),
            keyword_worth=usage.fit * (covered / everywhere) ** 0.25 * clarity * AS_A_KEYWORD[size],
            speaks_for_group=bool(part >= enough or share >= MOST),
        )

    def _term_scores(self) -> tuple[Scores, Scores, Scores]:
        """How telling each term is, from 0 to 1; its fit; and the best fits. A parent's terms only tell."""
        siblings = self.siblings
        inside = siblings.terms_held[self._inside].T @ self._weights
        held, (telling, fits) = np.flatnonzero(inside), np.zeros((2, len(inside)))
        rates = np.stack([siblings.by_term[held] / siblings.weights.sum(), siblings.term_rates[held]])
        lifts = np.full(rates.shape, TELLING) if self._is_inside.all() else inside[held] / self.size / rates
        among_siblings, in_corpus = (np.log(lifts) / np.log(TELLING)).clip(0.05, 1)
        telling[held] = np.maximum(among_siblings, in_corpus)
        fits[held] = self._f_measure(inside[held], siblings.by_term[held]) * among_siblings
        fits[siblings.phrasebook.term_numbers.get(NEGATION, [])] = 0  # it is no subject by itself
        return telling, fits, np.sort(fits[held])[-LEADING_TERMS:]

    def _shortlist(self) -> Iterator[Usage]:
        """Of the term sets that two rows have as a span."""
        phrasebook, spans = self.siblings.phrasebook, self.siblings.finish[self._inside]
        sets, set_of = np.unique(spans.indices, return_inverse=True)
        entries = np.diff(spans.indptr)
        weights, copies = self._weights.repeat(entries), phrasebook.copies[self.texts].repeat(entries)
        covered, is_shared = np.bincount(set_of, weights), np.bincount(set_of, copies) > 1
        fits = self._f_measure(covered, self.siblings.by_set[sets])
        finish = np.bincount(set_of, weights * spans.data) / covered
        for size in AS_A_KEYWORD:
            places = np.flatnonzero(is_shared & (phrasebook.sizes[sets] == size))
            for place in places[np.argsort(-(fits * finish)[places], kind="stable")[:SHORTLISTED]]:
                yield Usage(
                    sets[place], phrasebook.terms_of(sets[place]), covered[place], fits[place], finish[place]
                )

    def _f_measure(self, inside: ArrayLike, everywhere: ArrayLike) -> NDArray[np.float64]:
        return 2 * np.divide(inside, np.add(self.size, everywhere))


def _readability(terms: frozenset[str]) -> float:
    """Two letters, or one Chinese character, say little."""
    letters = "".join(filter(is_topical, terms))
    return 1 if sum(1 + (east_asian_width(letter) == "W") for letter in letters) > 2 else 0.2
