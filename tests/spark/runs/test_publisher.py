"""A kill leaves the folder as it was between two steps, so copy it before each step and try every copy."""

import shutil
import threading
from contextlib import suppress
from itertools import count, groupby

import pytest

from mftsc_spark.errors import PlatformError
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
        state.fall_silent()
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


@pytest.mark.parametrize("run_id", ["3", "2", "1"], ids=["new", "repeat", "repeated backfill"])
def test_a_writer_frozen_before_any_upload_spoils_nothing(out, monkeypatch, run_id):
    """With a store that cannot stop the upload. Another writer repeats the run while this one sleeps."""
    monkeypatch.setattr(HadoopPath, "renames_in_one_step", False)
    out.publish("1", "old")
    out.publish("2", "old")
    write = HadoopPath.write
    for step in count():
        state, uploads = out.at(shutil.copytree(out.path, out.path.with_name(str(step)))), count()

        def freezing(path, data, state=state, uploads=uploads, step=step):
            if "/runs/" not in path.uri and "_lock-" not in path.uri and next(uploads) == step:
                monkeypatch.setattr(HadoopPath, "write", write)
                state.fall_silent()
                state.publish(run_id, "retry")
            write(path, data)

        monkeypatch.setattr(HadoopPath, "write", freezing)
        with suppress(PlatformError):
            state.publish(run_id, "frozen")
        if HadoopPath.write is not write:
            break
        assert (state.latest, state.content(run_id)) == (max(run_id, "2"), "retry")
        assert [run.run_id for run in state.publish("4").published] == sorted({"1", "2", run_id})
        assert (state.runs, state.content(run_id)) == (sorted({"1", "2", "4", run_id}), "retry")
    assert step >= 3


def test_only_latest_json_is_ever_written_over(out, monkeypatch):
    monkeypatch.setattr(HadoopPath, "renames_in_one_step", False)
    write, overwritten = HadoopPath.write, set()

    def watching(path, data):
        if path.exists():
            overwritten.add(path.uri.rpartition("/")[2])
        write(path, data)

    monkeypatch.setattr(HadoopPath, "write", watching)
    for run_id in "1244":
        out.add(run_id, {"a": 1}, "cluster" if run_id == "1" else "update", ["report.html"], keep_runs=1)
    assert overwritten == {"latest.json"}
