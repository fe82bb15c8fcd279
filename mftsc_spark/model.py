"""A fitted model. It loads and assigns with no JVM."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from mftsc_spark import model_format
from mftsc_spark.errors import UserError
from mftsc_spark.features.vocabulary import Vocabulary
from mftsc_spark.methods.paper import BisectionClassifier, CoverClassifier
from mftsc_spark.model_format import Arrays
from mftsc_spark.text.tokenizer import Tokenizer
from mftsc_spark.topics.classifier import Chooser, Subtopics
from mftsc_spark.topics.predictor import Assigner
from mftsc_spark.topics.signatures import KnownTopic, Memory
from mftsc_spark.topics.tree import nested_tree

_PAPERS: dict[str, Any] = {paper.kind: paper for paper in (CoverClassifier, BisectionClassifier)}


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
    _assigner: Assigner
    memory: Memory
    clusters: list[dict[str, Any]]  # as in clusters.json, with sizes estimated from the fit's sample
    merges: list[list[int]]  # see core/describing/tree.py
    record: dict[str, Any]  # how the fit went
    settings: dict[str, Any]

    def assigner(self) -> Assigner:
        """The part to send to executors."""
        return self._assigner

    def assign(self, texts: Sequence[str | None], explain: bool = False) -> list[Assignment]:
        if isinstance(texts, str):
            raise UserError("assign takes a list of texts. Put a single text in a list.")
        # As bytes, a lone surrogate makes one row unreadable and not the whole call.
        raw = pa.array([text and text.encode(errors="surrogatepass") for text in texts], pa.binary())
        return [Assignment(**row) for row in self._assigner.assign(raw, explain).to_pylist()]

    def renamed(self, names: dict[int, str]) -> Self:
        clusters = [{**each, "name": names.get(each["cluster_id"], each["name"])} for each in self.clusters]
        topics = tuple(
            replace(each, name=names.get(each.cluster_id, each.name)) for each in self.memory.topics
        )
        return replace(self, clusters=clusters, memory=replace(self.memory, topics=topics))

    def results(self) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        """What clusters.json and run.json would hold, as far as the fit alone can tell."""
        rows = sum(cluster["size"] for cluster in self.clusters)
        run = {"command": "cluster", "settings": self.settings, "rows": rows, "fit": self.record}
        run["tree"] = nested_tree(self.clusters, self.merges)
        run["separation"] = {
            "mean_score": sum(each["size"] * each["mean_score"] for each in self.clusters) / rows,
            "expected_poor_fit_share": self.record["expected_poor_fit_share"],
        }
        return self.clusters, run

    def __repr__(self) -> str:
        return f"TopicModel(method={self.record['method']!r}, clusters={len(self.clusters)})"

    def _repr_html_(self) -> str:
        from mftsc_spark.report import notebook_html

        return notebook_html(*self.results())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """From a local output folder, one of its runs, or a saved model."""
        folder = Path(path)
        if (folder / "latest.json").is_file():
            folder = folder / "runs" / json.loads((folder / "latest.json").read_bytes())["run"]
        folder = folder / "model" if (folder / "model").is_dir() else folder
        if not (folder / "metadata").is_dir():
            raise UserError(
                f"{path} holds no model. Give an output folder, one of its runs or a saved model."
            )
        parts = folder.glob("*/part-*")
        return cls.from_files({part.relative_to(folder).as_posix(): part.read_bytes() for part in parts})

    def to_files(self) -> dict[str, bytes]:
        return model_format.to_files(*self._parts)

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        return cls.from_parts(*model_format.from_files(files))

    @property
    def checksum(self) -> str:
        return self._parts[0]["checksum"]

    def metadata(self) -> dict[str, Any]:
        return dict(self._parts[0])

    def table(self) -> pa.Table:
        return self._parts[1]

    @cached_property
    def _parts(self) -> tuple[dict[str, Any], pa.Table]:
        assigner, memory = self._assigner, self.memory
        vocabulary, chooser, paper = assigner.vocabulary, assigner.chooser, assigner.chooser.paper
        description = {
            "tokenizer": asdict(vocabulary.tokenizer),
            "classifier": paper.kind if paper else "linear",
            "poor_fit": assigner.poor_fit,
            "max_document_bytes": assigner.max_bytes,
            "known_topics": [asdict(topic) for topic in memory.topics],
            "next_cluster_id": memory.next_id,
            **{name: getattr(self, name) for name in ("clusters", "merges", "record", "settings")},
        }
        arrays = {
            "terms": np.array(vocabulary.terms, object),
            "forms": np.array(vocabulary.forms, object),
            "idf": vocabulary.idf,
            **_sparse_arrays("templates", vocabulary.templates),
            "cluster_ids": assigner.cluster_ids,
            "weights": chooser.weights,
            **_sparse_arrays("subtopics", assigner.subtopics.centroids),
            "subtopic_starts": assigner.subtopics.starts,
            "rates": memory.rates,
            "baseline": memory.baseline,
        }
        if paper:
            arrays["paper_columns"] = np.asarray(chooser.paper_columns)
            arrays |= {f"paper.{field.name}": getattr(paper, field.name) for field in fields(paper)}
        return model_format.pack(description, arrays)

    @classmethod
    def from_parts(cls, metadata: dict[str, Any], table: pa.Table) -> Self:
        description, arrays = model_format.unpack(metadata, table)
        spelling, terms = description["tokenizer"], tuple(arrays["terms"])
        tokenizer = Tokenizer(
            tuple(spelling["languages"]), tuple(spelling["stop_words"]), spelling["detailed"]
        )
        templates = _sparse_matrix("templates", arrays, len(terms))
        vocabulary = Vocabulary(tokenizer, terms, tuple(arrays["forms"]), arrays["idf"], templates)
        paper = None
        if kind := _PAPERS.get(description["classifier"]):
            paper = kind(**{field.name: arrays[f"paper.{field.name}"] for field in fields(kind)})
        assigner = Assigner(
            vocabulary,
            Chooser(arrays["weights"], vocabulary.is_known, paper, arrays.get("paper_columns")),
            Subtopics(_sparse_matrix("subtopics", arrays, len(terms)), arrays["subtopic_starts"]),
            arrays["cluster_ids"].astype(np.int32),
            description["poor_fit"],
            description["max_document_bytes"],
        )
        topics = tuple(KnownTopic(**topic) for topic in description["known_topics"])
        memory = Memory(topics, description["next_cluster_id"], arrays["rates"], arrays["baseline"])
        return cls(
            assigner, memory, *(description[name] for name in ("clusters", "merges", "record", "settings"))
        )


def _sparse_arrays(name: str, matrix: csr_array) -> Arrays:
    return {f"{name}.values": matrix.data, f"{name}.columns": matrix.indices, f"{name}.starts": matrix.indptr}


def _sparse_matrix(name: str, arrays: Arrays, width: int) -> csr_array:
    columns, starts = (arrays[f"{name}.{part}"].astype(np.int32) for part in ("columns", "starts"))
    return csr_array((arrays[f"{name}.values"].copy(), columns, starts), (len(starts) - 1, width))
