"""What release 0.1.0 stored opens whole, assigns as it did, and continues. See data/README.md."""

import csv
import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from pyspark.ml import Pipeline, PipelineModel

from mftsc_spark import TopicModel
from mftsc_spark.commands.assign import assign
from mftsc_spark.commands.cluster import cluster
from mftsc_spark.commands.evaluate import evaluate
from mftsc_spark.commands.mine import mine
from mftsc_spark.report import render_report
from mftsc_spark.settings.command_settings import AssignSettings, ClusterSettings, MineSettings

STORED = Path(__file__).parent / "data/format-1/outputs"
TICKETS = [str(Path(__file__).parents[1] / "examples/tickets.csv")]
FITTED = ["nights/runs/night-1", "nights/runs/night-2", "mftsc/runs/night-1", "cgftp/runs/night-1"]
RESULTS = ["cluster_id", "subtopic_id", "score", "status", "matched_terms", "runner_up_id"]


def without_new_ids(value):
    """Less what format 1 did not have, or numbered in another way."""
    if isinstance(value, dict):
        return {
            key: without_new_ids(part)
            for key, part in value.items()
            if key not in ("subtopic_id", "theme_id", "cluster_name", "edits")
        }
    return list(map(without_new_ids, value)) if isinstance(value, list) else value


def read(run, name):
    return json.loads((run / name).read_bytes())


def assignments(run):
    return pq.read_table(run / "assignments").drop_columns("run_id").sort_by("id").to_pylist()


def leaves(branch):
    return list(map(leaves, branch["children"])) if "children" in branch else branch["cluster_id"]


def names(run):
    return {topic["cluster_id"]: topic["name"] for topic in read(run, "clusters.json")}


@pytest.fixture
def copy(tmp_path):
    return lambda name: shutil.copytree(STORED / name, tmp_path / name)


@pytest.mark.parametrize("run", FITTED)
def test_a_model_opens_whole_and_assigns_as_it_did(run, tickets):
    model, metadata = TopicModel.load(STORED / run), read(STORED / run, "model/metadata/part-00000.txt")
    assert without_new_ids(model.clusters) == without_new_ids(metadata["model"]["clusters"])
    text_of, rows = {row["id"]: row["text"] for row in tickets}, assignments(STORED / run)
    found = [asdict(each) for each in model.assign([text_of[row["id"]] for row in rows], explain=True)]
    new_id = {
        old["subtopic_id"]: new["subtopic_id"]
        for before, now in zip(metadata["model"]["clusters"], model.clusters, strict=True)
        for old, new in zip(before["subtopics"], now["subtopics"], strict=True)
    }
    assert min(new_id.values()) >= metadata["model"]["next_cluster_id"]
    rows = [row | {"subtopic_id": new_id[row["subtopic_id"]]} for row in rows]
    assert [{key: each[key] for key in RESULTS} for each in found] == [
        {key: row[key] for key in RESULTS} for row in rows
    ]


@pytest.mark.parametrize("run", [*FITTED, "assigned/runs/night-1"])
def test_a_run_s_report_renders_again(run):
    page = render_report(read(STORED / run, "clusters.json"), read(STORED / run, "run.json"))
    assert all(name in page for name in names(STORED / run).values())


def test_a_folder_is_scored_as_it_was(spark):
    stored = read(STORED / "nights/runs/night-2", "run.json")["evaluation"]
    assert evaluate(spark, str(STORED / "nights"), "kind").as_json() == stored


