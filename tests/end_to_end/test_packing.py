import subprocess
import sys
import venv

import pytest


@pytest.mark.slow
def test_a_packed_job_runs_on_a_cluster_whose_python_lacks_the_package(machine, first_night, latest):
    venv.create(machine.folder / "bare", symlinks=True)
    bare = {"PYSPARK_PYTHON": str(machine.folder / "bare/bin/python"), "PYTHONPATH": ""}
    for module in ("mftsc_spark", "numpy"):
        lookup = [bare["PYSPARK_PYTHON"], "-c", f"import {module}"]
        assert subprocess.run(lookup, cwd=machine.folder, env=bare, capture_output=True).returncode
    machine.start(sys.executable, machine.project / "scripts/pack", "packed").finish()

    port = machine.free_port()
    url, daemon = f"spark://127.0.0.1:{port}", machine.spark_home / "bin/spark-class"
    loopback = ("--host", "127.0.0.1", "--webui-port", "0")
    no_rest = {"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false"}
    master = machine.start(
        daemon, "org.apache.spark.deploy.master.Master", *loopback, "--port", port, **no_rest
    )
    master.run_until(lambda: "ALIVE" in master.output)
    worker = machine.start(daemon, "org.apache.spark.deploy.worker.Worker", *loopback, "-c", "2", url, **bare)
    worker.run_until(lambda: "Successfully registered" in worker.output)

    shipping = ["--archives", "packed.tar.gz#mftsc", "--conf", "spark.executorEnv.PYTHONPATH=mftsc"]
    job = [machine.project / "jobs/cluster_job.py", machine.tickets, *machine.settings]
    on_driver = bare | {"PYTHONPATH": str(machine.folder / "packed")}
    machine.submit(url, *shipping, *job, "--out", machine.folder / "out", **on_driver).finish()
    assert latest(machine.folder / "out").cluster_of == latest(first_night).cluster_of
    assert "Asked to launch executor" in worker.output
