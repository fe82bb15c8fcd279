"""Which topics are rising or falling. Shares are compared, so a part-filled last period does not mislead."""

import math
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from mftsc_spark.report.record import RunRecord
from mftsc_spark.report.wording import ratio
from mftsc_spark.topics.topic import Topic

RECENT_SHARE = 0.2  # "recent" is the fewest last periods that hold this share of the dated documents
LEAST_CHANGE = 1.5  # a share must be multiplied or divided by this much to be worth a reader's time
FALSE_ALARM_RATE = 0.05  # for all of a report's topics together
SPARKLINE_POINTS = 24


@dataclass(frozen=True)
class Trend:
    earlier: float  # the topic's share of the earlier documents
    recent: float
    direction: str  # rising, falling or steady

    @property
    def change(self) -> float:
        return self.recent - self.earlier


@dataclass(frozen=True)
class Timeline:
    unit: str
    periods: list[str]
    counts: list[list[int]]  # (topics, periods)

    @cached_property
    def totals(self) -> list[int]:
        return [sum(period) for period in zip(*self.counts, strict=True)]

    @cached_property
    def labels(self) -> list[str]:
        pattern = {"year": "{0.year}", "month": "{0:%b} {0.year}"}.get(self.unit, "{0.day} {0:%b} {0.year}")
        return [pattern.format(date.fromisoformat(period[:10])) for period in self.periods]

    @cached_property
    def first_recent(self) -> int:
        """The first recent period; 0 when there is nothing earlier to compare with."""
        missing = RECENT_SHARE * sum(self.totals)
        first = len(self.totals)
        while missing > 0:
            first -= 1
            missing -= self.totals[first]
        return first if any(self.totals[:first]) else 0

    def trend(self, counts: list[int]) -> Trend | None:
        first = self.first_recent
        if not first:
            return None
        before, after = sum(counts[:first]), sum(counts[first:])
        all_before, all_after = sum(self.totals[:first]), sum(self.totals[first:])
        earlier, recent = before / all_before, after / all_after
        large = max(earlier, recent) >= LEAST_CHANGE * min(earlier, recent)
        beyond_chance = _p_value(before, all_before, after, all_after) < FALSE_ALARM_RATE / len(self.counts)
        if not (large and beyond_chance):
            return Trend(earlier, recent, "steady")
        return Trend(earlier, recent, "rising" if recent > earlier else "falling")

    def sparkline(self, counts: list[int]) -> str:
        """SVG points of a topic's share over time, in a box 100 wide and 20 high."""
        step = math.ceil(len(counts) / SPARKLINE_POINTS)
        spans = [slice(max(end - step, 0), end) for end in range(len(counts), 0, -step)][::-1]
        shares = [sum(counts[span]) / total for span in spans if (total := sum(self.totals[span]))]
        peak = max(shares, default=0)
        return " ".join(
            f"{100 * ratio(at, len(shares) - 1):.0f},{20 - 20 * ratio(share, peak):.0f}"
            for at, share in enumerate(shares)
        )


def timeline_of(topics: list[Topic], run: RunRecord) -> Timeline | None:
    """None when no document has both a topic and a date."""
    counts = [topic.timeline for topic in topics]
    if not run.timeline or not any(map(any, counts)):
        return None
    return Timeline(run.timeline.unit, run.timeline.periods, counts)


def _p_value(before: int, all_before: int, after: int, all_after: int) -> float:
    """The G-test that two shares are the same."""
    pooled = (before + after) / (all_before + all_after)
    cells = [
        (before, all_before * pooled),
        (after, all_after * pooled),
        (all_before - before, all_before * (1 - pooled)),
        (all_after - after, all_after * (1 - pooled)),
    ]
    half_g = sum(seen * math.log(seen / expected) for seen, expected in cells if seen)
    return math.erfc(math.sqrt(max(half_g, 0)))
