"""A corpus as blocks of documents, so that a stage is written once: a kernel and a way to combine."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import reduce
from types import SimpleNamespace
from typing import Protocol, Self


class Broadcast[B](Protocol):
    @property
    def value(self) -> B: ...


class Blocks[B](Protocol):
    """At least one block, in the driver's memory or in an RDD, with the same answers.

    Answers must not depend on how documents fall into blocks, so kernels sum in integers.
    """

    def map[R](self, kernel: Callable[[B], R]) -> "Blocks[R]":
        """New blocks, computed once and kept until the end of their `with`."""

    def reduce[R](self, kernel: Callable[[B], R], combine: Callable[[R, R], R]) -> R:
        """One pass. `combine` is associative and commutative, and the result is of bounded size."""

    def broadcast[R](self, value: R) -> AbstractContextManager[Broadcast[R]]:
        """A value that each executor gets once, for any number of kernels to read."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        return None


@dataclass(frozen=True)
class LocalBlocks[B](Blocks[B]):
    blocks: Sequence[B]

    def map[R](self, kernel: Callable[[B], R]) -> "LocalBlocks[R]":
        return LocalBlocks([kernel(block) for block in self.blocks])

    def reduce[R](self, kernel: Callable[[B], R], combine: Callable[[R, R], R]) -> R:
        return reduce(combine, map(kernel, self.blocks))

    def broadcast[R](self, value: R) -> AbstractContextManager[Broadcast[R]]:
        return nullcontext(SimpleNamespace(value=value))
