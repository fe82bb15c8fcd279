"""The names that we could give a group: one phrase where it speaks for the group, or else a few keywords."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from mftsc_spark.naming.phrases import Contrast, Phrase
from mftsc_spark.text.lexicon import is_topical

KEYWORDS, NAME_LETTERS = 3, 48
ALREADY_SAID = 0.5  # what a document still counts for once a keyword of the list is in it
MINORITY, RIVAL = 0.35, 0.7  # of the group, and of the best phrase's worth
WEAKEST = 0.3  # of the first keyword's worth; a list does not go on with less


def candidate_names(contrast: Contrast, terms: list[str], fewest_rows: int) -> Iterator[str]:
    """Best first, and without end. `terms` serve a group whose rows have no span in common."""
    phrasebook = contrast.siblings.phrasebook
    for phrase in contrast.phrases:
        if text := phrasebook.usual(phrase.term_set, contrast.texts, fewest_rows):
            if not phrase.speaks_for_group or any(_are_rivals(phrase, other) for other in contrast.phrases):
                break
            yield text

    shares: dict[str, float] = {}
    for text, share, is_needed in _keywords(contrast, fewest_rows):
        is_full = len(shares) >= KEYWORDS or len(", ".join([*shares, text])) > NAME_LETTERS
        if shares and (is_full or not is_needed):
            yield _broadest_first(shares)
        shares[text] = share
    if shares:
        yield _broadest_first(shares)

    plain = ", ".join(terms[:2]) or "other"
    yield plain
    yield from (f"{plain} ({number})" for number in count(2))


def _keywords(contrast: Contrast, fewest_rows: int) -> Iterator[tuple[str, float, bool]]:
    """Each prefers the documents that those before it do not speak for."""
    left, first, unsaid = contrast.phrases, 0.0, np.ones(len(contrast.siblings.texts))
    while left:
        best = max(left, key=lambda phrase: phrase.keyword_worth * unsaid[phrase.holders].mean())
        text = contrast.siblings.phrasebook.usual(best.term_set, contrast.texts, fewest_rows)
        left = [phrase for phrase in left if phrase is not best and not (text and _overlap(phrase, best))]
        if text:
            first = first or best.keyword_worth
            unsaid[best.holders] *= ALREADY_SAID
            yield text, best.share, best.keyword_worth >= WEAKEST * first


def _broadest_first(shares: dict[str, float]) -> str:
    return ", ".join(sorted(shares, key=lambda text: -shares[text]))


def _are_rivals(best: Phrase, other: Phrase) -> bool:
    """The other is about as good, in other words and for other documents."""
    if best.share >= MINORITY or other.worth < RIVAL * best.worth or _overlap(best, other):
        return False
    return not np.isin(other.holders, best.holders).any()


def _overlap(one: Phrase, other: Phrase) -> bool:
    """`economy` repeats `economic`."""
    return any(
        a == b or (min(len(a), len(b)) >= 4 and (a in b or b in a))
        for a in filter(is_topical, one.terms)
        for b in other.terms
    )
