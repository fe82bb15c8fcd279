"""What is different since the last run."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from mftsc_spark.records import Record
from mftsc_spark.topics.steady import CLEAR_CHANGE, FALSE_ALARM_RATE, Comparison
from mftsc_spark.topics.topic import Topic

PART, MOST = 0.25, 0.5  # of a topic's documents: for another cluster to be a part of it, or to be its heir


@dataclass(frozen=True)
class Regrouping:
    """By id: what only a fit can tell, since it sees where both models put each document."""

    returned: list[int] = field(default_factory=list)
    split: dict[int, list[int]] = field(default_factory=dict)  # the parts of a previous topic
    merged: dict[int, list[int]] = field(default_factory=dict)  # the previous topics within one
    rows: dict[int, float] = field(default_factory=dict)  # today's, by the previous model's found subtopics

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
    expected: int | None = None  # its size, had it moved with the steady topics


class Split(Record):
    whole: Mention = Field(validation_alias="from", serialization_alias="from")
    parts: list[Mention] = Field(validation_alias="into", serialization_alias="into")


class Merge(Record):
    parts: list[Mention] = Field(validation_alias="from", serialization_alias="from")
    whole: Mention = Field(validation_alias="into", serialization_alias="into")


class Changes(Record):
    new: list[Mention]
    returned: list[Mention]
    gone: list[Mention]  # people read "dormant": it has no rows, and keeps its id
    split: list[Split]
    merged: list[Merge]
    growing: list[Mention]
    shrinking: list[Mention]


def changes_between(
    previous: list[Topic], topics: list[Topic], regrouping: Regrouping, sampled: float = 1
) -> Changes:
    """Each is told once. `regrouping` may name found topics that edits hide.

    Its rows are estimated from this `sampled` share of today's.
    """
    before, now = (
        {t.cluster_id: Mention(cluster_id=t.cluster_id, name=t.name, size=t.size) for t in each}
        for each in (previous, topics)
    )
    split = [
        Split(whole=before[key], parts=[now[p] for p in ps])
        for key, ps in regrouping.split.items()
        if key in before and now.keys() >= set(ps)
    ]
    merged = [
        Merge(parts=[before[p] for p in ps], whole=now[key])
        for key, ps in regrouping.merged.items()
        if key in now and before.keys() >= set(ps)
    ]
    told = {each.cluster_id for group in (split, merged) for one in group for each in (one.whole, *one.parts)}
    ids = np.array(sorted((before.keys() | now.keys()) - told), int)
    old, new = (np.array([each[key].size if key in each else 0 for key in ids]) for each in (before, now))
    was_there, is_there = np.isin(ids, list(before)), np.isin(ids, list(now))
    is_new = ~was_there & ~np.isin(ids, regrouping.returned)

    chance = FALSE_ALARM_RATE / (2 * max(len(ids), 1))
    counted = Comparison.of(old, new)
    rose, fell = counted.rises(CLEAR_CHANGE, chance), counted.falls(CLEAR_CHANGE, chance)
    # The counts are of two models. The previous model must see the same in today's rows.
    seen = {t.cluster_id: sum(regrouping.rows.get(s.subtopic_id, 0) for s in t.subtopics) for t in previous}
    again = Comparison.of(old, [sampled * seen.get(key, 0) for key in ids], sampled)
    own_sample = 1 / old.clip(1)  # a model shares out the rows that it was fitted on a little differently
    grew = rose & again.rises(CLEAR_CHANGE, chance, own_sample) & bool(regrouping.rows)
    shrank = fell & again.falls(CLEAR_CHANGE, chance, own_sample) & bool(regrouping.rows)

    def with_both_sizes(chosen: NDArray[np.bool_]) -> list[Mention]:
        return [
            now[ids[at]].but(previous_size=int(old[at]), expected=round(counted.expected[at]))
            for at in np.flatnonzero(chosen & (old > 0) & (new > 0))
        ]

    return Changes(
        new=[now[key] for key in ids[is_new]],
        returned=[now[key] for key in ids[rose & (old == 0) & ~is_new]],
        gone=[before[key] for key in ids[(new == 0) & np.where(is_there, shrank, fell)]],
        split=split,
        merged=merged,
        growing=with_both_sizes(grew),
        shrinking=with_both_sizes(shrank),
    )
