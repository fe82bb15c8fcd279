"""Each file in jobs/ under spark-submit."""

import json
import shutil
from contextlib import suppress

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mftsc_spark.methods import METHODS
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.spark.columns import TEXT, UNREADABLE
from mftsc_spark.spark.sample_scan import draw_sample
from mftsc_spark.termsets.blocks import LocalBlocks
from mftsc_spark.termsets.direct.maximal import maximal_sets
from mftsc_spark.termsets.mined import Mined
from mftsc_spark.text.tokenizer import Tokenizer

pytestmark = pytest.mark.processes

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
    shutil.copytree(first_night, machine.folder / "update")
    arguments = {
        "cluster": [machine.tickets, *machine.settings],
        "mftsc": [machine.tickets, *machine.settings, "--no-refine"],
        "cgftp": [machine.tickets, *machine.settings, "--no-refine"],
        "assign": [first_night, machine.tickets],
        "update": [machine.tickets, "--where", "id <= 'T-0050'"],
        "mine": [machine.tickets, "--min-support", "40"],
    }
    assert {f"{job}_job.py" for job in arguments} == {path.name for path in machine.project.glob("jobs/*.py")}
    return {
        job: [str(part) for part in (machine.project / f"jobs/{job}_job.py", *rest, "--out", job)]
        for job, rest in arguments.items()
    }


def by_the_paper(spark, method, tickets, threshold):
    """The paper's kernels, which other tests hold to brute force, on one local block and with no fit."""
    texts = [row["text"] for row in tickets]
    found = Tokenizer().tokenize(pa.array(texts)).count()
    supports = (found.counts > 0).sum(axis=0)
    columns = [c for c in np.argsort(found.terms) if threshold <= supports[c] <= 0.9 * len(texts)]
    counts = found.counts[:, columns].sorted_indices()
    blocks = LocalBlocks([counts])
    mined = Mined([found.terms[column] for column in columns], blocks, maximal_sets(blocks, threshold))
    frame = spark.createDataFrame([(text, False) for text in texts], [TEXT, UNREADABLE])
    sample = draw_sample(frame, len(texts), 10**7, 10**7)
    paper = METHODS[method].cluster(mined, sample, FitSettings(method=method, k=5, refine=False))
    clusters = paper.rule.scores(counts).argmax(axis=1)
    return mined.term_sets, {
        frozenset(tickets[row]["id"] for row in np.flatnonzero(clusters == c)) for c in range(5)
    }


@pytest.fixture
def check(spark, machine, first_night, latest, tickets):
    def check(job):
        if job == "mine":
            (term_sets,) = machine.folder.glob("mine/runs/*/term_sets")
            assert min(pq.read_table(term_sets)["support"].to_pylist()) >= 40
        elif job == "update":
            records = [json.loads(path.read_text()) for path in machine.folder.glob("update/runs/*/run.json")]
            assert [(each["rows"], each["whole"]["rows"]) for each in records if "whole" in each] == [
                (50, 950)
            ]
        elif job in ("cluster", "assign"):
            assert latest(machine.folder / job).cluster_of == latest(first_night).cluster_of
        else:
            run = latest(machine.folder / job)
            assert run.record["fit"]["mining"]["miner"] == {"mftsc": "fpgrowth", "cgftp": "direct"}[job]
            sets, groups = by_the_paper(spark, job, tickets, run.record["fit"]["mining"]["threshold"])
            assert pq.read_table(run.folder / "term_sets")["support"].to_pylist() == list(sets.supports)
            assert groups == {
                frozenset(row for row in run.cluster_of if run.cluster_of[row] == c) for c in range(5)
            }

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


SHOWS_ITS_SETTINGS = """
from mftsc_spark.settings.command_settings import SparkSettings
from mftsc_spark.spark.session import session
flags = SparkSettings(conf=["spark.a=flag"])
file = SparkSettings(master="local[1]", conf=[f"spark.{key}=file" for key in [*"abc", "driver.memory"]])
with session(file, flags, []) as spark:
    print([spark.conf.get(f"spark.{key}", None) for key in ("master", "a", "b", "c", "driver.memory")])
"""


def test_spark_submit_s_settings_win_over_the_file_and_the_job_s_flags_over_both(machine):
    (machine.folder / "job.py").write_text(SHOWS_ITS_SETTINGS)
    said = machine.submit(
        "local[2]", "--conf", "spark.a=submit", "--conf", "spark.b=submit", "job.py"
    ).finish()
    assert "['local[2,4]', 'flag', 'submit', 'file', None]" in said
    assert "spark.b stays as spark-submit set it" in said and "spark.driver.memory comes too late" in said
