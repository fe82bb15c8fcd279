"""F-measure, NMI and seconds with an encoder, beside tools that encode every row: FOLDER SCRATCH [NAME...]

Every row's vector is kept in SCRATCH, since encoding them takes long. The time for that is judged from a
timed part, and is added to each tool that needs them. Ours runs through Spark, in a warm session.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from bertopic import BERTopic
from evoc import EVoC
from labelled import corpora, f_and_nmi, print_header, print_row, read
from peers import mllib_session
from sentence_transformers import SentenceTransformer
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from mftsc_spark import TermSetClustering

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TIMED_TOKENS = 15_000
TRIED_K = (4, 8, 16, 32, 64, 128)

type Result = tuple[np.ndarray, float]  # each row's cluster, and the seconds


def clocked(run: Callable[[], np.ndarray], before: float = 0) -> Result:
    start = time.perf_counter()
    return run(), before + time.perf_counter() - start


def seconds_to_encode(model: SentenceTransformer, texts: list[str]) -> float:
    """Texts of like length are encoded together, so the timed part is some runs of those, evenly spread."""
    tokens = np.array(list(map(len, model.tokenizer(texts, truncation=True)["input_ids"])))
    runs = np.array_split(np.argsort(list(map(len, texts))), len(texts) // 8)
    step = max(1, tokens.sum() // TIMED_TOKENS)
    timed = runs[step // 2 :: step]
    seconds = clocked(lambda: [model.encode([texts[row] for row in rows]) for rows in timed])[1]
    return seconds * tokens.sum() / tokens[np.concatenate(timed)].sum()


class Once:
    """The fits with and without k ask for the same texts. They are read once, and both fits are charged."""

    def __init__(self, model: SentenceTransformer) -> None:
        self.model, self.texts, self.vectors, self.seconds = model, None, None, 0.0

    def __call__(self, texts: list[str]) -> np.ndarray:
        if texts != self.texts:
            self.texts, (self.vectors, self.seconds) = texts, clocked(lambda: self.model.encode(texts))
        return self.vectors


def ours(rows: pd.DataFrame, scratch: Path, k: int, owed=lambda: 0, **params: object) -> list[Result]:
    rows.to_parquet(path := scratch / "rows.parquet")
    frame = mllib_session().read.parquet(str(path))

    def run(k: int | None) -> np.ndarray:
        found = TermSetClustering(k=k, **params).fit(frame).transform(frame).select("id", "cluster_id")
        return found.toPandas().sort_values("id")["cluster_id"].fillna(-1).to_numpy()

    return [clocked(lambda: run(k), owed()), clocked(lambda: run(None), owed())]


def k_means(vectors: np.ndarray, k: int | None) -> np.ndarray:
    """Without k, the best silhouette."""
    if k:
        return KMeans(k, n_init=3, random_state=0).fit_predict(vectors)
    tried = (KMeans(each, random_state=0).fit_predict(vectors) for each in TRIED_K)
    return max(tried, key=lambda labels: silhouette_score(vectors, labels, sample_size=3000, random_state=0))


def bertopic(texts: list[str], vectors: np.ndarray, k: int, encoding: float) -> list[Result]:
    model = BERTopic()
    found, seconds = clocked(lambda: np.array(model.fit_transform(texts, vectors)[0]), encoding)
    reduced = clocked(
        lambda: with_outliers(np.array(model.reduce_topics(texts, k + 1).topics_), vectors), seconds
    )
    return [reduced, (with_outliers(found, vectors), seconds)]


def evoc(vectors: np.ndarray, k: int | None) -> np.ndarray:
    return with_outliers(EVoC(approx_n_clusters=k, random_state=0).fit_predict(vectors), vectors)


def with_outliers(labels: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """In the nearest cluster, so that they do not count as one large mistake."""
    centres = np.array([vectors[labels == each].sum(axis=0) for each in range(labels.max() + 1)])
    nearest = (vectors @ centres.T / np.linalg.norm(centres, axis=1)).argmax(axis=1)
    return np.where(labels >= 0, labels, nearest)


def results(model: SentenceTransformer, corpus: Path, scratch: Path) -> list[list[Result]]:
    texts, classes = read(corpus)
    texts, k, stored, once = texts.tolist(), len(set(classes)), scratch / f"{corpus.stem}.npy", Once(model)
    if not stored.exists():
        np.save(stored, model.encode(texts))
    vectors, encoding = np.load(stored), seconds_to_encode(model, texts)
    rows = pd.DataFrame({"id": range(len(texts)), "text": texts})
    return [
        ours(rows, scratch, k),
        ours(rows, scratch, k, lambda: once.seconds, encoder=once),
        [clocked(lambda each=each: k_means(vectors, each), encoding) for each in (k, None)],
        bertopic(texts, vectors, k, encoding),
        [clocked(lambda each=each: evoc(vectors, each), encoding) for each in (k, None)],
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("names", nargs="*")
    arguments, encoder, table = parser.parse_args(), SentenceTransformer(ENCODER), []
    arguments.scratch.mkdir(parents=True, exist_ok=True)

    print_header("Corpus", "k", "Ours", "`--encoder`", "k-means", "BERTopic", "EVoC")
    for path in corpora(arguments.folder, arguments.names):
        labels = read(path)[1]
        found = zip(*results(encoder, path, arguments.scratch), strict=True)
        table.append([[(*f_and_nmi(labels, clusters), spent) for clusters, spent in row] for row in found])
        for given, row in zip(("given", "found"), table[-1], strict=True):
            print_row(path.stem, given, *("{:.3f} / {:.3f} ({:.0f} s)".format(*cell) for cell in row))
    for given, row in zip(("given", "found"), np.mean(table, axis=0), strict=True):
        print_row("Mean", given, *("{:.3f} / {:.3f} ({:.0f} s)".format(*cell) for cell in row))
