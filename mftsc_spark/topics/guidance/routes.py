"""From a classifier's classes to the topics and subtopics of the corrected tree."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from mftsc_spark.features.points import Points
from mftsc_spark.matrices import Floats, Labels, groups_of
from mftsc_spark.topics.centroids import Centroids
from mftsc_spark.topics.guidance.correction import Correction
from mftsc_spark.topics.tree import Level

SEVERAL = -2  # the topic of a class whose subtopics have gone different ways


@dataclass(frozen=True)
class Routes:
    """A destination is a found topic or a taught id. There, a document takes the nearest centroid."""

    centroids: Centroids  # by destination
    # Each array ends in one more -1, so that what has no class or centroid has no topic. Nor has the ignored.
    destination_of_class: Labels
    topic_of_class: Labels
    topic_of_centroid: Labels
    subtopic_of_centroid: Labels
    first_taught: int  # among the destinations

    @classmethod
    def of(cls, correction: Correction) -> Self:
        found, tree, lessons = correction.found, correction.tree, correction.lessons
        numbers = {(node.parent, node.id): n for n, node in enumerate(tree.levels[Level.SUBTOPIC])}
        leaves, taught = found.ids(Level.SUBTOPIC).tolist(), correction.guidance.taught_ids
        subtopics = [numbers.get(correction.places[key] or (-1, -1), -1) for key in leaves]
        # Found subtopics, then lessons, then the corrected subtopics.
        points = found.leaf_sums.stacked(lessons.sums).stacked(tree.leaf_sums).points.unit()
        rows = [each.tolist() for each in groups_of(found.parents(Level.SUBTOPIC), len(found.merges) + 1)]
        first, k = len(leaves) + len(lessons.each), len(rows)
        for key in taught:
            place, own = (
                correction.places[key],
                [n for n, it in enumerate(lessons.each) if it.topic_id == key],
            )
            is_part = key in leaves
            parts = [
                n
                for each, n in numbers.items()
                if place and (each == place if is_part else each[0] == place[0])
            ]
            rows.append([*(first + n for n in parts), *(len(leaves) + n for n in own)] or [0])
            subtopics += parts
            for lesson in own:
                nearest = points[first + np.array(parts, int)].products(
                    points[np.array([len(leaves) + lesson])]
                )
                subtopics.append(numbers.get(place, parts[nearest.argmax()]) if place else -1)
            subtopics += [-1] * (not parts and not own)

        starts = np.cumsum([0, *map(len, rows)])
        subtopic = np.array([*subtopics, -1])
        topic = np.append(tree.parents(Level.SUBTOPIC), -1)[subtopic]
        whole = [topic[a] if (topic[a:b] == topic[a]).all() else SEVERAL for a, b in pairwise(starts)]
        destinations = np.array([*range(k), *(k + taught.index(each.topic_id) for each in lessons.each), -1])
        centroids = Centroids(points[np.concatenate(rows)], starts)
        return cls(centroids, destinations, np.array([*whole, -1])[destinations], topic, subtopic, k)

    @property
    def allies(self) -> Labels | None:
        """For each class, a label that it shares with those of its topic. None if no two do."""
        topics = self.topic_of_class[:-1]
        labels = np.where(topics == SEVERAL, SEVERAL - np.arange(len(topics)), topics)
        return labels if len(np.unique(labels)) < len(labels) else None

    def nearest(self, points: Points, classes: Labels, pinned: Labels | int) -> tuple[Labels, Floats]:
        """Each document's centroid, and its cosine. `pinned` has a place among the taught ids, or -1."""
        destinations = np.where(pinned >= 0, self.first_taught + pinned, self.destination_of_class[classes])
        return self.centroids.nearest(points, destinations)

    def topics(self, points: Points, classes: Labels) -> Labels:
        """Where each document would go if it had that class."""
        topics = self.topic_of_class[classes]
        if len(rows := np.flatnonzero(topics == SEVERAL)):
            topics[rows] = self.topic_of_centroid[self.centroids.nearest(points[rows], classes[rows])[0]]
        return topics
