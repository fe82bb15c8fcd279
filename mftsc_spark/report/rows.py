"""The clusters as a reader meets them: largest first, with their share and trend."""

from dataclasses import dataclass

from mftsc_spark.report.trends import Timeline, Trend
from mftsc_spark.report.wording import plain, ratio


@dataclass(frozen=True)
class Topic:
    id: int
    name: str
    size: int
    share: float  # of the documents that have a topic
    trend: Trend | None
    cluster: dict  # its item of clusters.json

    @property
    def direction(self) -> str:
        return self.trend.direction if self.trend else ""

    @property
    def subtopics(self) -> list[dict]:
        """Those that have documents, largest first; a topic in one piece has none."""
        filled = [subtopic for subtopic in self.cluster["subtopics"] if subtopic["size"]]
        return sorted(filled, key=lambda subtopic: -subtopic["size"]) if len(filled) > 1 else []


def topics_of(clusters: list[dict], timeline: Timeline | None) -> list[Topic]:
    assigned = sum(cluster["size"] for cluster in clusters)
    return [
        Topic(
            id=cluster["cluster_id"],
            name=plain(cluster["name"]),
            size=cluster["size"],
            share=ratio(cluster["size"], assigned),
            trend=timeline.trend(cluster["timeline"]) if timeline else None,
            cluster=cluster,
        )
        for cluster in sorted(clusters, key=lambda cluster: (-cluster["size"], cluster["cluster_id"]))
    ]


def moving(topics: list[Topic], direction: str) -> list[Topic]:
    """The rising or the falling topics, the greatest change in share first."""
    changes = {topic.id: abs(topic.trend.change) for topic in topics if topic.trend}
    return sorted((topic for topic in topics if topic.direction == direction), key=lambda t: -changes[t.id])
