"""Each file in jobs/ under spark-submit."""

import json
from contextlib import suppress

import psutil
import pyarrow.parquet as pq
import pytest

TWO_EXECUTORS = "local-cluster[2,1,1024]"

# Starting a JVM for each would take most of the tests' time.
ONE_AFTER_ANOTHER = """
import json, runpy, sys
for sys.argv in json.loads(sys.argv[1]):
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as end:
        assert not end.code
"""


@pytest.fixture
def jobs(machine, first_night):
    arguments = {
        "cluster": [machine.tickets, *machine.settings],
        "mftsc": [machine.tickets, *machine.settings],
        "cgftp": [machine.tickets, *machine.settings],
        "assign": [first_night, machine.tickets],
        "mine": [machine.tickets, "--min-support", "40"],
    }
    assert {f"{job}_job.py" for job in arguments} == {path.name for path in machine.project.glob("jobs/*.py")}
    return {
        job: [str(part) for part in (machine.project / f"jobs/{job}_job.py", *rest, "--out", job)]
        for job, rest in arguments.items()
    }


@pytest.fixture
def check(machine, first_night, latest):
    def check(job):
        if job == "mine":
            (term_sets,) = machine.folder.glob("mine/runs/*/term_sets")
            assert min(pq.read_table(term_sets)["support"].to_pylist()) >= 40
        elif job in ("cluster", "assign"):
            assert latest(machine.folder / job).cluster_of == latest(first_night).cluster_of
        else:
            record = latest(machine.folder / job).record
            assert record["fit"]["method"] == job
            assert record["evaluation"]["nmi"] > 0.3

    return check


def test_the_other_jobs_on_one_machine(machine, jobs, check):
    del jobs["cluster"]
    (machine.folder / "all.py").write_text(ONE_AFTER_ANOTHER)
    machine.submit("local[2]", "all.py", json.dumps(list(jobs.values()))).finish()
    for job in jobs:
        check(job)


@pytest.mark.parametrize("job", ["cluster", pytest.param("mftsc", marks=pytest.mark.slow)])
def test_a_job_outlives_its_executors(machine, jobs, check, job):
    driver = machine.submit(TWO_EXECUTORS, *jobs[job])
    driver.run_until(lambda: any(machine.folder.glob(f"{job}/runs/*/assignments")))
    killed = 0
    for child in psutil.Process(driver.pid).children():
        with suppress(psutil.NoSuchProcess):  # Hadoop's chmod processes come and go
            if "--executor-id" in child.cmdline():
                child.kill()
                killed += 1
    assert killed == 2
    assert "Lost executor" in driver.finish()
    check(job)


@pytest.mark.slow
@pytest.mark.parametrize("job", ["cgftp", "assign", "mine"])
def test_the_other_jobs_on_two_executors(machine, jobs, check, job):
    machine.submit(TWO_EXECUTORS, *jobs[job]).finish()
    check(job)
