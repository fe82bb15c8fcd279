"""Draw each embedding towards its neighbours', so that a dense region becomes one tight cluster."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.features.points import Points, directions, squares
from mftsc_spark.features.vectors import Vectors
from mftsc_spark.matrices import scale_rows

NEIGHBOURS, STEPS = 15, 6
DOCUMENTS_PER_NEIGHBOUR = 100  # at the least, or a small corpus would all melt into one
MOST_CANDIDATES, AT_ONCE = 15_000, 1000  # documents; these bound the time and the memory
KEY_TERMS, EMBEDDING_LENGTH = 24, 1.2  # a neighbour is near in both views, whatever they weigh afterwards


def smoothed(vectors: Vectors) -> Vectors:
    """The embeddings keep their lengths. The rows are distinct documents, in random order."""
    count = min(NEIGHBOURS, len(vectors) // DOCUMENTS_PER_NEIGHBOUR)
    if count < 2 or not vectors.embeddings.size:
        return vectors
    lengths, embeddings = np.sqrt(squares(vectors.embeddings)), directions(vectors.embeddings)
    links = _links(Points(vectors.tfidf, EMBEDDING_LENGTH * embeddings).strongest(KEY_TERMS), count)
    for _ in range(STEPS):
        embeddings = links @ embeddings
    return replace(vectors, embeddings=directions(embeddings - embeddings.mean(axis=0)) * lengths[:, None])


def _links(points: Points, count: int) -> csr_array:
    """Rows that add up to 1. The nearest in each of `count` groups serve as the nearest, and need no sort."""
    rows, size = len(points), min(len(points), MOST_CANDIDATES) // count
    candidates = points[: size * count]
    nearest = size * np.arange(count) + np.concatenate(
        [
            points[start : start + AT_ONCE].products(candidates).reshape(-1, count, size).argmax(axis=2)
            for start in range(0, rows, AT_ONCE)
        ]
    )
    ones, starts = np.ones(nearest.size, np.float32), count * np.arange(rows + 1)
    links = csr_array((ones, nearest.ravel(), starts), (rows, rows))
    links += links.T
    return scale_rows(links, 1 / links.sum(axis=1))
