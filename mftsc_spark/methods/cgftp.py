"""CGFTP: cosine bisecting k-means on vectors of maximal term sets."""

from functools import partial
from typing import Any

from scipy.sparse import csr_array

from mftsc_spark.errors import UserError
from mftsc_spark.methods.bisection import grow, settle
from mftsc_spark.methods.paper import BisectionClassifier, stored
from mftsc_spark.methods.set_vectors import features
from mftsc_spark.methods.vector_sample import draw_sample
from mftsc_spark.termsets.blocks import Blocks
from mftsc_spark.termsets.term_sets import TermSets

MAX_SETS = 100_000
MAX_WEIGHTS = 50_000_000  # sets times clusters
SAMPLE_ROWS = 20_000
SAMPLE_ROWS_PER_CLUSTER = 100
SAMPLE_ENTRIES = 8_000_000


def cgftp(
    blocks: Blocks[csr_array],
    term_sets: TermSets,
    *,
    clusters: int,
    min_gain: float,
    rule: str,
    trials: int,
    iterations: int,
    passes: int,
) -> tuple[BisectionClassifier, list[tuple[int, int]], dict[str, Any]]:
    """The classifier, its tree as merges, and a record. No cluster is empty. Needs at least one set."""
    if len(term_sets) > (limit := min(MAX_SETS, MAX_WEIGHTS // clusters)):
        raise UserError(
            f"There are {len(term_sets):,} term sets, and cgftp takes at most {limit:,} "
            f"for {clusters} clusters. Raise --min-support."
        )
    vectors = blocks.map(partial(features, sets=term_sets.matrix))
    try:
        rows = max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CLUSTER * clusters)
        sample = draw_sample(vectors, rows=rows, entries=SAMPLE_ENTRIES)
        tree = grow(
            sample, clusters=clusters, rule=rule, trials=trials, iterations=iterations, min_gain=min_gain
        )
        tree, centroids = settle(vectors, tree, passes=0 if sample.complete else passes)
    finally:
        vectors.release()
    record = {
        "clusters": centroids.shape[1],
        "tree_vectors": len(sample.weights),
        "tree_sampled": not sample.complete,
    }
    classifier = BisectionClassifier(*stored(term_sets.matrix), tree.parents, tree.planes, centroids)
    return classifier, tree.merges(), record
