"""Labelled corpora: Parquet files with the columns id, text and label."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mftsc_spark.clustering.evaluation import contingency, scores
from mftsc_spark.features.sample import Sample
from mftsc_spark.fit import fit
from mftsc_spark.model import TopicModel
from mftsc_spark.settings.fit_settings import FitSettings


def corpora(folder: Path, names: Sequence[str]) -> list[Path]:
    return [folder / f"{name}.parquet" for name in names] or sorted(folder.glob("*.parquet"))


def read(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Texts and classes."""
    table = pq.read_table(path)
    return table["text"].to_numpy(), table["label"].to_numpy()


def fitted(texts: np.ndarray, earlier: TopicModel | None = None, **settings: object) -> TopicModel:
    """On every text, with no JVM."""
    return fit(Sample.of_all(texts), FitSettings(**settings), earlier=earlier).model


def assigned(model: TopicModel, texts: np.ndarray, column: str = "cluster_id") -> np.ndarray:
    return model.assigner().assign(pa.array(texts, pa.string()))[column].fill_null(-1).to_numpy()


def f_and_nmi(classes: np.ndarray, clusters: np.ndarray) -> tuple[float, float]:
    result = scores(contingency(classes, clusters))
    return result["f_measure"], result["nmi"]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")
