import pytest

from mftsc_spark.report import render_report


def test_200_topics_with_long_chinese_quotes_stay_under_5_mb(make_results):
    clusters, run = make_results(200)
    for cluster in clusters:
        for example in cluster["examples"] + cluster["borderline"]:
            example |= {"text": ("无法连接网络" * 4 + "打印机") * 15, "matched_terms": ["打印机"]}
    page = render_report(clusters, run)
    assert page.count("<blockquote>") == 200 * 8 + len(run["alerts"])
    assert len(page.encode()) < 5_000_000


def test_no_quotes_leaves_out_examples_even_if_given(make_results):
    clusters, run = make_results()
    clusters[0]["examples"][0]["text"] = clusters[0]["borderline"][0]["text"] = "a private remark"
    run["alerts"][0]["examples"][0]["text"] = "a private remark"
    quoting = render_report(clusters, run)
    assert quoting.count("a private remark") == 3
    assert "This page quotes documents" in quoting

    run["settings"]["quotes"] = False
    silent = render_report(clusters, run)
    assert "private remark" not in silent
    assert "No document is quoted" in silent


@pytest.mark.parametrize(("poor_fit_share", "warned"), [(0.05, False), (0.09, False), (0.3, True)])
def test_an_assign_run_says_when_to_cluster_again(make_results, poor_fit_share, warned):
    clusters, run = make_results()
    run["command"] = "assign"
    run["separation"]["poor_fit_share"] = poor_fit_share
    assert ("time to cluster again" in render_report(clusters, run)) == warned


def test_a_run_in_which_no_row_got_a_topic(make_results):
    clusters, run = make_results()
    for cluster in clusters:
        cluster |= {"size": 0, "mean_score": 0, "examples": [], "borderline": [], "timeline": [0] * 40}
    run |= {"rows": 5, "counts_by_status": {"empty": 5}, "evaluation": None, "changes": None}
    run["separation"] |= {"mean_score": 0, "score_histogram": [0] * 10, "poor_fit_share": 0}
    page = render_report(clusters, run)
    assert "12 topics in 0 documents" in page
    assert "No document was given a topic" in page


def test_alerts_come_before_the_summary_and_an_update_states_both_its_sizes(make_results):
    clusters, run = make_results()
    run["alerts"][1]["days"] = ["2025-10-06", "2025-10-06"]
    run |= {"command": "update", "rows": 40, "counts_by_status": {"assigned": 30, "empty": 10}}
    page = render_report(clusters, run | {"whole": {"runs": 3, "rows": 9000, "counts_by_status": {}}})
    assert page.index("<b>240 rows</b> on 6 Oct 2025, where about 61 were expected") < page.index(
        'id="summary"'
    )
    assert "added <b>40 rows</b>" in page and "all 9,000 rows in 3 runs" in page
    assert "Rows given a topic<span>75.0%" in page


def test_half_a_surrogate_pair_can_still_be_saved(make_results):
    clusters, run = make_results(1)
    clusters[0]["examples"][0]["text"] = "broken \ud83d text"
    assert b"broken ? text" in render_report(clusters, run).encode()
