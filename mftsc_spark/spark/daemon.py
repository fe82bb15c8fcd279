"""Spark's Python daemon for local runs: it imports once what each worker that it forks would import."""

import gc
import sys

if __name__ == "__main__":
    # Spark puts its zipped sources first. The installed copy is the same code, already compiled.
    sys.path[:] = [entry for entry in sys.path if not entry.endswith((".zip", ".jar"))]

    import pandas  # noqa: F401
    import pyspark.worker  # noqa: F401
    from pyspark.daemon import manager

    import mftsc_spark.topics.predictor  # noqa: F401

    gc.freeze()  # workers collect garbage after every task
    manager()
