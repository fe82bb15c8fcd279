"""What a fitted model consists of, and how each part is stored."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import JsonValue

from mftsc_spark.features.embedder import Embedder
from mftsc_spark.features.points import no_embeddings
from mftsc_spark.features.vocabulary import Vocabulary
from mftsc_spark.methods.cgftp import BisectionRule
from mftsc_spark.methods.mftsc import CoverRule
from mftsc_spark.methods.paper import RuleClassifier
from mftsc_spark.migration import from_format_1
from mftsc_spark.model_format import Arrays, StoredModel, sparse_arrays, sparse_matrix
from mftsc_spark.report.record import FitRecord
from mftsc_spark.text.cleaning import Cleaner
from mftsc_spark.text.dictionary import Dictionary, WordLists
from mftsc_spark.text.tokenizer import Tokenizer
from mftsc_spark.topics.belonging import Belonging
from mftsc_spark.topics.classifier import Classifier, Likelihoods
from mftsc_spark.topics.guidance.edits import Edit, Guidance
from mftsc_spark.topics.guidance.lessons import Lesson, Lessons
from mftsc_spark.topics.known import History, KnownTopic
from mftsc_spark.topics.memory import Memory
from mftsc_spark.topics.topic import Topic
from mftsc_spark.topics.tree import Node, Sums, TopicTree

_RULES = {rule.kind: rule for rule in (CoverRule, BisectionRule)}
_EMBEDDER = ("mean", "axes", "term_vectors")


@dataclass(frozen=True, repr=False, eq=False)
class ModelParts:
    vocabulary: Vocabulary
    found: TopicTree  # before people's edits
    classifier: Classifier  # of the found topics
    belonging: Belonging
    guidance: Guidance
    lessons: Lessons
    topics: list[Topic]  # what people read about the corrected tree's topics
    history: History
    record: FitRecord
    settings: dict[str, JsonValue]  # as the release that fitted it knew them

    @cached_property
    def stored(self) -> StoredModel:
        vocabulary, classifier, memory = self.vocabulary, self.classifier, self.history.memory
        tokenizer, edits = vocabulary.tokenizer, [edit.written() for edit in self.guidance.in_force]
        description = {
            "tokenizer": {
                "languages": tokenizer.languages,
                "stop_words": tokenizer.stop_words,
                "dictionary": tokenizer.dictionary and tokenizer.dictionary.lists.as_json(),
                "cleaner": tokenizer.cleaner and tokenizer.cleaner.as_json(),
                "strips_particles": tokenizer.strips_particles,
            },
            "tree": [[node.as_json() for node in nodes] for nodes in self.found.levels],
            "merges": self.found.merges,
            "classifier": "linear",
            "belonging": self.belonging.as_json(),
            "absent_topics": [topic.as_json() for topic in self.history.absent],
            "heirs": sorted(self.history.heirs.items()),
            "guidance": {"edits": edits, "lineage": self.guidance.lineage if edits else None},
            "lessons": [lesson.as_json() for lesson in self.lessons.each],
            "next_id": self.history.next_id,
            "clusters": [topic.as_json() for topic in self.topics],
            "record": self.record.as_json(),
            "settings": self.settings,
        }
        arrays = {
            "terms": np.array(vocabulary.terms, object),
            "forms": np.array(vocabulary.forms, object),
            "idf": vocabulary.idf,
            **sparse_arrays("templates", vocabulary.boilerplate),
            **sparse_arrays("lifts", classifier.likelihoods.lifts),
            "offsets": classifier.likelihoods.offsets,
            "term_weights": classifier.likelihoods.weights,
            "directions": classifier.likelihoods.directions,
            **_arrays_of(self.found.leaf_sums),
            **_arrays_of(self.lessons.sums, "lessons."),
            "memory.paths": memory.paths,
            "memory.runs": memory.runs,
            "memory.digests": memory.digests,
            "memory.terms": memory.terms,
            **_arrays_of(memory.sums, "memory."),
            "rates": self.history.rates,
            "baseline": self.history.baseline,
        }
        if embedder := vocabulary.embedder:
            arrays |= {f"embedder.{name}": getattr(embedder, name) for name in _EMBEDDER}
        if isinstance(classifier, RuleClassifier):
            description["classifier"], arrays["paper_columns"] = classifier.rule.kind, classifier.columns
            arrays |= {f"paper.{name}": array for name, array in asdict(classifier.rule).items()}
        return StoredModel.of(description, arrays)

    @classmethod
    def from_stored(cls, stored: StoredModel, first_id: int | None = None) -> Self:
        """From `first_id` on, ids go to the nodes that had none in the model's format."""
        description, arrays = stored.contents()
        if stored.metadata["format_version"] == 1:
            description, arrays = from_format_1(description, arrays, first_id)
        spelling, terms = description["tokenizer"], tuple(arrays["terms"])
        dictionary = spelling["dictionary"] and Dictionary.of(WordLists(**spelling["dictionary"]))
        tokenizer = Tokenizer(
            tuple(spelling["languages"]),
            tuple(spelling["stop_words"]),
            detailed=True,
            dictionary=dictionary,
            cleaner=None if spelling["cleaner"] is None else Cleaner(**spelling["cleaner"]),
            strips_particles=spelling["strips_particles"],
        )
        boilerplate = sparse_matrix("templates", arrays, len(terms))
        record = FitRecord(**description["record"])
        embedder = None
        if record.embeddings:
            embedder = Embedder(record.embeddings, *(arrays[f"embedder.{name}"] for name in _EMBEDDER))
        vocabulary = Vocabulary(
            tokenizer, terms, tuple(arrays["forms"]), arrays["idf"], boilerplate, embedder
        )

        lifts = sparse_matrix("lifts", arrays, len(arrays["offsets"]))
        directions = arrays.get("directions", no_embeddings(lifts.shape[1]))
        classifier = Classifier(
            Likelihoods(lifts, arrays["offsets"], arrays["term_weights"], directions), vocabulary.is_known
        )
        if kind := _RULES.get(description["classifier"]):
            rule = kind(*(arrays[f"paper.{field.name}"] for field in fields(kind)))
            classifier = RuleClassifier(
                classifier.likelihoods, classifier.is_known, rule, arrays["paper_columns"]
            )

        levels = [[Node(**node) for node in nodes] for nodes in description["tree"]]
        merges = [(left, right) for left, right in description["merges"]]
        absent = [KnownTopic(**topic) for topic in description["absent_topics"]]
        digests = arrays["memory.digests"]
        remembered = _sums_in(arrays, len(digests), "memory.")
        memory = Memory(
            arrays["memory.paths"], arrays["memory.runs"], remembered, digests, arrays["memory.terms"]
        )
        edits = tuple(Edit(**edit) for edit in description["guidance"]["edits"])
        return cls(
            vocabulary,
            TopicTree(levels, _sums_in(arrays, len(terms)), merges),
            classifier,
            Belonging(**description["belonging"]),
            Guidance(edits, description["guidance"]["lineage"]),
            Lessons(
                [Lesson(**lesson) for lesson in description["lessons"]],
                _sums_in(arrays, len(terms), "lessons."),
            ),
            [Topic(**topic) for topic in description["clusters"]],
            History(
                absent,
                description["next_id"],
                arrays["rates"],
                arrays["baseline"],
                dict(description["heirs"]),
                memory,
            ),
            record,
            description["settings"],
        )


def _arrays_of(sums: Sums, prefix: str = "") -> Arrays:
    matrices = sparse_arrays(f"{prefix}counts", sums.counts) | sparse_arrays(f"{prefix}tfidf", sums.tfidf)
    return {f"{prefix}sizes": sums.sizes, f"{prefix}embeddings": sums.embeddings, **matrices}


def _sums_in(arrays: Arrays, width: int, prefix: str = "") -> Sums:
    counts, tfidf = (sparse_matrix(prefix + name, arrays, width) for name in ("counts", "tfidf"))
    embeddings = arrays.get(f"{prefix}embeddings", no_embeddings(tfidf.shape[0]))  # format 1 has none
    return Sums(arrays[f"{prefix}sizes"], counts, tfidf, embeddings)
