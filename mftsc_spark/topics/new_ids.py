"""Ids that a line of runs has never used."""

from collections.abc import Collection


class NewIds:
    """They count up from `first`, past those that are `taken`."""

    def __init__(self, first: int = 0, taken: Collection[int] = ()) -> None:
        self._next, self._taken = first, taken

    def __call__(self) -> int:
        while self._next in self._taken:
            self._next += 1
        self._next += 1
        return self._next - 1

    @property
    def next_id(self) -> int:
        return max(self._next, max(self._taken, default=-1) + 1)
