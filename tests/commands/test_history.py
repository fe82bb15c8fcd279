"""Damaged history is repaired, or refused with advice that works. An id never changes its meaning."""

import json
import shutil
from pathlib import Path

import pyarrow as pa
import pytest

from mftsc_spark import TopicModel, UserError
from mftsc_spark.commands.edit import edit
from mftsc_spark.commands.evaluate import evaluate
from mftsc_spark.commands.lineage import Descent
from mftsc_spark.model_format import parquet_bytes
from mftsc_spark.report.record import Lineage, RunRecord
from mftsc_spark.settings.command_settings import ClusterSettings
from mftsc_spark.spark.runs.local_path import LocalPath
from mftsc_spark.spark.runs.pending_run import begin_run

RELEASED = Path(__file__).parents[1] / "data/format-1/outputs/nights"


@pytest.fixture
def out(tmp_path):
    """night-1 and night-2, with names.json and no index."""
    return shutil.copytree(RELEASED, tmp_path / "out")


@pytest.fixture
def night(spark, out):
    """A run that skips the fit, and gives out 100 ids."""

    def night(run_id, command="cluster", rows=None, **given):
        settings = ClusterSettings(out=str(out), run_id=run_id, **given)
        with begin_run(spark, settings, command) as run:
            descent = Descent.of(run, settings.fresh, None)
            next_id = descent.ancestry.next_id + 100
            record = RunRecord(
                run_id=run.run_id,
                parent_run_id=run.parent and run.parent.run_id,
                settings={"run_id": run_id},
                lineage=Lineage(id=descent.lineage_id, new_cluster_ids=[], next_cluster_id=next_id),
            )
            (run.path / "run.json").write(record.model_dump_json().encode())
            shutil.copytree(RELEASED / "runs/night-2/model", f"{run.path}/model".removeprefix("file:"))
            if rows:
                (run.path / "assignments/part-0.parquet").write(parquet_bytes(pa.table(rows)))
            run.publish()
        return record

    return night


def damage(path, content):
    path.unlink() if content is None else path.write_text(content)


def latest(out):
    return json.loads((out / "latest.json").read_text())["run"]


def renamed(out):
    return [topic.name for topic in TopicModel.load(out).topics if topic.edits]


@pytest.mark.parametrize("content", ["", None, '{"run": 1'], ids=["emptied", "deleted", "garbled"])
def test_lost_manifests_and_a_lost_latest_json_fork_nothing(night, out, content):
    for path in out.glob("runs/*/_manifest.json"):
        damage(path, content)
    manual = night(None)
    assert manual.parent_run_id == "night-2"

    damage(out / "latest.json", content)
    assert len(renamed(out)) == 2
    for path in (out / f"runs/{manual.run_id}/_manifest.json", *out.glob("_history/*")):
        damage(path, content)
    (out / "runs/night-1/notes").write_text("mine")
    third = night("night-3", keep_runs=1)
    assert (third.parent_run_id, third.lineage.id) == (manual.run_id, "night-1")
    assert third.lineage.next_cluster_id >= manual.lineage.next_cluster_id + 100
    assert [path.name for path in out.glob("runs/night-[12]/*")] == ["notes"]


def test_a_damaged_run_json_blocks_only_what_needs_it(night, out):
    damage(out / "runs/night-1/run.json", "{")
    edit(LocalPath(out), lambda model: model.teach("Ours", ["zebra"]))
    third = night("night-3")
    damage(out / "runs/night-3/run.json", "")
    with pytest.raises(UserError, match=r"night-3/run.json is damaged.*repeat that run"):
        TopicModel.load(out)
    shutil.rmtree(out / "runs/night-3/model")
    with pytest.raises(UserError, match=r"night-3/model: The model is damaged"):
        night("night-4")
    assert night("night-3").lineage.next_cluster_id >= third.lineage.next_cluster_id + 100
    assert len(renamed(out)) == 3


@pytest.mark.parametrize("names", [["run.json"], ["run.json", "_manifest.json"]])
def test_fresh_gets_past_a_latest_run_that_nothing_else_tells_of(night, out, names):
    edit(LocalPath(out), lambda model: model.rename(3, "Three"))
    for name in names:
        damage(out / "runs/night-2" / name, "")
    with pytest.raises(UserError, match=r"night-2.* damaged.*cluster --fresh"):
        night("night-3")
    assert latest(out) == "night-2"
    assert night("night-3", fresh=True).lineage.id == night("night-4").lineage.id == "night-3"
    assert "Three" in (out / "topics.toml").read_text() and not renamed(out)


def test_an_emptied_names_json_is_not_taken_for_no_names(night, out):
    damage(out / "names.json", "")
    with pytest.raises(UserError, match=r"names.json is damaged.*move it away"):
        night("night-3")
    damage(out / "names.json", None)
    assert night("night-3").parent_run_id == "night-2"


def test_the_ids_of_a_deleted_run_are_not_given_out_again(night, out):
    third = night("night-3")
    shutil.rmtree(out / "runs/night-3")
    fourth = night("night-4")
    assert fourth.parent_run_id == "night-2"
    assert fourth.lineage.next_cluster_id >= third.lineage.next_cluster_id + 100


def test_a_fresh_repeat_of_a_first_run_takes_none_of_its_names(night, out):
    shutil.rmtree(out)
    lineages = set()
    for name in ("SPAM - ignore", "Delivery"):
        lineages.add(night("1", fresh=True).lineage.id)
        assert not renamed(out)
        edit(LocalPath(out), lambda model, name=name: model.rename(0, name))
    assert night("2").lineage.id in lineages - {"1"}
    assert renamed(out) == ["Delivery"]


def test_evaluate_scores_every_listed_run(spark, night, out):
    night("night-3", rows={"kind": ["a"], "cluster_id": [0]})
    night("night-4", "update", {"kind": ["b", "b"], "cluster_id": [1, 1]})
    night("night-5", "update", {"cluster_id": [1]})
    assert evaluate(spark, str(out), "kind").confusion == [[1, 0], [0, 2]]
    assert evaluate(spark, str(out / "runs/night-4"), "kind").classes == ["b"]
