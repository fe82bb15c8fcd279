"""Fit and transform with the estimator, in a session set up as the command line's is: INPUT K OUT"""

import sys

from pyspark.sql import SparkSession

from mftsc_spark import TermSetClustering
from mftsc_spark.spark.session import own_settings

path, k, out = sys.argv[1:]
spark = SparkSession.builder.config(map=own_settings({}, [path])).getOrCreate()
if path.endswith(".csv"):
    frame = spark.read.csv(path, header=True, multiLine=True, escape='"')
elif path.endswith("files"):
    frame = spark.read.text(path, wholetext=True).toDF("text")
else:
    frame = spark.read.parquet(path)
TermSetClustering(k=int(k)).fit(frame).transform(frame).drop("text").write.mode("overwrite").parquet(out)
