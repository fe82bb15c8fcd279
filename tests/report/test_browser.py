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
    expect(page.locator("#found")).to_have_text("1 of 30 topics match")
    page.fill("#search", "zebra unicorn")
    assert listed(page) == []
    page.fill("#search", "")

    scores = {c["cluster_id"]: c["mean_score"] for c in clusters}
    page.get_by_role("button", name="Score").click()
    assert [scores[id_] for id_ in listed(page)] == sorted(scores.values(), reverse=True)
    page.get_by_role("button", name="Score").click()
    assert [scores[id_] for id_ in listed(page)] == sorted(scores.values())
    page.get_by_role("button", name="Trend").click()
    assert (listed(page)[0], listed(page)[-1]) == (3, 4)


def test_drill_down_from_the_map(visit, make_results):
    clusters, run = make_results()
    page = visit(render_report(clusters, run))
    tile = page.locator('.tile[href="#topic-3"]')
    area = tile.evaluate("tile => tile.offsetWidth * tile.offsetHeight")
    whole = page.eval_on_selector(".treemap", "map => map.offsetWidth * map.offsetHeight")
    assert area / whole == pytest.approx(clusters[3]["size"] / run["counts_by_status"]["assigned"], rel=0.05)

    family = tile.evaluate("tile => [...document.querySelectorAll('.family')].indexOf(tile.parentElement)")
    page.locator(".legend button").nth(family).click()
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
    for _ in range(40):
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


def test_hostile_text_stays_text(visit, make_results):
    clusters, run = make_results(9)
    run["settings"] |= {"text": [HOSTILE], HOSTILE: HOSTILE}
    run["input"] |= {"inputs": ["<img src=planted.png>"], "renamed": {HOSTILE: HOSTILE}}
    run["run_id"] = run["parent_run_id"] = run["changes"]["gone"][0]["name"] = HOSTILE
    run["evaluation"] |= {"label": HOSTILE, "classes": [HOSTILE] * 9}
    run["tree"] = json.loads(
        json.dumps(run["tree"]), object_hook=lambda node: node | ({"name": HOSTILE} if "name" in node else {})
    )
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
    for hovered in (".tile b", ".legend button", ".piece", "#confusion td[style]"):
        page.locator(f"{hovered}:visible").first.hover()
        page.mouse.move(*_middle(page.locator(f"{hovered}:visible").first))
        expect(page.locator("#tip")).to_contain_text(HOSTILE)
    page.locator("#timeline-chart").hover()
    page.wait_for_function("() => Chart.getChart('timeline-chart').tooltip.body?.length")
    assert HOSTILE[:30] in chart(page, "#timeline-chart", "chart.tooltip.body[0].lines[0]")

    with page.expect_download() as download:
        page.click("#export")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert [row["name"] for row in csv.DictReader(file)] == [f"'{HOSTILE}"] * 9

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
    frame.locator('#topic-table a[href="#topic-2"]').click()
    expect(frame.locator("#detail h2")).to_have_text(clusters[2]["name"])
    assert page.evaluate("document.querySelector('iframe').contentDocument") is None  # another origin
