"""How examples draw similar rows: each lesson is one more class, beside the topics that were found."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
from scipy.sparse import hstack

from mftsc_spark.features.documents import Documents
from mftsc_spark.features.vectors import Vectors
from mftsc_spark.features.vocabulary import Features, Vocabulary
from mftsc_spark.matrices import members, scale_columns, scale_rows
from mftsc_spark.records import Record
from mftsc_spark.text.privacy import with_marks
from mftsc_spark.topics.classifier import Classifier, Likelihoods
from mftsc_spark.topics.guidance.edits import Guidance
from mftsc_spark.topics.guidance.toml_file import MOST_BYTES
from mftsc_spark.topics.tree import Level, Sums, TopicTree

HEAD_START = 0.1  # nats for each word: a lesson's rows also count in the topics that it competes with
LEAST_MASS = 0.1  # of an average topic's; a lighter class is mostly background, and would draw any odd row


class Lesson(Record):
    topic_id: int
    examples: list[str]
    head_start: float = HEAD_START
    subtopics: list[int] = []  # the found ones that it has taken whole
    is_learned: bool = False  # from a night's rows, and not from its examples alone
    is_listed: bool = False  # it came before the found topics, or from --topics, so it may be one of them


@dataclass(frozen=True)
class Lessons:
    each: list[Lesson]
    sums: Sums  # of the examples, and of the rows that a fit drew to them

    @classmethod
    def none(cls, tree: TopicTree) -> Self:
        return cls([], tree.leaf_sums.take(slice(0)))

    def for_guidance(self, guidance: Guidance, vocabulary: Vocabulary) -> "Lessons":
        """Those whose examples all still stand, and new ones, from no data, for the other examples."""
        pending = dict.fromkeys(each[:2] for each in guidance.examples)
        valid = [n for n, it in enumerate(self.each) if all((it.topic_id, e) in pending for e in it.examples)]
        learned = {(self.each[n].topic_id, text) for n in valid for text in self.each[n].examples}
        texts: dict[int, list[str]] = {}
        for key, text in (each for each in pending if each not in learned):
            texts.setdefault(key, []).append(text)
        lessons = Lessons([self.each[n] for n in valid], self.sums.take(np.array(valid, np.intp)))
        if not texts:
            return lessons

        new = [Lesson(topic_id=key, examples=examples) for key, examples in texts.items()]
        vectors = Vectors.of(features_of(new, vocabulary), vocabulary)
        by_lesson = members(np.repeat(np.arange(len(new)), [len(each.examples) for each in new]))
        sums = Sums.of_members(by_lesson, vectors)
        placing = np.flatnonzero(sums.tfidf.sum(axis=1) > 0)  # the others have no word that the model knows
        return Lessons(lessons.each + [new[n] for n in placing], lessons.sums.stacked(sums.take(placing)))

    def joined_to(self, classifier: Classifier, tree: TopicTree, vocabulary: Vocabulary) -> Classifier:
        if not self.each:
            return classifier
        found, head_starts = (
            classifier.likelihoods,
            np.array([each.head_start for each in self.each], np.float32),
        )
        own = likelihoods_beside(self.sums, classifier, tree, vocabulary)
        offsets = np.concatenate([found.offsets, own.offsets + head_starts])
        lifts, directions = hstack([found.lifts, own.lifts], "csr"), np.r_[found.directions, own.directions]
        return replace(classifier, likelihoods=Likelihoods(lifts, offsets, found.weights, directions))


def features_of(lessons: list[Lesson], vocabulary: Vocabulary) -> Features:
    """Of all their examples."""
    texts = pa.array([with_marks(text) for each in lessons for text in each.examples], pa.string())
    return vocabulary.encode(Documents.of(texts, MOST_BYTES))


def likelihoods_beside(
    sums: Sums, classifier: Classifier, tree: TopicTree, vocabulary: Vocabulary
) -> Likelihoods:
    """For classes with these sums, smoothed as the found topics are."""
    weights = classifier.term_weights(vocabulary)
    counts, found = (scale_columns(each, weights) for each in (sums.counts, tree.sums(Level.TOPIC).counts))
    least = LEAST_MASS * found.sum() / found.shape[0]
    counts = scale_rows(counts, (least / counts.sum(axis=1).clip(1e-6)).clip(1))
    return Likelihoods.of(counts, sums.embeddings, classifier.likelihoods.weights, among=found)
