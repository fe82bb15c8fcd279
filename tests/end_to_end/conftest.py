"""Real processes: spark-submit, executors and servers, all on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet as pq
import pyspark
import pytest

from mftsc_spark import TopicModel

PROJECT = Path(__file__).parents[2]
PATIENCE_SECONDS = 900  # only so that a hang ends


class Process(subprocess.Popen):
    """With all its children in a group of its own, and its output in a file."""

    def __init__(self, command, log, **options):
        self.log = log
        with log.open("w") as file:
            command = [str(part) for part in command]
            super().__init__(command, stdout=file, stderr=file, start_new_session=True, **options)

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def finish(self, status=0):
        assert self.wait(PATIENCE_SECONDS) == status, self.output[-5000:]
        return self.output

    def run_until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert self.poll() is None and time.monotonic() < deadline, self.output[-5000:]
            time.sleep(0.01)

    def signal_all(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)


class Machine:
    """Starts processes outside the checkout, and ends them."""

    project = PROJECT
    tickets = PROJECT / "examples/tickets.csv"
    ticket_rows = 900
    settings = ("-k", "5", "--text", "text", "--label", "kind", "--time", "opened")

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        # Workers write under SPARK_HOME, so it must not be the installed package.
        self.spark_home = folder / "spark"
        self.spark_home.mkdir()
        for name in ("bin", "jars", "python"):
            (self.spark_home / name).symlink_to(Path(pyspark.__file__).with_name(name))
        self.environment = os.environ | {
            "SPARK_HOME": str(self.spark_home),
            "SPARK_SCALA_VERSION": "2.12" if pyspark.__version__ < "4" else "2.13",
            "SPARK_LOCAL_DIRS": str(folder),
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:-UsePerfData",
        }

    def start(self, *command, **environment):
        log = self.folder / f"{len(self.processes)}.log"
        self.processes.append(Process(command, log, cwd=self.folder, env=self.environment | environment))
        return self.processes[-1]

    def python(self, *arguments):
        return self.start(sys.executable, *arguments)

    def submit(self, master, *arguments, **environment):
        quick = ["--conf", "spark.ui.enabled=false", "--conf", "spark.sql.shuffle.partitions=4"]
        submit = self.spark_home / "bin/spark-submit"
        return self.start(submit, "--master", master, *quick, *arguments, **environment)

    def start_cluster(self, *workers, **environment):
        """A standalone master's URL. Each worker has one core, and starts under the command given."""
        port, daemon = self.free_port(), self.spark_home / "bin/spark-class"
        url, loopback = f"spark://127.0.0.1:{port}", ("--host", "127.0.0.1", "--webui-port", "0")
        no_rest = {"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false"}
        master = self.start(
            daemon, "org.apache.spark.deploy.master.Master", *loopback, "--port", port, **no_rest
        )
        master.run_until(lambda: "ALIVE" in master.output)
        for number, under in enumerate(workers):
            own = ("-c", "1", "--work-dir", self.folder / f"worker-{number}", url)
            worker = self.start(
                *under, daemon, "org.apache.spark.deploy.worker.Worker", *loopback, *own, **environment
            )
            worker.run_until(lambda worker=worker: "Successfully registered" in worker.output)
        return url

    @staticmethod
    def free_port():
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return probe.getsockname()[1]

    def stop(self):
        for process in self.processes:
            process.signal_all(signal.SIGKILL)
            process.wait()


class Latest:
    """An output folder's latest run, read as a user's script would. Fails unless it is whole."""

    def __init__(self, out):
        self.folder = out / "runs" / json.loads((out / "latest.json").read_text())["run"]
        self.record = json.loads((self.folder / "run.json").read_text())
        clusters = json.loads((self.folder / "clusters.json").read_text())
        rows = pq.read_table(self.folder / "assignments").to_pylist()
        self.cluster_of = {row["id"]: row["cluster_id"] for row in rows}
        assert len(rows) == len(self.cluster_of) == self.record["rows"] == Machine.ticket_rows
        sizes = Counter(row["cluster_id"] for row in rows if row["status"] == "assigned")
        assert sizes == {cluster["cluster_id"]: cluster["size"] for cluster in clusters}
        assert "</html>" in (self.folder / "report.html").read_text()
        if self.record["command"] == "cluster":
            assert len(TopicModel.load(out).clusters) == len(clusters)


@pytest.fixture
def latest():
    return Latest


@pytest.fixture
def machine(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("machine"))
    yield machine
    machine.stop()


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """For processes that many tests share."""
    machine = Machine(tmp_path_factory.mktemp("servers"))
    yield machine
    machine.stop()


@pytest.fixture(scope="session")
def first_night(tmp_path_factory):
    """The main job under spark-submit, with ANSI mode on. Read only."""
    machine = Machine(tmp_path_factory.mktemp("first_night"))
    job = [
        PROJECT / "jobs/cluster_job.py",
        machine.tickets,
        *machine.settings,
        "--out",
        "out",
        "--run-id",
        "1",
    ]
    try:
        machine.submit("local[2]", "--conf", "spark.sql.ansi.enabled=true", *job).finish()
    finally:
        machine.stop()
    return machine.folder / "out"


@pytest.fixture
def out(first_night, tmp_path):
    """An output folder that holds one good run."""
    return shutil.copytree(first_night, tmp_path / "out")


@pytest.fixture
def cluster_here(spark):
    """The same job in the tests' own session, which saves starting a JVM."""
    from mftsc_spark.commands.cluster import cluster
    from mftsc_spark.settings.command_settings import ClusterSettings

    def run(out, **settings):
        same = {"k": 5, "text": ("text",), "label": "kind", "time": "opened"}
        cluster(spark, [str(Machine.tickets)], ClusterSettings(out=str(out), **same | settings))
        return Latest(out)

    return run
