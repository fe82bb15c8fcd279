"""The distinct texts that a model is fitted on."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

SAMPLE_LETTERS = 20_000  # the fit reads this much of a text; assignment reads all of it


@dataclass(frozen=True)
class Sample:
    texts: pa.Array  # strings, in the order of their hashes, which is as good as random
    copies: NDArray[np.int64]  # rows of the corpus with exactly this text
    rate: float = 1.0  # the chance that a text with one copy had of being drawn
    cut_short: bool = False  # some text is longer than what is here

    @classmethod
    def of_all(cls, texts: Iterable[str | None]) -> Self:
        """A corpus that is already in memory."""
        copies = Counter(filter(None, texts))
        distinct = sorted(copies, key=lambda text: blake2b(text.encode(), digest_size=8).digest())
        return cls(
            pa.array([text[:SAMPLE_LETTERS] for text in distinct], pa.string()),
            np.array([copies[text] for text in distinct], np.int64),
            cut_short=any(len(text) > SAMPLE_LETTERS for text in distinct),
        )

    @property
    def rows(self) -> NDArray[np.float64]:
        """How many rows of the corpus each text stands for."""
        return np.maximum(self.copies, 1 / self.rate)
