"""What the embeddings should weigh beside the words, from quick fits with and without them."""

from dataclasses import replace

import numpy as np

from mftsc_spark.clustering.neighbours import smoothed
from mftsc_spark.clustering.pilot import merge_down, side_by_side
from mftsc_spark.clustering.reassignment import information
from mftsc_spark.clustering.refinement import PILOTS, subsample_for
from mftsc_spark.clustering.term_weights import by_support
from mftsc_spark.features.points import squares
from mftsc_spark.features.vectors import Vectors
from mftsc_spark.matrices import Floats, Labels, members, renumber

WEIGHTS = (2.0, 0.5, 0.1)  # beside 1 for the words
WORDS_PER_EMBEDDING = 3  # weighted counts that are as much evidence as one embedding
CLEAR_GAIN = 0.015  # in nats; two fits of the same view differ by less
TRIED_DOCUMENTS, TRIED_PER_CLUSTER = 10_000, 30  # the larger number bounds a trial's time


def earned_weight(vectors: Vectors, initial: Labels, k: int, seed: int) -> float:
    """The largest at which k clusters tell more about the embeddings than they lose about the words; or 0.

    The embeddings have unit length.
    """
    rows = np.arange(min(len(vectors), max(TRIED_DOCUMENTS, TRIED_PER_CLUSTER * k)))
    vectors, initial = vectors.take(rows), renumber(initial[rows])
    words = max(1, vectors.weighted_counts.sum() / len(vectors) / WORDS_PER_EMBEDDING)
    tried = smoothed(vectors.reweighted(by_support(vectors.weighted_counts)))

    def worth(weight: float) -> float:
        weighted = replace(tried, embeddings=tried.embeddings * weight**0.5)

        def of_fit(fit: int) -> float:
            subsample = subsample_for(weighted, k, seed, fit)
            fine = renumber(subsample.fine_clusters(initial)[subsample.rows])
            labels = renumber(subsample.extended(merge_down(subsample.vectors.points, fine, k)))
            return words * information(tried, labels) + _explained(vectors.embeddings, labels)

        return float(np.mean(side_by_side(of_fit, PILOTS)))

    to_beat = worth(0) + CLEAR_GAIN
    return next((weight for weight in WEIGHTS if worth(weight) > to_beat), 0.0)


def _explained(embeddings: Floats, labels: Labels) -> float:
    """Minus the log of the scatter about the clusters' means; at least what they could make of pure noise."""
    sizes = np.bincount(labels)
    means = members(labels) @ embeddings / sizes[:, None]
    scatter = max(float(squares(embeddings - means[labels]).mean()), 1e-3)
    return max(-np.log(scatter), 2 * np.log(len(sizes)) / max(embeddings.shape[1] - 1, 1))
