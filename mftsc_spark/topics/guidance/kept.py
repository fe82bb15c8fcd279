"""The documents that a fit must keep together and under their ids: above all, those of edited topics."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.matrices import Labels
from mftsc_spark.topics.guidance.edits import Guidance
from mftsc_spark.topics.memory import Memory
from mftsc_spark.topics.previous import PreviousModel, Surroundings
from mftsc_spark.topics.tree import Level

type Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Kept:
    """Each array is by document."""

    ids: frozenset[int]  # the edited ones and a split's parts, which only their own documents can pass on
    places: Labels  # in the memory, of the subtopic that it is typical of; or -1
    topics: Labels  # the id of its earlier topic, edited or not; -1 if it had none
    around: Surroundings
    is_kept: Flags  # its topic is edited or has an edited part, or the night is mostly about other things
    is_whole: Flags  # and by more than a name, so that it must not be divided
    has_fixed_parts: Flags
    is_recalled: Flags  # from memory
    has_fixed_themes: bool = False

    @classmethod
    def none(cls, documents: int) -> Self:
        no, none = np.zeros(documents, bool), np.full(documents, -1)
        return cls(frozenset(), none, none, Surroundings.none(documents), no, no, no, no)

    @classmethod
    def of(cls, guidance: Guidance, memory: Memory, previous: PreviousModel) -> Self:
        """`memory` has every subtopic that the previous model has or remembers."""
        order, predicted, cut = memory.ids.argsort(), previous.paths[Level.SUBTOPIC], previous.cut
        rows = np.where(predicted >= 0, order[memory.ids[order].searchsorted(predicted)], -1)
        paths = np.where(rows[:, None] >= 0, memory.paths[rows], -1)
        is_there = previous.lasts | np.isin(previous.labels, np.flatnonzero(previous.are_there))
        topics, around = np.where(is_there, paths[:, cut], -1), Surroundings.of(list(paths.T), cut)

        def in_topic_of(documents: Flags) -> Flags:
            return np.isin(topics, topics[documents]) & (topics >= 0)

        edited, split = list(guidance.ids), list(guidance.by_id("split"))
        has_fixed_parts = in_topic_of(np.isin(around.subtopics, edited) | np.isin(topics, split))
        parts = memory.ids[np.isin(memory.paths[:, Level.TOPIC], split)]
        return cls(
            ids=frozenset(np.intersect1d(memory.paths, [*edited, *parts]).tolist()),
            places=np.where(previous.is_typical, rows, -1),
            topics=topics,
            around=around,
            is_kept=in_topic_of(
                (memory.is_under(guidance.ids)[rows] | (not previous.is_related)) & (rows >= 0)
            ),
            is_whole=in_topic_of(memory.is_under(guidance.regrouped_ids)[rows] & (rows >= 0))
            | has_fixed_parts,
            has_fixed_parts=has_fixed_parts,
            is_recalled=(rows >= 0) & (memory.runs[rows] > 0),
            has_fixed_themes=bool(np.isin(around.themes, edited).any()),
        )

    def take(self, rows: Labels) -> Self:
        """For the refinement, which reads no more than these."""
        names = ("places", "topics", "is_kept", "is_whole", "is_recalled")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def without(self, new: Labels) -> Self:
        """Lest a new topic hide in an edited one. One whose documents are typical there only looks new."""
        is_familiar = 2 * np.bincount(new + 1, self.places >= 0) > np.bincount(new + 1)
        return replace(self, is_kept=self.is_kept & ((new < 0) | self.is_recalled | is_familiar[new + 1]))

    def within(self, others: Surroundings) -> Surroundings:
        """Ours for the kept documents, and for the rest the others', less the edited ids."""

        def chosen(ours: Labels, theirs: Labels) -> Labels:
            return np.where(self.is_kept, ours, np.where(np.isin(theirs, list(self.ids)), -1, theirs))

        return Surroundings(
            chosen(self.around.themes, others.themes), chosen(self.around.subtopics, others.subtopics)
        )

    def ids_of(self, clusters: Labels) -> dict[int, int]:
        """By cluster: a kept id goes where most of its documents are, if they are most of that cluster."""
        ids, sizes = {}, np.bincount(clusters, self.topics >= 0)
        for key in np.unique(self.topics[self.is_kept]).tolist():
            shared = np.bincount(clusters[self.topics == key], minlength=len(sizes))
            shared *= 2 * shared > sizes
            if shared.any():
                ids[int(shared.argmax())] = key
        return ids
