import csv
import json
import subprocess
import sys
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
from chispa import assert_df_equality
from pydantic.alias_generators import to_camel
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import SQLTransformer
from pyspark.ml.functions import array_to_vector
from pyspark.sql import functions as F

from mftsc_spark import TermSetClustering, TermSetClusteringModel, TopicModel, UserError
from mftsc_spark.settings.fit_settings import FitSettings

TICKETS = Path(__file__).parents[3] / "examples/tickets.csv"
RESULTS = ["cluster_id", "subtopic_id", "score", "status"]


@pytest.fixture(scope="module")
def texts():
    with TICKETS.open(newline="", encoding="utf-8") as file:
        return [row["text"] for row in csv.DictReader(file)][:300]


@pytest.fixture(scope="module")
def frame(spark, texts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts")
    (folder / "texts.json").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    return spark.read.schema("text string").json(str(folder))


@pytest.fixture(scope="module")
def model(frame):
    return TermSetClustering(k=4).fit(frame)


def results(frame, prefix=""):
    return [tuple(row) for row in frame.select(*(prefix + name for name in RESULTS)).collect()]


def expected(model, texts):
    return [astuple(each)[:4] for each in model.assign(texts)]


def test_top_and_abstain_are_params_of_the_model(spark, frame, texts):
    model = TermSetClustering(top=2, abstain=False, detail="fine").fit(frame)
    given = [f"{texts[0]} {texts[1]}", "zebra lion giraffe antelope printer", None]
    rows = model.transform(spark.createDataFrame([(text,) for text in given], "text string")).collect()
    found = [(row.status, row.asDict(recursive=True)["topics"]) for row in rows]
    assert found == [(each.status, each.topics) for each in model.assign(given)]
    assert [(status, len(topics or [])) for status, topics in found] == [
        ("assigned", 2),
        ("assigned", 1),
        ("empty", 0),
    ]
    assert model.setAbstain(True).assign(given)[1].status == "no_topic"


def test_every_fit_setting_is_a_param_with_its_default_and_help():
    stage = TermSetClustering()
    for name, field in FitSettings.model_fields.items():
        assert stage.getParam(to_camel(name)).doc == field.description
    assert stage._settings(FitSettings) == FitSettings()

    stage.setMinSupport(np.int64(7)).setStopWords("hello")
    other = stage.copy({stage.k: 3})
    assert (stage.getK(), other.getK(), other.getMinSupport(), other.getStopWords()) == (
        None,
        3,
        7,
        ["hello"],
    )
    assert other._settings(FitSettings) == FitSettings(k=3, min_support=7, stop_words=("hello",))


def test_mistakes_are_named(frame):
    with pytest.raises(UserError, match=r"no Param min_support.*minSupport"):
        TermSetClustering(min_support=3)
    with pytest.raises(UserError, match="sampleRows is 0"):
        TermSetClustering(sampleRows=0)
    with pytest.raises(UserError, match="splitRule is 'gain': the method cohesive does not use it"):
        TermSetClustering(splitRule="gain")
    with pytest.raises(UserError, match=r"inputCol body: there is no such column.*'text'"):
        TermSetClustering(inputCol="body").fit(frame)
    with pytest.raises(TypeError, match="earlierModel"):
        TermSetClustering(earlierModel="a/path")


@pytest.mark.parametrize("method", ["cohesive", "mftsc", "cgftp"])
def test_each_method_fits_and_leaves_the_session_as_it_was(spark, frame, texts, method):
    def state():
        cached = spark.sparkContext._jsc.getPersistentRDDs().keySet()
        return dict(spark.sql("SET").collect()), sorted(cached), frame.storageLevel.useMemory

    frame.cache().count()
    before = state()
    model = TermSetClustering(k=4, method=method).fit(frame)
    assert results(model.transform(frame)) == expected(model, texts)
    assert (len(model.clusters), model.topic_model.record.method) == (4, method)
    assert state() == before
    frame.unpersist()


@pytest.mark.parametrize("ansi", ["true", "false"])
def test_every_row_gets_a_status(spark, model, texts, ansi):
    rows = [texts[0].encode(), None, b" ", b"qqq zzz", b"caf\xe9"]
    before = spark.conf.get("spark.sql.ansi.enabled")
    spark.conf.set("spark.sql.ansi.enabled", ansi)
    try:
        values = [F.lit(row).cast("string") for row in rows] + [F.repeat(F.lit("a "), 5_000_001)]
        frame = spark.range(0, 1, 1, 1).select(F.explode(F.array(*values)).alias("text"))
        found = model.transform(frame, {model.explain: True}).drop("text").collect()
    finally:
        spark.conf.set("spark.sql.ansi.enabled", before)
    statuses = ["assigned", "empty", "empty", "no_known_terms", "unreadable", "too_large"]
    assert [row.status for row in found] == statuses
    assert tuple(found[0]) == astuple(model.assign(texts[:1], explain=True)[0])[:-1]
    assert {(row.cluster_id, row.score, row.matched_terms) for row in found[1:]} == {(None, None, None)}


def test_columns_of_any_type_pass_through(frame, model):
    wide = frame.limit(5).select(
        F.struct("text").alias("ticket"),
        array_to_vector(F.array(F.lit(1.0))).alias("features", metadata={"ml_attr": {"num_attrs": 1}}),
        F.expr("map(1, array(named_struct('a', timestamp'1500-01-01 00:00:00')))").alias("a.b `c`"),
        F.lit(None).alias("nothing"),
        F.expr("interval 1 day").alias("interval"),
    )
    out = model.copy().setInputCol("ticket.text").transform(wide)
    assert out.columns == [*wide.columns, *RESULTS, "cluster_name"]
    assert out.schema.fields[:5] == wide.schema.fields
    assert out.drop(*RESULTS, "cluster_name").collect() == wide.collect()


def test_an_input_column_named_like_an_output_is_kept(frame, model, texts):
    tickets = frame.withColumn("Status", F.lit("open"))
    with pytest.raises(UserError, match=r"'Status'.*outputPrefix"):
        model.transform(tickets)
    out = model.copy().setOutputPrefix("topic_").transform(tickets)
    assert out.first().Status == "open"
    assert results(out, "topic_") == expected(model, texts)


def test_a_stream_is_transformed_and_cannot_be_fitted(spark, frame, model, tmp_path):
    stream = spark.readStream.schema(frame.schema).json(frame.inputFiles()[0].rpartition("/")[0])
    with pytest.raises(UserError, match="batch DataFrame"):
        TermSetClustering().fit(stream)
    sink = model.transform(stream).writeStream.option("checkpointLocation", str(tmp_path / "checkpoint"))
    sink.trigger(availableNow=True).start(str(tmp_path / "out")).awaitTermination()
    assert_df_equality(
        spark.read.parquet(str(tmp_path / "out")), model.transform(frame), ignore_nullable=True
    )


def test_pipelines_save_and_load_with_their_earlier_model(frame, model, texts, tmp_path):
    first = model.clusters[0]["cluster_id"]
    earlier = model.topic_model.rename(first, "Größe")
    stage = TermSetClustering(
        k=4, inputCol="body", outputPrefix="t_", stopWords={"b", "a"}, earlierModel=earlier
    )
    rename = SQLTransformer(statement="SELECT text AS body FROM __THIS__")
    Pipeline(stages=[rename, stage]).save(str(tmp_path / "pipeline"))
    pipeline = Pipeline.load(str(tmp_path / "pipeline"))
    assert (pipeline.getStages()[1].uid, pipeline.getStages()[1].getStopWords()) == (stage.uid, ["a", "b"])

    fitted = pipeline.fit(frame)
    fitted.save(str(tmp_path / "fitted"))
    loaded = PipelineModel.load(str(tmp_path / "fitted"))
    assert results(loaded.transform(frame), "t_") == expected(fitted.stages[1], texts)
    assert {each["cluster_id"]: each["name"] for each in loaded.stages[1].clusters}[first] == "Größe"


def test_overwriting_replaces_a_stage_and_nothing_else(model, tmp_path):
    path = tmp_path / "model [1]"
    TermSetClustering().save(str(path))
    (path / "notes").write_text("mine")
    with pytest.raises(UserError, match="already exists"):
        model.save(str(path))
    model.write().overwrite().save(str(path))
    assert (
        TermSetClusteringModel.load(str(path)).topic_model.stored.checksum
        == model.topic_model.stored.checksum
    )
    assert (path / "notes").read_text() == "mine"
    with pytest.raises(UserError, match=r"holds a .*TermSetClusteringModel"):
        TermSetClustering.load(str(path))

    (tmp_path / "data").mkdir()
    (tmp_path / "data/notes").write_text("mine")
    with pytest.raises(UserError, match="not a whole saved stage"):
        model.write().overwrite().save(str(tmp_path))
    assert (tmp_path / "data/notes").read_text() == "mine"
    with pytest.raises(UserError, match="holds no model"):
        TermSetClusteringModel.load(str(tmp_path))


def test_a_saved_stage_assigns_without_spark(model, texts, tmp_path):
    model.save(str(tmp_path / "model"))
    script = (
        "import sys; from mftsc_spark import TopicModel;"
        "print(TopicModel.load(sys.argv[1]).assign(sys.argv[2:]), 'pyspark' in sys.modules)"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "model", *texts[:3]], text=True
    )
    assert printed == f"{model.assign(texts[:3])} False\n"


