"""Find and name the topics in a pile of text, on Apache Spark."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use: `--help` and a service with no JVM should not wait for pyspark.
_HOMES = {
    "TermSetClustering": "spark.estimator",
    "TermSetClusteringModel": "spark.estimator",
    "mine_term_sets": "spark.set_mining",
    "TopicModel": "model",
    "PlatformError": "errors",
    "UserError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
