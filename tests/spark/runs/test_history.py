from mftsc_spark.spark.runs.history import History


def history_of(*run_ids):
    """As if these runs were published in this order, all within one second."""
    history = History(None, [], [])
    for run_id in run_ids:
        run = history.plan("cluster", run_id, now="NOW").but(published=True)
        runs = [other for other in history.manifests if other.run_id != run.run_id] + [run]
        history = History(None, [run.folder for run in runs], sorted(runs, key=lambda run: run.order))
    return history


def lineage(history):
    return [(run.run_id, run.parent) for run in history.published]


def test_numbers_in_ids_compare_as_numbers():
    assert lineage(history_of("n9", "n10", "n2")) == [("n2", None), ("n9", None), ("n10", "n9")]


def test_runs_without_ids_follow_each_other_whatever_the_clock_says():
    assert lineage(history_of(None, None)) == [("NOW", None), ("NOW-2", "NOW")]


def test_a_manual_run_does_not_turn_later_nights_into_backfills():
    assert lineage(history_of("2020-01-01", None, "2020-01-02")) == [
        ("2020-01-01", None),
        ("NOW", "2020-01-01"),
        ("2020-01-02", "NOW"),
    ]


def test_a_repeat_keeps_its_parent_after_a_backfill_came_between():
    assert lineage(history_of("1", "3", "2", "3")) == [("1", None), ("2", "1"), ("3", "1")]


def test_retention_spares_the_parent_of_the_latest_run():
    assert [run.run_id for run in history_of("1", "2", "5", "3", "4").expired(keep=2)] == ["1", "3"]
