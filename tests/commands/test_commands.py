import json
import os
import random
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from chispa import assert_df_equality
from pyspark.sql import functions as F

from mftsc_spark import PlatformError, TopicModel, UserError
from mftsc_spark.commands import watching
from mftsc_spark.commands.assign import assign
from mftsc_spark.commands.cluster import cluster
from mftsc_spark.commands.edit import edit
from mftsc_spark.commands.evaluate import evaluate
from mftsc_spark.report.terminal import print_encodings, print_run
from mftsc_spark.settings.command_settings import AssignSettings, ClusterSettings
from mftsc_spark.spark.assignment import write_assignments
from mftsc_spark.spark.inputs.document_frame import document_frame
from mftsc_spark.spark.inputs.source import FrameSource, configured
from mftsc_spark.spark.runs.local_path import LocalPath


@pytest.fixture
def write(tmp_path):
    def write(texts, files=1, **columns):
        folder = tmp_path / f"input{len(list(tmp_path.iterdir()))}"
        folder.mkdir()
        encoded = [text.encode() if isinstance(text, str) else text for text in texts]
        table = pa.table({"text": pa.array(encoded, pa.binary()).view(pa.string()), **columns})
        for file in range(files):
            pq.write_table(
                table.take(pa.array(range(file, len(texts), files), pa.int64())), folder / f"{file}.parquet"
            )
        return [str(folder)]

    return write


@pytest.fixture
def run(spark, tmp_path):
    return lambda inputs, out="out", **given: cluster(
        spark, inputs, ClusterSettings(out=str(tmp_path / out), **given)
    )


def rename(out, key, name):
    edit(LocalPath(Path(out)), lambda model: model.rename(key, name))


def ids(outcome):
    return [each.cluster_id for each in outcome.topics]


@pytest.mark.parametrize("files", [1, 7])
def test_every_row_comes_out_as_the_loaded_model_assigns_it(spark, run, write, tickets, tmp_path, files):
    texts = [row["text"] for row in tickets[:300]] + [None, " ", "of the", "toner " * 300]
    inputs = write(texts, files, id=[f"{n:03}" for n in range(304)])
    outcome = run(inputs, k=4, explain=True, top=2, run_id="a", sample_rows=400, max_document_bytes=1000)
    rows = TopicModel.load(tmp_path / "out").assign(texts, explain=True, top=2)
    written = spark.read.parquet(str(tmp_path / "out/runs/a/assignments"))
    expected = spark.createDataFrame(
        [("a", f"{n:03}", *vars(row).values()) for n, row in enumerate(rows)], written.schema
    )
    assert written.columns == ["run_id", "id", *vars(rows[0])]
    assert_df_equality(written, expected, ignore_row_order=True)
    statuses = {"assigned": 300, "empty": 2, "no_known_terms": 1, "too_large": 1, "unreadable": 0}
    statuses |= {"no_topic": 0, "ignored": 0}
    assert outcome.record.counts_by_status == statuses
    subtopics = {s.subtopic_id: s.size for c in outcome.topics for s in c.subtopics}
    assert subtopics == Counter(row.subtopic_id for row in rows[:300])
    assert pq.read_table(tmp_path / "out/runs/a/subtopics").to_pylist() == [
        {"run_id": "a", "cluster_id": topic.cluster_id, **dict(subtopic)}
        for topic in outcome.topics
        for subtopic in topic.subtopics
    ]
    assert {(row.cluster_id, row.cluster_name) for row in rows[:300]} == {
        (t.cluster_id, t.name) for t in outcome.topics
    }


def test_a_column_called_topics_keeps_its_name_unless_top_needs_it(run, write, tickets, tmp_path):
    inputs = write([row["text"] for row in tickets[:50]], topics=["ours"] * 50)
    for top, column in ((None, "topics"), (2, "input_topics")):
        run(inputs, k=2, top=top, run_id=f"{top or 1}")
        assert set(pq.read_table(tmp_path / f"out/runs/{top or 1}/assignments")[column].to_pylist()) == {
            "ours"
        }


def test_a_run_says_what_the_other_details_would_give_and_a_folder_keeps_its_own(
    spark, run, write, tickets, tmp_path, capsys
):
    inputs = write([row["text"] for row in tickets])

    def closing_lines(outcome):
        print_run(outcome.topics, outcome.record)
        return capsys.readouterr().out

    normal = run(inputs, run_id="1")
    rename(tmp_path / "out", 0, "Zugang")
    broad, fine = run(inputs, "other", detail="broad"), run(inputs, run_id="2", detail="fine")
    assert len(broad.topics) < len(normal.topics) < len(fine.topics)
    said = f"--detail broad would give {len(broad.topics)} topics, "
    said += f"and --detail fine would give {len(fine.topics)} topics."
    assert said in closing_lines(normal)
    assert f"--detail normal would give {len(normal.topics)} topics." in closing_lines(fine)
    assert fine.record.changes is None
    assert TopicModel.load(tmp_path / "out").tree.names[0].text == "Zugang"
    assert ids(run(inputs, run_id="3")) == ids(fine)


