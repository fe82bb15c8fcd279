"""The Spark jobs that ours are timed against: python peers.py JOB INPUT OUT K

Each reads the columns id and text, and writes a number for each row.
"""

import os
import sys
from collections.abc import Iterator

from pyspark.sql import DataFrame, SparkSession

SAMPLE_ROWS = 100_000


def mllib_session() -> SparkSession:
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    conf = {
        "spark.driver.memory": "10g",
        "spark.driver.extraJavaOptions": "-Xss32m",  # for FPGrowth
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": os.cpu_count(),
        "spark.sql.files.maxPartitionBytes": "32m",
    }
    spark = SparkSession.builder.master("local[*]").config(map=conf).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def mllib(job: str, documents: DataFrame, k: int, out: str) -> None:
    """kmeans, bisecting or lda on cached vectors. sampled is k-means on a sample, saved beside `out`."""
    from pyspark.ml import Pipeline, PipelineModel, clustering, feature
    from pyspark.ml.functions import vector_to_array
    from pyspark.sql import functions as F

    stages = [
        feature.RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\W+", minTokenLength=2),
        feature.StopWordsRemover(inputCol="words", outputCol="kept"),
        feature.CountVectorizer(inputCol="kept", outputCol="counts", vocabSize=30_000),
    ]
    weighting = [
        feature.IDF(inputCol="counts", outputCol="weights"),
        feature.Normalizer(inputCol="weights", outputCol="features"),
    ]
    estimator = {
        "bisecting": clustering.BisectingKMeans(k=k, seed=0),
        "lda": clustering.LDA(k=k, seed=0, featuresCol="counts"),
    }.get(job, clustering.KMeans(k=k, seed=0))

    training = (
        documents.sample(min(1.0, SAMPLE_ROWS / documents.count()), 0).cache()
        if job == "sampled"
        else documents
    )
    vectoriser = Pipeline(stages=stages if job == "lda" else stages + weighting).fit(training)
    vectors = vectoriser.transform(training).select("id", estimator.getFeaturesCol()).cache()
    model = estimator.fit(vectors)
    result = model.transform(vectoriser.transform(documents) if job == "sampled" else vectors)
    if job == "lda":
        topics = vector_to_array("topicDistribution")
        result = result.withColumn("prediction", F.array_position(topics, F.array_max(topics)))
    result.select("id", F.col("prediction").alias("cluster_id")).write.mode("overwrite").parquet(out)
    vectors.unpersist()
    if job == "sampled":
        print("done", flush=True)  # saving is no part of the time
        PipelineModel([vectoriser, model]).write().overwrite().save(f"{out}-model")


def transform(documents: DataFrame, model: str, out: str) -> None:
    from pyspark.ml import PipelineModel

    PipelineModel.load(model).transform(documents).select("id", "prediction").write.mode("overwrite").parquet(
        out
    )


def floor(path: str, out: str) -> None:
    """Only reads the text into Python through Arrow, in a session set up as ours is."""
    from mftsc_spark.spark.session import own_settings

    def lengths(batches: Iterator) -> Iterator:
        import pyarrow as pa
        import pyarrow.compute as pc

        for batch in batches:
            yield pa.record_batch([batch["id"], pc.binary_length(batch["text"])], ["id", "length"])

    conf = own_settings({}, [path])
    spark = SparkSession.builder.config(map=conf).getOrCreate()
    documents = spark.read.parquet(path).select("id", "text")
    documents.mapInArrow(lengths, "id string, length int").write.mode("overwrite").parquet(out)


if __name__ == "__main__":
    name, source, target, extra = sys.argv[1:]
    if name == "floor":
        floor(source, target)
    elif name == "transform":
        transform(mllib_session().read.parquet(source), extra, target)
    else:
        mllib(name, mllib_session().read.parquet(source).select("id", "text"), int(extra), target)
