"""Clusters as topics that a person can read, with sizes estimated from the sample."""

import numpy as np

from mftsc_spark.clustering.linkage import Gram
from mftsc_spark.features.matrices import Labels, binary, document_frequencies, groups_of, scale_columns
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.naming.examples import Examples
from mftsc_spark.naming.names import Group, Namer, name_key
from mftsc_spark.naming.phrases import Wording
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.topic import Neighbour, Subtopic, TermSet, Topic

TERMS, SUBTOPIC_TERMS, NEAREST = 15, 6, 3
NAME_PHRASES, SUBTOPIC_PHRASES = 3, 2


def describe_topics(
    training: TrainingSet,
    predictor: Predictor,
    term_sets: list[list[TermSet]],
    gram: Gram,
    kept_names: dict[int, str],
    quotes: bool,
) -> list[Topic]:
    """In the order of their ids. `kept_names`, by cluster id, are not made anew."""
    vocabulary, ids = training.vocabulary, predictor.cluster_ids.tolist()
    found = predictor.predict(training.features)
    wording = Wording(vocabulary.tokenizer, training.documents.texts)
    namer, examples = Namer(vocabulary, wording), Examples(training, predictor, found, wording)
    presence = scale_columns(binary(training.features.counts), vocabulary.idf > 0)
    everywhere = document_frequencies(presence[training.repeats])
    affinities = gram.affinities()
    taken = {name_key(name) for name in kept_names.values()}

    def subtopics(rows: Labels, name: str) -> list[Subtopic]:
        around, siblings, parts = document_frequencies(presence[rows]), set[str](), []
        numbers = np.unique(found.subtopic[rows])
        for number in numbers.tolist():
            group = Group(presence, rows[found.subtopic[rows] == number], around, len(rows))
            title = namer.name(group, siblings, SUBTOPIC_PHRASES) if len(numbers) > 1 else name
            size, terms = round(training.rows[np.unique(group.rows)].sum()), namer.terms(group)
            parts.append(Subtopic(subtopic_id=number, name=title, size=size, terms=terms[:SUBTOPIC_TERMS]))
        return parts

    def nearest(number: int) -> list[Neighbour]:
        others = [other for other in np.argsort(-affinities[number], kind="stable") if other != number]
        similarities = affinities[number].tolist()
        return [Neighbour(cluster_id=ids[o], similarity=round(similarities[o], 3)) for o in others[:NEAREST]]

    topics, groups = [], groups_of(found.cluster[training.repeats], len(ids))
    for number in np.argsort(-np.bincount(found.cluster, training.rows, len(ids)), kind="stable").tolist():
        group = Group(presence, training.repeats[groups[number]], everywhere, len(training.repeats))
        name = kept_names.get(ids[number]) or namer.name(group, taken, NAME_PHRASES)
        rows = np.unique(group.rows)
        size = training.rows[rows].sum()
        topic = Topic(
            cluster_id=ids[number],
            name=name,
            size=round(size),
            mean_score=round(float(training.rows[rows] @ found.score[rows] / max(size, 1)), 3),
            terms=namer.terms(group)[:TERMS],
            term_sets=term_sets[number],
            examples=examples.typical(rows) if quotes else [],
            borderline=examples.borderline(rows) if quotes else [],
            subtopics=subtopics(group.rows, name),
            nearest=nearest(number),
        )
        topics.append(topic)
    return sorted(topics, key=lambda topic: topic.cluster_id)