def test_a_run_ends_by_naming_a_code_page_and_does_not_read_its_output(spark, tickets, tmp_path, capsys):
    lines = ["Die Größe des Druckers ändert sich", *(row["text"] for row in tickets[:99])]
    (tmp_path / "a.txt").write_bytes("\n".join(lines).encode("cp1252"))
    settings = ClusterSettings(out=str(tmp_path / "out"), format="lines", k=2)
    for _ in range(2):
        outcome = cluster(spark, [str(tmp_path)], settings)
    print_encodings(outcome.words)
    assert outcome.record.rows == 100
    assert (
        capsys.readouterr().out
        == 'Read as cp1252, which gives "Größe". If that is misspelt, pass --encoding.\n'
    )


def test_input_that_cannot_be_split_is_read_once_and_assigned_alike(
    spark, run, tickets, tmp_path, monkeypatch
):
    reads = spark.sparkContext.accumulator(0)
    counted = F.udf(lambda text: reads.add(1) or text).asNondeterministic()
    rows = [(n, row["text"]) for n, row in enumerate(tickets[:100])]
    frame = spark.createDataFrame(rows, "id int, text string").coalesce(1).withColumn("text", counted("text"))
    documents = document_frame(FrameSource(frame), ClusterSettings(out="-", id="id"))
    documents = replace(documents, table=replace(documents.table, spread_to=2, worth_caching=True))
    monkeypatch.setattr("mftsc_spark.commands.cluster.read_documents", lambda *_, **__: documents)
    try:
        run(["anything"], k=3, run_id="a")
    finally:
        spark.catalog.clearCache()
    assert reads.value == len(rows)
    parts = list((tmp_path / "out/runs/a/assignments").glob("part-*"))
    assert len(parts) == 2
    expected = TopicModel.load(tmp_path / "out").assign([text for _, text in rows])
    assert pq.read_table(parts).sort_by("id")["cluster_id"].to_pylist() == [
        row.cluster_id for row in expected
    ]


def test_without_an_id_every_column_comes_through_intact(run, write, tmp_path):
    texts = [b"toner low", b"router down", b"bad \xff byte"]
    nested = [{"a": [1]}, None, {"a": []}]
    run(write(texts, status=["open"] * 3, **{"a.b": nested}), run_id="a", text=["text"])
    table = pq.read_table(tmp_path / "out/runs/a/assignments")
    rows = zip(
        table["text"].cast(pa.binary()).to_pylist(),
        table["a.b"].to_pylist(),
        table["status"].to_pylist(),
        strict=True,
    )
    assert {text: rest for text, *rest in rows} == {
        texts[0]: [nested[0], "assigned"],
        texts[1]: [None, "assigned"],
        texts[2]: [nested[2], "unreadable"],
    }
    assert table["input_status"].to_pylist() == ["open"] * 3


@pytest.mark.processes
def test_order_files_hash_seed_and_labels_change_nothing(run, write, synthetic, tmp_path):
    texts, topics = synthetic.corpus(dict.fromkeys("abc", 400), own=0.15)
    texts, topics = texts + texts[:1] * 200, topics + topics[:1] * 200
    run(write(texts, label=topics), "one", sample_rows=500, label="label", run_id="a")
    random.Random(0).shuffle(texts)
    command = [sys.executable, "-m", "mftsc_spark", "cluster", *write(texts, 7), "--sample-rows", "500"]
    subprocess.run(
        [*command, "--out", tmp_path / "two"], env=os.environ | {"PYTHONHASHSEED": "7"}, check=True
    )
    one, two = (TopicModel.load(tmp_path / name) for name in ("one", "two"))
    assert one.record.sampled
    assert one.stored.files() == two.stored.files()
    first, second = (
        pq.read_table(next(tmp_path.glob(f"{name}/runs/*/assignments"))) for name in ("one", "two")
    )
    columns = ["text", "cluster_id", "subtopic_id", "score"]
    assert first.select(columns).sort_by("text") == second.select(columns).sort_by("text")


@pytest.mark.parametrize(
    ("texts", "given", "message"),
    [
        ([], {}, "no rows"),
        ([None, ""], {"text": ["text"]}, "No row has any text"),
        (["the", "of 42"], {}, "usable word"),
        (["toner", "Toner!", "router"], {"k": 3}, "only 2 distinct documents"),
        (["toner"], {"text": ["body"]}, "body"),
        (["toner", "router", "", None], {"min_rows": 3}, "2 rows with text, fewer than --min-rows 3"),
    ],
)
def test_bad_input_publishes_nothing(run, write, tmp_path, texts, given, message):
    with pytest.raises(UserError, match=message):
        run(write(texts), **given)
    assert not (tmp_path / "out/latest.json").exists()


