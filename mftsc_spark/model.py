"""A fitted model. It loads and assigns with no JVM."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from pydantic import JsonValue

from mftsc_spark.errors import UserError
from mftsc_spark.features.vocabulary import Vocabulary
from mftsc_spark.methods.cgftp import BisectionRule
from mftsc_spark.methods.mftsc import CoverRule
from mftsc_spark.methods.paper import RuleClassifier
from mftsc_spark.model_format import StoredModel, find_model, sparse_arrays, sparse_matrix
from mftsc_spark.report import notebook_html
from mftsc_spark.report.record import FitRecord, RunRecord, Separation
from mftsc_spark.text.tokenizer import Tokenizer
from mftsc_spark.topics.classifier import Classifier
from mftsc_spark.topics.known import KnownTopic, KnownTopics
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.subtopics import Subtopics
from mftsc_spark.topics.topic import Topic
from mftsc_spark.topics.tree import nested_tree

_RULES = {rule.kind: rule for rule in (CoverRule, BisectionRule)}


@dataclass(frozen=True)
class Assignment:
    cluster_id: int | None
    subtopic_id: int | None
    score: float | None
    status: str
    matched_terms: list[str] | None = None
    runner_up_id: int | None = None


@dataclass(frozen=True, repr=False, eq=False)
class TopicModel:
    predictor: Predictor
    topics: list[Topic]
    merges: list[list[int]]  # see topics/tree.py
    known: KnownTopics
    record: FitRecord
    settings: dict[str, JsonValue]  # as the release that fitted it knew them

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """From a local output folder, one of its runs, or a saved model."""

        def read(pattern: str) -> list[bytes]:
            return [file.read_bytes() for file in sorted(Path(path).glob(pattern))]

        return cls.from_stored(find_model(str(path), read))

    @property
    def clusters(self) -> list[dict[str, Any]]:
        """As in clusters.json, with sizes estimated from the fit's sample."""
        return [topic.as_json() for topic in self.topics]

    def assign(self, texts: Sequence[str | None], explain: bool = False) -> list[Assignment]:
        if isinstance(texts, str):
            raise UserError("assign takes a list of texts. Put a single text in a list.")
        # As bytes, a lone surrogate makes one row unreadable and not the whole call.
        raw = pa.array([text and text.encode(errors="surrogatepass") for text in texts], pa.binary())
        return [Assignment(**row) for row in self.predictor.assign(raw, explain).to_pylist()]

    def renamed(self, names: dict[int, str]) -> Self:
        topics = [each.but(name=names.get(each.cluster_id, each.name)) for each in self.topics]
        known = [each.but(name=names.get(each.cluster_id, each.name)) for each in self.known.topics]
        return replace(self, topics=topics, known=replace(self.known, topics=known))

    def __repr__(self) -> str:
        return f"TopicModel(method={self.record.method!r}, clusters={len(self.topics)})"

    def _repr_html_(self) -> str:
        rows = sum(topic.size for topic in self.topics)
        separation = Separation(
            mean_score=sum(topic.size * topic.mean_score for topic in self.topics) / rows,
            expected_poor_fit_share=self.record.expected_poor_fit_share,
        )
        tree = nested_tree(self.topics, self.merges)
        run = RunRecord(settings=self.settings, rows=rows, separation=separation, fit=self.record, tree=tree)
        return notebook_html(self.topics, run)

    @cached_property
    def stored(self) -> StoredModel:
        predictor, vocabulary, classifier = (
            self.predictor,
            self.predictor.vocabulary,
            self.predictor.classifier,
        )
        description = {
            "tokenizer": asdict(vocabulary.tokenizer),
            "classifier": "linear",
            "poor_fit": predictor.poor_fit,
            "max_document_bytes": predictor.max_bytes,
            "known_topics": [topic.as_json() for topic in self.known.topics],
            "next_cluster_id": self.known.next_id,
            "clusters": self.clusters,
            "merges": self.merges,
            "record": self.record.as_json(),
            "settings": self.settings,
        }
        arrays = {
            "terms": np.array(vocabulary.terms, object),
            "forms": np.array(vocabulary.forms, object),
            "idf": vocabulary.idf,
            **sparse_arrays("templates", vocabulary.boilerplate),
            "cluster_ids": predictor.cluster_ids,
            "weights": classifier.weights,
            **sparse_arrays("subtopics", predictor.subtopics.centroids),
            "subtopic_starts": predictor.subtopics.starts,
            "rates": self.known.rates,
            "baseline": self.known.baseline,
        }
        if isinstance(classifier, RuleClassifier):
            description["classifier"], arrays["paper_columns"] = classifier.rule.kind, classifier.columns
            arrays |= {f"paper.{name}": array for name, array in asdict(classifier.rule).items()}
        return StoredModel.of(description, arrays)

    @classmethod
    def from_stored(cls, stored: StoredModel) -> Self:
        description, arrays = stored.contents()
        spelling, terms = description["tokenizer"], tuple(arrays["terms"])
        tokenizer = Tokenizer(
            tuple(spelling["languages"]), tuple(spelling["stop_words"]), spelling["detailed"]
        )
        boilerplate = sparse_matrix("templates", arrays, len(terms))
        vocabulary = Vocabulary(tokenizer, terms, tuple(arrays["forms"]), arrays["idf"], boilerplate)
        classifier = Classifier(arrays["weights"], vocabulary.is_known)
        if kind := _RULES.get(description["classifier"]):
            rule = kind(*(arrays[f"paper.{field.name}"] for field in fields(kind)))
            classifier = RuleClassifier(
                classifier.weights, classifier.is_known, rule, arrays["paper_columns"]
            )
        predictor = Predictor(
            vocabulary,
            classifier,
            Subtopics(sparse_matrix("subtopics", arrays, len(terms)), arrays["subtopic_starts"]),
            arrays["cluster_ids"].astype(np.int32),
            description["poor_fit"],
            description["max_document_bytes"],
        )
        known = [KnownTopic(**topic) for topic in description["known_topics"]]
        return cls(
            predictor,
            [Topic(**topic) for topic in description["clusters"]],
            description["merges"],
            KnownTopics(known, description["next_cluster_id"], arrays["rates"], arrays["baseline"]),
            FitRecord(**description["record"]),
            description["settings"],
        )
