"""What the two papers share: they mine maximal term sets from every row, and leave a rule on those sets."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.clustering.linkage import Merges
from mftsc_spark.errors import UserError
from mftsc_spark.features.points import no_embeddings
from mftsc_spark.features.sample import Sample
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.features.vocabulary import Features
from mftsc_spark.matrices import Floats, Labels, members
from mftsc_spark.methods.method import Start
from mftsc_spark.records import Record
from mftsc_spark.settings.fit_settings import FitSettings, MiningSettings
from mftsc_spark.termsets.mined import Mined, MiningRecord
from mftsc_spark.termsets.term_sets import TermSets
from mftsc_spark.topics.classifier import Classifier, Likelihoods

log = logging.getLogger(__name__)

MAX_SUPPORT = 0.9  # CGFTP's; a term in nearly every row would join every set
SETS_PER_CLUSTER = 10  # wanted at the least, so that a large k has enough to tell its clusters apart
CLUSTERS_WITHOUT_K = 64  # more than the refinement will choose, since it can only merge them
SMALL_CORPUS = 10_000  # rows; up to here a support of one row is worth trying


class Corpus(Protocol):
    @property
    def rows(self) -> int: ...

    def mine(
        self, settings: MiningSettings, start_support: float, wanted_sets: int, prefer_fpgrowth: bool
    ) -> AbstractContextManager[tuple[Mined, MiningRecord]]: ...


@dataclass(frozen=True)
class Rule(ABC):
    """How a paper puts a document in a cluster. Its fields are the plain arrays that a model can store."""

    kind: ClassVar[str]
    set_starts: NDArray[np.int64]
    set_terms: NDArray[np.int64]
    set_shape: NDArray[np.int64]

    @classmethod
    def on(cls, sets: csr_array, *fields: NDArray) -> Self:
        return cls(*(np.array(each, np.int64) for each in (sets.indptr, sets.indices, sets.shape)), *fields)

    @cached_property
    def sets(self) -> csr_array:
        ones = np.ones(len(self.set_terms), np.int32)
        return csr_array((ones, self.set_terms, self.set_starts), tuple(self.set_shape))

    @abstractmethod
    def scores(self, counts: csr_array) -> Floats:
        """(documents, clusters), from each row alone. The first highest wins; -inf rules a cluster out."""

    @abstractmethod
    def term_weights(self) -> Floats:
        """(terms, clusters): how much a term speaks for a cluster, to explain an assignment."""


@dataclass(frozen=True)
class RuleClassifier(Classifier):
    """The rule decides. Likelihoods give the score, place what the rule cannot, and draw rows to a lesson."""

    rule: Rule
    columns: Labels  # of the rule's terms in the vocabulary

    def choose(self, likelihoods: Floats, features: Features) -> Labels:
        scores = self.rule.scores(features.raw_counts[:, self.columns])
        likeliest = likelihoods.argmax(axis=1)
        decides = (scores.max(axis=1) > -np.inf) & (likeliest < scores.shape[1])
        return np.where(decides, scores.argmax(axis=1), likeliest)

    def deciding_weights(self, terms: NDArray[np.integer]) -> Floats:
        own = members(self.columns, len(self.is_known))[terms] @ self._term_weights
        return np.hstack([own, self.likelihoods.table(terms)[:, own.shape[1] :]])

    @cached_property
    def _term_weights(self) -> Floats:
        return self.rule.term_weights()


class PaperRecord(Record):
    mining: MiningRecord | None = None
    clusters: int


@dataclass(frozen=True)
class Paper(ABC):
    """A `Method` that has done its work on the whole corpus, in `over`, before the fit begins."""

    START_SUPPORT: ClassVar[float]
    PREFERS_FPGROWTH: ClassVar[bool] = False

    settings: FitSettings
    terms: list[str]
    term_sets: TermSets
    rule: Rule
    record: PaperRecord
    merges: Merges | None = None

    @classmethod
    @abstractmethod
    def cluster(cls, mined: Mined, sample: Sample, settings: FitSettings) -> Self:
        """The paper's steps after mining. There is at least one set, and no cluster comes back empty."""

    @classmethod
    def over(cls, corpus: Corpus, sample: Sample, settings: FitSettings) -> Self:
        """Fewer than k clusters come back only when no support left to our choice tells more apart."""
        results, wanted = [], max(settings.wanted_sets, SETS_PER_CLUSTER * (settings.k or 0))
        for supports in _supports_to_try(settings, corpus.rows):
            with corpus.mine(supports, cls.START_SUPPORT, wanted, cls.PREFERS_FPGROWTH) as (mined, mining):
                if not mined.terms:
                    continue
                result = cls.cluster(mined, sample, settings)
            results.append(replace(result, record=result.record.but(mining=mining)))
            log.info("%s gives %d clusters", settings.method, result.record.clusters)
            if result.record.clusters >= (settings.k or 1):
                break
        if results:
            return max(results, key=lambda result: result.record.clusters)
        if settings.min_support or settings.max_support:
            raise UserError(
                "No term's support is within the range given. Lower --min-support or raise --max-support."
            )
        raise UserError("No term occurs in two rows, so there are no term sets. Check --text and --language.")

    def start(self, training: TrainingSet) -> Start:
        classifier = self._classifier(training)
        sets = (classifier.columns[list(terms)] for terms in self.term_sets.sets)
        term_sets = TermSets.of(
            zip(sets, self.term_sets.supports, strict=True), len(training.vocabulary.terms)
        )
        return Start(
            classifier.classify(training.features).cluster, term_sets, False, self.record, self.merges
        )

    def classifier(self, training: TrainingSet, start: Start) -> Classifier:
        if self.record.clusters < (k := self.settings.k or 1):
            raise UserError(
                f"-k is {k}, but the paper's method tells only {self.record.clusters} clusters apart here. "
                "Lower -k or --min-support, or leave out --no-refine."
            )
        return self._classifier(training)

    def _classifier(self, training: TrainingSet) -> RuleClassifier:
        columns = np.array([training.vocabulary.columns[term] for term in self.terms])
        scores = self.rule.scores(training.features.raw_counts[:, columns])
        decided = np.flatnonzero(scores.max(axis=1) > -np.inf)
        sums = (
            members(scores.argmax(axis=1)[decided], scores.shape[1])
            @ training.vectors.weighted_counts[decided]
        )
        likelihoods = Likelihoods.of(sums, no_embeddings(sums.shape[0]), training.vocabulary.count_weights)
        return RuleClassifier(likelihoods, training.vocabulary.is_known, self.rule, columns)


def _supports_to_try(settings: FitSettings, rows: int) -> Iterator[MiningSettings]:
    """Tiny or uniform corpora need the terms that every row has, or those that only one has."""
    yield settings.model_copy(update={"max_support": settings.max_support or MAX_SUPPORT})
    if settings.max_support is None:
        yield settings
    if settings.min_support is None and rows <= SMALL_CORPUS:
        yield settings.model_copy(update={"min_support": 1})
