"""What is different since the last run."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

PART = 0.25  # of a topic's documents, for another cluster to count as a part of it
MOST = 0.5
CLEAR_CHANGE = 1.25  # times its share of the documents
CHANCE = 3  # standard deviations

Topic = dict[str, Any]


def regroupings(flow: NDArray, earlier_ids: list[int], ids: list[int]) -> dict[str, list]:
    """Splits and merges, by id. `flow` is (earlier clusters, clusters), in documents that fit both."""
    going = flow / flow.sum(axis=1, keepdims=True).clip(1)
    coming = flow / flow.sum(axis=0, keepdims=True).clip(1)
    is_new, has_gone = ~np.isin(ids, earlier_ids), ~np.isin(earlier_ids, ids)
    splits, merges = [], []
    for row, earlier in enumerate(earlier_ids):
        parts = np.flatnonzero((going[row] >= PART) | (is_new & (coming[row] > MOST)))
        if len(parts) > 1 and is_new[parts].any():
            splits.append([earlier, [ids[part] for part in parts]])
    for column, merged in enumerate(ids):
        parts = np.flatnonzero(going[:, column] > MOST)
        if len(parts) > 1 and has_gone[parts].any():
            merges.append([[earlier_ids[part] for part in parts], merged])
    return {"split": splits, "merged": merges}


def changes(
    earlier: list[Topic], clusters: list[Topic], *, returned: list[int], split: list, merged: list
) -> dict[str, list]:
    before, now = ({c["cluster_id"]: _brief(c) for c in each} for each in (earlier, clusters))
    scale = sum(c["size"] for c in clusters) / max(1, sum(c["size"] for c in earlier))
    growing, shrinking = [], []
    for cluster_id in sorted(now.keys() & before.keys()):
        size, previous = now[cluster_id]["size"], before[cluster_id]["size"]
        expected = previous * scale
        if abs(size - expected) > CHANCE * np.sqrt(max(size, expected)):
            topic = {**now[cluster_id], "previous_size": previous}
            growing += [topic] * (size >= CLEAR_CHANGE * expected)
            shrinking += [topic] * (expected >= CLEAR_CHANGE * size)
    return {
        "new": [topic for key, topic in now.items() if key not in before and key not in returned],
        "returned": [now[key] for key in returned],
        "gone": [topic for key, topic in before.items() if key not in now],
        "split": [{"from": before[whole], "into": [now[key] for key in parts]} for whole, parts in split],
        "merged": [{"from": [before[key] for key in parts], "into": now[whole]} for parts, whole in merged],
        "growing": growing,
        "shrinking": shrinking,
    }


def _brief(cluster: Topic) -> Topic:
    return {key: cluster[key] for key in ("cluster_id", "name", "size")}