def test_a_stray_run_id_is_refused_before_the_input_is_opened(run, write, tmp_path):
    run(write(["toner jam", "toner low", "router down", "router slow"]), run_id="2027-01-01")
    with pytest.raises(UserError, match="does not sort"):
        run(str(tmp_path / "missing.csv"), run_id="test")


@pytest.mark.parametrize("method", ["mftsc", "cgftp"])
@pytest.mark.parametrize(("texts", "k"), [(["toner"] * 3, None), (["toner low", "router down", "the"], 2)])
def test_the_papers_methods_take_tiny_corpora(run, write, method, texts, k):
    outcome = run(write(texts), method=method, k=k, refine=bool(k))
    assert [each.size for each in outcome.topics] == ([1, 1] if k else [3])


def test_nights_renames_retries_and_backfills(spark, run, write, synthetic, tmp_path):
    def night(run_id, topics, **given):
        return run(
            write(synthetic.corpus(dict.fromkeys(topics, 100))[0]), k=len(topics), run_id=run_id, **given
        )

    out = str(tmp_path / "out")
    first = night("1", "abc").record.lineage
    rename(out, 1, "  Billing ")
    with pytest.raises(UserError, match="no topic 99"):
        rename(out, 99, "Other")
    third = night("3", "abcd")
    assert third.topics[1].name == "Billing"
    assert [topic.cluster_id for topic in third.record.changes.new] == [first.next_cluster_id]
    backfill = night("2", "abce")
    assert ids(backfill) == [0, 1, 2, third.record.lineage.next_cluster_id]
    assert night("3", "abcd").topics == third.topics
    assert ids(night("4", "abcdf")) == [*ids(third), backfill.record.lineage.next_cluster_id]
    assert ids(night("5", "xy", fresh=True)) == [0, 1]
    assert "Billing" not in [each.name for each in night("6", "xy").topics]


def test_assign_reports_what_fits_no_topic_and_evaluate_scores_it(spark, run, write, synthetic, tmp_path):
    run(write(synthetic.corpus(dict.fromkeys("ab", 300))[0]), k=2)
    rename(tmp_path / "out", 0, "Billing")
    texts, topics = synthetic.corpus({"a": 100, "b": 100, "new": 200}, seed=1)
    settings = AssignSettings(out=str(tmp_path / "assigned"), keep=["topic"], quotes=False)
    outcome = assign(spark, str(tmp_path / "out"), write(texts, topic=topics, id=list(range(400))), settings)
    assert 0.45 < outcome.record.separation.poor_fit_share < 0.55
    assert (outcome.topics[0].name, outcome.topics[0].examples) == ("Billing", [])
    assert 150 < outcome.record.counts_by_status["no_topic"] <= 202
    placing = settings.model_copy(update={"abstain": False})
    outcome = assign(spark, str(tmp_path / "out"), write(texts, topic=topics, id=list(range(400))), placing)
    assert outcome.record.counts_by_status["assigned"] == 400
    assert 0.45 < outcome.record.separation.poor_fit_share < 0.55
    assert evaluate(spark, settings.out, "topic").purity == pytest.approx(0.55, abs=0.1)
    with pytest.raises(UserError, match="--keep"):
        evaluate(spark, settings.out, "missing")


def test_counts_follow_the_assignments_when_the_input_changes_between_scans(spark, run, tickets, tmp_path):
    from pyspark.sql import functions as F

    coin = F.udf(lambda: os.urandom(1)[0] < 128, "boolean").asNondeterministic()
    spark.createDataFrame(tickets).where(coin()).createOrReplaceTempView("shifting")
    run(["shifting"], k=3, run_id="a")
    written = pq.read_table(tmp_path / "out/runs/a/assignments")["cluster_id"].to_pylist()
    clusters = json.loads((tmp_path / "out/runs/a/clusters.json").read_text())
    assert {each["cluster_id"]: each["size"] for each in clusters} == Counter(
        filter(lambda c: c is not None, written)
    )


def test_rows_that_do_not_reach_the_output_stop_the_run(run, write, synthetic, tmp_path, monkeypatch):
    def losing_a_file(*arguments):
        night = write_assignments(*arguments)
        next(tmp_path.glob("out/runs/*/assignments/part-*")).unlink()
        return night

    monkeypatch.setattr(watching, "write_assignments", losing_a_file)
    with pytest.raises(PlatformError, match="60 rows were read, but 30 reached"):
        run(write(synthetic.corpus({"a": 30, "b": 30})[0], files=2), k=2)
    assert not any(path.is_file() for path in (tmp_path / "out").rglob("*"))


def test_rows_that_spark_passes_over_stop_the_run(spark, run, write, synthetic):
    inputs = write(synthetic.corpus({"a": 30, "b": 30})[0], files=2)
    data = (file := Path(inputs[0], "1.parquet")).read_bytes()
    file.write_bytes(data[:4] + bytes(200) + data[204:])
    with (
        configured(spark, {"spark.sql.files.ignoreCorruptFiles": True}),
        pytest.raises(PlatformError, match="has 60 rows, but Spark read 30"),
    ):
        run(inputs, k=2)
