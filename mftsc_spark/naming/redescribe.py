"""Topics as people read them after an edit, from the model's sums and its earlier descriptions alone."""

from itertools import pairwise

import numpy as np
import pyarrow as pa

from mftsc_spark.features.documents import Documents
from mftsc_spark.features.vocabulary import Vocabulary
from mftsc_spark.naming.describe import SUBTOPIC_TERMS, TERMS
from mftsc_spark.naming.examples import TYPICAL
from mftsc_spark.text.privacy import with_marks
from mftsc_spark.topics.known import signatures_of
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.topic import Example, Subtopic, Topic
from mftsc_spark.topics.tree import Level, TopicTree


def redescribed(
    earlier: list[Topic], tree: TopicTree, predictor: Predictor, rows_per_document: float
) -> list[Topic]:
    """A topic whose subtopics are the same keeps its description. They are not yet named."""
    before = {topic.cluster_id: topic for topic in earlier}
    parts = {each.subtopic_id: each for topic in earlier for each in topic.subtopics}
    scores = {each.subtopic_id: topic.mean_score for topic in earlier for each in topic.subtopics}
    subtopics: dict[int | None, list[Subtopic]] = {}
    for node, size, terms in zip(
        tree.levels[Level.SUBTOPIC],
        tree.leaf_sums.sizes,
        telling_terms(tree, Level.SUBTOPIC, predictor.vocabulary),
        strict=True,
    ):
        new = Subtopic(
            subtopic_id=node.id, name="", size=round(size * rows_per_document), terms=terms[:SUBTOPIC_TERMS]
        )
        subtopics.setdefault(node.parent, []).append(parts.get(node.id, new))

    topics, examples = [], _examples_by_topic(earlier, predictor)
    for node, terms in zip(
        tree.levels[Level.TOPIC], telling_terms(tree, Level.TOPIC, predictor.vocabulary), strict=True
    ):
        own, old = subtopics[node.id], before.get(node.id)
        size = sum(each.size for each in own)
        topic = Topic(
            cluster_id=node.id,
            name="",
            size=size,
            mean_score=round(
                sum(each.size * scores.get(each.subtopic_id, 0) for each in own) / max(size, 1), 3
            ),
            terms=terms[:TERMS],
            term_sets=old.term_sets if old else [],
            examples=examples.get(node.id, [])[:TYPICAL],
            borderline=[],
            subtopics=own,
            nearest=old.nearest if old else [],
        )
        if old and {each.subtopic_id for each in old.subtopics} == {each.subtopic_id for each in own}:
            topic = old
        nearest = [each for each in topic.nearest if each.cluster_id in subtopics]
        borderline = [each for each in topic.borderline if each.runner_up_id in subtopics]
        topics.append(topic.but(nearest=nearest, borderline=borderline, theme_id=node.parent))
    return sorted(topics, key=lambda topic: topic.cluster_id)


def telling_terms(tree: TopicTree, level: Level, vocabulary: Vocabulary) -> list[list[str]]:
    sums, forms = tree.sums(level), vocabulary.forms
    signatures = signatures_of(sums.tfidf, sums.sizes)
    return [
        [forms[term] for term in signatures.indices[a:b][np.argsort(-signatures.data[a:b], kind="stable")]]
        for a, b in pairwise(signatures.indptr)
    ]


def _examples_by_topic(earlier: list[Topic], predictor: Predictor) -> dict[int, list[Example]]:
    """The most typical of each earlier topic come first."""
    examples = [
        each for rank in range(TYPICAL) for topic in earlier for each in topic.examples[rank : rank + 1]
    ]
    texts, found = (
        pa.array([with_marks(each.text) for each in examples], pa.string()),
        dict[int, list[Example]](),
    )
    _, prediction = predictor.read(Documents.of(texts, predictor.max_bytes))
    for example, number in zip(examples, prediction.cluster, strict=True):
        if number >= 0:
            found.setdefault(int(predictor.cluster_ids[number]), []).append(example)
    return found
