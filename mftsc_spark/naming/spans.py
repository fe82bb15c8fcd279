"""Every run of words that could be a name: it is within a clause, and neither end dangles."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.matrices import Labels
from mftsc_spark.naming.grammar import AUXILIARIES, IDLE_VERBS, LEAD_INS, OBJECTS, SUBJECTS, TAKE_IN, Role
from mftsc_spark.naming.reader import Reading

type Mask = NDArray[np.bool_]

MOST_TERMS, MOST_FILLER = 4, 3  # words in a span
# How surely a span is whole: a clause ends with it, filler comes next, or the next word goes on with it.
AT_THE_END, BEFORE_FILLER, UNFINISHED = 1, 0.8, 0.25
LATE_START = 0.5  # "money to friend" has lost its verb


@dataclass(frozen=True)
class Spans:
    starts: Labels  # places in a reading's sequence
    ends: Labels  # just past the last word
    sizes: Labels  # words that are not filler
    finish: NDArray[np.float64]  # how surely each is whole

    @classmethod
    def of(cls, reading: Reading) -> Self:
        places, columns = _Places(reading), reading.each(lambda word: word.column)
        roles, ending = places.roles, places.endings()
        is_fragment, is_object = places.is_inside_proper_name(), places.comes_after(Role.CONTENT)
        is_no_noun = reading.each(lambda word: word.language == "de" and word.written.islower())
        is_no_noun |= places.is_one_of(IDLE_VERBS)
        is_subject, is_question = places.is_one_of(SUBJECTS), places.is_one_of({"how"})

        starts, found = np.flatnonzero(places.can_start()), []
        sizes, has_content = np.zeros(len(starts), int), np.zeros(len(starts), bool)
        for length in range(1, MOST_TERMS + MOST_FILLER + 1):
            last = starts + length - 1
            sizes, has_content = sizes + (roles[last] > Role.FILLER), has_content | (columns[last] > 0)
            goes_on = (roles[last] != Role.BREAK) & (sizes <= MOST_TERMS) & (length - sizes <= MOST_FILLER)
            goes_on &= ~is_subject[last] | (length == 1)
            for back in range(1, length):
                goes_on &= (columns[last] == 0) | (columns[last] != columns[last - back])
            starts, sizes, has_content, last = (each[goes_on] for each in (starts, sizes, has_content, last))

            finish = ending[last] * has_content
            finish[is_object[starts] & (length > sizes)] *= LATE_START
            finish[is_fragment[starts] | ((length == 1) & is_no_noun[starts])] *= UNFINISHED
            finish[is_question[starts] & (sizes < MOST_TERMS)] = 0  # "how long does transfer"
            found.append([each[finish > 0] for each in (starts, last + 1, sizes, finish)])
        return cls(*map(np.concatenate, zip(*found, strict=True)))


class _Places:
    """What each place in a reading is, by its word and its neighbours."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self.roles = reading, reading.each(lambda word: word.role)

    def can_start(self) -> Mask:
        is_word = (self.roles > Role.FILLER) & (self.roles != Role.PARTICLE) & ~self.is_one_of(LEAD_INS)
        is_word &= ~((self.roles == Role.NEGATION) & _previous(self.is_one_of(AUXILIARIES)))
        return is_word & ~self.comes_after(Role.NEGATION) & ~_previous(self.is_one_of({"how", "too"}))

    def endings(self) -> NDArray[np.float64]:
        """How surely a span ends at each word: 0 where none can."""
        roles, is_said, is_content = self.roles, self.roles > Role.FILLER, self.roles == Role.CONTENT
        is_particle = (roles == Role.PARTICLE) & _previous(is_said)
        is_particle |= self.is_one_of({"in", "on"}) & _previous(self.is_one_of(TAKE_IN) & is_said)
        ends_clause = _next(self._reading.sequence == 0)
        # German "funktioniert nicht" is whole, and English "refund not" is not.
        is_last_negation = (
            (roles == Role.NEGATION) & ends_clause & self._reading.each(lambda w: w.language != "en")
        )
        can_end = is_content | is_particle | is_last_negation
        can_end &= ~_next(is_particle)
        goes_on = _next(is_content | self.is_one_of(OBJECTS)) | self._beside(Role.NEGATION, -1)
        return can_end * np.select([ends_clause, goes_on], [AT_THE_END, UNFINISHED], BEFORE_FILLER)

    def is_inside_proper_name(self) -> Mask:
        is_capital = self._reading.each(
            lambda word: word.role == Role.CONTENT and word.language != "de" and word.written.istitle()
        )
        return is_capital & _previous(is_capital)

    def comes_after(self, role: Role) -> Mask:
        return self._beside(role, 1)

    def _beside(self, role: Role, shift: int) -> Mask:
        """Filler aside."""
        places, found = np.flatnonzero(self.roles != Role.FILLER), np.zeros(len(self.roles), bool)
        found[places] = np.roll(self.roles[places] == role, shift)
        return found

    def is_one_of(self, english: Container[str]) -> Mask:
        return self._reading.each(lambda word: word.language == "en" and word.written.lower() in english)


def _previous(values: Mask) -> Mask:
    return np.roll(values, 1)


def _next(values: Mask) -> Mask:
    return np.roll(values, -1)
