"""The tree over clusters, stored flat: a pair for each merge, of cluster ids or of -1 - i for merge i."""

from typing import Any

NAMED_AFTER = 3
DEEPEST = 100  # JSON readers refuse much more; lower branches are listed side by side


def merges_by_id(ids: list[int], merges: list[tuple[int, int]]) -> list[list[int]]:
    """From merges in which pair i makes node k + i."""
    nodes = ids + [-1 - place for place in range(len(merges))]
    return [[nodes[left], nodes[right]] for left, right in merges]


def nested_tree(clusters: list[dict[str, Any]], merges: list[list[int]]) -> dict[str, Any]:
    """Leaves are {cluster_id}; a branch has a size, and a name from its largest clusters."""
    below = {cluster["cluster_id"]: [cluster] for cluster in clusters}
    for place, (left, right) in enumerate(merges):
        below[-1 - place] = sorted(below[left] + below[right], key=lambda cluster: -cluster["size"])

    def branch(node: int, depth: int) -> dict[str, Any]:
        leaves = below[node]
        is_flat = node >= 0 or depth == DEEPEST
        parts = [leaf["cluster_id"] for leaf in leaves] if is_flat else merges[-1 - node]
        return {
            "name": " / ".join(leaf["name"].split(", ")[0] for leaf in leaves[:NAMED_AFTER]),
            "size": sum(leaf["size"] for leaf in leaves),
            "children": [{"cluster_id": part} if part >= 0 else branch(part, depth + 1) for part in parts],
        }

    return branch(-len(merges) if merges else clusters[0]["cluster_id"], 1)
