"""The distinct texts that a model is fitted on, by priority sampling.

A text's hash is its draw, and its priority is that over its copies. `spark/sample_scan.py` ranks them on a
cluster, and `local_fit.py` in this process.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mftsc_spark.features.documents import Documents, Status
from mftsc_spark.features.fixtures import learn_cleaner
from mftsc_spark.matrices import Floats
from mftsc_spark.settings.fit_settings import TextSettings
from mftsc_spark.text.privacy import without_cut_end
from mftsc_spark.text.tokenizer import Tokenizer

SAMPLE_LETTERS = 20_000  # of each text, so that a few huge ones cannot fill the sample; the pass reads all
DRAWS = 1 << 53
MOST_NUMBERS = 32_000_000  # in all of a sample's vectors


def most_rows(rows: int, dimensions: int) -> int:
    return min(rows, MOST_NUMBERS // dimensions) if dimensions else rows


def winners(priority: NDArray[np.float64], sizes: NDArray, rows: int, size: int) -> tuple[int, float]:
    """How many of the ranked texts fit in so many rows and bytes, and the priority that they had to beat."""
    taken = max(1, min(rows, int(np.searchsorted(np.cumsum(sizes), size, "right"))))
    return taken, float(priority[taken] if taken < len(priority) else DRAWS)


@dataclass(frozen=True)
class Sample:
    documents: Documents  # in the order of their hashes, which is as good as random; a weight counts copies
    rate: float = 1.0  # the chance that a text with one copy had of being drawn
    cut_short: bool = False  # some text is longer than what is here
    _tokenizers: dict[TextSettings, Tokenizer] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def of_drawn(
        cls,
        starts: pa.Array,
        copies: list[int],
        was_cut: pa.Array,
        ids: pa.Array,
        vectors: Floats | None,
        bar: float,
        max_bytes: int,
    ) -> Self:
        """From each winner's first letters, as bytes. Those that cannot be read are left out."""
        drawn = Documents.of(starts, max_bytes, weights=copies, vectors=vectors)
        ends = without_cut_end(drawn.texts.filter(was_cut))
        drawn = replace(drawn, texts=pc.replace_with_mask(drawn.texts, was_cut, ends), ids=ids)
        readable = drawn.take(np.flatnonzero(drawn.statuses != Status.UNREADABLE))
        return cls(readable, bar / DRAWS, cut_short=bool(was_cut.true_count))

    @property
    def rows(self) -> NDArray[np.float64]:
        """How many rows of the corpus each text stands for, with those that were not drawn."""
        return np.maximum(self.documents.weights, 1 / self.rate)

    @property
    def is_whole(self) -> bool:
        return self.rate == 1 and not self.cut_short

    def tokenizer(self, settings: TextSettings) -> Tokenizer:
        """Learned once, though a paper's method and the fit each ask for it."""
        if settings not in self._tokenizers:
            texts = self.documents.texts
            found = Tokenizer.for_corpus(texts, settings.language, settings.stop_words, settings.clean)
            learned = replace(found, cleaner=learn_cleaner(texts, found)) if settings.clean else found
            self._tokenizers[settings] = learned
        return self._tokenizers[settings]
