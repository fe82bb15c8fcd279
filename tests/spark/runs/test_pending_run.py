import json
import shutil

import pytest

from mftsc_spark import TopicModel
from mftsc_spark.errors import UserError
from mftsc_spark.report.branches import nested
from mftsc_spark.report.record import RunRecord
from mftsc_spark.spark.hadoop import HadoopPath
from mftsc_spark.spark.runs.stored_run import open_run
from mftsc_spark.spark.saved_files import saved_at
from mftsc_spark.topics.topic import Topic
from mftsc_spark.topics.tree import Node, TopicTree


def test_each_run_continues_the_last_unless_it_is_fresh(out):
    first, second, fresh = out.publish(content="a"), out.publish(), out.publish(fresh=True)
    assert first.parent is None
    assert (second.parent.path / "run.json").read() == b"a"
    assert fresh.parent is None
    assert [run.run_id for run in fresh.published] == [first.run_id, second.run_id]
    assert json.loads((out.path / "latest.json").read_text()) == {
        "run": fresh.run_id,
        "assignments": [f"runs/{fresh.run_id}/assignments"],
    }
    assert sorted(path.name for path in out.path.iterdir()) == ["_history", "latest.json", "runs"]


def test_a_failed_run_changes_nothing(out):
    out.publish("1")
    before = out.files()
    for run_id in ("1", "2"):
        with pytest.raises(ZeroDivisionError), out.begin(run_id) as run:
            (run.path / "run.json").write(b"half")
            raise ZeroDivisionError
        assert (out.files(), out.runs) == (before, ["1"])


def test_repeats_and_backfills(out):
    out.publish("01")
    out.publish("03", "first")
    backfill = out.publish("02")
    assert (backfill.parent.run_id, out.latest) == ("01", "03")
    assert [run.run_id for run in backfill.published] == ["01", "03"]

    repeat = out.publish("03", "second")
    assert (repeat.parent.run_id, repeat.replaces.run_id) == ("01", "03")
    assert (out.latest, out.content("03"), out.runs) == ("03", "second", ["01", "02", "03"])


def test_retention_deletes_only_what_we_wrote(out):
    out.publish("1")
    out.publish("2")
    shutil.copytree(out.path / "runs/1", out.path / "runs/0-copy")
    theirs = [out.path / name for name in ("notes", "runs/notes", "runs/1/model/notes")]
    for path in theirs:
        path.write_text("mine")
    out.publish("3")
    out.publish("4", keep_runs=1)
    assert out.runs == ["0-copy", "1", "3", "4", "notes"]
    assert [path.name for path in (out.path / "runs/1").rglob("*")] == ["model", "notes"]
    assert [path.read_text() for path in theirs] == ["mine"] * 3
    assert out.content("0-copy") == "x"
    assert out.publish("4", keep_runs=1).parent.run_id == "3"


@pytest.mark.parametrize(
    ("name", "content"), [("latest.json", "[1]"), ("latest.json", '{"run": "x"}'), ("runs/1/data", "mine")]
)
def test_another_program_s_files_are_never_overwritten(out, name, content):
    (out.path / name).parent.mkdir(parents=True)
    (out.path / name).write_text(content)
    before = out.files()
    with pytest.raises(UserError, match="of ours"):
        out.publish("1")
    assert out.files() == before


def test_another_command_s_folder_is_refused(out):
    out.publish(command="mine")
    assert out.rows == []
    with pytest.raises(UserError, match="holds runs of `mftsc mine`"):
        out.publish()
    with pytest.raises(UserError, match="no model"):
        TopicModel.of(saved_at(out.spark, str(out.path)))


def test_an_update_with_no_topics_leaves_nothing(out):
    with pytest.raises(UserError, match="Run `mftsc cluster`"):
        out.add("1", {"a": 1})
    assert not out.path.exists()


def test_updates_add_to_the_list_and_retention_only_trims_them(out):
    files = ("run.json", "counts/part-0", "model/data/part-0", "report.html")
    out.add("1", {"a": 1}, "cluster", files)
    out.add("3", {"a": 3}, files=files)
    backfill = out.add("2", {"a": 2}, files=files)
    assert ([run.run_id for run in backfill.earlier_parts], backfill.is_latest) == (["1"], False)
    (out.path / "runs/1/notes").write_text("mine")
    out.add("4", {"a": 4}, keep_runs=1)
    assert (out.latest, out.rows) == ("4", [1, 2, 3, 4])
    left = ["_manifest.json", "assignments", "counts", "notes", "run.json"]
    assert sorted(path.name for path in (out.path / "runs/1").iterdir()) == left

    before = out.files()
    with pytest.raises(UserError, match=r"`A` is bigint in run 1 and string in run 5.*Cast it"):
        out.add("5", {"A": "five"})
    assert out.files() == before
    out.add("5", {"a": "all"}, "cluster")
    out.add("6", {"a": "six"}, keep_runs=1)
    assert (out.rows, out.runs) == (["all", "six"], ["1", "5", "6"])


