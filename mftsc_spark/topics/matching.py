"""How one fit follows another: the earlier model's view of today, and the ids that carry over."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.encode import Training
from mftsc_spark.features.matrices import Floats, Labels, document_frequencies
from mftsc_spark.topics.changes import regroupings
from mftsc_spark.topics.classifier import fit_vectors
from mftsc_spark.topics.predictor import Assigner
from mftsc_spark.topics.signatures import (
    BASELINE_MEMORY,
    KnownTopic,
    Memory,
    as_words,
    carried_over,
    cluster_ids,
    match,
    signatures_of,
)
from mftsc_spark.topics.warm_start import Yesterday


@dataclass(frozen=True)
class Earlier:
    assigner: Assigner
    memory: Memory


@dataclass(frozen=True)
class Identities:
    ids: NDArray[np.int32]
    names: dict[int, str]  # of the ids that were known
    signatures: csr_array
    lineage: dict[str, list]


@dataclass(frozen=True)
class Succession:
    training: Training
    earlier: Earlier | None

    def guide(self, k: int | None) -> Yesterday | None:
        """The earlier clusters, if they are worth starting from."""
        if self._yesterday is None or not self._yesterday.is_a_guide(k):
            return None
        return replace(self._yesterday, labels=self._yesterday.labels[self.training.repeats])

    def identify(self, cluster: Labels, k: int, unused: Iterator[int] | None) -> Identities:
        training, known = self.training, self.earlier.memory.topics if self.earlier else ()
        signatures = signatures_of(training.space.directions[training.repeats], cluster[training.repeats], k)
        sizes = np.bincount(cluster, training.rows, k)
        if self.earlier is None or self._yesterday is None:
            return Identities(
                cluster_ids(np.full(k, -1), sizes, known, unused or count()), {}, signatures, {}
            )

        labels, fits = self._earlier_placement
        earlier_ids = self.earlier.assigner.cluster_ids.tolist()
        flow = np.zeros((len(earlier_ids), k))
        np.add.at(flow, (labels[fits], cluster[fits]), training.rows[fits])
        likeness = (signatures @ self.earlier.memory.signatures(training.vocabulary).T).toarray()
        if self._yesterday.is_a_guide(None):
            # Shared documents settle what the terms leave in doubt.
            shared = (2 * flow / (flow.sum(axis=1, keepdims=True) + sizes).clip(1)).T
            likeness[:, : len(earlier_ids)] += (
                np.where(shared > 0.5, shared / 2, 0) * ~self._yesterday.have_gone
            )
        else:
            flow[:] = 0
        matched = match(likeness)
        ids = cluster_ids(matched, sizes, known, unused or count(self.earlier.memory.next_id))
        returned = ids[matched >= len(earlier_ids)].tolist()
        flow[self._yesterday.have_gone] = 0
        flow[:, self._yesterday.are_novel(signatures) | (matched >= len(earlier_ids))] = 0
        names = {known[topic].cluster_id: known[topic].name for topic in matched[matched >= 0]}
        return Identities(
            ids, names, signatures, {"returned": returned, **regroupings(flow, earlier_ids, ids.tolist())}
        )

    def remember(self, identities: Identities, names: list[str]) -> Memory:
        ids, vocabulary = identities.ids.tolist(), self.training.vocabulary
        topics = [
            KnownTopic(ids[row], name, as_words(identities.signatures[[row]], vocabulary))
            for row, name in enumerate(names)
        ]
        baseline, next_id = self._rates, max(ids) + 1
        if self.earlier:
            topics += self.earlier.memory.absent(set(ids))
            next_id = max(next_id, self.earlier.memory.next_id)
        if self._yesterday and self._yesterday.is_a_guide(None):
            baseline = BASELINE_MEMORY * self._yesterday.baseline + (1 - BASELINE_MEMORY) * self._rates
        return Memory(tuple(topics), next_id, self._rates, baseline)

    @cached_property
    def _rates(self) -> Floats:
        """With templates left in, since those may be found one night and not the next."""
        written = self.training.written[self.training.repeats]
        rates = document_frequencies(written) * self.training.vocabulary.is_topical / written.shape[0]
        return rates.astype(np.float32)

    @cached_property
    def _earlier_placement(self) -> tuple[Labels, NDArray[np.bool_]]:
        """Each document's earlier cluster, and whether it fits there well."""
        assert self.earlier
        assigner = self.earlier.assigner
        written = assigner.vocabulary.count(self.training.texts)
        counts = assigner.vocabulary.own(written)
        labels = assigner.chooser.choose(counts, written).cluster
        _, cosine = assigner.subtopics.nearest(fit_vectors(counts, assigner.vocabulary.idf), labels)
        return labels, (labels >= 0) & (cosine >= assigner.poor_fit)

    @cached_property
    def _yesterday(self) -> Yesterday | None:
        if self.earlier is None:
            return None
        memory, before, now = self.earlier.memory, self.earlier.assigner.vocabulary, self.training.vocabulary
        rates = carried_over(memory.rates, before, now)
        return Yesterday(
            labels=self._earlier_placement[0],
            signatures=memory.signatures(now)[: len(self.earlier.assigner.cluster_ids)],
            rates=rates,
            baseline=carried_over(memory.baseline, before, now),
            total_rate=float(memory.rates.sum()),
            todays_rates=self._rates,
        )
