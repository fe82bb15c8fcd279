"""From a sample to a model, on the driver. See docs/method.md."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from mftsc_spark.clustering.linkage import Merges
from mftsc_spark.clustering.refinement import Refinement, Stages
from mftsc_spark.features.matrices import Floats
from mftsc_spark.features.sample import Sample
from mftsc_spark.features.training import TrainingSet, encode
from mftsc_spark.methods.method import Method, Start
from mftsc_spark.methods.paper import RuleClassifier
from mftsc_spark.model import TopicModel
from mftsc_spark.naming.describe import Describer
from mftsc_spark.naming.topic_sets import in_words, sets_by_cluster
from mftsc_spark.report.record import FitRecord
from mftsc_spark.settings.fit_settings import DETAILS, Detail, FitSettings
from mftsc_spark.stages import stage
from mftsc_spark.topics.belonging import calibrate
from mftsc_spark.topics.changes import Regrouping
from mftsc_spark.topics.classifier import Classifier, train_classifier
from mftsc_spark.topics.matching import handed_on
from mftsc_spark.topics.nesting import Nesting
from mftsc_spark.topics.new_ids import NewIds
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.previous import PreviousModel, Surroundings
from mftsc_spark.topics.topic import TermSet
from mftsc_spark.topics.tree import Level
from mftsc_spark.topics.warm_start import warm_start

NORMAL = DETAILS.index("normal")


@dataclass(frozen=True)
class Fit:
    model: TopicModel
    term_sets: list[TermSet]
    regrouping: Regrouping | None  # none if the level of detail has changed


@dataclass(frozen=True)
class Clusters:
    classifier: Classifier
    term_weights: Floats
    merges: Merges | None = None  # the method's own tree, while these are still its clusters
    continued: bool = False


def fit(
    sample: Sample,
    method: Method,
    settings: FitSettings,
    earlier: TopicModel | None = None,
    *,
    new_ids: NewIds | None = None,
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
            start, cut = method.start(training), _towards(had, wanted)
            previous = None
            if earlier:
                previous = PreviousModel.of(earlier.predictor, earlier.tree, earlier.history, training, cut)
            if settings.refine:
                clusters = refine(training, start, previous, settings, stages)
            else:
                clusters = Clusters(method.classifier(training, start), np.ones(0, np.float32), start.merges)

        with stage("subtopics"):
            reached = had + cut - Level.TOPIC if clusters.continued else NORMAL
            classifier, nesting = nest(training, start, clusters, previous, reached, wanted)

        with stage("ids"):
            previous = previous if abs(wanted - had) < 2 else None  # it had no topics at today's level
            tree, regrouping = nesting.as_tree(training, previous, new_ids)
            history = handed_on(training, tree.ids(Level.TOPIC).tolist(), previous, new_ids.next_id)
            belonging, poor_fit_share = calibrate(training, tree, nesting.subtopics)
            if isinstance(classifier, RuleClassifier):  # a paper places every row
                belonging = belonging.but(no_topic=0.0)

        with stage("names"):
            predictor = Predictor.of(
                tree, training.vocabulary, classifier, belonging, settings.max_document_bytes
            )
            term_sets = in_words(training, start.term_sets, start.supports_estimated)
            best_sets = sets_by_cluster(training, start.term_sets, term_sets, nesting.topics, classifier.k)
            describer = Describer(training, tree, predictor)
            tree = describer.named_tree()
            topics = describer.topics(tree, best_sets, nesting.gram, settings.quotes)

    record = _record(
        training, start, settings, clusters.continued, classifier.k, DETAILS[wanted], poor_fit_share
    )
    model = TopicModel(
        training.vocabulary,
        tree,
        classifier,
        belonging,
        topics,
        history,
        record,
        settings.model_dump(mode="json", include=set(FitSettings.model_fields)),
    )
    return Fit(model, term_sets, regrouping if had == wanted else None)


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
    elif not settings.k and (languages := training.languages()).any():
        # Beside another language, all of one language's documents would look alike.
        labels = refinement.clusters_within(languages[training.repeats])
    else:
        labels = refinement.clusters()
    classifier = train_classifier(training, labels, settings.k, refinement.term_weights)
    return Clusters(classifier, refinement.term_weights, merges, continued)


def nest(
    training: TrainingSet,
    start: Start,
    clusters: Clusters,
    previous: PreviousModel | None,
    detail: int,
    wanted: int,
) -> tuple[Classifier, Nesting]:
    """Themes and subtopics. While the clusters' `detail` is not that wanted, those become the topics."""
    classifier, merges = clusters.classifier, clusters.merges
    is_near = previous is not None and (clusters.continued or previous.is_a_start_for(classifier.k))
    earlier = previous.surroundings if previous and is_near else Surroundings.none(len(training))
    while True:
        nesting = Nesting.around(
            classifier, training, start.labels, earlier, _towards(detail, NORMAL), merges
        )
        if (cut := _towards(detail, wanted)) == Level.TOPIC:
            return classifier, nesting
        labels, earlier = nesting.labels[cut], Surroundings.of(nesting.labels, cut)
        classifier = train_classifier(training, labels, labels.max() + 1, clusters.term_weights)
        detail += cut - Level.TOPIC


def _details(settings: FitSettings, earlier: TopicModel | None) -> tuple[int, int]:
    """The earlier model's level of detail and today's, as places in DETAILS."""
    if settings.k or not settings.refine:
        return NORMAL, NORMAL
    had = earlier.record.detail if earlier else "normal"
    return DETAILS.index(had), DETAILS.index(settings.detail or had)


def _towards(detail: int, wanted: int) -> Level:
    """In a tree whose topics have one level of detail, the level that is nearest to another."""
    return Level(Level.TOPIC + np.sign(wanted - detail))


def _record(
    training: TrainingSet,
    start: Start,
    settings: FitSettings,
    continued: bool,
    k: int,
    detail: Detail,
    poor_fit_share: float,
) -> FitRecord:
    sample, vocabulary = training.sample, training.vocabulary
    return FitRecord(
        method=settings.method,
        continued=continued,
        detail=detail,
        sample_rows=int(sample.documents.weights.sum()),
        distinct_documents=len(training),
        sampled=sample.rate < 1,
        exact=sample.is_whole,
        languages=list(vocabulary.tokenizer.languages),
        terms=int(vocabulary.is_known.sum()),
        templates=vocabulary.boilerplate.shape[0],
        expected_poor_fit_share=poor_fit_share,
        term_sets=len(start.term_sets),
        **start.record.as_json() | {"clusters": k},
    )
