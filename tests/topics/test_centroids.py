"""The nearest subtopic, beside every product written out."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from mftsc_spark.features.points import Points
from mftsc_spark.topics.centroids import Centroids


def random_points(random, count, dimensions):
    words = random.random((count, 30), np.float32) * (random.random((count, 30)) < 0.2)
    return Points(csr_array(words), random.normal(size=(count, dimensions)).astype(np.float32))


@pytest.mark.parametrize("dimensions", [0, 3])
@pytest.mark.parametrize("seed", range(5))
def test_each_document_gets_the_nearest_subtopic_of_its_own_topic(seed, dimensions):
    random = np.random.default_rng(seed)
    starts = np.r_[0, random.integers(1, 6, 8).cumsum()]
    centroids, documents = (random_points(random, count, dimensions) for count in (starts[-1], 60))
    topic = random.choice([-1, 0, 2, 3, 7], 60)

    subtopic, cosine = Centroids(centroids, starts).nearest(documents, topic)

    is_own = topic[:, None] == np.repeat(np.arange(8), np.diff(starts))
    products = np.where(is_own, documents.products(centroids), -np.inf)
    assert subtopic.tolist() == np.where(topic >= 0, products.argmax(axis=1), -1).tolist()
    assert cosine == pytest.approx(np.where(topic >= 0, products.max(axis=1), 0), abs=1e-5)