def test_a_run_reads_no_manifest_of_an_earlier_one(out, monkeypatch):
    out.publish("1")
    out.publish("2")
    read, paths = HadoopPath.read_if_present, []
    monkeypatch.setattr(HadoopPath, "read_if_present", lambda path: paths.append(path.uri) or read(path))
    out.publish("3")
    assert paths and not [path for path in paths if "/runs/1" in path or "/runs/2" in path]


def test_retention_is_known_again_after_the_history_is_lost(out):
    files = ("run.json", "model/data/part-0")
    for number in range(1, 5):
        out.add(str(number), {"a": number}, "update" if number > 1 else "cluster", files, keep_runs=1)
    shutil.rmtree(out.path / "_history")
    with out.begin("5", "update") as run:
        assert [part.is_trimmed for part in run.earlier_parts] == [True, True, False, False]


def test_a_run_that_is_restored_from_a_copy_stays(out, tmp_path):
    out.publish("1", "a")
    shutil.copytree(out.path / "runs/1", tmp_path / "copy")
    out.publish("2")
    out.publish("3", keep_runs=1)
    shutil.copytree(tmp_path / "copy", out.path / "runs/1")
    assert [run.run_id for run in out.publish("4").published] == ["1", "2", "3"]
    assert out.content("1") == "a"


def test_a_deleted_latest_json_loses_no_run(out):
    out.publish("2")
    (out.path / "latest.json").unlink()
    out.publish("1")
    assert (out.latest, out.runs) == ("2", ["1", "2"])


def test_an_unusable_path_gets_one_message(out, tmp_path):
    (tmp_path / "file").write_text("mine")
    for path in (tmp_path / "file", tmp_path / "file/below", "no-such-scheme:///out"):
        with pytest.raises(UserError, match=r"^Cannot .*Check the path"):
            out.at(path).publish()
    assert (tmp_path / "file").read_text() == "mine"


def test_a_folder_or_one_of_its_runs_opens(out):
    out.publish("1", "a")
    out.publish("2", "b")
    for path, content in ((out.path, b"b"), (out.path / "runs/1", b"a")):
        assert (open_run(out.spark, str(path)).path / "run.json").read() == content
    with pytest.raises(UserError, match="no published run"):
        open_run(out.spark, str(out.path / "missing"))


@pytest.mark.parametrize("themes", [1, 500, 1000])
def test_a_record_with_the_deepest_tree_is_read_back_and_a_damaged_one_is_named(out, themes):
    theme_ids = [1000 + max(0, number - (1000 - themes)) for number in range(1000)]
    topics = [
        Topic.model_construct(cluster_id=n, name="a", size=1, theme_id=theme_ids[n]) for n in range(1000)
    ]
    levels = [
        [Node(id=each, parent=None) for each in set(theme_ids)],
        [Node(id=n, parent=theme_ids[n]) for n in range(1000)],
        [],
    ]
    chain = [(0, 1), *((999 + number, number + 1) for number in range(1, 999))]
    record = RunRecord(tree=nested(TopicTree(levels, None, chain), topics))
    assert [json.dumps(record.as_json()).count(key) for key in ("cluster_id", "theme_id")] == [1000, themes]
    assert out.publish("1", json.dumps(record.as_json())).record().as_json() == record.as_json()
    for content in ("{", '{"rows": "many"}'):
        with pytest.raises(UserError, match=r"run\.json is damaged"):
            out.publish("2", content).record()


@pytest.mark.parametrize("scheme", ["viewfs", "file"])
def test_spark_reads_back_what_it_wrote_at_any_uri(spark, out, tmp_path, scheme):
    spark.conf.set("fs.viewfs.mounttable.lake.link./data", tmp_path.as_uri())
    name = "größe [1] 100%"
    uri = f"viewfs://lake/data/{name}" if scheme == "viewfs" else f"file:{tmp_path}/{name}"
    for rows in (2, 3):
        with out.begin("1", out=uri) as run:
            spark.range(0, rows, 1, 1).write.parquet(str(run.path / "assignments"))
            run.publish()
            assert run.path.uri == f"{uri}/runs/1"
    assert len(open_run(spark, uri).frame("assignments").collect()) == 3
    assert out.at(tmp_path / name).runs == ["1"]
