"""From a corpus to its maximal term sets: the support, the budget and the choice of miner."""

import logging
import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from mftsc_spark.errors import UserError
from mftsc_spark.settings.mining_settings import MiningSettings
from mftsc_spark.spark import fpgrowth
from mftsc_spark.spark.rdd_blocks import RddBlocks
from mftsc_spark.spark.rdd_corpus import Corpus
from mftsc_spark.termsets.blocks import Blocks, LocalBlocks
from mftsc_spark.termsets.direct.maximal import OverBudget, maximal_sets
from mftsc_spark.termsets.support import as_rows, search_threshold, workable_threshold
from mftsc_spark.termsets.term_sets import TermSets

log = logging.getLogger(__name__)

MOST_TERMS = 200_000  # frequent terms; the rest of the vocabulary never reaches the driver
# Up to these sizes the driver does the counting, since a Spark job would cost more than its pass.
DRIVER_ENTRIES = 16_000_000  # occurrences of frequent terms
DRIVER_BITS = 1 << 33  # of one term's bitsets: frequent terms times its support
FPGROWTH_ENTRIES = 1_000_000  # above this many, `auto` does not wait for FPGrowth's trees
SEARCH_HEADROOM = 4  # a trial support is dropped once it gives this many times the sets wanted
ADVICE_SHARE = 0.1  # of the budget, for each trial that looks for a support to recommend


@dataclass(frozen=True)
class Mined:
    """A context manager that owns `blocks`. Use them while the corpus is still open."""

    terms: list[str]  # the frequent terms within max_support, ascending
    blocks: RddBlocks[csr_array]  # int32 counts of those terms, a row for each document
    term_sets: TermSets
    threshold: int
    record: dict[str, Any]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.blocks.release()


class _DirectMiner:
    """Mines one corpus at several thresholds, keeping the blocks of the lowest so far."""

    def __init__(self, corpus: Corpus, supports: dict[str, int]) -> None:
        self.corpus = corpus
        self.supports = supports
        self._terms: list[str] = []
        self._blocks: Blocks[csr_array] = LocalBlocks([])

    def terms(self, threshold: int) -> list[str]:
        return sorted(term for term, support in self.supports.items() if support >= threshold)

    def entries(self, terms: list[str]) -> int:
        return sum(map(self.supports.__getitem__, terms))

    def mine(self, threshold: int, *, max_sets: int, max_work: int) -> TermSets:
        terms = self.terms(threshold)
        if not terms:
            return TermSets((), (), 0)
        if len(terms) > MOST_TERMS:
            raise OverBudget(f"more than {MOST_TERMS:,} frequent terms")
        if len(terms) > len(self._terms):
            self._load(terms)
        found = maximal_sets(self._blocks, threshold, max_sets=max_sets, max_work=max_work)
        log.debug("Support %d gives %d maximal sets", threshold, len(found))
        if len(terms) == len(self._terms):
            return found
        column = [bisect_left(terms, term) for term in self._terms]
        return TermSets(
            tuple(tuple(column[t] for t in one) for one in found.sets), found.supports, len(terms)
        )

    def _load(self, terms: list[str]) -> None:
        self.release()
        self._terms = terms
        self._blocks = blocks = self.corpus.counts_of(terms)
        bits = len(terms) * max(self.supports.values())
        if self.entries(terms) <= DRIVER_ENTRIES and bits <= DRIVER_BITS:
            held = blocks.rdd.map(lambda counts: counts[np.flatnonzero(np.diff(counts.indptr))] > 0).collect()
            self._blocks = LocalBlocks([vstack(held, format="csr")])
            blocks.release()

    def release(self) -> None:
        self._blocks.release()


