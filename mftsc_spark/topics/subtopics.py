"""From settled clusters to what assigns any document: term weights, and subtopics."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from mftsc_spark.clustering.pilot import ladder, nearest, seeds_from
from mftsc_spark.clustering.reassignment import log_probabilities
from mftsc_spark.errors import UserError
from mftsc_spark.features.encode import Training
from mftsc_spark.features.matrices import (
    Labels,
    document_frequencies,
    entry_rows,
    groups_of,
    members,
    renumber,
    row_sums,
    strongest,
    unit_rows,
)
from mftsc_spark.methods.method import PaperResult
from mftsc_spark.topics.classifier import Chooser, Subtopics, fit_vectors

MOST_SUBTOPICS = 8
SUBTOPIC_TERMS = 300
MOST_ECHOES = 3  # much-repeated texts that get a subtopic of their own, in each cluster
POOR_FIT_SHARE = 0.05  # at most, of unseen documents like those fitted on
POOR_FIT_COSINE = 0.6  # at most, of their median cosine
ECHO_COPIES = 20
ECHO_SHARE = 0.002  # of the cluster's rows


def paper_chooser(training: Training, result: PaperResult, k: int | None = None) -> Chooser:
    """The paper's classifier decides. Likelihoods give the score, and place what the paper cannot."""
    columns = np.array([training.vocabulary.columns[term] for term in result.terms])
    verdicts = result.classifier.scores(training.written[:, columns])
    count = verdicts.shape[1]
    if k and count < k:
        raise UserError(
            f"-k is {k}, but the paper's method tells only {count} clusters apart here. "
            "Lower -k or --min-support, or leave out --no-refine."
        )
    decided = np.flatnonzero(verdicts.max(axis=1) > -np.inf)
    weights = log_probabilities(training.space.masses[decided], verdicts.argmax(axis=1)[decided], count)
    return Chooser(_for_counts(weights, training), training.vocabulary.is_known, result.classifier, columns)


def linear_chooser(training: Training, labels: Labels, k: int | None, emphasis: NDArray) -> Chooser:
    """No cluster is empty. Without k one that would be is dropped; with k it takes a document for itself.

    No distribution is likelier to give a document than its own, so that document stays.
    """
    masses = training.space.emphasised(emphasis).masses
    weights = log_probabilities(masses[training.repeats], labels[training.repeats], k)
    pinned = np.zeros(len(training), bool)
    while True:
        chooser = Chooser(_for_counts(weights, training) * emphasis[:, None], training.vocabulary.is_known)
        cluster = chooser.choose(training.counts, training.written).cluster
        sizes = np.bincount(cluster, minlength=weights.shape[1])
        candidates = np.flatnonzero((sizes[cluster] > 1) & ~pinned)
        if sizes.all() or (k and not len(candidates)):
            return chooser
        if not k:
            weights = weights[:, sizes > 0]
            continue
        likelihood = (masses[candidates] @ weights)[np.arange(len(candidates)), cluster[candidates]]
        misfits = candidates[np.argsort(likelihood / masses[candidates].sum(axis=1), kind="stable")]
        for empty, row in zip(np.flatnonzero(sizes == 0), misfits, strict=False):
            own = masses[[row]].toarray()[0]
            weights[:, empty], pinned[row] = np.log(own / own.sum() + 1e-9), True


def _for_counts(weights: NDArray, training: Training) -> NDArray[np.float32]:
    """Centring each term's weights keeps the sums small and changes no choice."""
    return (weights - weights.mean(axis=1, keepdims=True)) * training.vocabulary.term_weights[:, None]


def find_subtopics(training: Training, cluster: Labels, rough: Labels, k: int) -> Subtopics:
    sums = []
    for rows in groups_of(cluster, k):
        directions = training.space.directions[rows]
        labels = _split(
            directions,
            rough[rows],
            training.copies[rows] / max(training.rows[rows].sum(), 1),
            training.copies[rows],
        )
        sums.append(members(labels) @ directions if len(rows) else csr_array((1, directions.shape[1])))
    centroids = unit_rows(strongest(vstack(sums, format="csr"), SUBTOPIC_TERMS))
    return Subtopics(centroids, np.cumsum([0, *(part.shape[0] for part in sums)]))


def poor_fit_cosine(training: Training, subtopics: Subtopics, subtopic: Labels) -> tuple[float, float]:
    """The cosine to its subtopic below which a document fits poorly, and the share expected below it."""
    directions, centroids = training.space.directions, subtopics.centroids
    sums = (members(subtopic, centroids.shape[0]) @ directions).multiply(centroids > 0).tocsr()
    lengths = np.sqrt(row_sums(sums, sums.data**2))[subtopic]
    rows = slice(0, 5000)
    own, vectors = directions[rows], fit_vectors(training.counts[rows], training.vocabulary.idf)
    others = (sums[subtopic[entry_rows(own)], own.indices] - own.data).clip(0)
    shrink = np.sqrt(row_sums(vectors, vectors.data**2))  # by the document's unknown words
    unseen = row_sums(own, own.data * others) * shrink / lengths[rows].clip(1e-9)
    bar = float(min(np.quantile(unseen, POOR_FIT_SHARE), POOR_FIT_COSINE * np.median(unseen)))
    return bar, round(float((unseen < bar).mean()), 4)


def _split(directions: csr_array, rough: Labels, shares: NDArray, copies: NDArray) -> Labels:
    count = min(MOST_SUBTOPICS, int((len(rough) / 8) ** 0.5))
    labels = np.zeros(len(rough), np.intp)
    if count > 1:
        directions = directions[:, np.flatnonzero(document_frequencies(directions))]
        seeds = seeds_from(directions, rough, 4 * count, np.random.default_rng(0))
        labels = ladder(directions, nearest(directions, seeds), count)
    echoes = np.argsort(-copies, kind="stable")[:MOST_ECHOES]
    echoes = echoes[(copies[echoes] >= ECHO_COPIES) & (shares[echoes] >= ECHO_SHARE)]
    labels[echoes] = MOST_SUBTOPICS + np.arange(len(echoes))
    return renumber(labels)
