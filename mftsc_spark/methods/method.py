"""What the fit asks of a method."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from mftsc_spark.clustering.linkage import Merges
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import Labels
from mftsc_spark.records import Record
from mftsc_spark.termsets.term_sets import TermSets
from mftsc_spark.topics.classifier import Classifier


@dataclass(frozen=True)
class Start:
    labels: Labels  # each document's initial cluster
    term_sets: TermSets  # over the vocabulary, with supports in rows of the corpus
    supports_estimated: bool
    record: Record = field(default_factory=Record)  # what the method chose, for run.json
    merges: Merges | None = None  # if these are already the clusters wanted: the tree that made them


class Method(Protocol):
    @property
    def terms(self) -> Sequence[str]:
        """Those that the vocabulary must have."""

    def start(self, training: TrainingSet) -> Start:
        """The initial clusters, and the term sets that they came from."""

    def classifier(self, training: TrainingSet, start: Start) -> Classifier:
        """The method's own result, for --no-refine."""
