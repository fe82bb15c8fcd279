"""From a sample to a model, on the driver. See docs/method.md."""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from mftsc_spark.clustering.refinement import Refinement, Stages
from mftsc_spark.features.sample import Sample
from mftsc_spark.features.training import TrainingSet, encode
from mftsc_spark.methods.method import Method, Start
from mftsc_spark.methods.paper import RuleClassifier
from mftsc_spark.model import TopicModel
from mftsc_spark.naming.describe import Describer
from mftsc_spark.naming.namer import Namer
from mftsc_spark.naming.names import without_erased_names
from mftsc_spark.naming.topic_sets import in_words, sets_by_cluster
from mftsc_spark.report.record import FitRecord
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.stages import stage
from mftsc_spark.topics.belonging import calibrate
from mftsc_spark.topics.changes import Regrouping
from mftsc_spark.topics.classifier import train_classifier
from mftsc_spark.topics.detail import Detail
from mftsc_spark.topics.matching import handed_on
from mftsc_spark.topics.nesting import Clusters, Nesting
from mftsc_spark.topics.new_ids import NewIds
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.previous import PreviousModel, Surroundings
from mftsc_spark.topics.topic import TermSet, renamed
from mftsc_spark.topics.tree import Level
from mftsc_spark.topics.warm_start import warm_start


@dataclass(frozen=True)
class Fit:
    model: TopicModel
    term_sets: list[TermSet]
    regrouping: Regrouping | None  # none if the level of detail has changed


def fit(
    sample: Sample,
    method: Method,
    settings: FitSettings,
    earlier: TopicModel | None = None,
    *,
    new_ids: NewIds | None = None,
    namer: Namer | None = None,
    stages: Stages = Stages(),
) -> Fit:
    """`earlier` is a model to continue, and `new_ids` are for the nodes that it lacks."""
    new_ids = new_ids or NewIds(earlier.history.next_id if earlier else 0)
    had, wanted = _details(settings, earlier)
    with threadpool_limits(1):  # one BLAS thread gives the same sums on every size of machine
        with stage("languages"):
            tokenizer = sample.tokenizer(settings)

        with stage("terms"):
            training = encode(sample, tokenizer, settings, method.terms)

        with stage("clusters"):
            start, cut = method.start(training), had.towards(wanted)
            previous = None
            if earlier:
                previous = PreviousModel.of(earlier.predictor, earlier.tree, earlier.history, training, cut)
            continued = settings.refine and previous is not None and previous.is_a_start_for(settings.k)
            if settings.refine:
                clusters = refine(training, start, previous if continued else None, settings, stages)
                clusters = replace(clusters, detail=had.at(cut)) if continued else clusters
            else:
                unweighted = np.ones(len(training.vocabulary.terms), np.float32)
                clusters = Clusters(method.classifier(training, start), unweighted, merges=start.merges)

        with stage("subtopics"):
            around = Surroundings.none(len(training))
            if previous and (continued or previous.is_a_start_for(clusters.classifier.k)):
                around = previous.surroundings
            nesting = Nesting.around(clusters, training, start.labels, around, wanted)
            classifier = nesting.classifier

        with stage("ids"):
            previous = previous if had.at(cut) == wanted else None  # or it had no nodes at today's level
            tree, regrouping = nesting.as_tree(training, previous, new_ids)
            history = handed_on(training, tree.ids(Level.TOPIC).tolist(), previous, new_ids.next_id)
            belonging, poor_fit_share = calibrate(training, tree, nesting.subtopics)
            if isinstance(classifier, RuleClassifier):  # a paper places every row
                belonging = belonging.but(no_topic=0.0)

        with stage("names"):
            vocabulary, max_bytes = training.vocabulary, settings.max_document_bytes
            term_sets = in_words(training, start.term_sets, start.supports_estimated)
            best_sets = sets_by_cluster(training, start.term_sets, term_sets, nesting.topics, classifier.k)
            describer = Describer(
                training, tree, Predictor.of(tree, vocabulary, classifier, belonging, max_bytes)
            )
            tree = describer.named_tree()
            topics = describer.topics(tree, best_sets, nesting.gram, settings.quotes)
            by_namer, failure = namer.names(topics, tree.names, training) if namer else ({}, None)
            tree, history = tree.renamed(by_namer), without_erased_names(history, training)
            topics = renamed(topics, tree.names)

    record = FitRecord(
        method=settings.method,
        continued=continued,
        detail=wanted.name.lower(),
        sample_rows=int(sample.documents.weights.sum()),
        distinct_documents=len(training),
        sampled=sample.rate < 1,
        exact=sample.is_whole,
        languages=list(tokenizer.languages),
        terms=int(vocabulary.is_known.sum()),
        templates=vocabulary.boilerplate.shape[0],
        expected_poor_fit_share=poor_fit_share,
        term_sets=len(start.term_sets),
        namer_failure=failure,
        **start.record.as_json() | {"clusters": classifier.k},
    )
    given = settings.model_dump(mode="json", include=set(FitSettings.model_fields))
    given["stop_words"] = list(vocabulary.tokenizer.stop_words)
    model = TopicModel(vocabulary, tree, classifier, belonging, topics, history, record, given)
    return Fit(model, term_sets, regrouping if had == wanted else None)


def refine(
    training: TrainingSet, start: Start, previous: PreviousModel | None, settings: FitSettings, stages: Stages
) -> Clusters:
    refinement, merges = Refinement.piloted(training, start.labels, settings, stages), None
    if previous:
        labels = warm_start(refinement, previous, training.repeats)
    elif start.merges is not None:
        labels = refinement.initial
        # A cluster with no row in the sample leaves a gap, and those after it are renumbered.
        merges = start.merges if labels.max() + 1 == settings.k else None
    elif not settings.k and (languages := training.languages()).any():
        # Beside another language, all of one language's documents would look alike.
        labels = refinement.clusters_within(languages[training.repeats])
    else:
        labels = refinement.clusters()
    # These clusters tell more of each term's worth than the pilot runs' did.
    vectors = training.vectors.take(training.repeats)
    weights = stages.term_weights(vectors.weighted_counts, [labels])
    if not previous:
        labels = stages.polish(vectors.reweighted(weights).weighted_counts, labels)
    return Clusters(train_classifier(training, labels, settings.k, weights), weights, merges=merges)


def _details(settings: FitSettings, earlier: TopicModel | None) -> tuple[Detail, Detail]:
    """The earlier model's and today's."""
    if settings.k or not settings.refine:
        return Detail.NORMAL, Detail.NORMAL
    had = earlier.record.detail if earlier else "normal"
    return Detail[had.upper()], Detail[(settings.detail or had).upper()]
