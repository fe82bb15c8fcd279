"""Labelled corpora: Parquet files with the columns id, text and label."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mftsc_spark.alerts.issue import Issue
from mftsc_spark.alerts.lookout import Lookout
from mftsc_spark.alerts.night import Night, usual_rows
from mftsc_spark.ancestry import Ancestry
from mftsc_spark.clustering.evaluation import contingency, scores
from mftsc_spark.features.documents import Documents
from mftsc_spark.features.sample import SAMPLE_LETTERS, Sample
from mftsc_spark.fit import fit
from mftsc_spark.methods.cohesive import Cohesive
from mftsc_spark.model import TopicModel
from mftsc_spark.settings.assignment_settings import AssignmentSettings
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.updating import update


def corpora(folder: Path, names: Sequence[str]) -> list[Path]:
    return [folder / f"{name}.parquet" for name in names] or sorted(folder.glob("*.parquet"))


def read(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Texts and classes."""
    table = pq.read_table(path)
    return table["text"].to_numpy(), table["label"].to_numpy()


def everything(texts: Iterable[str], vectors: np.ndarray | None = None) -> Sample:
    """In place of a sample, so that a fit needs no JVM."""
    copies = Counter(filter(None, texts))
    distinct = sorted(copies, key=lambda text: blake2b(text.encode(), digest_size=8).digest())
    starts = pa.array([text[:SAMPLE_LETTERS] for text in distinct], pa.string())
    if vectors is not None:
        places = {text: place for place, text in enumerate(texts)}
        vectors = vectors[[places[text] for text in distinct]]
    weights = [copies[text] for text in distinct]
    documents = Documents.of(starts, 4 * SAMPLE_LETTERS, weights=weights, vectors=vectors)
    return Sample(documents, cut_short=any(len(text) > SAMPLE_LETTERS for text in distinct))


def fitted(texts: np.ndarray, earlier: TopicModel | None = None, **given: object) -> TopicModel:
    settings = FitSettings(**given)
    return fit(everything(texts), Cohesive(settings), settings, Ancestry.of(earlier)).model


def updated(texts: np.ndarray, earlier: TopicModel, issues: Sequence[Issue] = ()) -> TopicModel:
    return update(everything(texts), replace(Ancestry.of(earlier), issues=list(issues))).model


def assigned(model: TopicModel, texts: np.ndarray, column: str = "cluster_id", **given: object) -> np.ndarray:
    table = model.predictor.assign(pa.array(texts, pa.string()), AssignmentSettings(**given))
    return table[column].fill_null("" if pa.types.is_string(table[column].type) else -1).to_numpy()


def f_and_nmi(classes: np.ndarray, clusters: np.ndarray) -> tuple[float, float]:
    result = scores(contingency(classes, clusters))
    return result.f_measure, result.nmi


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")


def watched(
    lookout: Lookout,
    model: TopicModel,
    texts: np.ndarray,
    *,
    are_new: bool = True,
    has_learned: bool = True,
    earlier: TopicModel | None = None,
):
    """A run's watch for emerging issues, with no JVM. Returns the next lookout, and the alerts."""
    predictor, nights = model.predictor, [Night.none()]

    def count(_, tokenized, found):
        nights.append(nights.pop() + Night.of(tokenized, found, np.full(len(found.score), are_new)))

    predictor.assign(pa.array(texts, pa.string()), AssignmentSettings(), onlooker=count)
    (night,) = nights
    usual = usual_rows(model.topics, model.tree, night, has_learned=has_learned)
    sample = everything(texts)  # in which each text is its own id
    sample = replace(sample, documents=replace(sample.documents, ids=sample.documents.texts))
    return lookout.after(
        night,
        lambda _: sample,
        predictor,
        model.tree,
        usual,
        fewest_rows=5,
        quotes=True,
        earlier=earlier and earlier.predictor,
    )
