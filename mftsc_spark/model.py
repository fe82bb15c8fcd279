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
from mftsc_spark.migration import from_format_1
from mftsc_spark.model_format import StoredModel, find_model, sparse_arrays, sparse_matrix
from mftsc_spark.report import notebook_html
from mftsc_spark.report.branches import nested
from mftsc_spark.report.record import FitRecord, RunRecord, Separation
from mftsc_spark.settings.assignment_settings import AssignmentSettings
from mftsc_spark.text.cleaning import Cleaner
from mftsc_spark.text.dictionary import Dictionary, WordLists
from mftsc_spark.text.tokenizer import Tokenizer
from mftsc_spark.topics.belonging import Belonging
from mftsc_spark.topics.classifier import Classifier, Likelihoods
from mftsc_spark.topics.known import History, KnownTopic
from mftsc_spark.topics.name import PERSON, Name
from mftsc_spark.topics.new_ids import NewIds
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.topic import Topic, renamed
from mftsc_spark.topics.tree import Node, Sums, TopicTree

_RULES = {rule.kind: rule for rule in (CoverRule, BisectionRule)}


@dataclass(frozen=True)
class Assignment:
    cluster_id: int | None
    subtopic_id: int | None
    score: float | None
    status: str
    matched_terms: list[str] | None = None
    runner_up_id: int | None = None
    cluster_name: str | None = None
    topics: list[dict[str, float]] | None = None  # each a cluster_id and a share


@dataclass(frozen=True, repr=False, eq=False)
class TopicModel:
    vocabulary: Vocabulary
    tree: TopicTree
    classifier: Classifier
    belonging: Belonging
    topics: list[Topic]  # what people read about the tree's topics
    history: History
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

    @cached_property
    def predictor(self) -> Predictor:
        max_bytes = int(str(self.settings["max_document_bytes"]))
        return Predictor.of(self.tree, self.vocabulary, self.classifier, self.belonging, max_bytes)

    def assign(
        self, texts: Sequence[str | None], explain: bool = False, top: int | None = None, abstain: bool = True
    ) -> list[Assignment]:
        if isinstance(texts, str):
            raise UserError("assign takes a list of texts. Put a single text in a list.")
        settings = AssignmentSettings.checked({"explain": explain, "top": top, "abstain": abstain}, str)
        # As bytes, a lone surrogate makes one row unreadable and not the whole call.
        raw = pa.array([text and text.encode(errors="surrogatepass") for text in texts], pa.binary())
        return [Assignment(**row) for row in self.predictor.assign(raw, settings).to_pylist()]

    def renamed(self, names: dict[int, str]) -> Self:
        """With a person's names, by id. Later fits keep them."""
        given = {key: Name(text=text, author=PERSON) for key, text in names.items()}
        tree = self.tree.renamed(given)
        absent = [each.but(name=given.get(each.cluster_id, each.name)) for each in self.history.absent]
        topics = renamed(self.topics, tree.names)
        return replace(self, tree=tree, topics=topics, history=replace(self.history, absent=absent))

    def __repr__(self) -> str:
        return f"TopicModel(method={self.record.method!r}, clusters={len(self.topics)})"

    def _repr_html_(self) -> str:
        rows = sum(topic.size for topic in self.topics)
        separation = Separation(
            mean_score=sum(topic.size * topic.mean_score for topic in self.topics) / rows,
            expected_poor_fit_share=self.record.expected_poor_fit_share,
        )
        tree = nested(self.tree, self.topics)
        run = RunRecord(settings=self.settings, rows=rows, separation=separation, fit=self.record, tree=tree)
        return notebook_html(self.topics, run)

    @cached_property
    def stored(self) -> StoredModel:
        vocabulary, classifier, sums = self.vocabulary, self.classifier, self.tree.leaf_sums
        tokenizer = vocabulary.tokenizer
        description = {
            "tokenizer": {
                "languages": tokenizer.languages,
                "stop_words": tokenizer.stop_words,
                "dictionary": tokenizer.dictionary and tokenizer.dictionary.lists.as_json(),
                "cleaner": tokenizer.cleaner and tokenizer.cleaner.as_json(),
                "strips_particles": tokenizer.strips_particles,
            },
            "tree": [[node.as_json() for node in nodes] for nodes in self.tree.levels],
            "merges": self.tree.merges,
            "classifier": "linear",
            "belonging": self.belonging.as_json(),
            "absent_topics": [topic.as_json() for topic in self.history.absent],
            "next_id": self.history.next_id,
            "clusters": self.clusters,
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
            "sizes": sums.sizes,
            **sparse_arrays("counts", sums.counts),
            **sparse_arrays("tfidf", sums.tfidf),
            "rates": self.history.rates,
            "baseline": self.history.baseline,
        }
        if isinstance(classifier, RuleClassifier):
            description["classifier"], arrays["paper_columns"] = classifier.rule.kind, classifier.columns
            arrays |= {f"paper.{name}": array for name, array in asdict(classifier.rule).items()}
        return StoredModel.of(description, arrays)

    @classmethod
    def from_stored(cls, stored: StoredModel, new_ids: NewIds | None = None) -> Self:
        """`new_ids` are for the nodes that had none in the model's format."""
        description, arrays = stored.contents()
        if stored.metadata["format_version"] == 1:
            description, arrays = from_format_1(description, arrays, new_ids)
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
        boilerplate, counts, tfidf = (
            sparse_matrix(name, arrays, len(terms)) for name in ("templates", "counts", "tfidf")
        )
        vocabulary = Vocabulary(tokenizer, terms, tuple(arrays["forms"]), arrays["idf"], boilerplate)

        lifts = sparse_matrix("lifts", arrays, len(arrays["offsets"]))
        classifier = Classifier(
            Likelihoods(lifts, arrays["offsets"], arrays["term_weights"]), vocabulary.is_known
        )
        if kind := _RULES.get(description["classifier"]):
            rule = kind(*(arrays[f"paper.{field.name}"] for field in fields(kind)))
            classifier = RuleClassifier(
                classifier.likelihoods, classifier.is_known, rule, arrays["paper_columns"]
            )

        levels = [[Node(**node) for node in nodes] for nodes in description["tree"]]
        merges = [(left, right) for left, right in description["merges"]]
        absent = [KnownTopic(**topic) for topic in description["absent_topics"]]
        return cls(
            vocabulary,
            TopicTree(levels, Sums(arrays["sizes"], counts, tfidf), merges),
            classifier,
            Belonging(**description["belonging"]),
            [Topic(**topic) for topic in description["clusters"]],
            History(absent, description["next_id"], arrays["rates"], arrays["baseline"]),
            FitRecord(**description["record"]),
            description["settings"],
        )
