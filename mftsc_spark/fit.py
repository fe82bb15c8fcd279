"""From a sample to a model, on the driver. See docs/method.md."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from mftsc_spark.clustering.linkage import Gram, Merges, tree_of
from mftsc_spark.clustering.refinement import Refinement, Stages
from mftsc_spark.features.sample import Sample
from mftsc_spark.features.training import TrainingSet, encode
from mftsc_spark.methods.method import Method, Start
from mftsc_spark.model import TopicModel
from mftsc_spark.naming.describe import describe_topics
from mftsc_spark.naming.topic_sets import in_words, sets_by_cluster
from mftsc_spark.report.record import FitRecord
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.stages import stage
from mftsc_spark.topics.changes import Regrouping
from mftsc_spark.topics.classifier import Classifier, train_classifier
from mftsc_spark.topics.matching import known_topics, match_topics
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.previous import PreviousModel
from mftsc_spark.topics.subtopics import find_subtopics, poor_fit_bar
from mftsc_spark.topics.topic import TermSet
from mftsc_spark.topics.tree import merges_by_id
from mftsc_spark.topics.warm_start import warm_start


@dataclass(frozen=True)
class Fit:
    model: TopicModel
    term_sets: list[TermSet]
    regrouping: Regrouping


@dataclass(frozen=True)
class Clusters:
    classifier: Classifier
    merges: Merges | None = None  # the method's own tree, while these are still its clusters
    continued: bool = False

    @property
    def k(self) -> int:
        return self.classifier.weights.shape[1]


def fit(
    sample: Sample,
    method: Method,
    settings: FitSettings,
    earlier: TopicModel | None = None,
    *,
    new_ids: Iterator[int] | None = None,
    stages: Stages = Stages(),
) -> Fit:
    """`earlier` is a model to continue, and `new_ids` are for the topics that it lacks."""
    with threadpool_limits(1):  # one BLAS thread gives the same sums on every size of machine
        with stage("languages"):
            tokenizer = sample.tokenizer(settings)

        with stage("terms"):
            training = encode(sample, tokenizer, settings, method.terms)

        with stage("clusters"):
            start = method.start(training)
            previous = PreviousModel.of(earlier.predictor, earlier.known, training) if earlier else None
            if settings.refine:
                clusters = refine(training, start, previous, settings, stages)
            else:
                clusters = Clusters(method.classifier(training, start), start.merges)
            classifier, k = clusters.classifier, clusters.k
            labels = classifier.classify(training.features).cluster

        with stage("subtopics"):
            subtopics = find_subtopics(training, labels, start.labels, k)
            poor_fit, poor_fit_share = poor_fit_bar(training, subtopics, labels)

        with stage("ids"):
            matching = match_topics(training, labels, k, previous, new_ids)
            ids, max_bytes = np.array(matching.ids, np.int32), settings.max_document_bytes
            predictor = Predictor(training.vocabulary, classifier, subtopics, ids, poor_fit, max_bytes)

        with stage("names"):
            gram = Gram.of(training.vectors.tfidf, labels, k)
            term_sets = in_words(training, start.term_sets, start.supports_estimated)
            best_sets = sets_by_cluster(training, start.term_sets, term_sets, labels, k)
            topics = describe_topics(training, predictor, best_sets, gram, matching.names, settings.quotes)

    model = TopicModel(
        predictor,
        topics,
        merges_by_id(matching.ids, clusters.merges or tree_of(gram.by_affinity().pairs)),
        known_topics(training, matching, {topic.cluster_id: topic.name for topic in topics}, previous),
        _record(training, start, clusters, poor_fit_share, settings),
        settings.model_dump(mode="json", include=set(FitSettings.model_fields)),
    )
    return Fit(model, term_sets, matching.regrouping)


def refine(
    training: TrainingSet, start: Start, previous: PreviousModel | None, settings: FitSettings, stages: Stages
) -> Clusters:
    refinement, merges = Refinement.piloted(training, start.labels, settings, stages), None
    continued = previous is not None and previous.is_a_start_for(settings.k)
    if previous and continued:
        labels = warm_start(refinement, previous, training.repeats)
    elif start.merges is not None:
        labels = refinement.polish(refinement.initial)
        # A cluster with no row in the sample leaves a gap, and those after it are renumbered.
        merges = start.merges if labels.max() + 1 == settings.k else None
    else:
        labels = refinement.clusters()
    return Clusters(
        train_classifier(training, labels, settings.k, refinement.term_weights), merges, continued
    )


def _record(
    training: TrainingSet, start: Start, clusters: Clusters, poor_fit_share: float, settings: FitSettings
) -> FitRecord:
    sample, vocabulary = training.sample, training.vocabulary
    return FitRecord(
        method=settings.method,
        continued=clusters.continued,
        sample_rows=int(sample.documents.weights.sum()),
        distinct_documents=len(training),
        sampled=sample.rate < 1,
        exact=sample.is_whole,
        languages=list(vocabulary.tokenizer.languages),
        terms=int(vocabulary.is_known.sum()),
        templates=vocabulary.boilerplate.shape[0],
        expected_poor_fit_share=poor_fit_share,
        term_sets=len(start.term_sets),
        **start.record.as_json() | {"clusters": clusters.k},
    )
