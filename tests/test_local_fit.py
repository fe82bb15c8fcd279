import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from mftsc_spark import TermSetClustering, TermSetClusteringModel, TopicModel, UserError


@pytest.fixture(scope="module")
def texts(tickets):
    return [row["text"] for row in tickets[:300]]


@pytest.fixture(scope="module")
def model(texts):
    return TopicModel.fit(texts, k=5)


@pytest.mark.parametrize("given", [{}, {"sample_rows": 200}], ids=["all in the sample", "sampled"])
def test_it_gives_the_model_that_spark_does(spark, texts, given):
    texts = [*texts, *texts[:40], None, "", " ", "é printer toner " * 2000]
    frame = spark.createDataFrame(list(enumerate(texts)), "id int, text string")
    on_spark = TermSetClustering(k=5, sampleRows=given.get("sample_rows", 50_000)).fit(frame).topic_model
    here = TopicModel.fit(texts[::-1], k=5, ids=range(len(texts))[::-1], **given)
    assert here.stored.checksum == on_spark.stored.checksum


def test_it_gives_spark_s_model_with_vectors_too(spark, synonyms):
    texts, _ = synonyms.corpus(40)
    vectors = synonyms(texts).astype(np.float32)
    frame = spark.createDataFrame(
        zip(texts, vectors.tolist(), strict=True), "text string, vectors array<float>"
    )
    on_spark = TermSetClustering(k=4, vectors="vectors").fit(frame).topic_model
    assert TopicModel.fit(texts, k=4, vectors=vectors).stored.checksum == on_spark.stored.checksum


@pytest.mark.parametrize(
    "kind",
    [
        lambda texts: pd.Series([*texts[:-1], np.nan], index=range(5, len(texts) + 5)),
        lambda texts: pd.Series(texts, dtype="string"),
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: pa.chunked_array([texts[:9], texts[9:]], pa.large_string()),
        np.array,
    ],
    ids=["object", "string", "category", "arrow", "numpy"],
)
def test_any_column_will_do_and_a_missing_value_is_empty(texts, model, kind):
    column = kind([*texts, None])
    assert TopicModel.fit(column, k=5).stored.checksum == model.stored.checksum
    assert model.assign(column) == model.assign([*texts, ""])
    assert model.assign_table(column).to_pandas().status.tolist()[-2:] == ["assigned", "empty"]


def test_topics_come_as_tables(model):
    topics, subtopics = model.topics_table().to_pandas(), model.subtopics_table().to_pandas()
    assert topics["name"].tolist() == [each["name"] for each in model.clusters]
    assert set(subtopics.cluster_id) == set(topics.cluster_id)
    assert model.assign([]) == []


def test_a_fit_continues_an_earlier_model(texts, model):
    later = TopicModel.fit(texts[20:], k=5, earlier_model=model.rename(2, "Ours"))
    assert {each.cluster_id: each.name for each in later.topics}[2] == "Ours"


def test_a_wrong_type_is_told_the_right_call(spark, model):
    for wrong, cure in [
        ("one text", "in a list"),
        (pd.DataFrame({"text": ["a"]}), r'\(table\["text"\]\)'),
        (pa.table({"text": ["a"]}), r'\(table\["text"\]\)'),
        (spark.range(1), "TermSetClustering"),
        (["a", 7], "item 1 is of type int.*astype"),
    ]:
        for call in (TopicModel.fit, model.assign):
            with pytest.raises(UserError, match=cure):
                call(wrong)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"k": 0}, "k is 0"),
        ({"detial": "fine"}, "Did you mean 'detail'"),
        ({"method": "mftsc"}, "on Spark"),
        ({"ids": [1]}, "an id for each"),
    ],
)
def test_wrong_settings_are_refused(texts, given, message):
    with pytest.raises(UserError, match=message):
        TopicModel.fit(texts, **given)


def test_it_never_imports_spark(texts):
    code = f"import sys, mftsc_spark; mftsc_spark.TopicModel.fit({texts[:60]!r})"
    code += "; print('pyspark' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_a_saved_model_opens_here_and_in_spark(spark, model, tmp_path):
    model.save(tmp_path / "model")
    assert TopicModel.load(tmp_path / "model").clusters == model.clusters
    assert TermSetClusteringModel.load(str(tmp_path / "model")).clusters == model.clusters
    with pytest.raises(UserError, match="not a new local folder"):
        model.save(tmp_path)
