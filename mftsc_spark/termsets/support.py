"""Supports as exact row counts, and the search for one that gives about as many sets as wanted."""

import math
from collections.abc import Callable
from fractions import Fraction

from mftsc_spark.errors import UserError
from mftsc_spark.settings.fit_settings import MiningSettings
from mftsc_spark.termsets.direct.maximal import OverBudget
from mftsc_spark.termsets.term_sets import TermSets

type Miner = Callable[[int, int, int], TermSets]  # from a threshold, most sets and most work; or OverBudget

NEAR = 1.3  # a number of sets within this factor of the wanted one will do
SEARCH_HEADROOM = 4  # a trial support is dropped once it gives this many times the sets wanted
ADVICE_SHARE = 0.1  # of the budget, for each trial that looks for a support to recommend
# A trial at a higher support than this is slow, so the first that gives so many sets is the last.
SLOW_SUPPORT, ADVICE_SETS = 2000, 200


def as_rows(support: int | float, rows: int) -> Fraction:
    """A count as it is; a share as the decimal that was written, so that 0.07 of 100 is exactly 7."""
    return Fraction(support) if isinstance(support, int) else Fraction(str(support)) * rows


def mine_as_given(mine: Miner, threshold: int, highest: int, settings: MiningSettings) -> TermSets:
    """A refusal names a threshold that was seen to work. Going down, each trial costs more than the last."""
    try:
        return mine(threshold, settings.max_sets, settings.max_work)
    except OverBudget as excess:
        problem = f"--min-support {settings.min_support} is too low: it leads to {excess}."
    advice, trial = "No higher support was seen to work.", highest
    while trial > threshold:
        try:
            found = mine(
                trial,
                math.ceil(settings.max_sets * ADVICE_SHARE),
                math.ceil(settings.max_work * ADVICE_SHARE),
            )
        except OverBudget:
            break
        advice = f"--min-support {trial} works."
        if trial > SLOW_SUPPORT and len(found) >= ADVICE_SETS:
            advice += " A lower one may too."
            break
        trial = trial * 2 // 3
    raise UserError(
        f"{problem} {advice} --max-support drops common terms; --max-sets and --max-work set the budget."
    )


def mine_as_wanted(
    mine: Miner, start: int, lowest: int, highest: int, wanted: int, settings: MiningSettings
) -> tuple[int, TermSets, str | None]:
    """The threshold tried that comes nearest to `wanted` sets, its sets, and why it is not `start`."""
    found: dict[int, TermSets] = {}
    outcomes, threshold = [], max(lowest, min(start, highest))
    while True:
        try:
            found[threshold] = mine(
                threshold, min(settings.max_sets, SEARCH_HEADROOM * wanted), settings.max_work
            )
            outcome, excess = f"{len(found[threshold]):,} maximal sets", len(found[threshold]) / wanted
        except OverBudget as error:
            if threshold >= highest and not found:
                raise UserError(f"Every support leads to {error}. Raise --max-sets or --max-work.") from None
            outcome, excess = str(error), math.inf
        outcomes.append(f"{threshold:,} rows led to {outcome}")
        lowest, highest = (threshold + 1, highest) if excess > 1 else (lowest, threshold - 1)
        is_narrow = lowest > highest or (found and highest < 1.02 * lowest - 1)  # 2% more changes little
        if 1 / NEAR <= excess <= NEAR or is_narrow:
            break
        # On text, the number of sets goes about as the inverse square of the threshold.
        threshold = round(threshold * min(max(math.sqrt(excess), 0.5), 2))
        if not lowest <= threshold <= highest:
            threshold = round(math.sqrt(lowest * highest))
    best = min(found, key=lambda tried: (abs(math.log(max(len(found[tried]), 0.5) / wanted)), -tried))
    return (
        best,
        found[best],
        None if best == start else f"{'raised' if best > start else 'lowered'}: {outcomes[0]}",
    )
