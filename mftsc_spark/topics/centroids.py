"""The subtopic that is nearest to a document, among those of its topic."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.compiling import compiled
from mftsc_spark.features.points import Points
from mftsc_spark.matrices import Floats, Labels


@dataclass(frozen=True)
class Centroids:
    points: Points  # of the subtopics, of unit length, in the order of their topics
    starts: Labels  # topic t has the subtopics from starts[t] to starts[t + 1]

    def nearest(self, points: Points, topic: Labels) -> tuple[Labels, Floats]:
        """Each document's subtopic within its topic (-1 with no topic), and its product with it."""
        terms, dimensions = self.points.tfidf.shape[1], self.points.embeddings.shape[1]
        assert points.tfidf.shape[1] == terms and points.embeddings.shape[1] <= dimensions
        subtopic, cosine = np.full(len(topic), -1), np.zeros(len(topic), np.float32)
        order = topic.argsort(kind="stable")
        firsts = topic[order].searchsorted(np.arange(len(self.starts)))
        widest = np.diff(self.starts).max(initial=0)
        table, cosines = np.zeros(terms * widest, np.float32), np.zeros(widest, np.float32)
        _nearest(
            _arrays(points),
            order,
            firsts,
            _arrays(self.points),
            self.starts,
            table,
            cosines,
            subtopic,
            cosine,
        )
        return subtopic, cosine


class _PointArrays(NamedTuple):
    starts: NDArray[np.uint32]
    terms: NDArray[np.uint32]
    values: Floats
    embeddings: Floats


def _arrays(points: Points) -> _PointArrays:
    """Always of the same types, so that the loop is compiled once."""
    tfidf = points.tfidf
    return _PointArrays(
        tfidf.indptr.astype(np.uint32),
        tfidf.indices.astype(np.uint32),
        tfidf.data.astype(np.float32),
        points.embeddings.astype(np.float32, order="C"),
    )


@compiled
def _nearest(
    documents: _PointArrays,
    order: Labels,
    firsts: Labels,
    centroids: _PointArrays,
    starts: Labels,
    table: Floats,
    cosines: Floats,
    subtopic: Labels,
    cosine: Floats,
) -> None:
    """`table` holds one topic's centroids at a time, by term. SciPy's calls add up over many topics."""
    for topic in range(len(starts) - 1):
        first, count = starts[topic], starts[topic + 1] - starts[topic]
        _lay_out(centroids, first, count, 1, table)
        for row in order[firsts[topic] : firsts[topic + 1]]:
            for each in range(count):
                product = 0.0
                for dimension in range(documents.embeddings.shape[1]):
                    product += (
                        documents.embeddings[row, dimension] * centroids.embeddings[first + each, dimension]
                    )
                cosines[each] = product
            for entry in range(documents.starts[row], documents.starts[row + 1]):
                value, place = documents.values[entry], documents.terms[entry] * count
                for each in range(count):
                    cosines[each] += value * table[np.uint64(place + each)]
            for each in range(count):
                if not each or cosines[each] > cosine[row]:
                    subtopic[row], cosine[row] = first + each, cosines[each]
        _lay_out(centroids, first, count, 0, table)


@compiled
def _lay_out(centroids: _PointArrays, first: int, count: int, factor: int, table: Floats) -> None:
    for each in range(count):
        for entry in range(centroids.starts[first + each], centroids.starts[first + each + 1]):
            table[centroids.terms[entry] * count + each] = factor * centroids.values[entry]
