"""How a measure's figures are written, and placed on its axis."""

import math
from dataclasses import dataclass
from functools import cached_property

from mftsc_spark.breakdown.measures import Measure, TopicMean
from mftsc_spark.report.wording import ratio


@dataclass(frozen=True)
class Scale:
    measure: Measure

    @cached_property
    def by_topic(self) -> dict[int, TopicMean]:
        return {each.cluster_id: each for each in self.measure.topics}

    @cached_property
    def reach(self) -> float:
        """The furthest that a topic worth showing lies from the overall mean."""
        topics, overall = self.measure.drivers or self.measure.topics, self.measure.mean or 0
        return max((abs(each.mean - overall) + (each.margin or 0) for each in topics), default=0)

    def figure(self, value: float) -> str:
        """With enough digits to tell the topics apart."""
        return f"{value:z,.{_decimals(2 * self.reach, 3)}f}".replace("-", "−")

    def change(self, value: float) -> str:
        """With two digits for the greatest effect, since one topic of hundreds moves the whole little."""
        return f"{value:+z,.{_decimals(self.measure.topics[0].effect, 2)}f}".replace("-", "−")

    def style(self, topic: TopicMean) -> str:
        """The overall mean is in the middle."""
        at = 0.5 + ratio(topic.mean - (self.measure.mean or 0), 2 * self.reach)
        return f"--at:{at:.1%};--margin:{ratio(topic.margin or 0, 2 * self.reach):.1%}"


def _decimals(value: float, digits: int) -> int:
    return min(max(digits - 1 - math.floor(math.log10(abs(value) or 1)), 0), 8)
