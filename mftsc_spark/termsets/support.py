"""Supports as exact row counts, and the search for one that gives about as many sets as wanted."""

import math
from collections.abc import Callable
from fractions import Fraction

from mftsc_spark.termsets.direct.maximal import OverBudget
from mftsc_spark.termsets.term_sets import TermSets

Attempt = Callable[[int], TermSets]  # mines at a threshold, or raises OverBudget

NEAR = 1.3  # a number of sets within this factor of the wanted one will do


def as_rows(support: int | float, rows: int) -> Fraction:
    """A count as it is; a share as the decimal that was written, so that 0.07 of 100 is exactly 7."""
    return Fraction(support) if isinstance(support, int) else Fraction(str(support)) * rows


def search_threshold(
    attempt: Attempt, *, start: int, lowest: int, highest: int, wanted: int | None
) -> tuple[int, TermSets]:
    """The threshold tried whose number of sets is nearest to `wanted`. OverBudget if none is in budget."""
    found: dict[int, TermSets] = {}
    threshold = max(lowest, min(start, highest))
    while True:
        try:
            found[threshold] = attempt(threshold)
            excess = len(found[threshold]) / wanted if wanted else 1
        except OverBudget:
            if threshold >= highest and not found:
                raise
            excess = math.inf
        if 1 / NEAR <= excess <= NEAR:
            return threshold, found[threshold]
        if excess > 1:
            lowest = threshold + 1
        else:
            highest = threshold - 1
        if lowest > highest or (found and highest < 1.02 * lowest - 1):
            break
        # On text, the number of sets goes about as the inverse square of the threshold.
        threshold = round(threshold * min(max(math.sqrt(excess), 0.5), 2))
        if not lowest <= threshold <= highest:
            threshold = round(math.sqrt(lowest * highest))
    best = min(found, key=lambda tried: (abs(math.log(max(len(found[tried]), 0.5) / (wanted or 1))), -tried))
    return best, found[best]


def workable_threshold(attempt: Attempt, *, refused: int, highest: int) -> int | None:
    """A threshold above `refused` that was seen to work. Going down, only the last attempt is costly."""
    workable, threshold = None, highest
    while threshold > refused:
        try:
            attempt(threshold)
        except OverBudget:
            break
        workable, threshold = threshold, threshold * 2 // 3
    return workable
