"""What a run's files may say of its rows."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mftsc_spark.commands.assign import assign
from mftsc_spark.commands.cluster import cluster
from mftsc_spark.commands.mine import mine
from mftsc_spark.features.sample import SAMPLE_LETTERS
from mftsc_spark.report import render_report
from mftsc_spark.settings.command_settings import AssignSettings, ClusterSettings, MineSettings
from tests.planted import plant, searchable, written


@pytest.fixture
def saved(tmp_path):
    def saved(name, texts, first_id=0):
        pq.write_table(
            pa.table({"id": range(first_id, first_id + len(texts)), "text": texts}), tmp_path / name
        )
        return [str(tmp_path / name)]

    return saved


@pytest.mark.parametrize("seed", range(6))
def test_no_part_of_a_planted_secret_is_in_a_model_or_its_page(fitted, tickets, tmp_path, seed):
    texts, parts = plant(random.Random(seed), [row["text"] for row in tickets[:120]])
    model = fitted(texts, k=6, clean=bool(seed % 3)).model
    found = searchable(
        f"{json.dumps(model.stored.metadata)} {model.stored.table.to_pylist()} {model._repr_html_()}"
    )
    assert "[secret]" in found
    assert not [part for part in parts if part in found]


def test_runs_write_no_secret_and_quote_only_their_own_rows_by_id(spark, saved, tickets, tmp_path):
    texts, parts = plant(random.Random(6), [row["text"] for row in tickets[:150]])
    # The sample cuts these inside an address.
    texts += [
        f"{text}<!-- {'.' * SAMPLE_LETTERS}"[: SAMPLE_LETTERS - 16] + " --> zorvikylmet@example.com"
        for text in texts[:30]
    ]
    out, inputs = tmp_path / "out", saved("all.parquet", texts + texts[:20])
    fitted = cluster(spark, inputs, ClusterSettings(out=str(out / "fit"), k=4, run_id="a"))
    assigned = assign(
        spark, str(out / "fit"), saved("two.parquet", texts[:2], 900), AssignSettings(out=str(out / "two"))
    )
    mine(spark, inputs, MineSettings(out=str(out / "sets"), min_support=8, language="en"))
    found = written(out)
    assert not [part for part in [*parts, "zorvik"] if part in found]

    rows = {row["id"]: row["cluster_id"] for row in pq.read_table(out / "fit/runs/a/assignments").to_pylist()}
    for topic in fitted.topics:
        for example in topic.examples + topic.borderline:
            assert rows[example.id] == topic.cluster_id
            assert max(tickets[example.id % 150]["text"].split(), key=len) in example.text
    assert {each.id for topic in assigned.topics for each in topic.examples + topic.borderline} == {900, 901}
    assert "Row <bdi>900</bdi>" in render_report(
        [t.as_json() for t in assigned.topics], assigned.record.as_json()
    )


def test_an_erased_name_and_rare_words_leave_a_run_without_quotes(spark, saved, synthetic, tmp_path):
    texts, _ = synthetic.corpus(dict.fromkeys("ab", 60), length=8)
    named = [f"Quenby complaint {word}" for word in synthetic.words("c", 40)]
    given = {"out": str(tmp_path / "out"), "method": "mftsc", "min_support": 1, "quotes": False}
    first = cluster(spark, saved("1.parquet", texts + named), ClusterSettings(k=3, run_id="1", **given))
    assert "Quenby complaint" in [topic.name for topic in first.topics]

    texts[0] += " sunbeamish"
    settings = ClusterSettings(k=2, run_id="2", stop_words=["Quenby"], **given)
    (gone,) = cluster(spark, saved("2.parquet", texts), settings).record.changes.gone
    assert gone.name == f"topic {gone.cluster_id}"
    assert not [word for word in ("quenb", "sunbeam") if word in written(tmp_path / "out/runs/2")]
