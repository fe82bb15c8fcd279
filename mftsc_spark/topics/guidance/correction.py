"""The tree that people see: the found subtopics, regrouped as the edits say. It needs no data."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from mftsc_spark.clustering.linkage import Merges
from mftsc_spark.matrices import Labels, groups_of
from mftsc_spark.topics.guidance.edits import Guidance
from mftsc_spark.topics.guidance.lessons import Lessons
from mftsc_spark.topics.name import PERSON, Name
from mftsc_spark.topics.tree import Level, Node, Sums, TopicTree

type Place = tuple[int, int]  # the ids of a topic and of one of its subtopics


@dataclass(frozen=True)
class Correction:
    found: TopicTree
    guidance: Guidance
    lessons: Lessons
    tree: TopicTree  # it lacks the ignored topics
    places: dict[int, Place | None]  # where the rows of each found subtopic or taught id go; None if ignored

    @classmethod
    def none(cls, found: TopicTree) -> Self:
        return cls.of(found, Guidance(), Lessons.none(found), {})

    @classmethod
    def of(cls, found: TopicTree, guidance: Guidance, lessons: Lessons, absent: Mapping[int, Name]) -> Self:
        """`absent` has the names of the topics that the tree has lost."""
        regrouping, leaves = _Regrouping(found, guidance, lessons), found.ids(Level.SUBTOPIC).tolist()
        places = {key: regrouping.place(key) for key in (*leaves, *guidance.taught_ids)}
        shown = list(dict.fromkeys(filter(None, map(places.get, leaves))))
        # A topic that is only taught, or that a split has made, is its own subtopic.
        has_parts = {topic for topic, _ in shown} - guidance.own_ids
        taught = filter(None, map(places.get, guidance.taught_ids))
        shown += [each for each in dict.fromkeys(taught) if each[0] not in has_parts and each not in shown]

        ids = list(dict.fromkeys(topic for topic, _ in shown))
        numbers = {key: number for number, key in enumerate(ids)}
        shown.sort(key=lambda place: numbers[place[0]])
        leaf_numbers = {place: number for number, place in enumerate(shown)}
        sources = [*leaves, *(lesson.topic_id for lesson in lessons.each)]
        into = np.array([leaf_numbers.get(places[key] or (-1, -1), -1) for key in sources])
        sums = found.leaf_sums.stacked(lessons.sums).added(into + 1, len(shown) + 1).take(slice(1, None))

        topic_sums = sums.added(np.array([numbers[topic] for topic, _ in shown], np.intp), len(ids))
        hosts = _hosts(ids, topic_sums, found)
        themes = found.ids(Level.THEME)[found.parents(Level.TOPIC)[hosts]].tolist()
        levels = [
            [node for node in found.levels[Level.THEME] if node.id in themes],
            [Node(id=key, parent=theme) for key, theme in zip(ids, themes, strict=True)],
            [Node(id=key, parent=topic) for topic, key in shown],
        ]
        names = _names(found, guidance, absent, ids, [key for _, key in shown])
        tree = TopicTree(levels, sums, _regrafted(found.merges, hosts)).renamed(names)
        return cls(found, guidance, lessons, tree, places)

    def topic_of_each(self) -> dict[int, int | None]:
        """For each id in either tree. A node that is ignored, or whose rows go to several, has none."""
        topics: dict[int, set[int | None]] = {}
        for path in self.found.paths.tolist():
            place = self.places[path[-1]]
            for key in path:
                topics.setdefault(key, set()).add(place and place[0])
        return (
            {key: place and place[0] for key, place in self.places.items()}
            | {key: None if len(each) > 1 else each.pop() for key, each in topics.items()}
            | {node.id: node.id for node in self.tree.levels[Level.TOPIC]}
        )

    def marks(self) -> dict[int, list[str]]:
        """For each topic: what people have done to it or to its parts."""
        guidance, topics, marks = self.guidance, self.topic_of_each(), dict[int, list[str]]()
        split = guidance.by_id("split")
        for mark, ids in (
            ("renamed", guidance.by_id("name").keys() - guidance.own_ids),
            ("merged", (topics.get(key) for key in guidance.by_id("merge").values())),
            (
                "split",
                (topics[node.id] for node in self.found.levels[Level.SUBTOPIC] if node.parent in split),
            ),
            ("taught", map(topics.get, guidance.taught_ids)),
        ):
            for key in {each for each in ids if each is not None}:
                marks.setdefault(key, []).append(mark)
        return marks


class _Regrouping:
    """A merge, or a lesson that takes a subtopic whole, gives a node another parent."""

    def __init__(self, found: TopicTree, guidance: Guidance, lessons: Lessons) -> None:
        self._merged, self._split, self._ignored = map(guidance.by_id, ("merge", "split", "ignore"))
        self._levels = {node.id: level for level in Level for node in found.levels[level]}
        self._above = {node.id: node.parent for nodes in found.levels for node in nodes}
        self._above |= {key: each.topic_id for each in lessons.each for key in each.subtopics} | self._merged
        # An edited topic that --detail has made a theme is still one topic.
        gathering = {*self._merged, *self._merged.values(), *guidance.taught_ids}
        self._gathering = gathering & set(found.ids(Level.THEME).tolist())

    def place(self, key: int) -> Place | None:
        chain = list(self._chain(key))
        if not self._ignored.keys().isdisjoint(chain):
            return None
        end = next((n for n, each in enumerate(chain) if self._is_topic(each)), len(chain) - 1)
        leaves = (each for each in reversed(chain[:end]) if self._levels.get(each) == Level.SUBTOPIC)
        return chain[end], next(leaves, key)

    def _chain(self, key: int | None) -> Iterator[int]:
        seen = set()
        while key is not None and key not in seen:
            seen.add(key)
            yield key
            key = self._above.get(key)

    def _is_topic(self, key: int) -> bool:
        level, parent = self._levels.get(key), self._above.get(key)
        if key in self._merged:
            return False
        if level == Level.SUBTOPIC:
            return parent in self._split
        return level != Level.TOPIC or parent not in self._gathering


def _hosts(ids: list[int], sums: Sums, found: TopicTree) -> Labels:
    """The number of the found topic at whose place each hangs: itself, its parent, or else the nearest."""
    own = dict(zip(found.ids(Level.SUBTOPIC).tolist(), found.parents(Level.SUBTOPIC), strict=True))
    own |= {node.id: number for number, node in enumerate(found.levels[Level.TOPIC])}
    hosts = np.array([own.get(key, -1) for key in ids], np.intp)
    if len(others := np.flatnonzero(hosts < 0)):
        hosts[others] = sums.points[others].products(found.sums(Level.TOPIC).points.unit()).argmax(axis=1)
    return hosts


def _regrafted(merges: Merges, hosts: Labels) -> Merges:
    """The same tree, with each leaf replaced by the topics that hang there."""
    made: Merges = []

    def joined(nodes: list[int]) -> list[int]:
        while len(nodes) > 1:
            made.append((nodes[0], nodes[1]))
            nodes = [*nodes[2:], len(hosts) + len(made) - 1]
        return nodes

    branches = [joined(each.tolist()) for each in groups_of(hosts, len(merges) + 1)]
    for left, right in merges:
        branches.append(joined(branches[left] + branches[right]))
    return made


def _names(
    found: TopicTree, guidance: Guidance, absent: Mapping[int, Name], topics: list[int], subtopics: list[int]
) -> dict[int, Name]:
    given = {key: Name(text=text, author=PERSON) for key, text in guidance.by_id("name").items()}
    names = {key: Name(text=f"topic {key}") for key in (*topics, *subtopics)}
    known = {key: name for key, name in absent.items() if name.text} | found.renamed(given).names | given
    # While a topic is absent and has no name, one that was merged into it lends its own.
    names |= {into: known[key] for key, into in guidance.by_id("merge").items() if key in known} | known
    uses, own = Counter(names[key].text.casefold() for key in topics), set(found.ids(Level.TOPIC).tolist())
    firm = {names[key].text.casefold() for key in topics if key in given}
    for key in topics:
        text = names[key].text
        if uses[text.casefold()] > 1 and key not in given and (key not in own or text.casefold() in firm):
            names[key] = Name(text=f"{text} ({key})")
    return names
