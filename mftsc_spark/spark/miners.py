"""From a corpus to its maximal term sets. The direct miner settles the support, within the budget.

Then the sets are either its own or FPGrowth's. Only maximal sets tell for certain whether FPGrowth is safe.
"""

import logging
import math
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from scipy.sparse import csr_array, vstack

from mftsc_spark.errors import UserError
from mftsc_spark.settings.fit_settings import MiningSettings
from mftsc_spark.spark import fpgrowth
from mftsc_spark.spark.rdd_corpus import RddCorpus
from mftsc_spark.termsets.blocks import Blocks, LocalBlocks
from mftsc_spark.termsets.direct.maximal import OverBudget, maximal_sets
from mftsc_spark.termsets.mined import Mined, MiningRecord
from mftsc_spark.termsets.support import as_rows, mine_as_given, mine_as_wanted
from mftsc_spark.termsets.term_sets import TermSets

log = logging.getLogger(__name__)

MOST_TERMS = 200_000  # frequent terms; the rest of the vocabulary never reaches the driver
# Up to these sizes the driver does the counting, since a Spark job would cost more than its pass.
DRIVER_ENTRIES = 16_000_000  # occurrences of frequent terms
DRIVER_BITS = 1 << 33  # of one term's bitsets: frequent terms times its support
FPGROWTH_ENTRIES = 1_000_000  # above this many, `auto` does not wait for FPGrowth's trees


class MinableCorpus(RddCorpus):
    @contextmanager
    def mine(
        self,
        settings: MiningSettings,
        start_support: float = 1.0,
        wanted_sets: int = 1,
        prefer_fpgrowth: bool = False,
    ) -> Iterator[tuple[Mined, MiningRecord]]:
        """Mine at `min_support` or refuse; without it, move `start_support` towards `wanted_sets`."""
        given, asked = settings.min_support is not None, settings.min_support or start_support
        start, most = as_rows(asked, self.rows), as_rows(settings.max_support or 1.0, self.rows)
        if given and settings.max_support and most < start:
            raise UserError(f"--max-support {settings.max_support} is below --min-support {asked}. Raise it.")
        threshold, moved = max(math.ceil(start), settings.fewest_rows), None
        least = threshold if given else max(min(2, self.rows), settings.fewest_rows)
        supports = self.commonest_terms(least=least, most=math.floor(most), limit=MOST_TERMS + 1)
        highest = max(supports.values(), default=threshold)
        with _DirectMiner(self, supports) as direct:
            if given:
                term_sets = mine_as_given(direct.mine, threshold, highest, settings)
            else:
                threshold, term_sets, moved = mine_as_wanted(
                    direct.mine, threshold, least, highest, wanted_sets, settings
                )

        terms = direct.terms(threshold)
        with self.counts_of(terms) as blocks:
            miner, reason = _preferred_miner(settings, prefer_fpgrowth, direct.entries(terms))
            if miner == "fpgrowth" and (hazard := fpgrowth.hazard(blocks, term_sets)):
                if settings.miner == "fpgrowth":
                    raise UserError(
                        f"FPGrowth is not safe here: {hazard}. "
                        "--miner direct gives the same sets; or raise --min-support."
                    )
                miner, reason = "direct", f"FPGrowth is not safe: {hazard}"
            if miner == "fpgrowth":
                baskets = fpgrowth.as_baskets(blocks)
                term_sets = fpgrowth.fpgrowth_sets(baskets, threshold, rows=self.rows, term_count=len(terms))
            log.info(
                "Mined %d maximal term sets at a support of %d rows (%s)", len(term_sets), threshold, miner
            )
            record = MiningRecord(
                miner=miner,
                miner_reason=reason,
                support_given=given,
                support_asked=asked,
                support_used=threshold / self.rows,
                support_moved=moved,
                threshold=threshold,
                max_threshold=math.floor(most),
                rows=self.rows,
                frequent_terms=len(terms),
                term_sets=len(term_sets),
            )
            yield Mined(terms, blocks, term_sets), record


def _preferred_miner(settings: MiningSettings, prefer_fpgrowth: bool, entries: int) -> tuple[str, str]:
    if settings.miner != "auto":
        return settings.miner, "asked for"
    if not prefer_fpgrowth:
        return "direct", "the faster"
    if entries > FPGROWTH_ENTRIES:
        return "direct", f"FPGrowth is slow on more than {FPGROWTH_ENTRIES:,} occurrences of frequent terms"
    return "fpgrowth", "safe"


class _DirectMiner(ExitStack):
    """Mines one corpus at several thresholds, keeping the blocks of the lowest so far."""

    def __init__(self, corpus: RddCorpus, supports: dict[str, int]) -> None:
        super().__init__()
        self._corpus, self._supports = corpus, supports
        self._loaded: list[str] = []

    def terms(self, threshold: int) -> list[str]:
        return sorted(term for term, support in self._supports.items() if support >= threshold)

    def entries(self, terms: list[str]) -> int:
        return sum(map(self._supports.__getitem__, terms))

    def mine(self, threshold: int, max_sets: int, max_work: int) -> TermSets:
        terms = self.terms(threshold)
        if not terms:
            return TermSets((), (), 0)
        if len(terms) > MOST_TERMS:
            raise OverBudget(f"more than {MOST_TERMS:,} frequent terms")
        if len(terms) > len(self._loaded):
            self._loaded, self._blocks = terms, self._load(terms)
        found = maximal_sets(self._blocks, threshold, max_sets=max_sets, max_work=max_work)
        if len(terms) == len(self._loaded):
            return found
        column = [bisect_left(terms, term) for term in self._loaded]
        return TermSets(
            tuple(tuple(column[t] for t in one) for one in found.sets), found.supports, len(terms)
        )

    def _load(self, terms: list[str]) -> Blocks[csr_array]:
        self.close()
        blocks = self.enter_context(self._corpus.counts_of(terms))
        if self.entries(terms) > DRIVER_ENTRIES or len(terms) * max(self._supports.values()) > DRIVER_BITS:
            return blocks
        binary = blocks.rdd.map(lambda counts: counts[np.flatnonzero(np.diff(counts.indptr))] > 0).collect()
        return LocalBlocks([vstack(binary, format="csr")])
