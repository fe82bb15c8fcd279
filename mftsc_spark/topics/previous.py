"""The previous model's view of today's documents and terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import betainc

from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import (
    Floats,
    Labels,
    binary,
    document_frequencies,
    members,
    with_values,
)
from mftsc_spark.topics.known import History, KnownTopic, as_known, signatures_over
from mftsc_spark.topics.memory import thin_below
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.tree import Level, TopicTree
from mftsc_spark.topics.typical import typicality

RELATED = 0.75  # the overlap of two corpora's term rates, below which they are about other things
NEAR_K, NEAR_K_SHARE = 2, 0.25  # a k that moves by more than both is better served by a fresh start
GONE = 0.25  # of its signature's earlier rate in its own documents
NOVEL = 0.4  # of a signature, unseen in recent runs; sampling alone leaves a known topic well below that
# Times the cosine that is usual in a subtopic. A document may be a remembered one's from the first, and
# its topic is still written about if the given share of its documents reach the second.
RECALLED, TYPICAL, TYPICAL_SHARE = 0.4, 0.7, 1 / 3
ENOUGH_TO_MISS = 10  # documents that a topic should have had tonight; with fewer, its terms' rates say little
BY_CHANCE, FEWEST_TESTED = 0.02, 5  # of the nights; and documents, for a term to be among those tested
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
    known: list[KnownTopic]  # its topics, then those that are absent
    labels: Labels  # each document's place in `known`; -1 where it knows no term
    fits_well: NDArray[np.bool_]
    likeness: Floats  # to its subtopic, over what is usual there
    paths: list[Labels]  # by its own `Level`: the ids of the documents that fit well, and -1 for the others
    cut: Level
    signatures: csr_array  # of `known`
    rates: Floats  # those of `history`, for today's terms
    baseline: Floats
    todays_rates: Floats
    own_rates: csr_array  # (known, terms): the part of those that each one's documents have
    sizes: Floats  # of its topics, in documents
    rows: dict[int, float]  # of today's corpus, by the id of the subtopic that it gives them
    dormant: frozenset[int]  # the ids of its nodes that were only remembered

    @classmethod
    def of(
        cls,
        predictor: Predictor,
        tree: TopicTree,
        history: History,
        training: TrainingSet,
        cut: Level,
        dormant: frozenset[int],
    ) -> Self:
        """The nodes at the level `cut` are today's topics, and those above and below move with them."""
        vocabulary = predictor.vocabulary
        features, found = predictor.read(training.documents)
        likeness = typicality(features, vocabulary.idf, tree.leaf_sums, found.subtopic)
        theme = np.where(found.cluster >= 0, tree.parents(Level.TOPIC)[found.cluster], -1)
        labels = [theme, found.cluster, found.subtopic]
        fits_well = likeness >= RECALLED if history.memory else (found.cluster >= 0) & (found.score > 0)
        ids = [np.where(fits_well, tree.ids(level)[labels[level]], -1) for level in Level]
        known = as_known(tree, cut, vocabulary)
        known += [each for each in history.absent if cut == Level.TOPIC and each.cluster_id not in tree.names]
        places = vocabulary.places_of(training.vocabulary)
        rates, baseline = (
            np.where(places >= 0, each[places], 0) for each in (history.rates, history.baseline)
        )
        placed = np.where(found.is_foreign, -1, found.subtopic)
        rows = np.bincount(placed + 1, training.rows, len(tree.paths) + 1)[1:]
        return cls(
            history=history,
            known=known,
            labels=labels[cut],
            fits_well=fits_well,
            likeness=likeness,
            paths=ids,
            cut=cut,
            signatures=signatures_over(known, training.vocabulary),
            rates=rates,
            baseline=baseline,
            todays_rates=term_rates(training),
            own_rates=_rates_by_topic(training, labels[cut], len(known)),
            sizes=tree.sums(cut).sizes,
            rows=dict(zip(tree.ids(Level.SUBTOPIC).tolist(), rows.tolist(), strict=True)),
            dormant=dormant,
        )

    @cached_property
    def cluster_ids(self) -> list[int]:
        return [topic.cluster_id for topic in self.known if not topic.absent_runs]

    @property
    def k(self) -> int:
        return len(self.cluster_ids)

    @property
    def is_typical(self) -> NDArray[np.bool_]:
        return self.fits_well & (self.likeness >= TYPICAL)

    @cached_property
    def is_related(self) -> bool:
        """A tiny or partial night has other rates, but its documents are typical ones."""
        return self.has_usual_rates or bool(2 * self.is_typical.sum() >= len(self.labels))

    @property
    def has_usual_rates(self) -> bool:
        overlap = np.sqrt(self.todays_rates * self.rates).sum()
        return bool(overlap / np.sqrt(self.todays_rates.sum() * float(self.history.rates.sum())) >= RELATED)

    @property
    def surroundings(self) -> Surroundings:
        return (
            Surroundings.of(self.paths, self.cut) if self.is_related else Surroundings.none(len(self.labels))
        )

    def is_a_start_for(self, k: int | None) -> bool:
        return self.is_related and (k is None or abs(k - self.k) <= max(NEAR_K, NEAR_K_SHARE * self.k))

    @cached_property
    def have_gone(self) -> NDArray[np.bool_]:
        """Clusters whose signatures are hardly written any more, or that no document goes to."""
        # Other topics' use of its words in passing does not keep it.
        own, lost = self.own_rates, (self._as_today(self.rates) - self.todays_rates).clip(0)
        left = with_values(own, own.data / (own.data + lost[own.indices]))
        sizes = np.bincount(self.labels + 1, minlength=self.k + 1)[1:]
        can_be_missed = self.sizes * min(1, len(self.labels) / float(self.sizes.sum())) >= ENOUGH_TO_MISS
        is_faint = self.signatures.power(2).multiply(left).sum(axis=1)[: self.k] < GONE
        return (is_faint & (can_be_missed | ~self.are_there)) | (sizes == 0)

    @cached_property
    def are_there(self) -> NDArray[np.bool_]:
        """Clusters of whose documents enough are typical, whatever else the night holds."""
        typical, fitting = (
            np.bincount(self.labels + 1, each, self.k + 1)[1:] for each in (self.is_typical, self.fits_well)
        )
        return typical >= np.maximum(TYPICAL_SHARE * fitting, 1)

    @property
    def are_thin(self) -> NDArray[np.bool_]:
        """Clusters with too few documents tonight to be redrawn by them."""
        return np.bincount(self.labels + 1, minlength=self.k + 1)[1:] < thin_below(
            self.sizes, len(self.labels), self.k
        )

    @property
    def lasts(self) -> NDArray[np.bool_]:
        """For each document: whether its cluster's subject is still written about."""
        return np.isin(self.labels, np.flatnonzero(~self.have_gone if self.is_related else self.are_there))

    def are_novel(self, signatures: csr_array) -> NDArray[np.bool_]:
        unseen = 1 - self._as_today(self.baseline) / self.todays_rates.clip(1e-9)
        return signatures.power(2) @ unseen.clip(-1) >= NOVEL

    def are_beyond_chance(self, signatures: csr_array) -> NDArray[np.bool_]:
        """Whether one of a signature's terms has grown more than any would between two draws of a corpus."""
        today, earlier = len(self.labels), self.sizes.sum()
        held, before = self.todays_rates * today, (self._as_today(self.baseline) * earlier).clip(1)
        chances = betainc(held.clip(1), before + 1, today / (today + earlier)) * (held >= FEWEST_TESTED).sum()
        return signatures @ (chances < BY_CHANCE) > 0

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


def _rates_by_topic(training: TrainingSet, labels: Labels, count: int) -> csr_array:
    presence = binary(training.features.raw_counts[training.repeats])
    return members(labels[training.repeats] + 1, count + 1)[1:] @ presence / presence.shape[0]
