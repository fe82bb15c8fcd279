"""The previous model's view of today's documents and terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.matrices import Floats, Labels, document_frequencies
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.topics.known import History, KnownTopic, as_known, signatures_over
from mftsc_spark.topics.name import Name
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.tree import Level, TopicTree

RELATED = 0.75  # the overlap of two corpora's term rates, below which they are about other things
NEAR_K, NEAR_K_SHARE = 2, 0.25  # a k that moves by more than both is better served by a fresh start
GONE = 0.25  # of its signature's earlier rate: what is left is other topics' use of its words
NOVEL = 0.4  # of a signature, unseen in recent runs; sampling alone leaves a known topic well below that
ORDINARY_TERMS = 500  # the commonest, whose median change is that of the corpus and not of one topic


@dataclass(frozen=True)
class Surroundings:
    """Each document's earlier theme and subtopic, or -1."""

    themes: Labels
    subtopics: Labels

    @classmethod
    def none(cls, documents: int) -> Self:
        return cls(np.full(documents, -1), np.full(documents, -1))

    @classmethod
    def of(cls, labels: list[Labels], cut: Level) -> Self:
        """From a tree's labels by `Level`, when the nodes at the level `cut` become the topics."""
        none = np.full(len(labels[cut]), -1)
        above, _, below = [none, *labels, none][cut : cut + 3]
        return cls(above, below)


@dataclass(frozen=True)
class PreviousModel:
    history: History
    names: dict[int, Name]  # of all its nodes
    known: list[KnownTopic]  # its topics, then those that are absent
    labels: Labels  # each document's place in `known`; -1 where it knows no term
    fits_well: NDArray[np.bool_]
    ids: Surroundings  # of the documents that fit well
    signatures: csr_array  # of `known`
    rates: Floats  # those of `history`, for today's terms
    baseline: Floats
    todays_rates: Floats

    @classmethod
    def of(
        cls, predictor: Predictor, tree: TopicTree, history: History, training: TrainingSet, cut: Level
    ) -> Self:
        """The nodes at the level `cut` are today's topics, and those above and below move with them."""
        vocabulary = predictor.vocabulary
        found = predictor.predict(vocabulary.encode(training.documents))
        theme = np.where(found.cluster >= 0, tree.parents(Level.TOPIC)[found.cluster], -1)
        labels, fits_well = [theme, found.cluster, found.subtopic], (found.cluster >= 0) & (found.score > 0)
        ids = [np.where(fits_well, tree.ids(level)[labels[level]], -1) for level in Level]
        known = as_known(tree, cut, vocabulary) + (history.absent if cut == Level.TOPIC else [])
        names = tree.names | {topic.cluster_id: topic.name for topic in known}
        places = np.array([vocabulary.columns.get(term, -1) for term in training.vocabulary.terms])
        rates, baseline = (
            np.where(places >= 0, each[places], 0) for each in (history.rates, history.baseline)
        )
        return cls(
            history=history,
            names=names,
            known=known,
            labels=labels[cut],
            fits_well=fits_well,
            ids=Surroundings.of(ids, cut),
            signatures=signatures_over(known, training.vocabulary),
            rates=rates,
            baseline=baseline,
            todays_rates=term_rates(training),
        )

    @cached_property
    def cluster_ids(self) -> list[int]:
        return [topic.cluster_id for topic in self.known if not topic.absent_runs]

    @property
    def k(self) -> int:
        return len(self.cluster_ids)

    @property
    def is_related(self) -> bool:
        overlap = np.sqrt(self.todays_rates * self.rates).sum()
        return bool(overlap / np.sqrt(self.todays_rates.sum() * float(self.history.rates.sum())) >= RELATED)

    @property
    def surroundings(self) -> Surroundings:
        return self.ids if self.is_related else Surroundings.none(len(self.labels))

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
