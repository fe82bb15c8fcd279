"""Which topics are rising or falling, against those that are steady. See docs/trends.md."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from mftsc_spark.report.periods import start_of
from mftsc_spark.report.record import RunRecord
from mftsc_spark.report.wording import ratio
from mftsc_spark.topics.steady import FALSE_ALARM_RATE, Comparison, spread_of
from mftsc_spark.topics.topic import Topic

RECENT_SHARE = 0.2  # "recent" is the fewest last periods that hold this share of the dated documents
LEAST_CHANGE = 1.5  # rows must be multiplied or divided by this much to be worth a reader's time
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
    starts: list[int]  # for each topic: from this period on, its rows were chosen in the same way
    days: tuple[date, date] | None = None  # the first and last of the rows

    @cached_property
    def totals(self) -> list[int]:
        return [sum(period) for period in zip(*self.counts, strict=True)]

    @cached_property
    def labels(self) -> list[str]:
        pattern = {"year": "{0.year}", "month": "{0:%b} {0.year}"}.get(self.unit, "{0.day} {0:%b} {0.year}")
        return [pattern.format(date.fromisoformat(period[:10])) for period in self.periods]

    @cached_property
    def partial(self) -> dict[int, str]:
        """The first and last periods, by number, if the rows' dates cover only part of them."""
        found = {}
        for number in {0, len(self.periods) - 1} if self.days else ():
            start = date.fromisoformat(self.periods[number])
            days = [day for at in range(366) if start_of(day := start + timedelta(at), self.unit) == start]
            if self.days and (covered := sum(self.days[0] <= day <= self.days[1] for day in days)) < len(
                days
            ):
                found[number] = f"only {covered} of its {len(days)} days"
        return dict(sorted(found.items()))

    @cached_property
    def first_recent(self) -> int:
        """The first recent period; 0 when there is nothing earlier to compare with."""
        missing = RECENT_SHARE * sum(self.totals)
        first = len(self.totals)
        while missing > 0:
            first -= 1
            missing -= self.totals[first]
        return first if any(self.totals[:first]) else 0

    @cached_property
    def trends(self) -> list[Trend | None]:
        """For each topic. One with no earlier rows of its own kind has none."""
        found: dict[int, Trend] = {}
        for start in sorted(set(self.starts), reverse=True):
            if any(self.totals[start : self.first_recent]):
                found |= self._trends_from(start)
        return [found.get(number) for number in range(len(self.counts))]

    def _trends_from(self, start: int) -> dict[int, Trend]:
        """Of the topics whose counts can be compared from this period on."""
        numbers = [number for number, own in enumerate(self.starts) if own <= start]
        counts = np.array(self.counts, float)[numbers]
        old, new = counts[:, start : self.first_recent], counts[:, self.first_recent :]
        periods = [max(int(each.any(axis=0).sum()), 1) for each in (old, new)]
        before, after = old.sum(axis=1), new.sum(axis=1)
        compared = Comparison.of(before, after, periods[1] / periods[0])
        volumes = [Comparison.of(before, each, 1 / periods[0]).scale * each.any() for each in old.T]
        spread = spread_of(old, np.broadcast_to(volumes, old.shape)) * (1 / periods[0] + 1 / periods[1])
        chance = FALSE_ALARM_RATE / (2 * len(self.counts))
        directions = np.select(
            [compared.rises(LEAST_CHANGE, chance, spread), compared.falls(LEAST_CHANGE, chance, spread)],
            ["rising", "falling"],
            "steady",
        )
        all_before, all_after = (
            sum(self.totals[start : self.first_recent]),
            sum(self.totals[self.first_recent :]),
        )
        return {
            number: Trend(before[at] / all_before, after[at] / all_after, str(directions[at]))
            for at, number in enumerate(numbers)
        }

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
    periods = run.timeline.periods
    starts = {
        key: bisect_right(periods, each.after.isoformat()) for key, each in run.redrawn.items() if each.after
    }
    first, last = run.timeline.first_day, run.timeline.last_day
    own_starts = [starts.get(each.cluster_id, 0) for each in topics]
    return Timeline(run.timeline.unit, periods, counts, own_starts, (first, last) if first and last else None)
