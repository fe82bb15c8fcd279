"""What a method leaves behind: a function from term counts to cluster scores."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.termsets.term_sets import TermSets


class Classifier(Protocol):
    """A frozen dataclass whose fields are all int64 or float32 arrays, which is how a model stores it."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    kind: ClassVar[str]

    def scores(self, counts: csr_array) -> NDArray[np.float32]:
        """(documents, clusters), from each row alone. The first highest wins; -inf rules a cluster out."""

    def term_weights(self) -> NDArray[np.float32]:
        """(terms, clusters): how much a term speaks for a cluster, to explain an assignment."""


@dataclass(frozen=True)
class PaperResult:
    """A paper's method over the whole corpus. Columns are `terms`, in ascending order."""

    terms: list[str]
    term_sets: TermSets
    classifier: Classifier
    record: dict[str, Any] = field(default_factory=dict)  # what the method chose, for run.json
    merges: list[tuple[int, int]] | None = None  # a tree: pair i makes node k + i; leaves are clusters
