"""A topic as people read it: an entry of clusters.json."""

from collections.abc import Mapping

from mftsc_spark.records import Record
from mftsc_spark.topics.name import Name


class TermSet(Record):
    terms: list[str]
    support: int  # rows of the corpus
    estimated: bool


class Example(Record):
    id: int | str | None = None  # its row's
    text: str
    score: float
    matched_terms: list[str]  # as this text writes them
    runner_up_id: int | None = None  # of a borderline example


class Subtopic(Record):
    subtopic_id: int
    name: str
    size: int
    terms: list[str]


class Neighbour(Record):
    cluster_id: int
    similarity: float  # from -1 to 1


class Topic(Record):
    """In a model, sizes are estimated from the sample. In a run, they are counted from the assignments."""

    cluster_id: int
    name: str
    size: int
    mean_score: float
    terms: list[str]
    term_sets: list[TermSet]
    examples: list[Example]
    borderline: list[Example]
    subtopics: list[Subtopic]
    nearest: list[Neighbour]
    theme_id: int | None = None
    edits: list[str] = []  # what people have done to it: renamed, merged, split or taught
    timeline: list[int] = []  # with --time: its rows in each of the run's periods


def labelled(topics: list[Topic], names: Mapping[int, Name], edits: Mapping[int, list[str]]) -> list[Topic]:
    """`names` has those of all the topics and their subtopics."""
    return [
        topic.but(
            edits=edits.get(topic.cluster_id, []),
            name=names[topic.cluster_id].text,
            subtopics=[each.but(name=names[each.subtopic_id].text) for each in topic.subtopics],
        )
        for topic in topics
    ]
