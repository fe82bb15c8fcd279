"""Topics as people read them after an update: as before, with the night's rows added."""

import numpy as np

from mftsc_spark.features.training import TrainingSet
from mftsc_spark.matrices import Labels
from mftsc_spark.naming.examples import BORDERLINE, TYPICAL, Examples
from mftsc_spark.naming.names import Naming
from mftsc_spark.naming.redescribe import redescribed, telling_terms
from mftsc_spark.topics.decay import kept_share
from mftsc_spark.topics.guidance.edits import Guidance
from mftsc_spark.topics.name import Name
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.topic import Example, Topic
from mftsc_spark.topics.tree import Level, TopicTree


def missing_names(
    tree: TopicTree, training: TrainingSet, subtopics: Labels, guidance: Guidance
) -> dict[int, Name]:
    """For the nodes that have none. A topic's comes from tonight's documents, with these `subtopics`."""
    names = tree.names
    terms = {
        key: each
        for level in Level
        if not all(node.name.text for node in tree.levels[level])
        for key, each in zip(
            tree.ids(level).tolist(), telling_terms(tree, level, training.vocabulary), strict=True
        )
        if not names[key].text
    }
    texts, topics = (
        {key: ", ".join(each[:2]) or "other" for key, each in terms.items()},
        tree.paths[subtopics, Level.TOPIC],
    )
    if new := np.intersect1d(topics, list(terms)).tolist():
        labels = np.where(np.isin(topics, new), np.searchsorted(new, topics), len(new))
        taken = [*(node.name.text for node in tree.levels[Level.TOPIC]), *guidance.by_id("name").values()]
        texts |= zip(new, Naming(training, labels).of_groups([terms[key] for key in new], taken), strict=True)
    return {key: Name(text=text) for key, text in texts.items()}


def after_night(
    earlier: list[Topic], tree: TopicTree, predictor: Predictor, training: TrainingSet, quotes: bool
) -> list[Topic]:
    """They are not yet named. Tonight's examples come before the earlier ones."""
    examples = Examples.of(predictor, training.documents)
    placed = np.where(examples.found.is_foreign, -1, examples.found.subtopic)
    added = np.bincount(placed + 1, training.rows, len(tree.paths) + 1)[1:]
    tonight = dict(zip(tree.ids(Level.SUBTOPIC).tolist(), added.tolist(), strict=True))
    before = {each.subtopic_id: each.size for topic in earlier for each in topic.subtopics}
    kept, topics = kept_share(sum(before.values()), added.sum()), []
    described = redescribed(earlier, tree, predictor, 1)
    for topic, quoted in zip(described, examples.added_to(described) if quotes else described, strict=True):
        parts = [
            each.but(size=round(kept * before.get(each.subtopic_id, 0) + tonight[each.subtopic_id]))
            for each in topic.subtopics
        ]
        topics.append(
            topic.but(
                size=sum(each.size for each in parts),
                subtopics=parts,
                examples=_first(TYPICAL, [*quoted.examples, *topic.examples]),
                borderline=_first(BORDERLINE, [*quoted.borderline, *topic.borderline]),
            )
        )
    return topics


def _first(count: int, examples: list[Example]) -> list[Example]:
    texts = [each.text for each in examples]
    return [each for place, each in enumerate(examples) if texts.index(each.text) == place][:count]
