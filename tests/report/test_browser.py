"""The page as a reader uses it, in real headless Chromium."""

import csv
import json
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from mftsc_spark.report import notebook_html, render_report

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
HOSTILE = (
    '=1+1 </script></template></style><!-- "\'><img src=planted.png onerror="window.planted=1">'
    "<script>window.planted=1</script> {{ 7*7 }} &amp;"
)
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens HTML from a file. The test then fails on any other request, or any error in the page."""
    path = tmp_path / "report.html"
    requests, errors = [], []

    def open_page(html, fragment="", **options):
        path.write_text(html, "utf-8")
        page = browser.new_page(**options)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(path.as_uri() + fragment)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert {url.partition("#")[0] for url in requests} == {path.as_uri()}
    assert errors == []


def listed(page):
    return page.eval_on_selector_all(
        "#topic-table tbody tr:not([hidden])", "rows => rows.map(r => +r.dataset.id)"
    )


def exported(page, within=None):
    with page.expect_download() as download:
        (within or page).locator("#export").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def chart(page, selector, expression):
    return page.eval_on_selector(selector, f"canvas => (chart => {expression})(Chart.getChart(canvas))")


def test_search_sort_and_show_all(visit, make_results):
    clusters, run = make_results(30)
    page = visit(render_report(clusters, run))
    by_size = [c["cluster_id"] for c in sorted(clusters, key=lambda c: -c["size"])]
    assert listed(page) == by_size[:25]
    page.click("#show-all")
    assert listed(page) == by_size

    page.fill("#search", "ZEBRA")  # a subtopic's term, written Zébra
    assert listed(page) == [7]
    expect(page.locator("#found")).to_have_text("1 of 30 topics match “ZEBRA”")
    expect(page.locator("#topic-table mark")).to_have_text("Zébra")
    page.fill("#search", "zebra unicorn")
    expect(page.locator("#found")).to_have_text("1 of 30 topics match part of “zebra unicorn”")
    page.fill("#search", "unicorn")
    assert listed(page) == []
    page.fill("#search", "")

    scores = {c["cluster_id"]: c["mean_score"] for c in clusters}
    page.get_by_role("button", name="Score").click()
    assert [scores[id_] for id_ in listed(page)] == sorted(scores.values(), reverse=True)
    page.get_by_role("button", name="Score").click()
    assert [scores[id_] for id_ in listed(page)] == sorted(scores.values())
    page.get_by_role("button", name="Trend").click()
    assert (listed(page)[0], listed(page)[-1]) == (3, 4)


def test_search_forgives_endings_and_punctuation_and_ranks_by_match(visit, make_results):
    clusters, run = make_results()
    names = [
        "shopping",
        "exchange",
        "exchange rate",
        "Apple Pay",
        "PIN blocked",
        "delivery delayed",
        "苹果手机",
    ]
    for cluster, name in zip(clusters[5:], names, strict=True):  # the smallest topics
        cluster["name"] = name
    page = visit(render_report(clusters, run))
    for query, first in {
        "exchange rates": 7,
        "Exchange": 6,
        "apple pay?": 8,
        "lost PIN": 9,
        "blocking pins": 9,
        "deliveries delay": 10,
        "delayed deliv": 10,
        "手机": 11,
        "#3": 3,
    }.items():
        page.fill("#search", query)
        assert listed(page)[0] == first, query
    page.fill("#search", "PIN")
    assert listed(page) == [9]
    expect(page.locator("#topic-table mark")).to_have_text("PIN")
    for cluster in clusters:
        page.fill("#search", cluster["name"])
        assert listed(page)[0] == cluster["cluster_id"]


def test_export_and_print_have_every_match_in_the_order_on_screen(visit, make_results):
    page = visit(render_report(*make_results(77)))
    page.get_by_role("button", name="rating").click()
    rows = exported(page)
    assert [int(row["cluster_id"]) for row in rows] == [*range(75, -1, -1), 76]  # which has no rating
    assert (rows[-2]["mean_rating"], rows[-1]["mean_rating"]) == ("1.5", "")
    page.emulate_media(media="print")
    expect(page.locator("#topic-table tbody tr:visible")).to_have_count(77)
    assert page.pdf().count(b"/FontDescriptor")  # or the pages are blank
    page.emulate_media(media="screen")

    page.fill("#search", "zebra")
    assert [row["cluster_id"] for row in exported(page)] == ["7"]
    page.emulate_media(media="print")
    expect(page.locator("#found")).to_be_visible()
    expect(page.locator("#topic-table tbody tr:visible")).to_have_count(1)


def test_it_leads_with_alerts_new_topics_and_drivers(visit, make_results):
    clusters, run = make_results()
    page = visit(render_report(clusters, run))
    tops = [page.locator(part).bounding_box()["y"] for part in ("#alerts", "#new", "#findings", "#summary")]
    assert tops == sorted(tops)
    for marked in ("#new a", "a.tile.new b", "#topic-table tr:has(.badge.new) a"):
        expect(page.locator(marked)).to_have_text([clusters[0]["name"]])
    expect(page.locator(".measure li:has(a)").first).to_have_text(f"{clusters[0]['name']}1.50 ± 0.10−0.20")
    expect(page.locator(".measure a:visible")).to_have_count(5)
    page.get_by_text("2 more").click()
    expect(page.locator(".measure a:visible")).to_have_count(7)
    expect(page.locator(".grouping li")).to_contain_text(f"Team{clusters[2]['name']}90 · 3.0× expected")


def test_500_topics_are_reached_through_their_themes(visit, make_results):
    page = visit(render_report(*make_results(500)))
    expect(page.locator(".tile:visible")).to_have_count(8)
    page.locator(".cover").nth(2).click()
    topics = page.locator("#outline > [open] > details")
    expect(page.locator("a.tile:visible")).to_have_count(topics.count())
    topics.first.locator("summary > small").click()
    expect(topics.first.locator("div:visible")).to_have_count(8)
    page.click("#zoom-out")
    expect(page.locator(".tile:visible")).to_have_count(8)


def test_the_panel_s_link_a_wrong_link_and_a_selection_past_its_edge(visit, make_results):
    page = visit(
        render_report(*make_results()), "#topic-999", permissions=["clipboard-read", "clipboard-write"]
    )
    expect(page.locator("#detail h2")).to_have_text("This report has no topic 999")
    page.click("#next")
    expect(page.locator("#place")).to_have_text("1 of 12")
    page.click("#copy")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").endswith("report.html#topic-0")

    page.locator("#detail blockquote").first.hover()
    page.mouse.down()
    page.mouse.move(5, 300)
    page.mouse.up()
    expect(page.locator("#detail")).to_be_visible()
    page.mouse.click(5, 300)
    expect(page.locator("#detail")).to_be_hidden()


def test_a_large_confusion_matrix_has_numbers_fixed_labels_and_keys(visit, make_results):
    page = visit(render_report(*make_results(77)))
    cells = page.locator("#confusion td[style]")
    expect(cells.first).to_have_css("font-size", "10px")
    page.locator('#confusion td[tabindex="0"]').focus()
    page.keyboard.press("ArrowRight")
    expect(cells.nth(1)).to_be_focused()
    expect(page.locator("#tip")).to_contain_text("labelled queue")
    cells.last.scroll_into_view_if_needed()
    assert page.locator(".matrix").evaluate("matrix => matrix.scrollTop") > 500
    tops = [page.locator(part).bounding_box()["y"] for part in (".matrix", "#confusion thead")]
    assert tops[0] == pytest.approx(tops[1], abs=2)


def test_drill_down_from_the_map(visit, make_results):
    clusters, run = make_results()
    page = visit(render_report(clusters, run))
    tile = page.locator('.tile[href="#topic-3"]')
    area = tile.evaluate("tile => tile.offsetWidth * tile.offsetHeight")
    whole = page.eval_on_selector(".treemap", "map => map.offsetWidth * map.offsetHeight")
    assert area / whole == pytest.approx(clusters[3]["size"] / run["counts_by_status"]["assigned"], rel=0.05)

    family = tile.evaluate("tile => [...document.querySelectorAll('.family')].indexOf(tile.parentElement)")
    page.locator("#outline > details > summary").nth(family).click()
    expect(page.locator(".family:visible")).to_have_count(1)
    assert tile.evaluate("tile => tile.offsetWidth * tile.offsetHeight") > 2 * area

    tile.click()
    panel = page.locator("#detail")
    expect(panel.locator("h2")).to_have_text(clusters[3]["name"])
    expect(panel.locator("blockquote")).to_have_count(8)
    expect(panel).to_contain_text(clusters[3]["subtopics"][0]["name"])
    assert set(panel.locator("mark").all_text_contents()) == set(clusters[3]["terms"][:2])
    assert chart(page, "#detail canvas", "chart.data.datasets[0].data") == clusters[3]["timeline"]

    panel.locator('.rows a[href="#topic-5"]').click()  # one of its nearest
    expect(panel.locator("h2")).to_have_text(clusters[5]["name"])
    page.go_back()
    expect(panel.locator("h2")).to_have_text(clusters[3]["name"])


def test_keyboard_alone(visit, make_results):
    clusters, run = make_results()
    page = visit(render_report(clusters, run))
    press, name = page.keyboard.press, page.locator("#detail[open] h2")
    for _ in range(90):
        press("Tab")
        if page.locator(".tile:focus").count():
            break
    press("ArrowRight")
    second = page.locator(".tile").nth(1)
    expect(second).to_be_focused()
    press("Enter")
    expect(name).to_have_text(second.locator("b").text_content())
    press("Escape")
    expect(second).to_be_focused()

    press("/")
    page.keyboard.type("zebra")
    press("Enter")
    expect(name).to_have_text(clusters[7]["name"])
    press("Escape")
    expect(page.locator("#search")).to_be_focused()
    for _ in "zebra":
        press("Backspace")
    press("Enter")
    expect(name).to_have_text(clusters[0]["name"])
    press("ArrowRight")
    expect(name).to_have_text(clusters[listed(page)[1]]["name"])


def test_changes_over_time(visit, make_results):
    clusters, run = make_results()
    page = visit(render_report(clusters, run))
    expect(page.locator("#rising a")).to_have_text([clusters[3]["name"]])
    expect(page.locator("#falling a")).to_have_text([clusters[4]["name"]])
    expect(page.locator("#since .card", has_text="Dormant")).to_contain_text("fax, pager")
    last_share = clusters[3]["timeline"][-1] / sum(c["timeline"][-1] for c in clusters)
    assert chart(page, "#timeline-chart", "chart.data.datasets[0].data.at(-1)") == pytest.approx(last_share)
    page.get_by_label("Documents", exact=True).check()
    assert chart(page, "#timeline-chart", "chart.data.datasets[0].data") == clusters[3]["timeline"]
    expect(page.locator("#changes")).to_contain_text(
        "6 Jan 2025 to 8 Oct 2025, by week. The last week has only 3 of its 7 days."
    )
    strokes = "[37, 38].map(p0DataIndex => chart.config.data.datasets[0].segment.borderColor({p0DataIndex}))"
    assert [each == "transparent" for each in chart(page, "#timeline-chart", strokes)] == [False, True]


def test_hostile_text_stays_text(visit, make_results):
    clusters, run = make_results(9)
    run["settings"] |= {"text": [HOSTILE], HOSTILE: HOSTILE}
    run["input"] |= {"inputs": ["<img src=planted.png>"], "renamed": {HOSTILE: HOSTILE}}
    run["run_id"] = run["parent_run_id"] = run["changes"]["gone"][0]["name"] = HOSTILE
    run["evaluation"] |= {"label": HOSTILE, "classes": [HOSTILE] * 9}
    run["tree"] = json.loads(
        json.dumps(run["tree"]), object_hook=lambda node: node | ({"name": HOSTILE} if "name" in node else {})
    )
    run["measures"][0]["column"] = run["groupings"][0]["column"] = HOSTILE
    run["groupings"][0]["hotspots"][0]["value"] = HOSTILE
    for alert in run["alerts"]:
        alert |= {"name": HOSTILE, "terms": [HOSTILE, "<img"], "examples": [{"id": HOSTILE, "text": HOSTILE}]}
    for cluster in clusters:
        for named in [cluster, *cluster["subtopics"], *cluster["term_sets"]]:
            named |= {"name": HOSTILE, "terms": [HOSTILE]}
        for example in cluster["examples"] + cluster["borderline"]:
            example |= {"text": HOSTILE, "matched_terms": ["<img", "script", "amp"]}
    # With the policy lifted, escaping alone must hold.
    page = visit(render_report(clusters, run), bypass_csp=True)

    expect(page.locator(".alert h3, .alert blockquote p")).to_have_text([HOSTILE] * 4)
    for hovered in (".tile b", ".piece", "#confusion td[style]"):
        page.locator(f"{hovered}:visible").first.hover()
        page.mouse.move(*_middle(page.locator(f"{hovered}:visible").first))
        expect(page.locator("#tip")).to_contain_text(HOSTILE)
    page.locator("#timeline-chart").hover()
    page.wait_for_function("() => Chart.getChart('timeline-chart').tooltip.body?.length")
    assert HOSTILE[:30] in chart(page, "#timeline-chart", "chart.tooltip.body[0].lines[0]")

    assert [row["name"] for row in exported(page)] == [f"'{HOSTILE}"] * 9

    page.fill("#search", "<img src=planted")
    assert len(listed(page)) == 9
    page.locator("#topic-table a").first.click()
    expect(page.locator("#detail h2")).to_have_text(HOSTILE)
    expect(page.locator("#detail blockquote p")).to_have_text([HOSTILE] * 8)
    assert page.locator("img").count() == 0
    assert page.evaluate("window.planted") is None


def _middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2 + 1, box["y"] + box["height"] / 2


def test_the_policy_stops_requests_and_other_scripts(browser, make_results, tmp_path):
    (tmp_path / "dot.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>')
    planted = '<main><img id="planted" src="dot.svg"><script>window.planted = 1</script>'
    path = tmp_path / "report.html"
    path.write_text(render_report(*make_results(2)).replace("<main>", planted), "utf-8")
    for lifted, expected in ((True, [1, 1]), (False, [0, 0])):
        with browser.new_page(bypass_csp=lifted) as page:
            page.goto(path.as_uri())
            loaded = "[document.querySelector('#planted').naturalWidth, +(window.planted === 1)]"
            assert page.evaluate(loaded) == expected


def test_narrow_and_dark(visit, make_results):
    clusters, run = make_results()
    clusters[0]["name"] = "unbroken" * 30
    page = visit(render_report(clusters, run), "#topic-0", viewport={"width": 360, "height": 700})
    expect(page.locator("#detail h2")).to_have_text(clusters[0]["name"])
    for selector in ("html", "#detail", ".card.flush"):
        assert page.eval_on_selector(selector, "box => box.scrollWidth - box.clientWidth") == 0

    for column in ("Share", "Trend", "rating"):
        expect(page.locator("#topic-table th", has_text=column)).to_be_visible()
    expect(page.locator(".tile:visible")).to_have_count(0)
    expect(page.locator("#outline")).to_be_visible()

    light_ticks = page.evaluate("Chart.defaults.color")
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 26)")
    page.wait_for_function("light => Chart.defaults.color !== light", arg=light_ticks)


def test_a_fitted_model_in_a_notebook(visit, make_results, typed):
    clusters, run = make_results()
    separation = {"mean_score": 0.7, "expected_poor_fit_share": 0.05}
    run = {key: run[key] for key in ("settings", "fit", "tree")} | {"separation": separation}
    page = visit(f'<!doctype html><meta charset="utf-8">{notebook_html(*typed(clusters, run))}')
    frame = page.frame_locator("iframe")
    frame.locator('nav a[href="#topics"]').click()
    assert len(exported(page, frame)) == len(clusters)
    frame.locator('#topic-table a[href="#topic-2"]').click()
    expect(frame.locator("#detail h2")).to_have_text(clusters[2]["name"])
    assert page.evaluate("document.querySelector('iframe').contentDocument") is None  # another origin
