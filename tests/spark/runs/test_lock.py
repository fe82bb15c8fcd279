import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mftsc_spark.commands.edit import edit
from mftsc_spark.errors import PlatformError, UserError
from mftsc_spark.spark.hadoop import HadoopPath
from mftsc_spark.spark.runs import lock
from mftsc_spark.spark.runs.local_path import LocalPath


def test_a_second_writer_is_refused_and_the_first_goes_on(out):
    out.publish("1")
    with out.begin("2") as run:
        with pytest.raises(UserError, match=f"Another writer .process {os.getpid()}"):
            out.publish("3")
        for folder in (out.folder, LocalPath(out.path)):
            with pytest.raises(UserError, match="Another writer"):
                edit(folder, lambda model: model.ignore(0))
        run.publish()
    assert (out.latest, out.runs) == ("2", ["1", "2"])


def test_writers_that_start_together_never_overlap(out):
    start, inside = threading.Barrier(4), threading.Lock()

    def write(_):
        folder = out.folder.for_writing()
        start.wait()
        try:
            with lock.locked(folder):
                assert inside.acquire(blocking=False)
                time.sleep(0.3)
                inside.release()
        except UserError as error:
            assert "Another writer" in str(error)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))


def test_a_lock_from_another_host_holds_until_its_lease_ends(out):
    owner = out.path / "_lock-0123456789ab/owner"
    owner.parent.mkdir(parents=True)
    owner.write_text('{"host": "elsewhere", "pid": 1, "temporary_folder": "/tmp"}')
    with pytest.raises(UserError, match="on elsewhere"):
        out.publish("1")
    out.fall_silent()
    out.publish("1")
    assert not owner.parent.exists()


def test_a_lock_with_no_owner_yet_is_left_alone_and_blocks_nothing(out):
    starting = out.path / "_lock-0123456789ab"
    starting.mkdir(parents=True)
    out.publish("1")
    assert starting.exists()
    os.utime(starting, (1, 1))
    out.publish("2")
    assert not starting.exists()


def test_the_heartbeat_renews_the_lease(out, monkeypatch):
    monkeypatch.setattr(lock, "HEARTBEAT_SECONDS", 0.05)
    with out.begin("1"):
        out.fall_silent()
        for _ in range(600):
            if any(path.stat().st_mtime for path in out.path.glob("_lock-*/*")):
                break
            time.sleep(0.05)
        with pytest.raises(UserError, match="Another writer"):
            out.publish("2")


def test_a_writer_that_lost_its_lock_cannot_publish_or_spoil_its_retry(out):
    with pytest.raises(PlatformError, match="lost its lock"), out.begin("1") as stalled:
        out.fall_silent()
        out.publish("1", "retry")
        before = out.files()
        (stalled.path / "run.json").write(b"stalled")
        stalled.publish()
    assert (out.files(), out.content(out.latest)) == (before, "retry")


def test_whatever_a_woken_writer_trips_over_is_blamed_on_the_lock(out):
    with pytest.raises(PlatformError, match="lost its lock"), out.begin("1") as stalled:
        (stalled.path / "assignments/part-0").write(b"")
        out.fall_silent()
        out.publish("1", "retry")
        stalled.frame("assignments")
    assert (out.runs, out.content("1")) == (["1"], "retry")


def test_a_lock_lost_just_after_its_check_still_stops_the_commit(out, monkeypatch):
    out.publish("1")
    with (
        pytest.raises(PlatformError, match="lost its lock"),
        lock.locked(out.folder.for_writing()) as stalled,
    ):
        monkeypatch.setattr(
            stalled, "check", lambda: (monkeypatch.undo(), out.fall_silent(), out.publish("2"))
        )
        stalled.write("latest.json", b'{"run": "1"}')
    assert out.latest == "2"


def test_a_writer_that_outlived_its_jvm_does_not_block_a_retry(out, monkeypatch, caplog):
    def gone(*_):
        raise ConnectionRefusedError

    with monkeypatch.context() as patch, out.begin("1"):
        patch.setattr(HadoopPath, "delete", gone)
    assert "The next run will clear this one's lock" in caplog.text
    assert list(out.path.glob("_lock-*"))
    out.publish("1")
    assert not list(out.path.glob("_lock-*"))
