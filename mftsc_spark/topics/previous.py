"""The previous model's view of today's documents and terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.matrices import Floats, Labels, document_frequencies
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.topics.known import KnownTopics
from mftsc_spark.topics.predictor import Predictor

RELATED = 0.75  # the overlap of two corpora's term rates, below which they are about other things
NEAR_K, NEAR_K_SHARE = 2, 0.25  # a k that moves by more than both is better served by a fresh start
GONE = 0.25  # of its signature's earlier rate: what is left is other topics' use of its words
NOVEL = 0.4  # of a signature, unseen in recent runs; sampling alone leaves a known topic well below that
ORDINARY_TERMS = 500  # the commonest, whose median change is that of the corpus and not of one topic


@dataclass(frozen=True)
class PreviousModel:
    known: KnownTopics
    cluster_ids: list[int]
    labels: Labels  # -1 where it knows no term
    fits_well: NDArray[np.bool_]
    signatures: csr_array  # of all the known topics, its own clusters first
    rates: Floats  # those of `known`, for today's terms
    baseline: Floats
    todays_rates: Floats

    @classmethod
    def of(cls, predictor: Predictor, known: KnownTopics, training: TrainingSet) -> Self:
        found = predictor.predict(predictor.vocabulary.encode(training.documents))
        places = np.array([predictor.vocabulary.columns.get(term, -1) for term in training.vocabulary.terms])
        rates, baseline = (np.where(places >= 0, each[places], 0) for each in (known.rates, known.baseline))
        ids, signatures = predictor.cluster_ids.tolist(), known.signatures(training.vocabulary)
        fits_well = (found.cluster >= 0) & (found.score > 0)
        return cls(known, ids, found.cluster, fits_well, signatures, rates, baseline, term_rates(training))

    @property
    def k(self) -> int:
        return len(self.cluster_ids)

    @property
    def is_related(self) -> bool:
        overlap = np.sqrt(self.todays_rates * self.rates).sum()
        return bool(overlap / np.sqrt(self.todays_rates.sum() * float(self.known.rates.sum())) >= RELATED)

    def is_a_start_for(self, k: int | None) -> bool:
        return self.is_related and (k is None or abs(k - self.k) <= max(NEAR_K, NEAR_K_SHARE * self.k))

    @cached_property
    def have_gone(self) -> NDArray[np.bool_]:
        """Clusters whose signatures are hardly written any more, or that no document goes to."""
        left = (self.todays_rates / self._as_today(self.rates).clip(1e-9)).clip(max=1)
        sizes = np.bincount(self.labels + 1, minlength=self.k + 1)[1:]
        return (self.signatures[: self.k].power(2) @ left < GONE) | (sizes == 0)

    def are_novel(self, signatures: csr_array) -> NDArray[np.bool_]:
        unseen = 1 - self._as_today(self.baseline) / self.todays_rates.clip(1e-9)
        return signatures.power(2) @ unseen.clip(-1) >= NOVEL

    def _as_today(self, rates: Floats) -> Floats:
        """Scaled as an ordinary term's rate has changed: a large new topic thins all the others."""
        common = np.argsort(-rates, kind="stable")[:ORDINARY_TERMS]
        common = common[(rates[common] > 0) & (self.todays_rates[common] > 0)]
        return rates * (np.median(self.todays_rates[common] / rates[common]) if len(common) else 1)


def term_rates(training: TrainingSet) -> Floats:
    """Each term's share of the documents, with boilerplate left in: it may be found one night only."""
    counts = training.features.raw_counts[training.repeats]
    return (document_frequencies(counts) * training.vocabulary.is_topical / counts.shape[0]).astype(
        np.float32
    )