def mine(
    corpus: Corpus,
    settings: MiningSettings,
    *,
    start_support: float | None = None,
    wanted_sets: int | None = None,
    prefer_fpgrowth: bool = False,
) -> Mined:
    """Mine at `settings.min_support` or refuse; without it, move `start_support` towards `wanted_sets`."""
    given = settings.min_support is not None
    asked = settings.min_support or start_support
    if asked is None:
        raise UserError("Mining needs --min-support: a count of rows such as 7, or a share such as 0.07.")
    start = math.ceil(as_rows(asked, corpus.rows))
    most = math.floor(as_rows(settings.max_support or 1.0, corpus.rows))
    if (
        given
        and settings.max_support
        and as_rows(settings.max_support, corpus.rows) < as_rows(asked, corpus.rows)
    ):
        raise UserError(f"--max-support {settings.max_support} is below --min-support {asked}. Raise it.")

    least = start if given else min(2, corpus.rows)
    miner = _DirectMiner(corpus, corpus.commonest_terms(least=least, most=most, limit=MOST_TERMS + 1))
    try:
        if given:
            threshold, term_sets, moved = start, _mine_as_given(miner, start, settings), None
        else:
            threshold, term_sets, moved = _mine_as_wanted(miner, start, least, wanted_sets, settings)
    finally:
        miner.release()

    terms = miner.terms(threshold)
    blocks = corpus.counts_of(terms)
    try:
        used, reason = _choose_miner(settings, prefer_fpgrowth, blocks, term_sets, miner.entries(terms))
        if used == "fpgrowth":
            baskets = fpgrowth.as_baskets(corpus.spark, blocks)
            term_sets = fpgrowth.fpgrowth_sets(baskets, threshold, rows=corpus.rows, term_count=len(terms))
    except BaseException:
        blocks.release()
        raise
    log.info("Mined %d maximal term sets at a support of %d rows (%s)", len(term_sets), threshold, used)
    record = {
        "miner": used,
        "miner_reason": reason,
        "support_given": given,
        "support_asked": asked,
        "support_used": threshold / corpus.rows,
        "support_moved": moved,
        "threshold": threshold,
        "max_threshold": most,
        "rows": corpus.rows,
        "frequent_terms": len(terms),
        "term_sets": len(term_sets),
    }
    return Mined(terms, blocks, term_sets, threshold, record)


def _mine_as_given(miner: _DirectMiner, threshold: int, settings: MiningSettings) -> TermSets:
    try:
        return miner.mine(threshold, max_sets=settings.max_sets, max_work=settings.max_work)
    except OverBudget as excess:
        problem = f"--min-support {settings.min_support} is too low: it leads to {excess}."
    trial = partial(
        miner.mine,
        max_sets=math.ceil(settings.max_sets * ADVICE_SHARE),
        max_work=math.ceil(settings.max_work * ADVICE_SHARE),
    )
    workable = workable_threshold(trial, refused=threshold, highest=max(miner.supports.values()))
    advice = f"--min-support {workable} works." if workable else "No higher support was seen to work."
    raise UserError(
        f"{problem} {advice} --max-support drops common terms; --max-sets and --max-work set the budget."
    )


def _mine_as_wanted(
    miner: _DirectMiner, start: int, lowest: int, wanted: int | None, settings: MiningSettings
) -> tuple[int, TermSets, str | None]:
    """The threshold, its sets, and why it is not `start`. With none wanted, any in budget will do."""
    max_sets = min(settings.max_sets, SEARCH_HEADROOM * wanted) if wanted else settings.max_sets
    outcomes: dict[int, str] = {}

    def trial(threshold: int) -> TermSets:
        try:
            found = miner.mine(threshold, max_sets=max_sets, max_work=settings.max_work)
        except OverBudget as excess:
            outcomes[threshold] = str(excess)
            raise
        outcomes[threshold] = f"{len(found):,} maximal sets"
        return found

    highest = max(miner.supports.values(), default=start)
    try:
        threshold, found = search_threshold(trial, start=start, lowest=lowest, highest=highest, wanted=wanted)
    except OverBudget as excess:
        raise UserError(f"Every support leads to {excess}. Raise --max-sets or --max-work.") from None
    if threshold == start:
        return threshold, found, None
    first = next(iter(outcomes))
    return (
        threshold,
        found,
        f"{'raised' if threshold > start else 'lowered'}: {first:,} rows led to {outcomes[first]}",
    )


def _choose_miner(
    settings: MiningSettings,
    prefer_fpgrowth: bool,
    blocks: RddBlocks[csr_array],
    maximal: TermSets,
    entries: int,
) -> tuple[str, str]:
    """The miner and the reason. Only the maximal sets can tell for certain whether FPGrowth is safe."""
    if settings.miner == "direct":
        return "direct", "asked for"
    if settings.miner == "auto" and not prefer_fpgrowth:
        return "direct", "the faster"
    if settings.miner == "auto" and entries > FPGROWTH_ENTRIES:
        return "direct", f"FPGrowth is slow on more than {FPGROWTH_ENTRIES:,} occurrences of frequent terms"
    hazard = fpgrowth.hazard(blocks, maximal)
    if hazard is None:
        return "fpgrowth", "safe" if settings.miner == "auto" else "asked for"
    if settings.miner == "auto":
        return "direct", f"FPGrowth is not safe: {hazard}"
    raise UserError(
        f"FPGrowth is not safe here: {hazard}. --miner direct gives the same sets; or raise --min-support."
    )