@pytest.mark.parametrize("method", ["cohesive", "mftsc", "cgftp"])
def test_a_folder_continues_with_its_ids_and_names(spark, copy, method):
    out = copy("nights" if method == "cohesive" else method)
    last = out / "runs" / read(out, "latest.json")["run"]
    given = {key: read(last, "run.json")["settings"][key] for key in ("k", "method", "refine", "where")}
    cluster(spark, TICKETS, ClusterSettings(out=str(out), run_id="night-3", **given))

    run = out / "runs/night-3"
    assert read(run, "run.json")["parent_run_id"] == last.name
    lineage = read(run, "run.json")["lineage"]
    assert (lineage["id"], lineage["new_cluster_ids"], lineage["first_id"]) == ("night-1", [], 5)
    renamed = {1: "Renamed on night 1", 2: "Renamed on night 2"} if method == "cohesive" else {}
    assert not (out / "names.json").exists()
    assert TopicModel.load(out).guidance.by_id("name") == renamed
    assert names(run).keys() == names(last).keys()
    assert len(names(run).items() - (names(last) | renamed).items()) <= (method == "cgftp")
    pairs = list(zip(assignments(last), assignments(run), strict=True))
    kept = sum(old["cluster_id"] == new["cluster_id"] for old, new in pairs) / len(pairs)
    assert kept >= (0.7 if method == "cgftp" else 1)  # its bisections begin from other documents now


def test_a_continued_folder_s_subtopics_keep_the_ids_that_they_got_on_opening(spark, copy, tickets):
    out, texts = copy("nights"), [row["text"] for row in tickets[40:240]]
    opened = [row.subtopic_id for row in TopicModel.load(out).assign(texts)]
    given = ClusterSettings(out=str(out), run_id="night-3", k=5, where="id BETWEEN 'T-0041' AND 'T-0240'")
    for _ in range(2):
        cluster(spark, TICKETS, given)
        found = [row["subtopic_id"] for row in assignments(out / "runs/night-3")]
        assert sum(a == b for a, b in zip(opened, found, strict=True)) >= 0.95 * len(texts)


def test_an_assign_folder_takes_another_run(spark, copy):
    out = copy("assigned")
    given = {"where": "id BETWEEN 'T-0241' AND 'T-0300'", "explain": True, "keep": ["kind"]}
    assign(spark, str(STORED / "nights"), TICKETS, AssignSettings(out=str(out), run_id="night-2", **given))
    old, new = out / "runs/night-1", out / "runs/night-2"
    assert without_new_ids(assignments(new)) == without_new_ids(assignments(old))
    unquoted = [
        [topic | {"examples": [], "borderline": []} for topic in read(run, "clusters.json")]
        for run in (new, old)
    ]
    assert without_new_ids(unquoted[0]) == without_new_ids(unquoted[1])
    before, now = read(old, "run.json"), read(new, "run.json")
    assert now["counts_by_status"] == before["counts_by_status"] | {"no_topic": 0, "ignored": 0}
    assert leaves(now["tree"]) == leaves(before["tree"])
    assert now["model"] == read(STORED / "nights/runs/night-2", "model/metadata/part-00000.txt")["checksum"]
    for key in ("rows", "separation", "fit"):
        assert now[key] == before[key]


def test_a_mine_folder_takes_another_run(spark, copy):
    out = copy("mined")
    mine(spark, TICKETS, MineSettings(out=str(out), run_id="night-2", where="id <= 'T-0200'", min_support=20))
    old, new = out / "runs/night-1", out / "runs/night-2"
    assert pq.read_table(new / "term_sets") == pq.read_table(old / "term_sets")
    assert read(new, "run.json")["mining"] == read(old, "run.json")["mining"]


def test_saved_pipelines_load_transform_and_fit(spark, tickets):
    frame = spark.createDataFrame(tickets[40:240])
    with (STORED / "pipeline-model.csv").open() as file:
        expected = list(csv.DictReader(file))
    for model, is_refitted in (
        (PipelineModel.load(str(STORED / "pipeline-model")), False),
        (Pipeline.load(str(STORED / "pipeline")).fit(frame), True),
    ):
        rows = model.transform(frame).drop("body").collect()
        found = [{key: str(value) for key, value in row.asDict().items()} for row in rows]
        columns = set(expected[0]) - {"topic_subtopic_id"} - ({"topic_score"} if is_refitted else set())
        assert [{key: row[key] for key in columns} for row in found] == [
            {key: row[key] for key in columns} for row in expected
        ]
