"""Distinguishing terms, and short names made of them."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.features.matrices import Labels
from mftsc_spark.features.vocabulary import Vocabulary
from mftsc_spark.naming.phrases import Phrase, Wording
from mftsc_spark.text.lexicon import STOP_MARK
from mftsc_spark.text.words import UNSPACED

CANDIDATES = 20
NAME_LETTERS = 48
READ_DOCUMENTS = 8  # for each phrase that a name may have
WEAKEST = 0.2  # of the first phrase's worth; a name does not go on with less
ALREADY_SAID = 0.5  # what a document still counts for once a phrase of the name is in it


class Group:
    """Documents to be told apart from the others around them."""

    def __init__(self, presence: csr_array, rows: Labels, around: np.ndarray, around_count: int) -> None:
        """`presence` is 1 for each topical term of each document; `around` counts terms here and around."""
        self.rows = rows
        inner = presence[rows]
        terms, inside = np.unique(inner.indices, return_counts=True)
        share = inside / max(len(rows), 1)
        elsewhere = (around[terms] - inside + 1) / (around_count - len(rows) + 2)
        lift = np.log(share / elsewhere) if around_count > len(rows) else np.ones(len(terms))
        # A term that is everywhere still names a group that has nothing better.
        worth = (inside - 0.9 * (len(rows) > 3)) / max(len(rows), 1) * lift.clip(0.01)
        best = np.argsort(-worth, kind="stable")[:CANDIDATES]
        self.terms, self.worth = terms[best], worth[best]
        self.holds = inner[:, self.terms].toarray() > 0


class Namer:
    def __init__(self, vocabulary: Vocabulary, wording: Wording) -> None:
        self._vocabulary, self._wording = vocabulary, wording

    def terms(self, group: Group) -> list[str]:
        """As written, without the words that are there only as parts of a compound."""
        forms = (self._vocabulary.forms[term] for term in group.terms)
        sizes = dict(zip(forms, group.holds.sum(axis=0), strict=True))
        parts = {
            p for form in sizes if "-" in form for p in form.split("-") if sizes.get(p, 0) < 1.5 * sizes[form]
        }
        return [form for form in sizes if form not in parts]

    def has_words_of(self, name: str) -> bool:
        """False once one of them has left the corpus, or joined the user's stop words."""
        lexicons, columns = self._vocabulary.tokenizer.lexicons, self._vocabulary.columns
        words = (word for chunk in name.split() for word in lexicons[0].words(chunk))
        readings = ([lexicon.term(word) for lexicon in lexicons] for word in words)
        return all(any(term[:1] == STOP_MARK or columns.get(term) for term in terms) for terms in readings)

    def name(self, group: Group, taken: set[str], most_phrases: int) -> str:
        """A name that is not in `taken`, to which it is added."""
        parts: list[str] = []
        for phrase, is_needed in self._phrases(group, READ_DOCUMENTS * most_phrases):
            is_full = len(parts) >= most_phrases or len(", ".join([*parts, phrase.text])) > NAME_LETTERS
            if parts and (is_full or not is_needed) and name_key(", ".join(parts)) not in taken:
                break
            parts.append(phrase.text)
            if len(parts) >= most_phrases and name_key(", ".join(parts)) not in taken:
                break
        name = stem = ", ".join(parts) or "other"
        number = 1
        while name_key(name) in taken:
            number += 1
            name = f"{stem} ({number})"
        taken.add(name_key(name))
        return name

    def _phrases(self, group: Group, read: int) -> Iterator[tuple[Phrase, bool]]:
        """Best first, each preferring documents that those before it do not speak for."""
        vocabulary = self._vocabulary
        unsaid, open_ = np.ones(len(group.rows)), np.ones(len(group.terms), bool)
        said: set[str] = set()
        sizes = group.holds.sum(axis=0)
        readable = np.array([_readability(vocabulary.forms[term]) for term in group.terms])
        while open_.any():
            best = int(np.where(open_, readable * group.worth * (unsaid @ group.holds) / sizes, -1).argmax())
            open_[best] = False
            term, form = vocabulary.terms[group.terms[best]], vocabulary.forms[group.terms[best]]
            if _repeats(term, said):
                continue
            phrase = self._wording.phrase(term, form, group.rows[group.holds[:, best]][:read])
            if sum(_repeats(other, said) for other in phrase.terms) >= max(1, len(phrase.terms) - 1):
                continue
            said |= phrase.terms
            unsaid[group.holds[:, best]] *= ALREADY_SAID
            yield phrase, group.worth[best] >= WEAKEST * group.worth[0]


def name_key(name: str) -> str:
    """Names with the same phrases in another order are not distinct."""
    return ", ".join(sorted(name.casefold().split(", ")))


def _repeats(term: str, said: set[str]) -> bool:
    """`economy` after `economic`, or a compound after its part."""
    return any(
        term == other or (min(len(term), len(other)) >= 4 and (term in other or other in term))
        for other in said
    )


def _readability(form: str) -> float:
    """Two letters, or one Chinese character, say little."""
    return 0.4 if len(form) <= (1 if UNSPACED.match(form) else 2) else 1
