"""A fitted model. It fits, loads, takes edits and assigns with no JVM."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import index
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
from numpy.typing import ArrayLike

from mftsc_spark.breakdown.in_memory import tallies_of
from mftsc_spark.breakdown.tallies import Breakdown, names_in
from mftsc_spark.errors import UserError
from mftsc_spark.features.given import as_vectors, encoded
from mftsc_spark.folder import Folder, read_local
from mftsc_spark.model_parts import ModelParts
from mftsc_spark.naming.redescribe import redescribed
from mftsc_spark.report import notebook_html
from mftsc_spark.report.branches import nested
from mftsc_spark.report.record import RunRecord, Separation
from mftsc_spark.report.tables import clusters_table, subtopics_table
from mftsc_spark.settings.assignment_settings import NONE, AssignmentSettings
from mftsc_spark.topics.guidance.checks import require_consistent, require_known
from mftsc_spark.topics.guidance.correction import Correction
from mftsc_spark.topics.guidance.edits import Edit, Guidance
from mftsc_spark.topics.guidance.listed import listed
from mftsc_spark.topics.memory import Memory
from mftsc_spark.topics.predictor import Predictor
from mftsc_spark.topics.topic import labelled
from mftsc_spark.topics.tree import TopicTree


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


class TopicModel(ModelParts):
    """An edit gives a new model, and leaves this one as it is."""

    @classmethod
    def fit(cls, texts: Iterable[str | None], **settings: Any) -> "TopicModel":
        """On a list, a pandas column or an Arrow array, with no JVM. docs/python.md lists the settings."""
        from mftsc_spark.local_fit import fit_texts  # the fit makes models, so it stands above this module

        return fit_texts(texts, **settings)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """From a local output folder, with its edits; or from one of its runs, or a saved model."""
        return cls.of(Folder.at(str(path), partial(read_local, Path(path))))

    def save(self, path: str | Path) -> None:
        """To a new local folder, which `load`, the estimator and `mftsc assign` can all open."""
        folder = Path(path)
        if "://" in str(path) or (folder.exists() and (folder.is_file() or any(folder.iterdir()))):
            raise UserError(f"{path} is not a new local folder. Choose another path, or delete it.")
        for name, data in self.stored.files().items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)

    @classmethod
    def of(cls, folder: Folder, next_id: int = 0) -> Self:
        """Ids below `next_id` are not given to a new topic."""
        model = cls.from_stored(folder.model)
        if not folder.latest:
            return model
        model = replace(model, history=replace(model.history, next_id=max(next_id, model.history.next_id)))
        return model.guided(folder.guidance(model.history.next_id))

    @property
    def clusters(self) -> list[dict[str, Any]]:
        """As in clusters.json, with sizes estimated from the fit's sample."""
        return [topic.as_json() for topic in self.topics]

    @property
    def tree(self) -> TopicTree:
        return self.correction.tree

    @cached_property
    def correction(self) -> Correction:
        return Correction.of(self.found, self.guidance, self.lessons, self.history.names)

    @cached_property
    def predictor(self) -> Predictor:
        return self._predictor_of(self.correction)

    @cached_property
    def found_predictor(self) -> Predictor:
        """As if nobody had edited it."""
        return self._predictor_of(Correction.none(self.found))

    def all_known(self, edited: set[int]) -> Memory:
        """The found subtopics, with those that it remembers in place of the thin ones."""
        weights = self.classifier.term_weights(self.vocabulary)
        return self.history.memory.before(
            Memory.of(self.found, self.vocabulary, weights, self.history.rates), edited
        )

    def topics_table(self) -> pa.Table:
        """As in clusters/, with sizes estimated from the fit's sample."""
        return clusters_table(self.topics)

    def subtopics_table(self) -> pa.Table:
        return subtopics_table(self.topics)

    def assign(
        self,
        texts: Iterable[str | None],
        explain: bool = False,
        top: int | None = None,
        abstain: bool = True,
        vectors: Iterable[ArrayLike | None] | None = None,
    ) -> list[Assignment]:
        """A model that was fitted on a column of vectors needs one for each text."""
        table = self.assign_table(texts, explain, top, abstain, vectors)
        return [Assignment(**row) for row in table.to_pylist()]

    def assign_table(
        self,
        texts: Iterable[str | None],
        explain: bool = False,
        top: int | None = None,
        abstain: bool = True,
        vectors: Iterable[ArrayLike | None] | None = None,
    ) -> pa.Table:
        """As in assignments/: one row for each text, in their order."""
        settings = AssignmentSettings.checked({"explain": explain, "top": top, "abstain": abstain}, str)
        raw = pa.array(encoded(texts, "assign"), pa.large_binary())
        if not (column := self.vector_column(None if vectors is None else "vectors")):
            return self.predictor.assign(raw, settings)
        if vectors is None:
            raise UserError(
                f"The model was fitted with the vectors in {column!r}, and needs one for each text. Pass "
                "them as `vectors`."
            )
        return self.predictor.assign(raw, settings, vectors=as_vectors(vectors, len(raw)))

    def breakdown(
        self, rows: object, measure: str | Sequence[str] = (), by: str | Sequence[str] = ()
    ) -> Breakdown:
        """As `--measure` and `--by`, for a table that has cluster_id and those columns."""
        measure, by = names_in(measure), names_in(by)
        return tallies_of(rows, measure, by).under(self.topics_of).breakdown(measure, by)

    def topics_of(self, rows: pa.Table) -> pa.Array:
        """Today's topic for each row's cluster_id, or null."""
        return pa.array(map(self.id_map().get, rows["cluster_id"].to_pylist()), pa.int32())

    def vector_column(self, given: str | None) -> str | None:
        """Where rows bring their vectors, if it needs them: the column `given`, or else that of its fit."""
        fitted_on = self.record.embeddings.vectors if self.record.embeddings else None
        if given and (given == NONE) == bool(fitted_on):
            how = f"with the vectors in {fitted_on!r}" if fitted_on else "without vectors"
            raise UserError(f"The model was fitted {how}, and assigns in the same way. Leave `vectors` out.")
        return fitted_on and (given or fitted_on)

    def rename(self, key: int, name: str) -> Self:
        edit = Edit.checked({"id": index(key), "name": name})
        if (into := self.guidance.by_id("merge").get(key)) is not None:
            raise UserError(f"Topic {key} is merged into {into}. Rename that one.")
        if (other := self._id_called(name)) not in (None, key) and key in self._topic_names:
            raise UserError(f"Topic {other} already has that name. Choose another, or merge the two.")
        return self.guided(self.guidance.adding(edit))

    def merge(self, first: int, *others: int) -> Self:
        """Of topics or subtopics. The first id stays."""
        if not others:
            raise UserError("A merge takes at least two ids.")
        return self._with(id=index(first), merge=list(dict.fromkeys(map(index, others))))

    def split(self, key: int) -> Self:
        """Its subtopics become topics."""
        return self._with(id=index(key), split=True)

    def ignore(self, key: int) -> Self:
        """Its rows get the status `ignored`."""
        return self._with(id=index(key), ignore=True)

    def teach(self, topic: int | str, examples: Sequence[str] = (), terms: Sequence[str] = ()) -> Self:
        """An id, or the name that a topic has, corrects that topic. A new name adds one."""
        key = self._id_called(topic) if isinstance(topic, str) else index(topic)
        lesson = {
            kind: each if isinstance(each, str) else list(each)
            for kind, each in (("examples", examples), ("terms", terms))
        }
        if key is None:
            return self._with(name=topic, **lesson)
        if not any(lesson.values()):
            raise UserError(f"Topic {key} is already there. To correct it, give examples or terms.")
        return self._with(id=key, **lesson)

    def guided(self, guidance: Guidance) -> Self:
        """With these edits in place of its own, as far as they need no data."""
        history, guidance = self.history, guidance.settled(self.history.next_id)
        require_consistent(guidance)
        require_known(guidance, self.guidance, self.found, history.absent_ids, history.next_id)
        return self.following(guidance)

    def following(self, guidance: Guidance) -> Self:
        """As `guided`, for edits that a later model has accepted."""
        history = self.history
        has_counts = self.found.leaf_sums.counts.nnz  # without them, as in format 1, no lesson can compete
        model = replace(
            self,
            guidance=guidance,
            lessons=self.lessons.for_guidance(guidance, self.vocabulary) if has_counts else self.lessons,
            history=replace(history, next_id=max(history.next_id, guidance.next_id)),
        )
        topics = self.topics
        if guidance.on_rows != self.guidance.on_rows:
            if topics and not model.tree.names:
                raise UserError("That would leave no topic that is not ignored. Keep at least one.")
            rows_per_document = sum(each.size for each in topics) / max(
                float(self.tree.leaf_sums.sizes.sum()), 1
            )
            topics = redescribed(topics, model.tree, model.predictor, rows_per_document or 1)
        return replace(model, topics=labelled(topics, model.tree.names, model.correction.marks()))

    def id_map(self) -> dict[int, int | None]:
        """Today's topic for every id that has been given out."""
        topics, heirs = self.correction.topic_of_each(), self.history.heirs
        return {
            key: topics.get(key if key in topics else heirs.get(key, key))
            for key in range(self.history.next_id)
        }

    def __repr__(self) -> str:
        return f"TopicModel(method={self.record.method!r}, clusters={len(self.topics)})"

    def _repr_html_(self) -> str:
        rows = sum(topic.size for topic in self.topics)
        separation = Separation(
            mean_score=sum(topic.size * topic.mean_score for topic in self.topics) / max(rows, 1),
            expected_poor_fit_share=self.record.expected_poor_fit_share,
        )
        tree = nested(self.tree, self.topics)
        run = RunRecord(
            settings=self.settings,
            rows=rows,
            separation=separation,
            fit=self.record,
            tree=tree,
            edits=listed(self.correction),
        )
        return notebook_html(self.topics, run)

    def _with(self, **edit: object) -> Self:
        return self.guided(self.guidance.adding(Edit.checked(edit)))

    @property
    def _topic_names(self) -> dict[int, str]:
        """A topic of the team's own has its name even while it is ignored or merged."""
        own = {key: name for key, name in self.guidance.by_id("name").items() if key in self.guidance.own_ids}
        return {topic.cluster_id: topic.name for topic in self.topics} | own

    def _id_called(self, name: str) -> int | None:
        wanted = " ".join(name.split()).casefold()
        return next((key for key, text in self._topic_names.items() if text.casefold() == wanted), None)

    def _predictor_of(self, correction: Correction) -> Predictor:
        max_bytes = int(str(self.settings["max_document_bytes"]))
        return Predictor.of(correction, self.vocabulary, self.classifier, self.belonging, max_bytes)
