import json
import shutil
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mftsc_spark import TopicModel, UserError
from mftsc_spark.commands.assign import assign
from mftsc_spark.commands.cluster import cluster
from mftsc_spark.commands.edit import edit
from mftsc_spark.commands.update import update
from mftsc_spark.report.tables import ALERTS
from mftsc_spark.settings.command_settings import AssignSettings, ClusterSettings, UpdateSettings
from mftsc_spark.spark.runs.local_path import LocalPath

USUAL = dict.fromkeys("abcde", 30)
PROJECT = Path(__file__).parents[2]


def day(number):
    return date(2026, 1, 28) + timedelta(number)


@pytest.fixture
def write(tmp_path, synthetic):
    def write(sizes_by_day):
        rows = [
            {"ref": 1000 * number + at, "note": text, "opened": f"{day(number):%d/%m/%Y}", "team": topic}
            for number, sizes in sizes_by_day.items()
            for at, (text, topic) in enumerate(zip(*synthetic.corpus(sizes, seed=number), strict=True))
        ]
        pq.write_table(
            pa.Table.from_pylist(rows), path := tmp_path / f"{min(sizes_by_day)}-{len(rows)}.parquet"
        )
        return [str(path)]

    return write


def rows_of(run, name):
    return pq.read_table(run / name).to_pylist()


def test_updates_show_the_whole_history_from_its_counts_and_alert_once(spark, write, tmp_path):
    out, given = (
        tmp_path / "out",
        {"text": ["note"], "id": "ref", "time": "opened", "keep": ["team"], "top": 2},
    )
    first = cluster(
        spark, write(dict.fromkeys(range(5), USUAL)), ClusterSettings(out=str(out), run_id="1", k=5, **given)
    )
    assert (first.record.alerts, first.record.last_day) == ([], day(4))
    written = rows_of(out / "runs/1", "assignments")
    home = {row["team"]: row["cluster_id"] for row in written}
    edit(LocalPath(out), lambda model: model.merge(home["d"], home["e"]))

    # Its dates could be read either way round, and the first run's rows cannot be read at all.
    pq.write_table(pq.read_table(out / "runs/1/assignments").slice(0, 0), tmp_path / "none.parquet")
    for file in out.glob("runs/1/assignments/part-*"):
        shutil.copy(tmp_path / "none.parquet", file)
    for file in out.glob("runs/1/assignments/.*.crc"):
        file.unlink()
    second = update(spark, write({5: USUAL | {"a": 150}}), UpdateSettings(out=str(out), run_id="2"))
    run = out / "runs/2"
    assert rows_of(run, "assignments")[0].keys() == written[0].keys()
    assert (second.record.rows, second.record.whole.rows, second.record.whole.runs) == (270, 1020, 2)
    sizes = {home["a"]: 300, home["b"]: 180, home["c"]: 180, home["d"]: 360}
    assert {row["cluster_id"]: row["size"] for row in rows_of(run, "clusters")} == sizes
    timeline = [
        (row["period"], row["rows"]) for row in rows_of(run, "timeline") if row["cluster_id"] == home["a"]
    ]
    assert timeline == [*((day(number), 30) for number in range(5)), (day(5), 150)]
    (alert,) = rows_of(run, "alerts")
    assert (alert["kind"], alert["cluster_id"], alert["rows"], alert["expected"]) == (
        "spike",
        home["a"],
        150,
        30,
    )
    assert alert["examples"] and all(example["id"].startswith("5") for example in alert["examples"])
    assert {kind: [each.cluster_id for each in found] for kind, found in second.record.changes if found} == {
        "growing": [home["a"]]
    }

    edit(LocalPath(out), lambda model: model.teach("Zebras", ["zebra crossing"]))
    third = update(spark, write({6: USUAL | {"a": 150, "b": 0}}), UpdateSettings(out=str(out), run_id="3"))
    assert third.record.alerts == rows_of(out / "runs/3", "alerts") == []
    assert pq.read_table(out / "runs/3/alerts").schema == ALERTS
    assert [each.cluster_id for each in third.record.changes.gone] == [home["b"]]
    (zebras,) = TopicModel.load(out).guidance.own_ids
    assert third.record.redrawn[zebras].after == day(5) and home["c"] not in third.record.redrawn
    assert third.record.whole.rows == 1260


def test_a_released_folder_is_counted_once_and_takes_a_night_with_no_text(spark, tmp_path):
    out = shutil.copytree(PROJECT / "tests/data/format-1/outputs/nights", tmp_path / "out")
    before = Counter(row["cluster_id"] for row in rows_of(out / "runs/night-2", "assignments"))
    for night, where in (("night-3", "id = 'T-0300'"), ("night-4", "id = 'none'")):
        settings = UpdateSettings(out=str(out), run_id=night, where=where)
        outcome = update(spark, [str(PROJECT / "examples/tickets.csv")], settings)
        assert not any(found for _, found in outcome.record.changes)
    before.update(row["cluster_id"] for row in rows_of(out / "runs/night-3", "assignments"))
    assert {topic.cluster_id: topic.size for topic in outcome.topics} == before
    assert [path.parts[-3] for path in out.glob("runs/*/counts/_of-night-2.parquet")] == ["night-3"]
    with pytest.raises(UserError, match="Run `mftsc cluster` with --no-quotes"):
        update(spark, ["unread"], UpdateSettings(out=str(out), run_id="night-5", quotes=False))


def test_cluster_alerts_for_new_days_only_and_assign_against_the_model(spark, write, tmp_path):
    days, out = dict.fromkeys(range(8), USUAL) | {5: USUAL | {"c": 120}}, tmp_path / "out"
    settings = ClusterSettings(out=str(out), k=5, text=["note"], id="ref", time="opened", quotes=False)
    (spike,) = cluster(spark, write(days), settings).record.alerts
    assert (spike.kind, spike.rows, spike.days, spike.examples) == ("spike", 120, (day(5), day(5)), [])
    assert cluster(spark, write(days | {8: USUAL}), settings).record.alerts == []

    given = AssignSettings(out=str(tmp_path / "assigned"), run_id="1", text=["note"], id="ref")
    assign(spark, str(out), write({9: USUAL | {"c": 200}}), given)
    (alert,) = json.loads((tmp_path / "assigned/runs/1/run.json").read_text())["alerts"]
    assert (alert["cluster_id"], alert["rows"], alert["expected"]) == (spike.cluster_id, 200, 40)
