"""A kill leaves the folder as it was between two steps, so copy it before each step and try every copy."""

import os
import shutil
import threading
from itertools import groupby

import pytest

from mftsc_spark.spark import hadoop as folder_module
from mftsc_spark.spark.hadoop import HadoopPath


def states_during(out, action, monkeypatch):
    states, seen, one_at_a_time = [], set(), threading.RLock()

    def recording(step):
        def recorded(*arguments):
            with one_at_a_time:
                files = frozenset(item for item in out.files().items() if "_lock-" not in item[0])
                if files not in seen:
                    seen.add(files)
                    states.append(out.at(shutil.copytree(out.path, out.path.with_name(str(len(states))))))
                return step(*arguments)

        return recorded

    with monkeypatch.context() as patch:
        for name in ("write", "move", "copy", "delete"):
            patch.setattr(HadoopPath, name, recording(getattr(HadoopPath, name)))
        action()
    for state in states:
        for path in state.path.glob("_lock-*/*"):
            os.utime(path, (0, 0))
    return states


@pytest.mark.parametrize("run_id", ["3", "2", "1"], ids=["new", "repeat", "repeated backfill"])
def test_a_kill_at_any_step_leaves_whole_runs(out, monkeypatch, run_id):
    out.publish("1", "old")
    out.publish("2", "old")
    outcomes = []
    for state in states_during(out, lambda: out.publish(run_id, "new", keep_runs=2), monkeypatch):
        current = state.content(state.latest)
        with state.begin("4") as run:
            assert (run.parent.path / "run.json").read().decode() == current
            kept = {other.run_id: state.content(other.run_id) for other in run.published}
        assert state.latest == max(kept)
        assert [name for name in state.runs if any((state.path / "runs" / name).iterdir())] == list(kept)
        assert not list(state.path.glob("_lock-*"))
        outcomes.append(kept.get(run_id, "old"))
    assert outcomes[0] == "old" and outcomes[-1] == "new"
    assert outcomes == sorted(outcomes, reverse=True), "a committed run was undone"


@pytest.mark.parametrize(
    ("run_id", "before", "after"),
    [("2", [1, 3], [1, 0, 3]), ("3", [1, 3], [1, 0])],
    ids=["backfill", "repeat"],
)
def test_a_kill_at_any_step_of_an_update_lists_each_row_once(out, monkeypatch, run_id, before, after):
    out.add("1", {"a": 1}, "cluster")
    out.add("3", {"a": 3})
    outcomes = []
    for state in states_during(out, lambda: out.add(run_id, {"a": 0}), monkeypatch):
        outcomes.append(state.rows)
        with state.begin("4", "update") as run:
            assert len(run.earlier_parts) == len(outcomes[-1])
        assert state.rows == outcomes[-1]
    assert [rows for rows, _ in groupby(outcomes)] == [before, after]


@pytest.mark.parametrize("kind", ["hdfs", "object store"])
def test_the_other_ways_to_replace_a_file(out, monkeypatch, kind):
    """Their calls, made on local files. Whether they are atomic is up to the real file system."""
    monkeypatch.setattr(folder_module, "_LOCAL_SCHEMES", ())
    monkeypatch.setattr(folder_module, "_HDFS_SCHEMES", ("file",) if kind == "hdfs" else ())
    out.publish("1")
    out.publish("2")
    assert (out.latest, out.content("2")) == ("2", "x")
