"""Maximal term sets as people read them: `mine_term_sets`, and the work of `mftsc mine`."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from mftsc_spark.settings.input_settings import ReadingSettings
from mftsc_spark.settings.mining_settings import MiningSettings
from mftsc_spark.settings.text_settings import TextSettings
from mftsc_spark.spark.batches import pooled
from mftsc_spark.spark.columns import ITEMS, TEXT, UNREADABLE
from mftsc_spark.spark.inputs import document_frame
from mftsc_spark.spark.inputs.selection import fields_of, find
from mftsc_spark.spark.mining import mine
from mftsc_spark.spark.rdd_corpus import Corpus, require_rdds, spread
from mftsc_spark.spark.sample_scan import draw_sample
from mftsc_spark.stages import stage
from mftsc_spark.text.tokenizer import DETECTION_TEXTS, Tokenizer, commonest_forms

log = logging.getLogger(__name__)

DETECTION_BYTES = 8 << 20


class TermSetSettings(MiningSettings, TextSettings):
    pass


def mine_term_sets(frame: DataFrame, column: str, *, min_support: int | float, **settings: Any) -> DataFrame:
    """The maximal frequent sets of a column, as (terms array<string>, support long), longest first.

    A text column gives words in their commonest written form. An array column gives its items as written.
    `min_support` is a count of rows (7) or a share of all rows (0.07). The other settings are `max_support`,
    `miner`, `max_sets`, `max_work`, `language`, `stop_words` and `max_document_bytes`. Mining happens in
    this call, and leaves nothing cached.
    """
    require_rdds(frame)
    checked = TermSetSettings.checked({"min_support": min_support, **settings})
    baskets = find(list(fields_of(frame.schema)), column, "column").is_list
    reading = ReadingSettings.checked({"text": [column]})
    documents = document_frame(frame, reading, baskets=baskets, carry=False)
    table, _ = mine_documents(documents.frame, checked, checked)
    rows = zip(table["terms"].to_pylist(), table["support"].to_pylist(), strict=True)
    return frame.sparkSession.createDataFrame(rows, "terms array<string>, support long", verifySchema=False)


def mine_documents(
    documents: DataFrame, mining: MiningSettings, text: TextSettings
) -> tuple[pa.Table, dict[str, Any]]:
    """A document frame of texts or baskets gives a table (terms, support), and what run.json says of it."""
    require_rdds(documents)
    content = ITEMS if ITEMS in documents.columns else TEXT
    size = F.octet_length(F.array_join(ITEMS, " ") if content == ITEMS else TEXT)
    status = F.when(F.col(UNREADABLE), "unreadable").when(size > text.max_document_bytes, "too_large")
    with stage("terms"):
        skipped: dict[str, int] = dict(
            documents.select(status.alias("why")).dropna().groupBy("why").count().collect()
        )
        documents = documents.withColumn(content, F.when(status.isNull(), F.col(content)))
        tokenizer = None if content == ITEMS else _tokenizer(documents, text)
        corpus = Corpus.of_texts(documents, tokenizer) if tokenizer else Corpus.of_baskets(documents)
    for why, rows in skipped.items():
        log.warning("%s rows are %s: they count as rows with no terms", f"{rows:,}", why.replace("_", " "))

    with corpus, stage("mine"), mine(corpus, mining) as mined:
        words = mined.terms
    if tokenizer and words:
        with stage("words"):
            words = _written_forms(documents, tokenizer, words)
    sets = [sorted(words[term] for term in terms) for terms in mined.term_sets.sets]
    table = pa.table(
        {
            "terms": pa.array(sets, pa.list_(pa.string())),
            "support": pa.array(mined.term_sets.supports, pa.int64()),
        }
    )
    statuses = {"mined": corpus.rows - corpus.empty_rows, "empty": corpus.empty_rows - sum(skipped.values())}
    return table, {
        "rows": corpus.rows,
        "counts_by_status": statuses | {"too_large": 0, "unreadable": 0} | skipped,
        "mining": mined.record | {"languages": list(tokenizer.languages) if tokenizer else None},
    }


def _tokenizer(documents: DataFrame, settings: TextSettings) -> Tokenizer:
    texts = pa.array([], pa.string())
    if settings.language in (None, "auto"):
        limit = settings.max_document_bytes
        texts = draw_sample(
            documents, rows=DETECTION_TEXTS, size=DETECTION_BYTES, max_document_bytes=limit
        ).texts
    return Tokenizer.for_corpus(texts, settings.language, settings.stop_words)


def _written_forms(documents: DataFrame, tokenizer: Tokenizer, terms: list[str]) -> list[str]:
    """Each term's commonest spelling over the whole corpus."""
    wanted = set(terms)
    schema = pa.schema([("term", pa.string()), ("word", pa.string()), ("uses", pa.int64())])

    def count_forms(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in pooled(batches):
            forms = tokenizer.tokenize(batch.column(0)).spellings().items()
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
