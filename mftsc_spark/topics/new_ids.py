"""Ids that a line of runs has never used."""

from collections.abc import Sequence
from itertools import chain, count


class NewIds:
    """They count up from `first`, after the ones that a repeated run gave its `topics` and `others`."""

    def __init__(self, first: int = 0, topics: Sequence[int] = (), others: Sequence[int] = ()) -> None:
        unused = count(first)
        self._for_topics, self._for_others = chain(topics, unused), chain(others, unused)
        self.first = first
        self.given_topics: list[int] = []
        self.given_others: list[int] = []

    def for_topic(self) -> int:
        self.given_topics.append(next(self._for_topics))
        return self.given_topics[-1]

    def for_other(self) -> int:
        """For a theme or a subtopic."""
        self.given_others.append(next(self._for_others))
        return self.given_others[-1]

    @property
    def next_id(self) -> int:
        return max(self.first, 1 + max([-1, *self.given_topics, *self.given_others]))
