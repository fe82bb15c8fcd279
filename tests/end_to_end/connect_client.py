"""Run by test_connect.py in a process of its own, since a Connect session changes pyspark for the process."""

import csv
import sys
from dataclasses import astuple

import pyspark
import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.sql import SparkSession

from mftsc_spark import TermSetClustering, TermSetClusteringModel, TopicModel, UserError, mine_term_sets

assert not hasattr(pyspark, "RDD")
url, tickets, first_night, folder = sys.argv[1:]
spark = SparkSession.builder.remote(url).getOrCreate()
with open(tickets, newline="", encoding="utf-8") as file:  # noqa: PTH123
    given = [(row["id"], row["text"]) for row in csv.DictReader(file)]
frame, texts = spark.createDataFrame(given, "id string, text string"), [text for _, text in given]


def refuse(*_, **__):
    raise AssertionError("caching is refused here, as on serverless platforms")


for method in ("cache", "persist", "checkpoint", "localCheckpoint"):
    setattr(type(frame), method, refuse)

fitted = Pipeline(stages=[TermSetClustering(k=5, explain=True)]).fit(frame)
model, classic = fitted.stages[0], TopicModel.load(first_night)
assert model.clusters == classic.clusters

fitted.write().overwrite().save(f"{folder}/pipeline")
rows = PipelineModel.load(f"{folder}/pipeline").transform(frame).collect()
assert [tuple(row)[2:] for row in rows] == [
    astuple(each)[:-1] for each in classic.assign(texts, explain=True)
]

for _ in range(2):
    model.write().overwrite().save(f"{folder}/model")
assert TopicModel.load(f"{folder}/model").stored.checksum == model.topic_model.stored.checksum
assert TermSetClusteringModel.load(first_night).clusters == classic.clusters

for method in ("mftsc", "cgftp"):
    with pytest.raises(UserError, match="Spark Connect does not have"):
        TermSetClustering(method=method).fit(frame)
with pytest.raises(UserError, match="Spark Connect does not have"):
    mine_term_sets(frame, "text", min_support=9)
