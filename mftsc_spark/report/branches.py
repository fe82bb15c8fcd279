"""The `tree` of run.json: nested branches above the topics."""

from mftsc_spark.records import Record
from mftsc_spark.topics.topic import Topic
from mftsc_spark.topics.tree import Level, TopicTree

NAMED_AFTER = 3  # of its largest topics
DEEPEST = 100  # JSON readers refuse much more; a theme's lower branches are listed side by side


class Branch(Record):
    """Or a leaf, which has a cluster id and no children."""

    name: str = ""
    size: int = 0
    children: list["Branch"] = []
    cluster_id: int | None = None
    theme_id: int | None = None  # on the branch or leaf that is all of a theme


def joined_name(topics: list[Topic]) -> str:
    starts = (topic.name.split(", ")[0] for topic in sorted(topics, key=lambda topic: -topic.size))
    return " / ".join(list(dict.fromkeys(starts))[:NAMED_AFTER])


def nested(tree: TopicTree, topics: list[Topic]) -> Branch | None:
    if not topics:  # all are ignored
        return None
    by_id, names, k = {topic.cluster_id: topic for topic in topics}, tree.names, len(topics)
    below = [[by_id[node.id]] for node in tree.levels[Level.TOPIC]]
    for left, right in tree.merges:
        below.append(below[left] + below[right])

    def themes(number: int) -> set[int | None]:
        return {topic.theme_id for topic in below[number]}

    def parts(number: int, depth: int) -> list[int]:
        """Its two halves; or, too deep down, all its themes or topics."""
        found, pending = [], [*reversed(tree.merges[number - k])]
        while pending:
            part = pending.pop()
            if depth >= DEEPEST and part >= k and (len(themes(part)) > 1 or len(themes(number)) == 1):
                pending += reversed(tree.merges[part - k])
            else:
                found.append(part)
        return found

    def branch(number: int, depth: int, in_theme: bool) -> Branch:
        leaves, theme_id = below[number], below[number][0].theme_id
        is_theme = not in_theme and len(themes(number)) == 1
        if number < k:
            found = Branch(cluster_id=leaves[0].cluster_id)
        else:
            found = Branch(
                name=names[theme_id or 0].text if is_theme else joined_name(leaves),
                size=sum(leaf.size for leaf in leaves),
                children=[branch(part, depth + 1, in_theme or is_theme) for part in parts(number, depth)],
            )
        return found.but(theme_id=theme_id) if is_theme else found

    root = branch(len(below) - 1, 1, in_theme=False)
    return root if root.children else Branch(name=joined_name(topics), size=topics[0].size, children=[root])
