"""Lays out themes, their topics and subtopics as nested tiles, by size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import squarify

from mftsc_spark.report.branches import Branch
from mftsc_spark.report.ranking import RankedTopic

COLOURS = 8  # as many as report.css defines
ASPECT = 1.5  # the page stretches the map wider still, which suits lines of text
ROOM_FOR_SUBTOPICS = 0.03  # a topic with less of its family than this is too small for them, even zoomed in
MOST_TILES = 30  # with more topics, the map shows each theme as one tile until it is opened
MOST_IN_FAMILY = 50  # a theme with more topics could not be read, and is shown as its branches
MOST_PIECES = 8  # on a topic's tile; more would be too small for their names
MOST_LISTED = 25  # topics on such a tile


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float

    def style_within(self, parent: "Box") -> str:
        x, y = (self.left - parent.left) / parent.width, (self.top - parent.top) / parent.height
        width, height = self.width / parent.width, self.height / parent.height
        return f"--x:{x:.2%};--y:{y:.2%};--w:{width:.2%};--h:{height:.2%}"

    def divided(self, sizes: list[int]) -> list["Box"]:
        """A box for each size; sizes are positive and descending."""
        areas = squarify.normalize_sizes(sizes, self.width, self.height) if sizes else []
        parts = squarify.squarify(areas, self.left, self.top, self.width, self.height)
        return [Box(part["x"], part["y"], part["dx"], part["dy"]) for part in parts]


@dataclass(frozen=True)
class Piece:
    """A subtopic, or a topic's smaller ones together."""

    name: str
    size: int


@dataclass(frozen=True)
class Tile:
    topic: RankedTopic
    style: str
    subtopics: list[tuple[Piece, str]]  # each with its style


@dataclass(frozen=True)
class Family:
    name: str
    size: int
    colour: int
    style: str
    tiles: list[Tile]
    is_covered: bool

    @property
    def names(self) -> list[str]:
        return [tile.topic.name for tile in self.tiles[:MOST_LISTED]]

    @property
    def new_topics(self) -> int:
        return sum(tile.topic.is_new for tile in self.tiles)


def lay_out(topics: list[RankedTopic], tree: Branch | None) -> list[Family]:
    """Largest family first. Topics without documents take no room."""
    shown = {topic.cluster_id: topic for topic in topics if topic.size}
    wanted = len(shown) if len(shown) <= COLOURS else min(COLOURS, round(math.sqrt(len(shown))) + 1)
    whole = tree or Branch(name="All topics", children=[Branch(cluster_id=id_) for id_ in shown])
    families = [
        (_without_repeats(node.name or members[0].name), members)
        for node, members in _cut(whole, shown, wanted)
    ]
    is_crowded = len(shown) > MOST_TILES and len(families) > 1
    page = Box(0, 0, ASPECT, 1)
    boxes = page.divided([_size(members) for _, members in families])
    return [
        Family(
            name,
            _size(members),
            place % COLOURS,
            box.style_within(page),
            _tiles(members, box),
            is_crowded and len(members) > 1,
        )
        for place, ((name, members), box) in enumerate(zip(families, boxes, strict=True))
    ]


def _without_repeats(name: str) -> str:
    """Release 0.1.0 stored names such as "declined / work / declined"."""
    return " / ".join(dict.fromkeys(name.split(" / ")))


def _cut(tree: Branch, topics: dict[int, RankedTopic], wanted: int) -> list[tuple[Branch, list[RankedTopic]]]:
    """The themes, unless there are colours for every topic or the run has no themes.

    Then the largest branch of the tree is opened until opening any would give too many.
    """

    def branches(nodes: list[Branch]) -> list[tuple[Branch, list[RankedTopic]]]:
        return [(node, members) for node in nodes if (members := _members(node, topics))]

    themes = [node for node in _nodes(tree) if node.theme_id is not None]
    if themes and len(topics) > COLOURS:
        cut, pending = [], branches(themes)
        while pending:
            node, members = pending.pop()
            if len(members) > MOST_IN_FAMILY:
                pending += branches(node.children)
            else:
                cut.append((node, members))
        return sorted(cut, key=lambda branch: (-_size(branch[1]), branch[1][0].cluster_id))
    cut = branches([tree])
    while True:
        cut.sort(key=lambda branch: -_size(branch[1]))
        for at, (node, _) in enumerate(cut):
            children = branches(node.children)
            if children and len(cut) - 1 + len(children) <= wanted:
                cut[at : at + 1] = children
                break
        else:
            return cut


def _members(branch: Branch, topics: dict[int, RankedTopic]) -> list[RankedTopic]:
    members = [topics[node.cluster_id] for node in _nodes(branch) if node.cluster_id in topics]
    return sorted(members, key=lambda topic: (-topic.size, topic.cluster_id))


def _nodes(branch: Branch) -> Iterator[Branch]:
    pending = [branch]
    while pending:  # a tree of 1,000 topics may be too deep for recursion
        yield (node := pending.pop())
        pending += node.children


def _size(members: list[RankedTopic]) -> int:
    return sum(topic.size for topic in members)


def _tiles(members: list[RankedTopic], family: Box) -> list[Tile]:
    roomy = ROOM_FOR_SUBTOPICS * _size(members)
    return [
        Tile(topic, box.style_within(family), _subtopic_tiles(topic, box) if topic.size >= roomy else [])
        for topic, box in zip(members, family.divided([topic.size for topic in members]), strict=True)
    ]


def _subtopic_tiles(topic: RankedTopic, tile: Box) -> list[tuple[Piece, str]]:
    pieces = [Piece(each.name, each.size) for each in topic.subtopics]
    if len(rest := pieces[MOST_PIECES - 1 :]) > 1:
        pieces[MOST_PIECES - 1 :] = [Piece(f"{len(rest)} smaller subtopics", sum(each.size for each in rest))]
    pieces.sort(key=lambda each: -each.size)
    boxes = tile.divided([each.size for each in pieces])
    return [(piece, box.style_within(tile)) for piece, box in zip(pieces, boxes, strict=True)]
