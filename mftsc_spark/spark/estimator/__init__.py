"""The pyspark.ml stages. They use the caller's session and change nothing in it. See docs/python.md."""

import logging
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
from numpy.typing import ArrayLike
from pyspark.ml import Estimator, Model
from pyspark.ml.util import MLReadable, MLWritable
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from mftsc_spark.ancestry import Ancestry
from mftsc_spark.breakdown.tallies import Breakdown, names_in
from mftsc_spark.errors import UserError
from mftsc_spark.meaning import Meaning
from mftsc_spark.model import Assignment, TopicModel
from mftsc_spark.naming.namer import Namer
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.spark.assignment import with_assignments
from mftsc_spark.spark.columns import ID, RESULT, TEXT, UNREADABLE, VECTOR
from mftsc_spark.spark.estimator.params import ColumnSettings, SettingParams, add_param, with_params
from mftsc_spark.spark.estimator.saving import Reader, Writer, read_metadata
from mftsc_spark.spark.fitting import fit_frame
from mftsc_spark.spark.inputs.fields import fields_of, find
from mftsc_spark.spark.inputs.vector_column import vector_column
from mftsc_spark.spark.other_columns import OtherColumns
from mftsc_spark.spark.saved_files import read_guidance, saved_at
from mftsc_spark.topics.predictor import assignment_schema

log = logging.getLogger(__name__)

_EARLIER, _ENCODER, _NAMER, _ID_COL, _TOPICS = "earlierModel", "encoder", "namer", "idCol", "topics"


@with_params(ColumnSettings)
class TermSetClusteringModel(Model, SettingParams, MLReadable["TermSetClusteringModel"], MLWritable):
    """Adds cluster_id, subtopic_id, score, status and cluster_name to each row of a DataFrame or stream."""

    def __init__(self, topic_model: TopicModel, **params: Any) -> None:
        super().__init__()
        self.topic_model = topic_model
        self.setParams(**params)

    @property
    def clusters(self) -> list[dict[str, Any]]:
        """As in clusters.json, with sizes estimated from the fit's sample."""
        return self.topic_model.clusters

    def assign(
        self,
        texts: Sequence[str | None],
        explain: bool | None = None,
        vectors: Iterable[ArrayLike | None] | None = None,
    ) -> list[Assignment]:
        """In this process, without Spark, and by this stage's Params."""
        given = self._settings(ColumnSettings)
        return self.topic_model.assign(
            texts, given.explain if explain is None else explain, given.top, given.abstain, vectors
        )

    def topics_table(self) -> pa.Table:
        return self.topic_model.topics_table()

    def breakdown(
        self, assigned: DataFrame, measure: str | Sequence[str] = (), by: str | Sequence[str] = ()
    ) -> Breakdown:
        """As `--measure` and `--by`, for the result of `transform`. Write or cache that first."""
        fields, prefix = list(fields_of(assigned.schema)), self._settings(ColumnSettings).output_prefix
        find(fields, f"{prefix}cluster_id", "breakdown takes the result of transform, and needs")
        columns = OtherColumns.of(
            assigned,
            [find(fields, name, "measure") for name in names_in(measure)],
            [find(fields, name, "by") for name in names_in(by)],
        )
        tallies = columns.tallies(assigned, prefix).under(self.topic_model.topics_of)
        return tallies.breakdown(list(columns.measures), list(columns.by))

    def rename(self, key: int, name: str) -> Self:
        return self._holding(self.topic_model.rename(key, name))

    def merge(self, first: int, *others: int) -> Self:
        return self._holding(self.topic_model.merge(first, *others))

    def split(self, key: int) -> Self:
        return self._holding(self.topic_model.split(key))

    def ignore(self, key: int) -> Self:
        return self._holding(self.topic_model.ignore(key))

    def teach(self, topic: int | str, examples: Sequence[str] = (), terms: Sequence[str] = ()) -> Self:
        return self._holding(self.topic_model.teach(topic, examples, terms))

    def _holding(self, topic_model: TopicModel) -> Self:
        stage = self.copy()
        stage.topic_model = topic_model
        return stage

    def _repr_html_(self) -> str:
        return self.topic_model._repr_html_()

    def _transform(self, dataset: DataFrame) -> DataFrame:
        columns = self._settings(ColumnSettings)
        prefix = columns.output_prefix
        taken = {RESULT, *((prefix + name).lower() for name in assignment_schema(columns).names)}
        if clash := next((name for name in dataset.columns if name.lower() in taken), None):
            raise UserError(
                f"The input already has a column {clash!r}. Rename it, or set outputPrefix, "
                'as in setOutputPrefix("topic_").'
            )
        text, predictor = _text(dataset, columns), self.topic_model.predictor
        vector = _vector(dataset, self.topic_model.vector_column(columns.vectors))
        return with_assignments(dataset, text, F.lit(False), vector, predictor, columns, prefix)

    def write(self) -> Writer:
        stored = self.topic_model.stored
        return Writer({"": (stored.metadata | _stage_metadata(self), stored.table)})

    @classmethod
    def read(cls) -> Reader:
        return Reader(cls._load)

    @classmethod
    def _load(cls, spark: SparkSession, path: str) -> Self:
        folder = saved_at(spark, path)
        metadata = folder.model.metadata
        return cls(TopicModel.of(folder), **metadata["paramMap"])._resetUid(metadata["uid"])


