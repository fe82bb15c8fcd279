"""From a sample to a model, on the driver. See docs/method.md."""

import logging
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from mftsc_spark.alerts.issue import seeds_of
from mftsc_spark.ancestry import Ancestry, details
from mftsc_spark.clustering.refinement import Refinement, Stages
from mftsc_spark.features.sample import Sample
from mftsc_spark.features.training import TrainingSet, encode
from mftsc_spark.matrices import Labels, label_count
from mftsc_spark.meaning import Meaning
from mftsc_spark.methods.method import Method, Start
from mftsc_spark.methods.paper import RuleClassifier
from mftsc_spark.model import TopicModel
from mftsc_spark.naming.describe import Describer
from mftsc_spark.naming.namer import Namer
from mftsc_spark.naming.names import without_erased_names
from mftsc_spark.naming.topic_sets import in_words
from mftsc_spark.report.record import FitRecord
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.stages import stage
from mftsc_spark.topics.belonging import calibrate
from mftsc_spark.topics.changes import Regrouping
from mftsc_spark.topics.classifier import train_classifier
from mftsc_spark.topics.guidance.kept import Kept
from mftsc_spark.topics.guidance.teaching import taught
from mftsc_spark.topics.matching import handed_on, heirs_of, regrouping_of
from mftsc_spark.topics.nesting import Clusters, Nesting
from mftsc_spark.topics.previous import PreviousModel, Surroundings
from mftsc_spark.topics.topic import TermSet, Topic, labelled
from mftsc_spark.topics.warm_start import warm_start, with_edited_topics

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fit:
    model: TopicModel
    term_sets: list[TermSet]
    regrouping: Regrouping | None  # of the found topics; none if the level of detail has changed


def fit(
    sample: Sample,
    method: Method,
    settings: FitSettings,
    ancestry: Ancestry = Ancestry(),
    *,
    meaning: Meaning = Meaning(),
    namer: Namer | None = None,
    stages: Stages = Stages(),
) -> Fit:
    parent, guidance, new_ids = ancestry.parent, ancestry.guidance, ancestry.new_ids()
    had, wanted = details(settings, parent)
    ancestry.require_levels(settings)
    with threadpool_limits(1, "blas"):  # one BLAS thread gives the same sums on every size of machine
        with stage("languages"):
            tokenizer = sample.tokenizer(settings)

        with stage("terms"):
            training = encode(
                sample, tokenizer, settings, method.terms, may_be_few=parent is not None and settings.refine
            )

        with stage("term_sets"):
            start, cut = method.start(training), had.towards(wanted)

        training = meaning.added_to(training, start.labels, settings)

        with stage("clusters"):
            previous = ancestry.view_of(parent, training, settings) if parent else None
            kept = ancestry.kept(training, settings, previous)
            continued = settings.refine and previous is not None and previous.is_a_start_for(settings.k)
            if settings.refine:
                seeds = seeds_of(ancestry.issues, training, all_are_new=False)
                clusters = refine(
                    training, start, previous if continued else None, kept, seeds, settings, stages
                )
                clusters = (
                    replace(clusters, detail=had.at(cut)) if continued or kept.is_kept.any() else clusters
                )
            else:
                unweighted = np.ones(len(training.vocabulary.terms), np.float32)
                clusters = Clusters(method.classifier(training, start), unweighted, merges=start.merges)

        with stage("subtopics"):
            around = Surroundings.none(len(training))
            if previous and (continued or previous.is_a_start_for(clusters.classifier.k)):
                around = previous.surroundings
            nesting = Nesting.around(clusters, training, start.labels, kept.within(around), kept, wanted)
            classifier = nesting.classifier

        with stage("ids"):
            peer = previous if had.at(cut) == wanted else None  # or it had no nodes at today's level
            peers = [each for each in (peer, ancestry.replaced_view(training, settings)) if each]
            found = nesting.as_tree(training, peers, kept, new_ids).renamed(ancestry.names)
            regrouping = (
                regrouping_of(training, nesting.topics, found, previous) if previous else Regrouping()
            )
            heirs = heirs_of(nesting.topics, found, previous) if previous else {}
            is_usual = not previous or previous.has_usual_rates
            memory = ancestry.memory_for(found, nesting.subtopics, kept, settings, is_usual=is_usual)
            history = handed_on(training, found, peer, new_ids.next_id, heirs, memory)
            belonging, poor_fit_share = calibrate(training, found, nesting.subtopics)
            if isinstance(classifier, RuleClassifier):  # a paper places every row
                belonging = belonging.but(no_topic=0.0)
            lessons = taught(training, found, classifier, nesting.subtopics, guidance, ancestry.listed)

        record = FitRecord(
            method=settings.method,
            continued=continued,
            detail=wanted.name.lower(),
            sample_rows=int(sample.documents.weights.sum()),
            distinct_documents=len(training),
            sampled=sample.rate < 1,
            exact=sample.is_whole,
            languages=list(tokenizer.languages),
            terms=int(training.vocabulary.is_known.sum()),
            templates=training.vocabulary.boilerplate.shape[0],
            expected_poor_fit_share=poor_fit_share,
            term_sets=len(start.term_sets),
            namer_failure=None,
            embeddings=embedder.record if (embedder := training.vocabulary.embedder) else None,
            **start.record.as_json() | {"clusters": classifier.k},
        )
        given = settings.model_dump(mode="json", include=set(FitSettings.model_fields))
        given["stop_words"] = list(training.vocabulary.tokenizer.stop_words)
        model = TopicModel(
            training.vocabulary, found, classifier, belonging, guidance, lessons, [], history, record, given
        )

        with stage("names"):
            term_sets = in_words(training, start.term_sets, start.supports_estimated)
            model = describe(model, training, start, term_sets, namer, settings.quotes)
    return Fit(model, term_sets, regrouping if had == wanted else None)


