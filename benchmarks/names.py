"""How readable and how apt the topics' names are: FOLDER [NAME...] [--no-k] [--show]

The checks on a name are written afresh here, and share only the stop words with the package.
"""

import argparse
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from labelled import corpora, print_header, print_row
from peers import mllib_session
from sentence_transformers import SentenceTransformer

from mftsc_spark.commands.cluster import cluster
from mftsc_spark.settings.command_settings import ClusterSettings
from mftsc_spark.text.languages import stop_words

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
WORD = re.compile(r"[぀-鿿]|[^\W_]+(?:'t)?")
FILLER = {"a", "an", "the", "is", "are", "was", "were", "am", "be", "been", "being", "has", "have", "had"}
PARTICLES = {"up", "out", "off", "down", "through"}


def bare(text: str) -> str:
    words = WORD.findall(text.lower().replace("’", "'"))
    return " ".join(["", *(word for word in words if word not in FILLER), ""])


def is_phrase(name: str, texts: pd.Series) -> bool:
    """One span that at least two of the topic's rows contain, filler aside."""
    return "," not in name and sum(bare(name) in bare(text) for text in texts) >= 2


def dangles(name: str) -> bool:
    return any(part.split()[-1].lower() in stop_words("en") - PARTICLES for part in name.split(", "))


def named_topics(corpus: Path, with_k: bool) -> pd.DataFrame:
    rows = pd.read_parquet(corpus)
    with tempfile.TemporaryDirectory() as out:
        k = rows["label"].nunique() if with_k else None
        cluster(
            mllib_session(), [str(corpus)], ClusterSettings(out=out, run_id="a", text=["text"], id="id", k=k)
        )
        rows = rows.merge(pd.read_parquet(Path(out, "runs/a/assignments")), on="id")
    found = [
        (
            name,
            len(own),
            own["label"].mode()[0].replace("_", " "),
            is_phrase(name, own["text"]),
            dangles(name),
        )
        for name, own in rows.groupby("cluster_name")
    ]
    topics = pd.DataFrame(found, columns=["name", "rows", "label", "is_phrase", "dangles"])
    return topics.sort_values("rows", ascending=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--no-k", action="store_true", help="let the run choose the number of topics")
    parser.add_argument("--show", action="store_true", help="list the names, for reading")
    arguments, encode = parser.parse_args(), SentenceTransformer(ENCODER).encode
    print_header("Corpus", "Topics", "One phrase", "Dangling", "Cosine to the commonest class's name")
    for corpus in corpora(arguments.folder, arguments.names):
        topics = named_topics(corpus, not arguments.no_k)
        cosines = [
            encode(name) @ encode(label) for name, label in zip(topics["name"], topics["label"], strict=True)
        ]
        shares = (f"{topics[column].mean():.0%}" for column in ("is_phrase", "dangles"))
        print_row(corpus.stem, len(topics), *shares, f"{np.average(cosines, weights=topics['rows']):.3f}")
        if arguments.show:
            print("; ".join(topics["name"]))
