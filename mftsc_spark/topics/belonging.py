"""How near a document must be to its subtopic to belong at all."""

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.features.training import TrainingSet
from mftsc_spark.features.vectors import tfidf_with_unknowns
from mftsc_spark.features.vocabulary import Vocabulary
from mftsc_spark.matrices import (
    Floats,
    Labels,
    document_frequencies,
    entry_rows,
    row_sums,
)
from mftsc_spark.records import Record
from mftsc_spark.topics.tree import TopicTree

FAMILIARITY = 3  # words never seen are the best sign of another subject, so their share is cubed
# Each bar fails at most the first share of unseen documents like those fitted on. It is also at most the
# second part of their median, so that in a uniform corpus a little variety is no fault.
NO_TOPIC, POOR, SURE = (0.0065, 0.3), (0.05, 0.6), (0.15, 0.8)
CALIBRATING_DOCUMENTS = 10_000  # enough to place those quantiles


class Belonging(Record):
    """Bars for closeness: a document's product with its subtopic's centroid, times its `familiarity`."""

    power: int
    no_topic: float  # below it a document gets no topic
    poor: float  # below it a document scores 0
    sure: float  # from it a document has its whole score

    def degree(self, closeness: Floats) -> Floats:
        """From 0 at `poor` to 1 at `sure`."""
        return 1 - ((self.sure - closeness) / max(self.sure - self.poor, 1e-9)).clip(0, 1)


def familiarity(counts: csr_array, vocabulary: Vocabulary, power: int) -> Floats:
    """A power of the share of a document's topical words that the model has. Column 0 counts the others.

    A vector of its own is always familiar, by what it weighs.
    """
    known = row_sums(counts, counts.data * vocabulary.is_known.take(counts.indices))
    share = known / (known + row_sums(counts, counts.data * (counts.indices == 0))).clip(1)
    embedder = vocabulary.embedder
    weight = embedder.record.weight if embedder and embedder.record.vectors else 0
    return (share**power + weight) / (1 + weight)


def calibrate(training: TrainingSet, tree: TopicTree, subtopic: Labels) -> tuple[Belonging, float]:
    """The bars, and the share of unseen documents that are expected to fit poorly.

    Each document is taken out of its subtopic, and a term that only one other holds counts as unknown.
    """
    vocabulary, sums, rows = training.vocabulary, tree.leaf_sums.points, slice(CALIBRATING_DOCUMENTS)
    own, counts, subtopic = training.vectors.points[rows], training.features.counts[rows], subtopic[rows]
    tfidf = own.tfidf
    others = (sums.tfidf[subtopic[entry_rows(tfidf)], tfidf.indices] - tfidf.data).clip(0)

    is_rare = (document_frequencies(training.vectors.tfidf) <= 2) & vocabulary.is_topical
    columns = np.where(is_rare[counts.indices], 0, counts.indices)
    unseen = csr_array((counts.data, columns, counts.indptr), counts.shape)
    known = tfidf_with_unknowns(unseen, vocabulary.idf)
    lengths, familiar = sums.lengths[subtopic], familiarity(unseen, vocabulary, FAMILIARITY)
    by_words = row_sums(tfidf, tfidf.data * others) / lengths
    by_words *= np.sqrt(row_sums(known, known.data**2)) * familiar
    by_embeddings = (own.embeddings * (sums.embeddings[subtopic] - own.embeddings)).sum(axis=1) / lengths
    closeness = (by_words + by_embeddings * familiar).clip(0)

    no_topic, poor, sure = (
        float(min(np.quantile(closeness, share), part * np.median(closeness)))
        for share, part in (NO_TOPIC, POOR, SURE)
    )
    belonging = Belonging(power=FAMILIARITY, no_topic=no_topic, poor=poor, sure=sure)
    return belonging, round(float((closeness < poor).mean()), 4)
