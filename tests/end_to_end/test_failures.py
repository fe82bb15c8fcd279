"""Real kills and a real full disk. tests/spark/runs tries every step of a commit."""

import signal
import subprocess
import sys

import pytest

from mftsc_spark import UserError
from mftsc_spark.settings.command_settings import OutputSettings
from mftsc_spark.spark.runs.pending_run import begin_run

pytestmark = pytest.mark.processes

# The commit is over too soon to be caught from outside, so the job waits there for its kill.
JOB = """
import sys, threading
from mftsc_spark.cli import main
from mftsc_spark.spark.hadoop import HadoopPath
HadoopPath.copy = lambda *_: threading.Event().wait()
main(sys.argv[1:])
"""


def contents(out):
    """A snapshot is known by what it holds, since recovery writes it again under a new name."""
    files = (path for path in out.rglob("*") if path.is_file())
    return {
        (path.parent if path.match("_history/*") else path).relative_to(out): path.read_bytes()
        for path in files
    }


@pytest.mark.parametrize(
    ("run_id", "sign"),
    [("2", "_lock-*/owner"), ("2", "runs/2~*/assignments/_temporary")],
    ids=["fitting", "assigning"],
)
def test_a_killed_run_leaves_the_last_one_and_blocks_nothing(spark, machine, out, run_id, sign):
    before, retry = contents(out), OutputSettings(out=str(out), run_id=run_id)
    job = machine.python("-m", "mftsc_spark", "cluster", machine.tickets, "--out", out, "--run-id", run_id)
    job.run_until(lambda: any(path.stat().st_size for path in out.glob(sign)))
    job.signal_all(signal.SIGSTOP)
    with pytest.raises(UserError, match=f"Another writer .process {job.pid} "), begin_run(spark, retry):
        pass
    job.signal_all(signal.SIGKILL)
    job.finish(-signal.SIGKILL)
    assert before.items() < contents(out).items()

    with begin_run(spark, retry) as run:
        assert run.parent.run_id == "1"
    assert contents(out) == before


def test_a_repeat_killed_while_it_replaces_the_run(machine, out, first_night, latest, cluster_here):
    job = machine.python(
        "-c", JOB, "cluster", machine.tickets, *machine.settings, "--out", out, "--run-id", "1"
    )
    job.run_until(lambda: not (out / "runs/1/term_sets").exists())
    job.signal_all(signal.SIGKILL)
    job.finish(-signal.SIGKILL)
    assert latest(out).cluster_of == latest(first_night).cluster_of

    assert cluster_here(out, run_id="2").record["parent_run_id"] == "1"
    assert sorted(path.name for path in (out / "runs").iterdir()) == ["1", "2"]
    assert (out / "runs/1/clusters.json").read_text() == (first_night / "runs/1/clusters.json").read_text()


# In a mount namespace of its own: a small disk that holds $1 and has $2 bytes free.
ON_A_FULL_DISK = """
set -e
out=$1 free=$2; shift 2
mkdir disk; mount -t tmpfs -o size=8m tmpfs disk; cp -r "$out" disk/out
head -c $(( $(df -B1 --output=avail disk | tail -1) - free )) /dev/zero > disk/filler
"$@" && status=0 || status=$?
cp -r disk/out after
exit $status
"""


@pytest.mark.parametrize(
    "free", [8192, pytest.param(65536, marks=pytest.mark.slow)], ids=["in Spark's write", "in ours"]
)
def test_a_full_disk_leaves_the_last_run(machine, out, free):
    if subprocess.run("unshare -Urm mount -t tmpfs tmpfs .", shell=True, cwd=out).returncode:
        pytest.skip("this system cannot make a small private disk")
    job = [sys.executable, "-m", "mftsc_spark", "cluster", machine.tickets, "--out", "disk/out"]
    said = machine.start("unshare", "-Urm", "sh", "-c", ON_A_FULL_DISK, "sh", out, free, *job).finish(2)
    assert "No space left" in said and "Traceback" not in said
    assert contents(machine.folder / "after") == contents(out)


KILLS_ITS_WORKERS = """
import os, sys
from pathlib import Path
from mftsc_spark.cli import main
from mftsc_spark.spark import assignment

def pooled_columns(*arguments, usual=assignment.pooled_columns):
    if len(kills := list(Path("kills").iterdir())) < int(os.environ["KILLS"]):
        Path("kills", str(len(kills))).touch()
        os.kill(os.getpid(), 9)
    return usual(*arguments)

assignment.pooled_columns = pooled_columns
main()
"""


@pytest.mark.parametrize(("kills", "status"), [(1, 0), pytest.param(99, 1, marks=pytest.mark.slow)])
def test_a_killed_worker_is_retried_in_local_mode(machine, first_night, latest, kills, status):
    (machine.folder / "kills").mkdir()
    job = ["-c", KILLS_ITS_WORKERS, "cluster", machine.tickets, *machine.settings, "--out", "out"]
    said = machine.start(sys.executable, *job, KILLS=str(kills)).finish(status)
    assert any(machine.folder.glob("kills/*")) and "Traceback" not in said
    if status:
        assert "lost its process on every try" in said
    else:
        assert latest(machine.folder / "out").cluster_of == latest(first_night).cluster_of
