import pytest
from pyspark.sql import functions as F

from mftsc_spark.features.sample import SAMPLE_LETTERS
from mftsc_spark.spark import sample_scan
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


@pytest.mark.parametrize(
    "text",
    [
        "IF(id < 200, repeat('outage ', 2000), concat('report ', id))",
        "concat(id, repeat('語', 30000))",
        "IF(id < 190000, 'a', concat('report ', id))",
    ],
    ids=["copies of a long text", "three bytes a letter", "copies of a short text"],
)
def test_the_driver_gets_no_more_bytes_than_the_bound(spark, monkeypatch, text):
    collected, honest = [], sample_scan.collected
    monkeypatch.setattr(
        sample_scan, "collected", lambda frame: collected.append(honest(frame)) or collected[-1]
    )
    rows = 200_000 if "'a'" in text else 600
    frame = spark.range(rows).selectExpr(f"{text} AS {TEXT}", f"false AS {UNREADABLE}")
    sample = draw_sample(frame, rows=1000, size=200_000, max_document_bytes=10**6)
    assert sum(len(each.encode()) for each in sample.documents.texts.to_pylist()) <= 200_000
    assert collected[-1].nbytes <= sample_scan.MOST_FETCHED * 200_000


@pytest.mark.parametrize(("letters", "cut_short"), [(SAMPLE_LETTERS, False), (SAMPLE_LETTERS + 1, True)])
def test_a_text_is_cut_short_by_its_letters(spark, letters, cut_short):
    frame = spark.range(1).selectExpr(f"repeat('語', {letters}) AS {TEXT}", f"false AS {UNREADABLE}")
    assert draw_sample(frame, rows=5, size=10**6, max_document_bytes=10**6).cut_short == cut_short
