"""What is different since the last run."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from mftsc_spark.records import Record
from mftsc_spark.topics.topic import Topic

PART, MOST = 0.25, 0.5  # of a topic's documents: for another cluster to be a part of it, or to be its heir
CLEAR_CHANGE = 1.25  # times its share of the documents; less is not worth a reader's time
CHANCE = 3  # standard deviations, so that dozens of steady topics raise no alarm


@dataclass(frozen=True)
class Regrouping:
    """By id: what only a fit can tell, since it sees where both models put each document."""

    returned: list[int] = field(default_factory=list)
    split: dict[int, list[int]] = field(default_factory=dict)  # the parts of a previous topic
    merged: dict[int, list[int]] = field(default_factory=dict)  # the previous topics within one

    @classmethod
    def of(cls, flow: NDArray, previous_ids: list[int], ids: list[int], returned: list[int]) -> Self:
        """`flow` is (previous clusters, clusters), in documents that fit both."""
        going = flow / flow.sum(axis=1, keepdims=True).clip(1)
        coming = flow / flow.sum(axis=0, keepdims=True).clip(1)
        is_new, has_gone = ~np.isin(ids, previous_ids), ~np.isin(previous_ids, ids)
        found = cls(returned)
        for row, whole in enumerate(previous_ids):
            parts = np.flatnonzero((going[row] >= PART) | (is_new & (coming[row] > MOST)))
            if len(parts) > 1 and is_new[parts].any():
                found.split[whole] = [ids[part] for part in parts]
        for column, whole in enumerate(ids):
            parts = np.flatnonzero(going[:, column] > MOST)
            if len(parts) > 1 and has_gone[parts].any():
                found.merged[whole] = [previous_ids[part] for part in parts]
        return found


class Mention(Record):
    cluster_id: int
    name: str
    size: int
    previous_size: int | None = None


class Split(Record):
    whole: Mention = Field(validation_alias="from", serialization_alias="from")
    parts: list[Mention] = Field(validation_alias="into", serialization_alias="into")


class Merge(Record):
    parts: list[Mention] = Field(validation_alias="from", serialization_alias="from")
    whole: Mention = Field(validation_alias="into", serialization_alias="into")


class Changes(Record):
    new: list[Mention]
    returned: list[Mention]
    gone: list[Mention]
    split: list[Split]
    merged: list[Merge]
    growing: list[Mention]
    shrinking: list[Mention]


def changes_between(previous: list[Topic], topics: list[Topic], regrouping: Regrouping) -> Changes:
    before, now = (
        {t.cluster_id: Mention(cluster_id=t.cluster_id, name=t.name, size=t.size) for t in each}
        for each in (previous, topics)
    )
    scale = sum(topic.size for topic in topics) / max(1, sum(topic.size for topic in previous))
    growing, shrinking = [], []
    for key in sorted(now.keys() & before.keys()):
        topic, expected = now[key].but(previous_size=before[key].size), before[key].size * scale
        if abs(topic.size - expected) > CHANCE * np.sqrt(max(topic.size, expected)):
            growing += [topic] * (topic.size >= CLEAR_CHANGE * expected)
            shrinking += [topic] * (expected >= CLEAR_CHANGE * topic.size)
    return Changes(
        new=[topic for key, topic in now.items() if key not in before and key not in regrouping.returned],
        returned=[now[key] for key in regrouping.returned],
        gone=[topic for key, topic in before.items() if key not in now],
        split=[Split(whole=before[key], parts=[now[p] for p in ps]) for key, ps in regrouping.split.items()],
        merged=[
            Merge(parts=[before[p] for p in ps], whole=now[key]) for key, ps in regrouping.merged.items()
        ],
        growing=growing,
        shrinking=shrinking,
    )
