"""Fit a model on a document frame."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from mftsc_spark.fit import Fit, fit
from mftsc_spark.methods.method import PaperResult
from mftsc_spark.model import TopicModel
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.spark.columns import TEXT
from mftsc_spark.spark.papers import run_paper
from mftsc_spark.spark.rdd_corpus import require_rdds
from mftsc_spark.spark.sample_scan import draw_sample
from mftsc_spark.stages import stage
from mftsc_spark.text.tokenizer import Tokenizer


def fit_documents(
    documents: DataFrame,
    settings: FitSettings,
    earlier: TopicModel | None = None,
    unused_ids: Iterator[int] | None = None,
    meanwhile: AbstractContextManager[None] | None = None,
) -> Fit:
    """`meanwhile` is entered for the time that Spark is idle, as the driver fits."""

    def paper(tokenizer: Tokenizer) -> PaperResult:
        with stage(settings.method):
            return run_paper(within_size(documents, settings.max_document_bytes), tokenizer, settings)

    is_paper = settings.method != "cohesive"
    if is_paper:
        require_rdds(documents)
    with stage("sample"):
        rows, size = settings.sample_limits()
        sample = draw_sample(documents, rows=rows, size=size, max_document_bytes=settings.max_document_bytes)
    with meanwhile or nullcontext():
        return fit(
            sample, settings, paper=paper if is_paper else None, earlier=earlier, unused_ids=unused_ids
        )


def within_size(documents: DataFrame, max_bytes: int) -> DataFrame:
    """An oversized text becomes null."""
    return documents.withColumn(TEXT, F.when(F.octet_length(TEXT) <= max_bytes, F.col(TEXT)))
