"""The tree over topics, stored flat: a pair for each merge, of cluster ids or of -1 - i for merge i."""

from mftsc_spark.clustering.linkage import Merges
from mftsc_spark.records import Record
from mftsc_spark.topics.topic import Topic

NAMED_AFTER = 3  # of its largest topics
DEEPEST = 100  # JSON readers refuse much more; lower branches are listed side by side


class Node(Record):
    """A branch, or a leaf that has only a cluster id."""

    name: str = ""
    size: int = 0
    children: list["Node"] = []
    cluster_id: int | None = None


def merges_by_id(ids: list[int], merges: Merges) -> list[list[int]]:
    nodes = ids + [-1 - place for place in range(len(merges))]
    return [[nodes[left], nodes[right]] for left, right in merges]


def nested_tree(topics: list[Topic], merges: list[list[int]]) -> Node:
    below = {topic.cluster_id: [topic] for topic in topics}
    for place, (left, right) in enumerate(merges):
        below[-1 - place] = sorted(below[left] + below[right], key=lambda topic: -topic.size)

    def branch(node: int, depth: int) -> Node:
        leaves = below[node]
        is_flat = node >= 0 or depth == DEEPEST
        parts = [leaf.cluster_id for leaf in leaves] if is_flat else merges[-1 - node]
        return Node(
            name=" / ".join(leaf.name.split(", ")[0] for leaf in leaves[:NAMED_AFTER]),
            size=sum(leaf.size for leaf in leaves),
            children=[Node(cluster_id=part) if part >= 0 else branch(part, depth + 1) for part in parts],
        )

    return branch(-len(merges) if merges else topics[0].cluster_id, 1)
