import csv
import os
import random
import sys
from pathlib import Path

import numpy as np
import pytest

os.environ["PYSPARK_PYTHON"] = sys.executable
os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    session = (
        SparkSession.builder.master("local[2]")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.shuffle.partitions", "3")
        .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
        .config("spark.driver.memory", "2g")
        .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        .getOrCreate()
    )
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


class Synthetic:
    """Seeded corpora of made-up words: each topic has its own, and all share some."""

    @staticmethod
    def words(name, count):
        rng = random.Random(name)
        return [
            "".join(rng.choice("bdfgklmnprtvz") + rng.choice("aou") for _ in range(4)) + "x"
            for _ in range(count)
        ]

    @classmethod
    def corpus(cls, sizes, seed=0, length=24, own=0.5):
        """Texts and their topics, shuffled, from {topic: documents}."""
        rng, common, rows = random.Random(seed), cls.words("common", 400), []
        for topic, size in sizes.items():
            vocabulary = cls.words(topic, 80)
            for _ in range(size):
                pools = [vocabulary if rng.random() < own else common for _ in range(length)]
                rows.append((" ".join(pool[int(len(pool) * rng.random() ** 2)] for pool in pools), topic))
        rng.shuffle(rows)
        return [text for text, _ in rows], [topic for _, topic in rows]


class Synonyms:
    """Subjects that are each written in two dialects with no word in common, and an encoder for both."""

    SUBJECTS, DIMENSIONS = "abcdef", 24

    def __init__(self):
        rng, self.meanings = np.random.default_rng(0), {}
        for subject in self.SUBJECTS:
            centre = rng.normal(size=self.DIMENSIONS)
            for word in (*Synthetic.words(f"{subject}1", 80), *Synthetic.words(f"{subject}2", 80)):
                self.meanings[word] = centre + rng.normal(size=self.DIMENSIONS)

    def corpus(self, rows=60, seed=0, subjects="abcd"):
        """Texts and their subjects, with so many rows in each dialect."""
        sizes = {subject + dialect: rows for subject in subjects for dialect in "12"}
        texts, dialects = Synthetic.corpus(sizes, seed, length=8, own=0.8)
        return texts, [each[0] for each in dialects]

    def __call__(self, texts):
        filler = np.full(self.DIMENSIONS, 0.1)
        return np.array(
            [sum((self.meanings.get(word, filler) for word in text.split()), filler) for text in texts]
        )


@pytest.fixture(scope="session")
def synonyms():
    return Synonyms()


@pytest.fixture(scope="session")
def synthetic():
    return Synthetic


@pytest.fixture(scope="session")
def tickets():
    with (Path(__file__).parents[1] / "examples/tickets.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="session")
def fitted():
    """Fit on a list of texts, with no JVM."""
    from benchmarks.labelled import everything
    from mftsc_spark.ancestry import Ancestry
    from mftsc_spark.fit import fit
    from mftsc_spark.meaning import Meaning
    from mftsc_spark.methods.cohesive import Cohesive
    from mftsc_spark.settings.fit_settings import FitSettings

    def fitted(texts, earlier=None, *, encoder=None, vectors=None, **given):
        settings = FitSettings(**given)
        meaning = Meaning.of(encoder, None if vectors is None else "v", settings, earlier and earlier.record)
        return fit(
            everything(texts, vectors), Cohesive(settings), settings, Ancestry.of(earlier), meaning=meaning
        )

    return fitted


@pytest.fixture(scope="session")
def ids_of():
    return lambda model, texts: [row.cluster_id for row in model.assign(texts)]


@pytest.fixture(scope="session")
def nmi():
    from mftsc_spark.clustering.evaluation import contingency, scores

    return lambda classes, clusters: scores(contingency(classes, clusters)).nmi
