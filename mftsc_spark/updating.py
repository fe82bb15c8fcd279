"""From a model and a sample of new rows to the next model. No topic is redrawn. See docs/nightly.md."""

import logging
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from mftsc_spark.alerts.issue import seeds_of
from mftsc_spark.ancestry import Ancestry
from mftsc_spark.features.growth import encode_after
from mftsc_spark.features.sample import Sample
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.fit import Fit, named_by
from mftsc_spark.matrices import Labels
from mftsc_spark.methods.paper import RuleClassifier
from mftsc_spark.model import TopicModel
from mftsc_spark.naming.namer import Namer
from mftsc_spark.naming.nightly import after_night, missing_names
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.stages import stage
from mftsc_spark.topics.carrying import classifier_from, tree_from
from mftsc_spark.topics.changes import Regrouping
from mftsc_spark.topics.decay import kept_share
from mftsc_spark.topics.guidance.lessons import Lessons
from mftsc_spark.topics.guidance.teaching import taught
from mftsc_spark.topics.known import History
from mftsc_spark.topics.learning import grown, reweighed, settled
from mftsc_spark.topics.matching import baseline_after
from mftsc_spark.topics.memory import WEIGHT, Memory
from mftsc_spark.topics.new_ids import NewIds
from mftsc_spark.topics.previous import PreviousModel
from mftsc_spark.topics.tree import Level, TopicTree

log = logging.getLogger(__name__)

SAMPLE_ROWS, SAMPLE_BYTES = 10_000, 4_000_000  # more would move the sums little, and cost as much as the pass
NEW_TERM_WEIGHT = 1.0
MOSTLY_BACK = 0.8  # of a remembered subtopic's counts must have their words again before it is forgotten
TO_TEACH_BY = 3  # documents for each subtopic; a smaller night cannot show what is like an example


def update(
    sample: Sample, ancestry: Ancestry, namer: Namer | None = None, *, may_add_topics: bool = True
) -> Fit:
    assert ancestry.parent
    parent = ancestry.parent
    settings = FitSettings.checked({key: parent.settings[key] for key in ("quotes", "max_terms")})
    history = replace(parent.history, next_id=max(parent.history.next_id, ancestry.next_id))
    unchanged = Fit(replace(parent, history=history).following(ancestry.guidance), [], None)
    if isinstance(parent.classifier, RuleClassifier) or not parent.found.leaf_sums.counts.nnz:
        log.warning(
            "Topics from --no-refine or release 0.1.0 cannot learn from new rows. Run `cluster` for that."
        )
        return unchanged

    with threadpool_limits(1):
        with stage("terms"):
            uses = parent.found.leaf_sums.stacked(parent.lessons.sums).counts.sum(axis=0)
            documents = float(parent.found.leaf_sums.sizes.sum())
            training = encode_after(sample, parent.vocabulary, uses, documents, settings)
        if not len(training):
            return unchanged

        with stage("clusters"):
            previous, new_ids = ancestry.view_of(parent, training), ancestry.new_ids()
            known = parent.all_known(ancestry.guidance.ids)
            past, memory = _carried(known, previous, training, ancestry, new_ids)
            weights = known.terms_of(training.vocabulary)[:, WEIGHT]
            weights[weights == 0] = NEW_TERM_WEIGHT
            issues = ancestry.issues if may_add_topics or ancestry.replaced else []
            topics = settled(training, previous, past, seeds_of(issues, training, all_are_new=True), weights)
            # A repeat gives a topic that it begins the id that it had the first time.
            earlier = [ancestry.view_of(each, training).paths for each in [ancestry.replaced] if each]
            tree, subtopics = grown(past, training, topics, earlier, new_ids)
            classifier = classifier_from(
                tree, training.vocabulary, reweighed(weights, training, topics, documents)
            )

        with stage("names"):
            model = replace(
                parent,
                vocabulary=training.vocabulary,
                found=tree.renamed(missing_names(tree, training, subtopics, ancestry.guidance)),
                classifier=classifier,
                guidance=ancestry.guidance,
                history=_history(history, previous, tree, len(training), new_ids.next_id, memory),
                record=parent.record.but(
                    continued=True,
                    sample_rows=int(sample.documents.weights.sum()),
                    distinct_documents=len(training),
                    sampled=sample.rate < 1,
                    exact=False,
                    terms=int(training.vocabulary.is_known.sum()),
                    clusters=classifier.k,
                ),
            )
            model = replace(model, lessons=_lessons(parent, model, training, subtopics, ancestry.listed))
            described = after_night(parent.topics, model.tree, model.predictor, training, settings.quotes)
            model = named_by(namer, model, described, training)
    returned = sorted(previous.dormant.intersection(tree.ids(Level.TOPIC).tolist()))
    return Fit(model, [], Regrouping(returned, rows=previous.rows))


def _carried(
    known: Memory, previous: PreviousModel, training: TrainingSet, ancestry: Ancestry, new_ids: NewIds
) -> tuple[TopicTree, Memory]:
    """The parent's tree over tonight's terms, with the remembered topics that are back; and what is left."""
    vocabulary, ids = training.vocabulary, np.array(previous.cluster_ids)
    present = ids[previous.are_there | ~np.isin(ids, list(previous.dormant))]
    is_back, sums = np.isin(known.paths[:, Level.TOPIC], present), known.over(vocabulary)
    worded = sums.moved(np.r_[-1, 1 : len(vocabulary.terms)], len(vocabulary.terms))
    is_whole = is_back & (worded.counts.sum(axis=1) >= MOSTLY_BACK * sums.counts.sum(axis=1))
    tree = tree_from(known.paths[is_back], worded.take(np.flatnonzero(is_back)), ancestry.names, new_ids)
    return tree, known.kept((known.runs > 0) & ~is_whole, ancestry.guidance.ids)


def _history(
    earlier: History, previous: PreviousModel, tree: TopicTree, added: int, next_id: int, memory: Memory
) -> History:
    documents = float(previous.sizes.sum())
    past = documents * kept_share(documents, added)
    rates = ((past * previous.rates + added * previous.todays_rates) / (past + added)).astype(np.float32)
    absent = [each for each in earlier.absent if each.cluster_id not in tree.names]
    return History(absent, next_id, rates, baseline_after(previous.baseline, rates), earlier.heirs, memory)


def _lessons(
    parent: TopicModel, model: TopicModel, training: TrainingSet, subtopics: Labels, listed: set[int]
) -> Lessons:
    """They are learned again from tonight's rows when one of them has only its examples to go by."""
    vocabulary, had = model.vocabulary, parent.lessons
    sums = had.sums.moved(vocabulary.places_of(parent.vocabulary), len(vocabulary.terms))
    lessons = Lessons(had.each, sums).for_guidance(model.guidance, vocabulary)
    is_bare = any(not lesson.is_learned for lesson in lessons.each)
    if is_bare and len(training) >= TO_TEACH_BY * len(model.found.paths):
        return taught(training, model.found, model.classifier, subtopics, model.guidance, listed)
    return lessons
