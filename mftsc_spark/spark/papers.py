"""The two papers' methods over a whole corpus: tokenise, mine, and run a method on the blocks."""

import logging
from collections.abc import Iterator
from dataclasses import replace

from pyspark.sql import DataFrame
from scipy.sparse import csr_array

from mftsc_spark.errors import UserError
from mftsc_spark.methods.cgftp import cgftp
from mftsc_spark.methods.method import PaperResult
from mftsc_spark.methods.mftsc import mftsc
from mftsc_spark.settings import paper_settings as defaults
from mftsc_spark.settings.fit_settings import MAX_K, FitSettings
from mftsc_spark.spark.mining import mine
from mftsc_spark.spark.rdd_corpus import Corpus
from mftsc_spark.termsets.blocks import Blocks
from mftsc_spark.termsets.term_sets import TermSets
from mftsc_spark.text.tokenizer import Tokenizer

log = logging.getLogger(__name__)

SMALL_CORPUS = 10_000  # rows; up to here a support of one row is worth trying


def run_paper(documents: DataFrame, tokenizer: Tokenizer, settings: FitSettings) -> PaperResult:
    """Fewer than k clusters come back only when no support left to our choice tells more apart."""
    results = []
    with Corpus.of_texts(documents, tokenizer) as corpus:
        for mining in _supports_to_try(settings, corpus.rows):
            with mine(
                corpus,
                mining,
                start_support=defaults.START_SUPPORT[settings.method],
                wanted_sets=wanted_sets(settings),
                prefer_fpgrowth=settings.method == "mftsc",
            ) as mined:
                if not mined.terms:
                    continue
                result = apply_method(mined.blocks, mined.terms, mined.term_sets, settings)
            results.append(replace(result, record={"mining": mined.record, **result.record}))
            log.info("%s gives %d clusters", settings.method, result.record["clusters"])
            if result.record["clusters"] >= (settings.k or 1):
                break
    if results:
        return max(results, key=lambda result: result.record["clusters"])
    if settings.min_support or settings.max_support:
        raise UserError(
            "No term's support is within the range given. Lower --min-support or raise --max-support."
        )
    raise UserError("No term occurs in two rows, so there are no term sets. Check --text and --language.")


def _supports_to_try(settings: FitSettings, rows: int) -> Iterator[FitSettings]:
    """Tiny or uniform corpora need the terms that every row has, or those that only one has."""
    yield settings.model_copy(update={"max_support": settings.max_support or defaults.MAX_SUPPORT})
    if settings.max_support is None:
        yield settings
    if settings.min_support is None and rows <= SMALL_CORPUS:
        yield settings.model_copy(update={"min_support": 1})


def wanted_sets(settings: FitSettings) -> int:
    return max(settings.wanted_sets, defaults.SETS_PER_CLUSTER * (settings.k or 0))


def apply_method(
    blocks: Blocks[csr_array], terms: list[str], term_sets: TermSets, settings: FitSettings
) -> PaperResult:
    """Everything after mining. The blocks may be local, and then no JVM is needed."""
    k = settings.k
    if settings.method == "cgftp":
        tree, merges, record = cgftp(
            blocks,
            term_sets,
            clusters=k or defaults.CLUSTERS_WITHOUT_K,
            min_gain=0 if k or settings.refine else settings.split_gain,
            rule=settings.split_rule,
            trials=settings.split_trials,
            iterations=settings.split_iterations,
            passes=settings.split_passes,
        )
        return PaperResult(terms, term_sets, tree, record, merges)

    if settings.refine:
        threshold, fewest = defaults.THRESHOLD_BEFORE_REFINING, 2 * k if k else defaults.CLUSTERS_WITHOUT_K
    else:
        threshold, fewest = (0, k) if k else (defaults.THRESHOLD_WITHOUT_K, 2)
    classifier, record = mftsc(
        blocks,
        term_sets,
        mismatch=settings.mismatch,
        min_seed_terms=settings.min_seed_terms or max(1, 2 * settings.mismatch),
        balance=settings.overlap_balance,
        threshold=threshold if settings.overlap_threshold is None else settings.overlap_threshold,
        fewest=fewest,
        most=k if k and not settings.refine else max(MAX_K, fewest),
    )
    return PaperResult(terms, term_sets, classifier, record)
