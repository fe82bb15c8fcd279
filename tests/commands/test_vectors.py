import operator

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from chispa import assert_df_equality
from pyspark.ml.functions import array_to_vector
from pyspark.sql import functions as F

from mftsc_spark import TermSetClustering, TermSetClusteringModel, UserError
from mftsc_spark.commands.assign import assign
from mftsc_spark.commands.cluster import cluster
from mftsc_spark.commands.update import update
from mftsc_spark.settings.command_settings import AssignSettings, ClusterSettings, UpdateSettings

BAD = [None, [1.0], [float("nan")] * 24]


@pytest.fixture
def write(tmp_path, synonyms):
    def write(name, texts, column="embedding", width=None):
        vectors = [*synonyms(texts)[:, :width].tolist(), *BAD]
        table = {"id": range(len(vectors)), "text": texts + texts[: len(BAD)], column: vectors}
        pq.write_table(pa.table(table), path := tmp_path / f"{name}.parquet")
        return [str(path)]

    return write


def column_of(run, name):
    return pq.read_table(run / "assignments").sort_by("id")[name].to_pylist()


def test_later_runs_in_a_folder_go_on_with_its_vectors(spark, write, synonyms, tmp_path, nmi):
    (texts, subjects), out = synonyms.corpus(), tmp_path / "out"
    given, first = {"out": str(out), "text": ["text"], "id": "id"}, write("first", texts)
    record = cluster(spark, first, ClusterSettings(**given, run_id="1", k=4, vectors="Embedding")).record
    ids = column_of(out / "runs/1", "cluster_id")
    assert nmi(subjects, ids[: -len(BAD)]) > 0.95
    assert column_of(out / "runs/1", "status")[-len(BAD) :] == ["unreadable"] * len(BAD)
    assert (record.fit.embeddings.dimensions, record.rows) == (24, len(ids))
    assert "embedding" not in pq.read_table(out / "runs/1/assignments").column_names

    night = synonyms.corpus(20, seed=3)[0] + synonyms.corpus(15, subjects="e")[0]
    record = update(spark, write("night", night), UpdateSettings(out=str(out), run_id="2")).record
    assert record.counts_by_status["unreadable"] == len(BAD)
    assert {alert.kind for alert in record.alerts} == {"emerging"}

    others = AssignSettings(**given | {"out": str(tmp_path / "assigned")}, run_id="1")
    with pytest.raises(UserError, match=r"Embedding: there is no such column.*need each row's vector"):
        assign(spark, str(out), write("renamed", texts, "v"), others)
    with pytest.raises(UserError, match="have 10 numbers, and the model's had 24"):
        assign(spark, str(out), write("short", texts, width=10), others)
    assign(spark, str(out), write("renamed", texts, "v"), others.model_copy(update={"vectors": "v"}))
    assigned = column_of(tmp_path / "assigned/runs/1", "cluster_id")
    assert sum(map(operator.eq, ids, assigned)) > 0.97 * len(ids)


def test_the_estimator_takes_arrays_mllib_vectors_or_a_function(spark, write, synonyms, tmp_path, nmi):
    texts, subjects = synonyms.corpus()
    arrays = spark.read.parquet(*write("rows", texts))
    mllib = arrays.withColumn("embedding", F.when(F.isnotnull("embedding"), array_to_vector("embedding")))
    mllib.write.parquet(stored := str(tmp_path / "mllib"))
    mllib = spark.read.parquet(stored)
    estimator = TermSetClustering(k=4, vectors="embedding")
    model = estimator.fit(arrays)
    estimator.fit(mllib.repartition(3)).save(str(tmp_path / "model"))
    other = TermSetClusteringModel.load(str(tmp_path / "model"))
    assert_df_equality(model.transform(arrays).drop("embedding"), other.transform(mllib).drop("embedding"))
    run = cluster(spark, [stored], ClusterSettings(out=str(tmp_path / "out"), k=4, vectors="embedding"))
    assert [topic.name for topic in run.topics] == [topic["name"] for topic in model.clusters]
    with pytest.raises(UserError, match="no such column"):
        model.transform(arrays.drop("embedding"))
    with pytest.raises(UserError, match="holds bigint"):
        estimator.setVectors("id").fit(arrays)

    taught = TermSetClustering(k=4, encoder=synonyms).fit(arrays.select("text"))
    assert nmi(subjects, [row.cluster_id for row in taught.assign(texts)]) > 0.95
