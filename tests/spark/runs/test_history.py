from dataclasses import replace

import pytest

from mftsc_spark.errors import UserError
from mftsc_spark.report.record import Lineage
from mftsc_spark.spark.runs.history import History
from mftsc_spark.spark.runs.placing import continued, place, require_fit


def history_of(*steps, keep=None):
    """As if these ran in order, within a second. +ID is an update, !ID is --fresh, and ? is no id."""
    history = History()
    for number, step in enumerate(steps):
        command, fresh, run_id = "update" if "+" in step else "cluster", "!" in step, step.strip("+!?")
        run = place(history, "DIR", command, run_id or None, now="NOW")
        require_fit(history, "DIR", run, fresh=fresh)
        source = None if fresh else continued(history, run, fresh=False) or history.find(run.run_id)
        line = source.lineage if source else Lineage(id=str(number), new_cluster_ids=[], next_cluster_id=0)
        history = replace(history.having(run.but(lineage=line)), names=history.names | {run.run_id})
        if keep:
            gone, trimmed = history.expired(keep, run)
            runs = [each.but(trimmed=True) if each in trimmed else each for each in history.runs]
            history = replace(history, runs=[each for each in runs if each not in gone])
    return history


def ids(runs):
    return [run.run_id for run in runs]


def lineage(history):
    return [(run.run_id, run.parent) for run in history.runs]


def test_numbers_in_ids_compare_as_numbers():
    assert lineage(history_of("n9", "n10", "n2")) == [("n2", None), ("n9", None), ("n10", "n9")]


def test_runs_without_ids_follow_each_other_whatever_the_clock_says():
    assert lineage(history_of("?", "?")) == [("NOW", None), ("NOW-2", "NOW")]


@pytest.mark.parametrize(
    "steps",
    [
        "2020-01-01 ? 2020-01-02 ? ? 2020-01-03",
        "? 2020-01-01",
        "2027-01-02 2027-01-02-retry 2027-01-03 2027-01-03T12.00 2027-01-04-3fa9c1",
        "2027-9-30 2027-10-15 2027-11-1",
        "a b",
        "1.2 1.2.1 1.10",
        "test night-1 ? night-2",
        "v1 2027-01-01 ? 20270102 manual__2027-01-03 20270103",
    ],
)
def test_each_of_these_follows_the_last(steps):
    history = history_of(*steps.split())
    assert [key.replace("NOW-2", "NOW").replace("NOW-3", "NOW") for key in ids(history.runs)] == [
        step.replace("?", "NOW") for step in steps.split()
    ]
    assert [run.parent for run in history.runs] == [None, *ids(history.runs)[:-1]]


@pytest.mark.parametrize(
    "steps",
    [
        "2027-01-01 test",
        "2027-01-01 ? test",
        "2027-01-01 test1",
        "2027-01-01 7",
        "2027-01-01 9999",
        "2027-01-02 20270101",
        "20270101 2027010112",
        "night-1 run-2",
        "test 2027-01-01 trial",
    ],
)
def test_an_id_that_does_not_sort_with_the_others_is_refused(steps):
    *earlier, last = steps.split()
    with pytest.raises(UserError, match=f"--run-id {last} does not sort.*leave --run-id out"):
        history_of(*earlier, last)
    assert history_of(*earlier, "?").runs[-1].parent == history_of(*earlier).runs[-1].run_id


def test_a_folder_that_is_stuck_on_a_stray_id_goes_on_with_its_own():
    for own in ("2027-01-0", "night-"):
        history = history_of(f"{own}1", f"{own}3")
        stray = history.runs[0].but(run_id="test", folder="test", anchor="test")
        history = history.having(stray)
        for day in (4, 2, 5):
            history = history.having(place(history, "DIR", "cluster", f"{own}{day}", now="NOW"))
        assert [key.removeprefix(own) for key in ids(history.runs)] == ["1", "2", "3", "test", "4", "5"]


def test_a_repeat_keeps_its_parent_after_a_backfill_came_between():
    assert lineage(history_of("1", "3", "2", "3")) == [("1", None), ("2", "1"), ("3", "1")]


@pytest.mark.parametrize("steps", ["1 !2 3 2 3", "1 2 !1 2", "1 !2 +3 2 +3"])
def test_a_repeat_keeps_its_ids_unless_it_is_fresh(steps):
    *earlier, last = steps.split()
    assert history_of(*earlier, last).runs[-1].lineage == history_of(*earlier[:3]).runs[-1].lineage
    assert history_of(*earlier, last).find("2").lineage == history_of(*earlier[:2]).find("2").lineage


@pytest.mark.parametrize(
    ("steps", "listed"),
    [
        ("1 2", "2"),
        ("1 +2 +4 +3 +2 1", "1 2 3 4"),
        ("1 +2 5 +6 +3", "5 6"),
        ("1 +2 +4 3", "3 4"),
        ("1 +2 +3 2", "2 3"),
        ("1 +2 !3 +?", "3 NOW"),
    ],
)
def test_the_listed_runs_hold_each_row_once(steps, listed):
    assert ids(history_of(*steps.split()).listed) == listed.split()


@pytest.mark.parametrize(
    ("steps", "keep", "message", "cure"),
    [
        ("+1", None, "Run `mftsc cluster`", "1 +2"),
        ("2 +1", None, "no `cluster` run before it", "+3"),
        ("1 +1", None, "an update cannot replace it", "+2"),
        ("1 +2 !1", None, "other ids than update 2", "1 !3"),
        ("1 +3 !2", None, "other ids than update 3", "2"),
        ("1 +2 +2-retry", None, "pass --run-id 2", "+2 +?"),
        ("1 +3 +4 +5 +2", 1, "run 1, whose model --keep-runs has deleted. Add", "+?"),
        ("1 +2 +3 +4 +3", 1, "run 2, whose model --keep-runs has deleted. To replace", "5"),
        ("1 +2 +3 1", 1, "cannot have the same ids as update 2", "4"),
    ],
)
def test_a_run_that_would_spoil_the_list_is_refused_with_a_cure_that_works(steps, keep, message, cure):
    *earlier, last = steps.split()
    with pytest.raises(UserError, match=message):
        history_of(*earlier, last, keep=keep)
    assert not history_of(*earlier, *cure.split(), keep=keep).listed[0].is_update


def test_retention_spares_the_parent_of_the_latest_run():
    history = history_of("1", "2", "5", "3", "4")
    assert [ids(runs) for runs in history.expired(2, history.runs[-1])] == [["1", "3"], []]


def test_retention_keeps_the_parts_of_each_run_that_it_keeps():
    def kept(*steps):
        return {run.run_id: run.trimmed for run in history_of("1", "+2", "+3", *steps, keep=1).runs}

    assert kept("+4") == kept("+4", "+4") == kept("4") == {"1": True, "2": True, "3": False, "4": False}
    assert kept("4", "+5") == {"4": False, "5": False}