def test_a_run_loads_as_a_stage(spark, model, frame, tmp_path):
    from mftsc_spark.commands.cluster import cluster
    from mftsc_spark.settings.command_settings import ClusterSettings

    cluster(spark, frame.inputFiles(), ClusterSettings(out=str(tmp_path), run_id="1", k=4))
    for path in (tmp_path, tmp_path / "runs/1", tmp_path / "runs/1/model"):
        loaded = TermSetClusteringModel.load(str(path))
        assert loaded.topic_model.stored.checksum == TopicModel.load(path).stored.checksum
    written = spark.read.parquet(str(tmp_path / "runs/1/assignments"))
    assert sorted(results(written), key=str) == sorted(results(loaded.transform(frame)), key=str)
    assert loaded.clusters == model.clusters


def test_a_model_shows_its_report_in_a_notebook(model):
    assert model.clusters[0]["terms"][0] in model._repr_html_()


def test_a_namer_and_an_id_column_are_params_and_a_namer_is_saved_by_its_path(frame, tmp_path):
    keyed = frame.select("text", F.length("text").alias("letters"))
    model = TermSetClustering(k=3, namer=lambda terms, examples: terms[0].upper(), idCol="letters").fit(keyed)
    assert all(each["name"] == each["terms"][0].upper() for each in model.clusters)
    assert all(each["id"] > 20 for cluster in model.clusters for each in cluster["examples"])

    with pytest.raises(UserError, match="cannot be saved"):
        TermSetClustering(namer=lambda terms, examples: None).save(str(tmp_path / "a"))
    TermSetClustering(namer=json.dumps).save(str(tmp_path / "a"))
    assert TermSetClustering.load(str(tmp_path / "a")).getNamer() == "json:dumps"
