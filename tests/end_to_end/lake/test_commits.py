"""Kills, rivals and 503s, on HDFS and on S3A."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, groupby

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from py4j.protocol import Py4JJavaError

from mftsc_spark import PlatformError, UserError
from mftsc_spark.model_format import parquet_bytes
from mftsc_spark.settings.command_settings import OutputSettings
from mftsc_spark.spark.inputs.failures import explain_failure
from mftsc_spark.spark.runs import lock
from mftsc_spark.spark.runs.pending_run import begin_run

pytestmark = [pytest.mark.lake, pytest.mark.slow]

# After `cluster` 1 and the updates 2 and 4, each with its number as its one row.
NEXT = {"new": ("5", [1, 2, 4, 0]), "repeat": ("4", [1, 2, 0]), "backfill": ("3", [1, 2, 0, 4])}


def begin(out, run_id, command="update", **settings):
    return begin_run(out.hadoop.spark, OutputSettings(out=str(out), run_id=run_id, **settings), command)


def add(out, run_id, row, command="update", **settings):
    with begin(out, run_id, command, **settings) as run:
        (run.path / "assignments/part-0.parquet").write(parquet_bytes(pa.table({"a": [row]})))
        (run.path / "report.html").write(str(row).encode())
        run.publish()


def rows(store, out):
    files = [out / path / name for path in store.latest(out)["assignments"] for name in (out / path).names()]
    return [row for file in files for row in pq.read_table(pa.BufferReader(file.read()))["a"].to_pylist()]


def with_three_runs(store):
    add(out := store.folder(), "1", 1, "cluster")
    add(out, "2", 2)
    add(out, "4", 4)
    return out


def recovered(store, out):
    """The rows, which the next run must find as a reader did, and leave with nothing else beside them."""
    found = rows(store, out)
    with begin(out, "9") as run:
        assert int((run.parent.path / "report.html").read()) == found[-1]
        ids = [part.run_id for part in run.earlier_parts]
    assert rows(store, out) == found and len(ids) == len(found)
    assert {name.partition("/")[0] for name in (out / "runs").walk()} == set(ids)
    assert len((out / "_history").names()) == 1
    return found


@pytest.mark.parametrize("kind", NEXT)
def test_a_kill_at_each_step_of_the_commit(store, kind):
    out, (run_id, after) = with_three_runs(store), NEXT[kind]
    states = store.states_during(out, lambda: add(out, run_id, 0, keep_runs=1))
    assert len(states) > 8
    assert [found for found, _ in groupby(recovered(store, state) for state in states)] == [[1, 2, 4], after]


@pytest.mark.parametrize("kind", ["new", "repeat"])
def test_a_burst_of_503s_at_any_point_of_a_run(s3, kind):
    """Four requests in a row fail, from every seventh on. The run is published, or says that it failed."""
    start, (run_id, after), failures = with_three_runs(s3), NEXT[kind], 0
    for first in count(0, 7):
        s3.copy(start, out := s3.folder())
        numbers = count()
        try:
            with s3.failing(
                lambda *_, at=numbers, first=first: 503 if first <= next(at) < first + 4 else None
            ):
                add(out, run_id, 0, keep_runs=1)
            assert rows(s3, out) == after
        except (PlatformError, Py4JJavaError) as error:  # the command line explains Spark's own
            shown = explain_failure(error) or error
            assert isinstance(shown, PlatformError) and "outage" in str(shown)
            failures += 1
        assert recovered(s3, out) in ([1, 2, 4], after)
        if next(numbers) <= first:
            break
    assert failures > 10


def test_of_writers_that_start_together_each_is_published_or_refused(store):
    out, start = with_three_runs(store), threading.Barrier(3)

    def write(row):
        start.wait()
        try:
            add(out, None, row)
        except UserError as error:
            assert "Another writer" in str(error)
            return None
        return row

    with ThreadPoolExecutor(3) as pool:
        published = set(pool.map(write, (5, 6, 7))) - {None}
    assert sorted(recovered(store, out)) == [1, 2, 4, *sorted(published)]


def test_a_frozen_writer_loses_its_lock_by_the_store_s_clock(store, monkeypatch):
    out = with_three_runs(store)
    monkeypatch.setattr(lock, "HEARTBEAT_SECONDS", 1000)
    with pytest.raises(PlatformError, match="lost its lock"), begin(out, "5") as frozen:
        with pytest.raises(UserError, match="Another writer"):
            add(out, "5", 5)
        monkeypatch.setattr(lock, "LEASE_SECONDS", 2)
        time.sleep(3)
        add(out, "5", 5)
        (frozen.path / "assignments/part-0.parquet").write(parquet_bytes(pa.table({"a": [0]})))
        frozen.publish()
    assert recovered(store, out) == [1, 2, 4, 5]


# The commit is over too soon to be caught from outside, so the job waits there for its kill.
WAITS_IN_ITS_COMMIT = """
import sys, threading
from mftsc_spark.cli import main
from mftsc_spark.spark.runs.lock import Lock
write = Lock.write

def waiting(lock, name, data):
    if name == "latest.json":
        print("waiting", flush=True)
        threading.Event().wait()
    write(lock, name, data)

Lock.write = waiting
main(sys.argv[1:])
"""


def test_real_jobs_with_a_rival_and_a_kill(machine, store):
    out = store.folder()
    job = ["cluster", machine.tickets, "-k", "5", "--out", out, *store.flags, "--run-id"]
    machine.python("-m", "mftsc_spark", *job, "1").finish()
    doomed = machine.python("-c", WAITS_IN_ITS_COMMIT, *job, "2")
    doomed.run_until(lambda: "waiting" in doomed.output)
    assert f"Another writer (process {doomed.pid}" in machine.python("-m", "mftsc_spark", *job, "2").finish(2)
    doomed.signal_all(signal.SIGKILL)
    doomed.finish(-signal.SIGKILL)
    assert (store.latest(out)["run"], store.assignments(out).count()) == ("1", machine.ticket_rows)

    machine.python("-m", "mftsc_spark", *job, "2").finish()
    assert (store.latest(out)["run"], store.assignments(out).count()) == ("2", machine.ticket_rows)
    assert sorted((out / "runs").names()) == ["1", "2"]


def test_a_job_that_meets_503s_in_its_write_exits_with_1(machine, s3):
    job = ["cluster", machine.tickets, "-k", "5", "--out", out := s3.folder(), *s3.flags]
    with s3.failing(
        lambda method, path: 503 if method == "PUT" and "_temporary" in path and ".parquet" in path else None
    ):
        said = machine.python("-m", "mftsc_spark", *job).finish(1)
    assert "has an outage" in said and "503" in said and "Traceback" not in said
    assert out.walk() == []
