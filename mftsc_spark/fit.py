"""From a sample to a model, on the driver: term sets, rough clusters, refinement, subtopics, names."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from mftsc_spark.clustering.linkage import Likeness
from mftsc_spark.clustering.refinement import Refinement
from mftsc_spark.features.encode import Training
from mftsc_spark.features.matrices import Labels, document_frequencies, renumber
from mftsc_spark.features.sample import Sample
from mftsc_spark.methods.cohesive import cohesive_sets, rough_clusters
from mftsc_spark.methods.method import PaperResult
from mftsc_spark.model import TopicModel
from mftsc_spark.naming.describe import Placed, describe_clusters
from mftsc_spark.naming.topic_sets import corpus_supports, listed_sets, sets_by_cluster
from mftsc_spark.settings import fit_settings as defaults
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.stages import stage
from mftsc_spark.termsets.support import as_rows
from mftsc_spark.termsets.term_sets import TermSets
from mftsc_spark.text.tokenizer import Tokenizer
from mftsc_spark.topics.classifier import Chooser, fit_vectors, scores_of
from mftsc_spark.topics.matching import Earlier, Succession
from mftsc_spark.topics.predictor import Assigner
from mftsc_spark.topics.subtopics import find_subtopics, linear_chooser, paper_chooser, poor_fit_cosine
from mftsc_spark.topics.tree import merges_by_id
from mftsc_spark.topics.warm_start import continue_clusters

MOST_WEIGHTS = 16_000_000  # terms times clusters

PaperMethod = Callable[[Tokenizer], PaperResult]


@dataclass(frozen=True)
class Fit:
    model: TopicModel
    term_sets: list[dict[str, Any]]
    lineage: dict[str, list]  # ids that returned, were split or were merged since the earlier model


def fit(
    sample: Sample,
    settings: FitSettings,
    *,
    paper: PaperMethod | None = None,
    earlier: TopicModel | None = None,
    unused_ids: Iterator[int] | None = None,
) -> Fit:
    """`paper` runs a paper's method over the whole corpus. `earlier` is a model to continue."""
    with stage("languages"):
        tokenizer = Tokenizer.for_corpus(sample.texts, settings.language, settings.stop_words)
    result = paper(tokenizer) if paper else None
    # One BLAS thread gives the same sums on every machine size, and the fits run side by side anyway.
    with threadpool_limits(1):
        with stage("terms"):
            training = Training.of(
                sample,
                replace(tokenizer, detailed=True),
                k=settings.k or 1,
                most_terms=min(settings.max_terms, MOST_WEIGHTS // (settings.k or 1)),
                required=result.terms if result else [],
            )
        succession = Succession(training, Earlier(earlier.assigner(), earlier.memory) if earlier else None)
        with stage("clusters"):
            term_sets, rough = (
                _paper_start(training, result) if result else _cohesive_start(training, settings)
            )
            chooser, continued = _clusters(training, rough, result, succession, settings)
        with stage("names"):
            record = {"method": settings.method, "continued": continued, **_sample_record(sample, training)}
            return _describe(
                training, chooser, rough, term_sets, result, succession, unused_ids, record, settings
            )


def _cohesive_start(training: Training, settings: FitSettings) -> tuple[TermSets, Labels]:
    directions, corpus_rows = training.space.directions, round(training.rows.sum())

    def in_sample(support: float) -> float:
        return float(as_rows(support, corpus_rows)) * len(training) / corpus_rows

    lowest = 1 if settings.min_support else 3 if len(training) > 30 else 2
    threshold = max(lowest, math.ceil(in_sample(settings.min_support or defaults.COHESIVE_SUPPORT)))
    count = max(settings.groups, 3 * (settings.k or 0))
    while True:
        term_sets = cohesive_sets(
            directions,
            threshold=threshold,
            ceiling=int(in_sample(settings.max_support or defaults.COHESIVE_MAX_SUPPORT)),
            most_terms=settings.cohesive_terms,
            associates=settings.associates,
        )
        if settings.min_support or len(term_sets) >= count or threshold == lowest:
            break
        threshold = max(lowest, threshold // 3)  # short texts share few sets
    overlap = defaults.COHESIVE_OVERLAP if settings.overlap_threshold is None else settings.overlap_threshold
    rough = rough_clusters(
        directions,
        term_sets,
        count=count,
        mismatch=settings.mismatch,
        balance=settings.overlap_balance,
        overlap=overlap,
    )
    return corpus_supports(training, term_sets), rough


def _paper_start(training: Training, result: PaperResult) -> tuple[TermSets, Labels]:
    columns = np.array([training.vocabulary.columns[term] for term in result.terms])
    mined = result.term_sets
    sets = zip((columns[list(terms)] for terms in mined.sets), mined.supports, strict=True)
    rough = paper_chooser(training, result).choose(training.counts, training.written).cluster
    return TermSets.of(sets, len(training.vocabulary.terms)), rough


def _clusters(
    training: Training,
    rough: Labels,
    result: PaperResult | None,
    succession: Succession,
    settings: FitSettings,
) -> tuple[Chooser, bool]:
    """The function that picks a cluster, and whether the fit started from the earlier model's."""
    k, repeats = settings.k, training.repeats
    if result and not settings.refine:
        return paper_chooser(training, result, k), False
    refinement = Refinement.scouted(
        training.space.take(repeats), renumber(rough)[repeats], k, settings.seed, len(training)
    )
    yesterday = succession.guide(k) if settings.refine else None
    if yesterday:
        labels = continue_clusters(refinement, yesterday, k)
    elif not settings.refine:
        linkage = Likeness.of(refinement.space.directions, refinement.rough).by_cohesion()
        labels = linkage.cut(k or refinement.natural_k())[refinement.rough]
    elif result and result.merges is not None and k:
        labels = refinement.polish(refinement.rough)
    else:
        labels = refinement.to(k, settings.fits)
    return linear_chooser(training, labels[: len(training)], k, refinement.emphasis), yesterday is not None


def _describe(
    training: Training,
    chooser: Chooser,
    rough: Labels,
    term_sets: TermSets,
    result: PaperResult | None,
    succession: Succession,
    unused_ids: Iterator[int] | None,
    record: dict[str, Any],
    settings: FitSettings,
) -> Fit:
    vocabulary, k = training.vocabulary, chooser.weights.shape[1]
    choice = chooser.choose(training.counts, training.written)
    subtopics = find_subtopics(training, choice.cluster, rough, k)
    subtopic, cosine = subtopics.nearest(fit_vectors(training.counts, vocabulary.idf), choice.cluster)
    poor_fit, record["expected_poor_fit_share"] = poor_fit_cosine(training, subtopics, subtopic)
    identities = succession.identify(choice.cluster, k, unused_ids)
    assigner = Assigner(vocabulary, chooser, subtopics, identities.ids, poor_fit, settings.max_document_bytes)

    likeness = Likeness.of(training.space.directions, choice.cluster, k)
    placed = Placed(choice, subtopic, scores_of(choice.certainty, cosine, poor_fit))
    clusters = describe_clusters(
        training, assigner, placed, likeness.affinities(), kept_names=identities.names, quotes=settings.quotes
    )
    listed = listed_sets(training, term_sets, estimated=not result and not record["exact"])
    for cluster, numbers in zip(
        clusters, sets_by_cluster(training, term_sets, choice.cluster, k), strict=True
    ):
        cluster["term_sets"] = [listed[number] for number in numbers]

    bisected = result and result.merges and len(result.merges) == k - 1 and not record["continued"]
    merges = result.merges if result and result.merges and bisected else likeness.by_affinity().merges()
    model = TopicModel(
        assigner,
        succession.remember(identities, [cluster["name"] for cluster in clusters]),
        sorted(clusters, key=lambda cluster: cluster["cluster_id"]),
        merges_by_id(identities.ids.tolist(), merges),
        {**(result.record if result else {}), **record, "clusters": k, "term_sets": len(term_sets)},
        settings.model_dump(mode="json", include=set(FitSettings.model_fields)),
    )
    return Fit(model, listed, identities.lineage)


def _sample_record(sample: Sample, training: Training) -> dict[str, Any]:
    vocabulary = training.vocabulary
    return {
        "sample_rows": int(sample.copies.sum()),
        "distinct_documents": len(training),
        "sampled": sample.rate < 1,
        "exact": sample.rate == 1 and not sample.cut_short,
        "languages": list(vocabulary.tokenizer.languages),
        "terms": int((document_frequencies(training.counts) > 0)[vocabulary.is_topical].sum()),
        "templates": vocabulary.templates.shape[0],
    }
