"""Fit a model on a document frame. All of Spark's work is done before the fit begins."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from mftsc_spark.ancestry import Ancestry
from mftsc_spark.fit import Fit, fit
from mftsc_spark.meaning import Meaning
from mftsc_spark.methods import METHODS
from mftsc_spark.methods.paper import Paper
from mftsc_spark.naming.namer import Namer
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.spark.columns import TEXT
from mftsc_spark.spark.freeing import release_freed_memory
from mftsc_spark.spark.inputs.vector_column import none_usable, usual_length
from mftsc_spark.spark.miners import MinableCorpus
from mftsc_spark.spark.rdd_corpus import require_rdds
from mftsc_spark.spark.sample_scan import draw_sample, draw_sample_for
from mftsc_spark.stages import stage
from mftsc_spark.updating import SAMPLE_BYTES, SAMPLE_ROWS, update


def fit_frame(
    documents: DataFrame,
    settings: FitSettings,
    ancestry: Ancestry,
    meaning: Meaning = Meaning(),
    namer: Namer | None = None,
) -> Fit:
    fitted = _fit_frame(documents, settings, ancestry, meaning, namer)
    release_freed_memory()  # here, since the sample has gone
    return fitted


def _fit_frame(
    documents: DataFrame, settings: FitSettings, ancestry: Ancestry, meaning: Meaning, namer: Namer | None
) -> Fit:
    kind, max_bytes = METHODS[settings.method], settings.max_document_bytes
    if issubclass(kind, Paper):
        require_rdds(documents)
    with stage("sample"):
        dimensions = usual_length(documents, meaning.column) if meaning.column else 0
        sample = draw_sample(documents, *settings.sample_limits(), max_bytes, dimensions=dimensions)
    if meaning.column and not len(sample.rows):
        raise none_usable(documents, meaning.column, dimensions)
    if not issubclass(kind, Paper):
        return fit(sample, kind(settings), settings, ancestry, meaning=meaning, namer=namer)

    texts = documents.select(F.when(F.octet_length(TEXT) <= max_bytes, F.col(TEXT)).alias(TEXT))
    with stage(settings.method), MinableCorpus.of_texts(texts, sample.tokenizer(settings)) as corpus:
        paper = kind.over(corpus, sample, settings)
    return fit(sample, paper, settings, ancestry, meaning=meaning, namer=namer)


def update_frame(
    documents: DataFrame, ancestry: Ancestry, namer: Namer | None, *, may_add_topics: bool
) -> Fit:
    assert ancestry.parent
    with stage("sample"):
        sample = draw_sample_for(ancestry.parent.predictor, documents, SAMPLE_ROWS, SAMPLE_BYTES)
    return update(sample, ancestry, namer, may_add_topics=may_add_topics)
