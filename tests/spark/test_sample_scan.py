import pytest
from pyspark.sql import functions as F

from mftsc_spark.spark.columns import TEXT, UNREADABLE
from mftsc_spark.spark.sample_scan import draw_sample

TEXTS = (
    [f"report number {n}" for n in range(3000)] + ["the outage"] * 500 + ["twice"] * 2 + [None, "", "x" * 99]
)


def documents(spark, partitions):
    frame = spark.createDataFrame([(text,) for text in TEXTS], f"{TEXT} string")
    return frame.withColumn(UNREADABLE, F.lit(False)).repartition(partitions)


@pytest.mark.parametrize("partitions", [1, 7])
@pytest.mark.parametrize(("rows", "size"), [(100, 10**6), (5000, 1500), (5000, 10**6)])
def test_the_sample_equals_ranking_every_text(spark, partitions, rows, size):
    frame = documents(spark, partitions)
    hashes = {
        text: hashed
        for text, hashed in frame.select(TEXT, F.xxhash64(TEXT)).collect()
        if text and len(text) < 50
    }
    copies = {text: {"the outage": 500, "twice": 2}.get(text, 1) for text in hashes}
    expected, used = [], 0
    for text in sorted(hashes, key=lambda text: hashes[text] % 2**53 / copies[text])[:rows]:
        if (used := used + len(text)) <= size:
            expected.append(text)
    expected.sort(key=hashes.get)

    sample = draw_sample(frame, rows=rows, size=size, max_document_bytes=50)
    assert sample.documents.texts.to_pylist() == expected
    assert sample.documents.weights.tolist() == [copies[text] for text in expected]
    assert "the outage" in expected
    assert sample.rows.sum() == pytest.approx(3502, rel=0.25 if sample.rate < 1 else 0)
