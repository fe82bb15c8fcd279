"""How many clusters to make, when the user does not say."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mftsc_spark.clustering.linkage import Gram
from mftsc_spark.clustering.pilot import Subsample, side_by_side
from mftsc_spark.clustering.reassignment import information, reassign_by_cosine, reassign_by_likelihood
from mftsc_spark.features.points import Points
from mftsc_spark.features.vectors import Vectors
from mftsc_spark.matrices import Labels, label_count, renumber
from mftsc_spark.settings.fit_settings import MAX_K

# A larger corpus affords finer topics, so there it takes more affinity to be one topic: this share of the
# usual affinity to a nearest neighbour, for each factor of e by which it is larger than a small one.
FINENESS, SMALL_CORPUS = 0.05, 1000
# Duplicates are a topic of their own when they are this much of a fine cluster, and this much of everything.
MOSTLY_DUPLICATES, MANY_DUPLICATES = 0.8, 0.05
RUNG_STEP, RUNG_SWEEPS = 1.25, 3
DOCUMENTS_PER_RUNG = 12  # for each cluster of a ladder's top rung, at the least
NEAR_THE_TOP, TALLER = 0.4, 4  # a ladder whose best rung is above this part of it gives way to a taller one
# Efficiency is often nearly level over many rungs. Short texts in tight clusters are then worth telling
# apart, and others not. From the narrowness, to the part of the best efficiency that a finer rung may lack:
SLACK = ((0.009, 0.02), (0.004, 0.045))
NOISE = 0.01  # of an efficiency; so much is no reason to go just one rung above the broad level


@dataclass(frozen=True)
class Rung:
    """One clustering's worth, for each nat that it takes to say which cluster a document is in."""

    efficiency: float  # the information about a word
    narrowness: float  # the tightness, over the square root of a document's number of terms


def broad_k(points: Points, fine: Labels, distinct: int) -> int:
    """How many groups of fine clusters are hardly more alike than chance.

    The rows after `distinct` are duplicates. Beside them all else would look alike, so they count apart.
    """
    gram = Gram.of(points[:distinct], renumber(fine[:distinct]))
    duplicates = np.bincount(fine[distinct:], minlength=label_count(fine))
    floods = duplicates > np.maximum(MOSTLY_DUPLICATES * np.bincount(fine), MANY_DUPLICATES * len(fine))
    return gram.group_count(FINENESS * max(0, np.log(distinct / SMALL_CORPUS))) + int(floods.sum())


def supported_k(vectors: Vectors, initial: Labels, pilots: list[Labels], broad: int, seed: int) -> int:
    """The best rung of a ladder that goes up from the broad level, at first as far as the pilot runs."""
    most = min(len(vectors) // DOCUMENTS_PER_RUNG, MAX_K)
    best, top = broad, min(most, *(label_count(fine) for fine in pilots))

    def climb(counts: list[int], fit: int) -> list[Rung]:
        subsample = Subsample(vectors, top, np.random.default_rng([seed, fit]))
        fine = pilots[fit] if label_count(pilots[fit]) >= top else subsample.fine_clusters(initial)
        return ladder(subsample.vectors, fine[subsample.rows], counts)

    while True:
        if len(counts := rung_counts(broad, top)) > 1:
            best = best_count(counts, side_by_side(partial(climb, counts), len(pilots)))
        if best <= NEAR_THE_TOP * top or top >= most:
            return best
        top = min(TALLER * top, most)


def rung_counts(fewest: int, most: int) -> list[int]:
    steps = np.arange(1 + np.log(max(most / fewest, 1)) // np.log(RUNG_STEP))
    return np.unique((fewest * RUNG_STEP**steps).round().astype(int)).tolist()


def ladder(vectors: Vectors, fine: Labels, counts: Sequence[int]) -> list[Rung]:
    """Merge fine clusters down to each of the ascending `counts`, letting the documents settle at each."""
    rungs, labels = [], renumber(fine)
    gram, length = Gram.of(vectors.points, labels), vectors.tfidf.nnz / len(vectors)
    for count in reversed(counts):
        labels = reassign_by_cosine(vectors.points, gram.by_cohesion().cut(count)[labels], 1)
        labels = reassign_by_likelihood(vectors, labels, RUNG_SWEEPS)
        gram = Gram.of(vectors.points, labels)
        # SLACK is on the scale of words. Smoothed embeddings are tight in any cluster.
        by_words = Gram.of(Points.of_words(vectors.tfidf), labels) if vectors.embeddings.size else gram
        narrowness = by_words.tightness() / _entropy(labels) / length**0.5
        rungs.append(Rung(efficiency(vectors, labels), narrowness))
    return rungs[::-1]


def best_count(counts: Sequence[int], ladders: Sequence[Sequence[Rung]]) -> int:
    efficiencies = np.mean([[rung.efficiency for rung in rungs] for rungs in ladders], axis=0)
    efficiencies[1] *= 1 - NOISE
    slack = np.interp(np.median([rung.narrowness for rungs in ladders for rung in rungs]), *SLACK)
    return counts[int(np.flatnonzero(efficiencies >= (1 - slack) * efficiencies.max()).max(initial=0))]


def efficiency(vectors: Vectors, labels: Labels) -> float:
    return information(vectors, labels) / _entropy(labels)


def _entropy(labels: Labels) -> float:
    shares = np.bincount(labels) / len(labels)
    return max(float(-shares @ np.log(shares)), 1e-3)
