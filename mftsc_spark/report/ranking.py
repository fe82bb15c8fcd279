"""The topics as a reader meets them: largest first, with their share and trend."""

from collections.abc import Container

from mftsc_spark.report.trends import Timeline, Trend
from mftsc_spark.report.wording import plain, ratio
from mftsc_spark.topics.topic import Subtopic, Topic


class RankedTopic(Topic):
    share: float  # of the documents that have a topic
    trend: Trend | None
    is_new: bool  # since the last run

    @property
    def direction(self) -> str:
        return self.trend.direction if self.trend else ""


def ranked(topics: list[Topic], timeline: Timeline | None, new: Container[int] = ()) -> list[RankedTopic]:
    assigned = sum(topic.size for topic in topics)
    trends = timeline.trends if timeline else [None] * len(topics)
    shown = [
        RankedTopic(
            **dict(topic.but(name=plain(topic.name), subtopics=_shown(topic.subtopics))),
            share=ratio(topic.size, assigned),
            trend=trend,
            is_new=topic.cluster_id in new,
        )
        for topic, trend in zip(topics, trends, strict=True)
    ]
    return sorted(shown, key=lambda topic: (-topic.size, topic.cluster_id))


def moving(topics: list[RankedTopic], direction: str) -> list[RankedTopic]:
    """The rising or the falling topics, the greatest change in share first."""
    movers = (topic for topic in topics if topic.direction == direction)
    return sorted(movers, key=lambda topic: -abs(topic.trend.change) if topic.trend else 0)


def _shown(subtopics: list[Subtopic]) -> list[Subtopic]:
    """Those that have documents, largest first; a topic in one piece has none."""
    filled = sorted(
        (subtopic for subtopic in subtopics if subtopic.size), key=lambda subtopic: -subtopic.size
    )
    return filled if len(filled) > 1 else []