def describe(
    model: TopicModel,
    training: TrainingSet,
    start: Start,
    term_sets: list[TermSet],
    namer: Namer | None,
    quotes: bool,
) -> TopicModel:
    """Name the found tree, and describe the corrected one."""
    describer = Describer(training, model.found, model.found_predictor)
    found = model.found.renamed(describer.names(model.guidance.by_id("name").values()))
    model = replace(model, found=found, history=without_erased_names(model.history, training))
    if not model.tree.names:  # every row is ignored
        return model
    if any(model.guidance.on_rows.values()):
        describer = Describer(training, model.tree, model.predictor)
    return named_by(namer, model, describer.topics(start.term_sets, term_sets, quotes), training)


def named_by(
    namer: Namer | None, model: TopicModel, topics: list[Topic], training: TrainingSet
) -> TopicModel:
    """With these topics, under the namer's names where it gives them."""
    names, marks = model.tree.names, model.correction.marks()
    by_namer, failure = namer.names(labelled(topics, names, marks), names, training) if namer else ({}, None)
    model = replace(
        model, found=model.found.renamed(by_namer), record=model.record.but(namer_failure=failure)
    )
    return replace(model, topics=labelled(topics, model.tree.names, marks))


def refine(
    training: TrainingSet,
    start: Start,
    previous: PreviousModel | None,
    kept: Kept,
    seeds: Labels,
    settings: FitSettings,
    stages: Stages,
) -> Clusters:
    refinement, merges = Refinement.piloted(training, start.labels, settings, stages), None
    kept, k = kept.take(training.repeats), settings.k
    if previous:
        labels = warm_start(refinement, previous, training.repeats, kept, seeds)
    elif start.merges is not None:
        labels = refinement.initial
        # A cluster with no row in the sample leaves a gap, and those after it are renumbered.
        merges = start.merges if label_count(labels) == settings.k else None
    elif not settings.k and (languages := training.languages()).any():
        # Beside another language, all of one language's documents would look alike.
        labels = refinement.clusters_within(languages[training.repeats])
    else:
        labels = refinement.clusters()
    # These clusters tell more of each term's worth than the pilot runs' did.
    vectors = replace(training.vectors.take(training.repeats), embeddings=refinement.vectors.embeddings)
    weights = stages.term_weights(vectors.weighted_counts, [labels])
    if not previous:
        labels = stages.polish(vectors.reweighted(weights), labels)
        if kept.is_kept.any():
            labels, merges = with_edited_topics(refinement, labels, kept), None
    found = label_count(labels)
    if k and found > k:
        log.warning("-k is %d, but it takes %d topics to keep those that people have edited", k, found)
    if k and (previous or kept.is_kept.any() or len(training) < k):  # the other places are dormant topics'
        k = found
    return Clusters(train_classifier(training, labels, k, weights), weights, merges=merges)
