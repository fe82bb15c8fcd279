"""The commands, on HDFS and on S3A."""

import csv
import io

import pytest

from mftsc_spark import PlatformError, TermSetClusteringModel, UserError
from mftsc_spark.commands.cluster import cluster
from mftsc_spark.commands.edit import edit
from mftsc_spark.commands.update import update
from mftsc_spark.settings.command_settings import ClusterSettings, UpdateSettings
from mftsc_spark.settings.input_settings import InputSettings
from mftsc_spark.spark.hadoop import FEW_FILES
from mftsc_spark.spark.inputs.failures import explain_failure
from mftsc_spark.spark.inputs.opening import read_documents

pytestmark = pytest.mark.lake


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows([("id", "text"), *((row["id"], row["text"]) for row in rows)])
    return text.getvalue().encode()


def read(spark, path, **settings):
    return read_documents(spark, [str(path)], InputSettings(**settings)).frame


def test_nights_with_an_edit_a_repeat_and_retention(spark, store, tickets):
    first, later, out = store.folder(), store.folder(), store.folder()
    for start in (0, 300):
        (first / f"below/{start}.csv").write(as_csv(tickets[start : start + 300]))
    nights = [(row["id"], row["text"], 2 + at // 150) for at, row in enumerate(tickets[600:])]
    frame = spark.createDataFrame(nights, "id string, text string, night int")
    frame.coalesce(1).write.partitionBy("night").parquet(str(later))
    (out / "runs/notes").write(b"mine")

    def add(night):
        given = UpdateSettings(out=str(out), run_id=str(night), where=f"night = {night}", keep_runs=1)
        return update(spark, [str(later)], given)

    cluster(spark, [str(first)], ClusterSettings(out=str(out), run_id="1", k=5))
    add(2)
    edit(out, lambda model: model.rename(0, "Ours"))
    add(3)
    assert "Ours" in [topic.name for topic in add(3).topics]

    assert sorted(row.id for row in store.assignments(out).collect()) == [row["id"] for row in tickets]
    assert store.latest(out) == {"run": "3", "assignments": [f"runs/{night}/assignments" for night in "123"]}
    assert sorted(out.names()) == ["_history", "latest.json", "runs", "topics.toml"]
    assert sorted((out / "runs").names()) == ["1", "2", "3", "notes"]
    assert sorted((out / "runs/1").names()) == ["_manifest.json", "assignments", "counts", "run.json"]
    assert "Ours" in [topic["name"] for topic in TermSetClusteringModel.load(str(out)).clusters]


@pytest.mark.slow
def test_a_folder_of_many_files_is_read(spark, store):
    folder = store.folder()
    for number in range(FEW_FILES + 1):
        (folder / f"{number}.txt").write(b"some text")
    assert read(spark, folder).count() == FEW_FILES + 1


def test_a_denied_permission_on_hdfs_is_called_that(spark, hdfs):
    private = hdfs.root.replace("user/analyst", "private")
    with pytest.raises(PlatformError, match=r"private/tickets.csv: permission is denied.*user=analyst"):
        read(spark, f"{private}/tickets.csv")
    with pytest.raises(PlatformError, match="permission is denied"):
        cluster(spark, ["unread.csv"], ClusterSettings(out=f"{private}/out"))


@pytest.mark.parametrize(("status", "name"), [(503, "has an outage"), (403, "permission is denied")])
def test_a_fault_of_s3_is_never_blamed_on_the_data(spark, s3, status, name):
    folder = s3.folder()
    spark.range(0, 3, 1, 1).selectExpr("id", "'some text' AS text").write.parquet(str(folder / "parquet"))
    (folder / "a.xlsx").write(b"never read")
    (folder / "a.csv.gz").write(b"never read")
    frame = read(spark, folder / "parquet")
    with s3.failing(lambda method, path: status if method == "GET" and "?" not in path else None):
        for part in ("parquet", "a.xlsx", "a.csv.gz"):
            with pytest.raises(PlatformError, match=f"{folder / part}.*{name}"):
                read(spark, folder / part)
        with pytest.raises(Exception, match=str(status)) as caught:
            frame.collect()
    assert isinstance(explained := explain_failure(caught.value), PlatformError)
    assert name in str(explained)


def test_bad_data_on_a_store_is_still_called_that(spark, store):
    folder = store.folder()
    spark.range(0, 9000, 1, 1).selectExpr("md5(string(id)) AS text").write.parquet(str(folder))
    (file,) = (folder / name for name in folder.walk("*.parquet"))
    data = file.read()
    file.write(data[:40] + bytes(9000) + data[9040:])
    with pytest.raises(Exception, match="Exception") as caught:
        read(spark, folder).collect()
    assert isinstance(explained := explain_failure(caught.value), UserError)
    assert "is corrupt" in str(explained)
    with pytest.raises(UserError, match="no such file"):
        read(spark, folder / "missing.csv")


@pytest.mark.slow
def test_a_run_s_requests_to_s3_do_not_grow_with_the_history(spark, s3, tickets):
    source, out, requests = s3.folder() / "tickets.csv", s3.folder(), []
    source.write(as_csv(tickets))
    for run_id, command, settings in [
        ("1", cluster, ClusterSettings),
        *((str(night), update, UpdateSettings) for night in (2, 3, 3)),
        *((str(night), cluster, ClusterSettings) for night in (4, 5, 6)),
    ]:
        s3.gateway.log.clear()
        command(spark, [str(source)], settings(out=str(out), run_id=run_id))
        requests.append(len(s3.gateway.log))
    print("Requests of a first run, two updates, a repeat and three more runs:", requests)
    assert max(requests[:3]) < 420
    assert requests[-1] < requests[-3] + 10  # a heartbeat may fall in either
