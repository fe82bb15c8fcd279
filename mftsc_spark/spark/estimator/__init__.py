"""The pyspark.ml stages. They use the caller's session and change nothing in it. See docs/python.md."""

import time
from collections.abc import Iterator, Sequence
from typing import Any, Self

import pandas as pd
import pyarrow as pa
from pyspark.ml import Estimator, Model
from pyspark.ml.util import MLReadable, MLWritable
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from mftsc_spark.errors import UserError
from mftsc_spark.model import Assignment, TopicModel
from mftsc_spark.model_format import from_files
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.spark.batches import pooled
from mftsc_spark.spark.columns import TEXT, UNREADABLE
from mftsc_spark.spark.estimator.params import ColumnSettings, SettingParams, add_param, with_params
from mftsc_spark.spark.estimator.saving import Reader, Writer, read_metadata, read_model
from mftsc_spark.spark.fitting import fit_documents
from mftsc_spark.spark.inputs.selection import fields_of, find
from mftsc_spark.topics.predictor import ASSIGNED, TOO_LARGE, Assigner, schema_of

_RESULT = "_mftsc_result"
_EARLIER = "earlierModel"


@with_params(ColumnSettings)
class TermSetClusteringModel(Model, SettingParams, MLReadable["TermSetClusteringModel"], MLWritable):
    """Adds cluster_id, subtopic_id, score and status to each row of a DataFrame, streaming or not."""

    def __init__(self, topic_model: TopicModel, **params: Any) -> None:
        super().__init__()
        self.topic_model = topic_model
        self.setParams(**params)

    @property
    def clusters(self) -> list[dict[str, Any]]:
        """As in clusters.json, with sizes estimated from the fit's sample."""
        return self.topic_model.clusters

    def assign(self, texts: Sequence[str | None], explain: bool | None = None) -> list[Assignment]:
        """In this process, without Spark."""
        return self.topic_model.assign(texts, self.getOrDefault("explain") if explain is None else explain)

    def _repr_html_(self) -> str:
        return self.topic_model._repr_html_()

    def _transform(self, dataset: DataFrame) -> DataFrame:
        columns = self._settings(ColumnSettings)
        added = {columns.output_prefix + name: name for name in schema_of(columns.explain).names}
        taken = {name.lower() for name in (*added, _RESULT)}
        if clash := next((name for name in dataset.columns if name.lower() in taken), None):
            raise UserError(
                f"The input already has a column {clash!r}. Rename it, or set outputPrefix, "
                'as in setOutputPrefix("topic_").'
            )
        result = _assignment(_text(dataset, columns), self.topic_model.assigner(), columns.explain)
        fields = (F.col(_RESULT)[name].alias(alias) for alias, name in added.items())
        return dataset.select("*", result.alias(_RESULT)).select("*", *fields).drop(_RESULT)

    def write(self) -> Writer:
        return Writer({"": (self.topic_model.metadata() | _stage_metadata(self), self.topic_model.table())})

    @classmethod
    def read(cls) -> Reader:
        return Reader(cls._load)

    @classmethod
    def _load(cls, spark: SparkSession, path: str) -> Self:
        metadata, table = from_files(read_model(spark, path))
        return cls(TopicModel.from_parts(metadata, table), **metadata["paramMap"])._resetUid(metadata["uid"])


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
        documents = dataset.select(_text(dataset, columns).alias(TEXT), F.lit(False).alias(UNREADABLE))
        fit = fit_documents(documents, settings, self.getOrDefault(_EARLIER))
        return self._copyValues(TermSetClusteringModel(fit.model)._resetUid(self.uid))

    def write(self) -> Writer:
        metadata = _stage_metadata(self)
        earlier = metadata["paramMap"].pop(_EARLIER, None)
        parts = {f"/{_EARLIER}": (earlier.metadata(), earlier.table())} if earlier else {}
        return Writer({**parts, "": (metadata | {_EARLIER: earlier is not None}, None)})

    @classmethod
    def read(cls) -> Reader:
        return Reader(cls._load)

    @classmethod
    def _load(cls, spark: SparkSession, path: str) -> Self:
        metadata = read_metadata(spark, path)
        if _EARLIER not in metadata:
            raise UserError(f"{path} holds a {metadata.get('class')}. Load it with that class.")
        stage = cls(**metadata["paramMap"])._resetUid(metadata["uid"])
        if metadata[_EARLIER]:
            stage.setParams(earlierModel=TopicModel.from_files(read_model(spark, f"{path}/{_EARLIER}")))
        return stage


def _as_topic_model(model: object) -> TopicModel | None:
    model = model.topic_model if isinstance(model, TermSetClusteringModel) else model
    if model is not None and not isinstance(model, TopicModel):
        raise TypeError("Give a TermSetClusteringModel or a TopicModel.")
    return model


add_param(
    TermSetClustering, _EARLIER, "A model whose topics, ids and names the fit continues.", _as_topic_model
)


def _text(dataset: DataFrame, columns: ColumnSettings) -> Column:
    return find(list(fields_of(dataset.schema)), columns.input_col, "inputCol").text


def _assignment(text: Column, assigner: Assigner, explain: bool) -> Column:
    """A struct. Only the text goes through Arrow, so other columns keep their types and metadata."""

    def assign(pairs: Iterator[tuple[pd.Series, pd.Series]]) -> Iterator[pd.DataFrame]:
        batches = (
            pa.record_batch({"text": pa.array(texts, pa.binary()), "rejected": pa.array(rejected)})
            for texts, rejected in pairs
        )
        for batch in pooled(batches):
            yield assigner.assign(batch["text"], explain, batch["rejected"].to_numpy()).to_pandas()

    too_large = F.octet_length(text) > assigner.max_bytes
    return F.pandas_udf(assign, from_arrow_schema(schema_of(explain)))(  # type: ignore[call-overload]
        F.when(~too_large, text.cast("binary")),  # as bytes, invalid UTF-8 cannot fail the task
        F.when(too_large, TOO_LARGE).otherwise(ASSIGNED),
    )


def _stage_metadata(stage: SettingParams) -> dict[str, Any]:
    """The keys by which a Pipeline finds and restores its stages."""
    return {
        "class": f"{type(stage).__module__}.{type(stage).__name__}",
        "uid": stage.uid,
        "timestamp": int(time.time() * 1000),
        "paramMap": {param.name: stage.getOrDefault(param) for param in stage.params if stage.isSet(param)},
    }