@with_params(FitSettings, ColumnSettings)
class TermSetClustering(
    Estimator[TermSetClusteringModel], SettingParams, MLReadable["TermSetClustering"], MLWritable
):
    """Finds and names the topics of a text column. `explainParams()` lists the Params."""

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self.setParams(**params)
        self._settings(FitSettings)

    def _fit(self, dataset: DataFrame) -> TermSetClusteringModel:
        if dataset.isStreaming:
            raise UserError("A fit needs all its rows. Fit on a batch DataFrame, then transform the stream.")
        settings, columns = self._settings(FitSettings), self._settings(ColumnSettings)
        earlier = self.getOrDefault(_EARLIER)
        meaning = Meaning.of(
            self.getOrDefault(_ENCODER), columns.vectors, settings, earlier and earlier.record
        )
        documents = dataset.select(
            _text(dataset, columns).alias(TEXT),
            F.lit(False).alias(UNREADABLE),
            _vector(dataset, meaning.column).alias(VECTOR),
            *self._row_id(dataset),
        )
        namer, topics = self.getOrDefault(_NAMER), self.getOrDefault(_TOPICS)
        ancestry = Ancestry.of(earlier, topics and read_guidance(dataset.sparkSession, topics))
        for edit in ancestry.guidance.set_aside:
            log.warning("The edit of %d is set aside: its ids are not those of earlierModel", edit.key)
        fit = fit_frame(documents, settings, ancestry, meaning, namer and Namer.of(namer))
        return self._copyValues(TermSetClusteringModel(fit.model)._resetUid(self.uid))

    def _row_id(self, dataset: DataFrame) -> list[Column]:
        name = self.getOrDefault(_ID_COL) or next(
            (each for each in dataset.columns if each.lower() == "id"), None
        )
        return [find(list(fields_of(dataset.schema)), name, _ID_COL).column.alias(ID)] if name else []

    def write(self) -> Writer:
        metadata = _stage_metadata(self)
        if namer := metadata["paramMap"].get(_NAMER):
            metadata["paramMap"][_NAMER] = Namer.of(namer).importable_path()
        if callable(metadata["paramMap"].get(_ENCODER)):
            raise UserError("An encoder that is a function cannot be saved. Give a model's name, or None.")
        earlier = metadata["paramMap"].pop(_EARLIER, None)
        parts = {f"/{_EARLIER}": (earlier.stored.metadata, earlier.stored.table)} if earlier else {}
        return Writer({**parts, "": (metadata | {_EARLIER: earlier is not None}, None)})

    @classmethod
    def read(cls) -> Reader:
        return Reader(cls._load)

    @classmethod
    def _load(cls, spark: SparkSession, path: str) -> Self:
        metadata = read_metadata(spark, path)
        if _EARLIER not in metadata:
            raise UserError(f"{path} holds a {metadata.get('class')}. Load it with that class.")
        stage = cls().setParams(**metadata["paramMap"])._resetUid(metadata["uid"])
        if metadata[_EARLIER]:
            stage.setParams(earlierModel=TopicModel.of(saved_at(spark, f"{path}/{_EARLIER}")))
        return stage


def _as_topic_model(model: object) -> TopicModel | None:
    model = model.topic_model if isinstance(model, TermSetClusteringModel) else model
    if model is not None and not isinstance(model, TopicModel):
        raise TypeError("Give a TermSetClusteringModel or a TopicModel.")
    return model


add_param(
    TermSetClustering,
    _EARLIER,
    "A model whose topics, ids, names and edits the fit continues.",
    _as_topic_model,
)
add_param(
    TermSetClustering, _NAMER, "A function from a topic's terms and examples to its name, or module:function."
)
add_param(
    TermSetClustering,
    _ENCODER,
    "A sentence-transformers model's name or folder, or a function from a list of texts to their vectors.",
    lambda given: str(given) if isinstance(given, Path) else given,
)
add_param(TermSetClustering, _TOPICS, "The path of a file like topics.toml.", lambda path: path and str(path))
add_param(
    TermSetClustering, _ID_COL, "The column whose value each example carries. Default: id, if there is one."
)


def _text(dataset: DataFrame, columns: ColumnSettings) -> Column:
    return find(list(fields_of(dataset.schema)), columns.input_col, "inputCol").text


def _vector(dataset: DataFrame, name: str | None) -> Column:
    return vector_column(fields_of(dataset.schema), name, "vectors") if name else F.lit(None)


def _stage_metadata(stage: SettingParams) -> dict[str, Any]:
    """The keys by which a Pipeline finds and restores its stages."""
    return {
        "class": f"{type(stage).__module__}.{type(stage).__name__}",
        "uid": stage.uid,
        "timestamp": int(time.time() * 1000),
        "paramMap": {param.name: stage.getOrDefault(param) for param in stage.params if stage.isSet(param)},
    }
