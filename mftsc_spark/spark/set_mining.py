"""Maximal term sets as people read them: `mine_term_sets`, and the work of `mftsc mine`."""

import logging
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from mftsc_spark.errors import NO_SUPPORT, UserError
from mftsc_spark.settings.fit_settings import TermSetSettings, TextSettings
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.batches import pooled
from mftsc_spark.spark.columns import ITEMS, TEXT, UNREADABLE
from mftsc_spark.spark.inputs.document_frame import document_frame
from mftsc_spark.spark.inputs.fields import fields_of, find
from mftsc_spark.spark.inputs.source import FrameSource
from mftsc_spark.spark.miners import MinableCorpus
from mftsc_spark.spark.rdd_corpus import require_rdds, spread
from mftsc_spark.spark.sample_scan import draw_sample
from mftsc_spark.stages import stage
from mftsc_spark.termsets.mined import MiningRecord
from mftsc_spark.text.tokenizer import DETECTION_TEXTS, Tokenizer, commonest_forms

log = logging.getLogger(__name__)

DETECTION_BYTES = 8 << 20


def mine_term_sets(
    frame: DataFrame, column: str, *, min_support: int | float, **settings: object
) -> DataFrame:
    """The maximal frequent sets of a column, as (terms array<string>, support long), longest first.

    A text column gives words in their commonest written form. An array column gives its items as written.
    `min_support` is a count of rows (7) or a share of all rows (0.07). The other settings are `max_support`,
    `miner`, `max_sets`, `max_work`, `language`, `stop_words` and `max_document_bytes`. Mining happens in
    this call, and leaves nothing cached.
    """
    require_rdds(frame)
    if min_support is None:
        raise UserError(NO_SUPPORT)
    checked = TermSetSettings.checked({"min_support": min_support, **settings})
    baskets = find(list(fields_of(frame.schema)), column, "column").is_list
    reading = InputSettings.checked({"text": [column]})
    documents = document_frame(FrameSource(frame), reading, baskets=baskets, carry=False)
    table, *_ = mine_documents(documents.frame, checked)
    rows = zip(table["terms"].to_pylist(), table["support"].to_pylist(), strict=True)
    return frame.sparkSession.createDataFrame(rows, "terms array<string>, support long", verifySchema=False)


def mine_documents(
    documents: DataFrame, settings: TermSetSettings
) -> tuple[pa.Table, dict[str, int], MiningRecord]:
    """Texts or baskets give a table (terms, support), its rows by status, and a record."""
    content = ITEMS if ITEMS in documents.columns else TEXT
    size = F.octet_length(F.array_join(ITEMS, " ") if content == ITEMS else TEXT)
    status = F.when(F.col(UNREADABLE), "unreadable").when(size > settings.max_document_bytes, "too_large")
    with stage("terms"):
        skipped: dict[str, int] = dict(
            documents.select(status.alias("why")).dropna().groupBy("why").count().collect()
        )
        documents = documents.withColumn(content, F.when(status.isNull(), F.col(content)))
        tokenizer = None if content == ITEMS else _tokenizer(documents, settings)
    for why, rows in skipped.items():
        log.warning("%s rows are %s: they count as rows with no terms", f"{rows:,}", why.replace("_", " "))

    corpus = (
        MinableCorpus.of_texts(documents, tokenizer) if tokenizer else MinableCorpus.of_baskets(documents)
    )
    with stage("mine"), corpus, corpus.mine(settings) as (mined, record):
        words, filled = mined.terms, corpus.rows_with_terms()
    if tokenizer and words:
        with stage("words"):
            words = _written_forms(documents, tokenizer, words)
    sets = pa.array(
        [sorted(words[term] for term in terms) for terms in mined.term_sets.sets], pa.list_(pa.string())
    )
    table = pa.table({"terms": sets, "support": pa.array(mined.term_sets.supports, pa.int64())})
    empty = corpus.rows - filled - sum(skipped.values())
    statuses = {"mined": filled, "empty": empty, "too_large": 0, "unreadable": 0} | skipped
    return table, statuses, record.but(languages=list(tokenizer.languages) if tokenizer else None)


def _tokenizer(documents: DataFrame, settings: TextSettings) -> Tokenizer:
    """It learns no boilerplate: what repeats is what mining is asked for."""
    texts = pa.array([], pa.string())
    if settings.language in (None, "auto"):
        sample = draw_sample(documents, DETECTION_TEXTS, DETECTION_BYTES, settings.max_document_bytes)
        texts = sample.documents.texts
    return Tokenizer.for_corpus(texts, settings.language, settings.stop_words, settings.clean)


def _written_forms(documents: DataFrame, tokenizer: Tokenizer, terms: list[str]) -> list[str]:
    """Each term's commonest spelling over the whole corpus."""
    wanted = set(terms)
    schema = pa.schema([("term", pa.string()), ("word", pa.string()), ("uses", pa.int64())])

    def count_forms(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in pooled(batches):
            forms = tokenizer.tokenize(batch.column(0)).holders(np.ones(len(batch), np.int64)).items()
            rows = [
                {"term": term, "word": word, "uses": uses} for (term, word), uses in forms if term in wanted
            ]
            yield pa.RecordBatch.from_pylist(rows, schema)

    texts = spread(documents.select(F.col(TEXT).cast("binary")))
    counted = (
        texts.mapInArrow(count_forms, "term string, word string, uses long").groupBy("term", "word").sum()
    )
    forms = commonest_forms({(term, word): uses for term, word, uses in counted.collect()})
    return [forms.get(term, term) for term in terms]
