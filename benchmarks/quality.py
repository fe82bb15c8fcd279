"""F-measure, NMI and seconds beside other tools, with k = the number of classes: FOLDER [NAME...]

The Spark tools share one warm session. scikit-learn and sIB run in this process, on Snowball stems.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from labelled import corpora, f_and_nmi, print_header, print_row, read
from peers import mllib, mllib_session

from mftsc_spark.commands.cluster import cluster
from mftsc_spark.settings.command_settings import ClusterSettings
from mftsc_spark.text.tokenizer import Tokenizer


def ours(path: Path, k: int | None, **settings: object) -> np.ndarray:
    with tempfile.TemporaryDirectory() as out:
        given = {"out": out, "k": k, "text": ["text"], "id": "id", "run_id": "1"} | settings
        cluster(mllib_session(), [str(path)], ClusterSettings(**given))
        return in_input_order(path, f"{out}/runs/1/assignments")


def theirs(job: str, path: Path, k: int) -> np.ndarray:
    with tempfile.TemporaryDirectory() as out:
        mllib(job, mllib_session().read.parquet(str(path)).select("id", "text"), k, f"{out}/result")
        return in_input_order(path, f"{out}/result")


def in_input_order(path: Path, written: str) -> np.ndarray:
    table = pq.read_table(written)
    cluster_of = dict(
        zip(table["id"].to_pylist(), table["cluster_id"].fill_null(-1).to_pylist(), strict=True)
    )
    return np.array([cluster_of[each] for each in pq.read_table(path, columns=["id"])["id"].to_pylist()])


def in_memory(tool: str, path: Path, k: int) -> np.ndarray:
    from scipy.sparse import csr_matrix
    from sib import SIB
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import normalize

    texts = pa.array(read(path)[0])
    counts = Tokenizer.for_corpus(texts, None, ()).tokenize(texts).count().counts
    counts = csr_matrix(counts[:, np.flatnonzero(np.bincount(counts.indices) >= 2)]).sorted_indices()
    if tool == "sib":
        labels, usable = np.full(len(texts), -1), np.diff(counts.indptr) > 0
        labels[usable] = SIB(n_clusters=k, random_state=0, n_jobs=1).fit_predict(counts[usable])
        return labels
    vectors = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    if tool == "lsa":
        vectors = normalize(TruncatedSVD(100, random_state=0).fit_transform(vectors))
    return KMeans(k, n_init=3, random_state=0).fit_predict(vectors)


TOOLS = {
    "ours": ours,
    "ours-without-k": lambda path, _: ours(path, None),
    "ours-mftsc": partial(ours, method="mftsc", miner="fpgrowth"),
    "ours-cgftp": partial(ours, method="cgftp"),
    "mllib-kmeans": partial(theirs, "kmeans"),
    "mllib-bisecting": partial(theirs, "bisecting"),
    "mllib-lda": partial(theirs, "lda"),
    "sklearn-tfidf": partial(in_memory, "tfidf"),
    "sklearn-lsa": partial(in_memory, "lsa"),
    "sib": partial(in_memory, "sib"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    papers = ("ours-mftsc", "ours-cgftp")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=[t for t in TOOLS if t not in papers])
    arguments = parser.parse_args()

    print_header("Corpus", *arguments.tools)
    table = []
    for corpus in corpora(arguments.folder, arguments.names):
        classes, row = read(corpus)[1], []
        for tool_name in arguments.tools:
            start = time.perf_counter()
            clusters = TOOLS[tool_name](corpus, len(set(classes)))
            row.append((*f_and_nmi(classes, clusters), time.perf_counter() - start))
        print_row(corpus.stem, *("{:.2f} / {:.2f} ({:.0f} s)".format(*cell) for cell in row))
        table.append(row)
    print_row("Mean", *("{:.3f} / {:.3f} ({:.1f} s)".format(*cell) for cell in np.mean(table, axis=0)))
