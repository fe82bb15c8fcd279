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

    url = machine.start_cluster([], **bare)
    shipping = ["--archives", "packed.tar.gz#mftsc", "--conf", "spark.executorEnv.PYTHONPATH=mftsc"]
    job = [machine.project / "jobs/cluster_job.py", machine.tickets, *machine.settings]
    on_driver = bare | {"PYTHONPATH": str(machine.folder / "packed")}
    machine.submit(url, *shipping, *job, "--out", machine.folder / "out", **on_driver).finish()
    assert latest(machine.folder / "out").cluster_of == latest(first_night).cluster_of
    assert any(machine.folder.glob("worker-0/app-*"))
