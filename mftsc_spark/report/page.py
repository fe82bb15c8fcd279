"""Assembles the page: one file that holds its styles, scripts and data, and may load nothing else."""

import base64
import hashlib
import json
import shlex
from collections import defaultdict
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, Template
from markupsafe import Markup

from mftsc_spark.breakdown.segments import Hotspot
from mftsc_spark.report.confusion import confusion_of, main_labels
from mftsc_spark.report.export import csv_header, csv_line
from mftsc_spark.report.highlight import highlight
from mftsc_spark.report.ranking import RankedTopic, moving, ranked
from mftsc_spark.report.record import RunRecord
from mftsc_spark.report.scales import Scale
from mftsc_spark.report.treemap import lay_out
from mftsc_spark.report.trends import Timeline, timeline_of
from mftsc_spark.report.wording import (
    EDIT_STATES,
    STATUS_MEANINGS,
    change_word,
    circumstances,
    counted,
    left_out,
    long_date,
    percent,
    plain,
    ratio,
    tally,
)
from mftsc_spark.topics.topic import Topic

MOST_LINES = 6  # in the chart of topics over time


def render_page(found: list[Topic], run: RunRecord) -> str:
    timeline = timeline_of(found, run)
    topics = ranked(found, timeline, run.new_topics)
    families = lay_out(topics, run.tree)
    rising, falling = moving(topics, "rising"), moving(topics, "falling")
    colours = {tile.topic.cluster_id: family.colour for family in families for tile in family.tiles}
    lines = rising[:4] + falling[:2] or topics[:MOST_LINES]
    page = _template().render(
        run=run,
        quotes=run.settings.get("quotes", True),
        topics=topics,
        topic_by_id={topic.cluster_id: topic for topic in topics},
        assigned=sum(topic.size for topic in topics),
        families=families,
        colours=colours,
        timeline=timeline,
        rising=rising,
        falling=falling,
        record=run.as_json(),
        confusion=confusion_of(run.evaluation),
        main_labels=main_labels(run.evaluation),
        scales=list(map(Scale, run.measures)),
        hotspots=_hotspots_by_topic(run),
        themes={
            tile.topic.cluster_id: each.name for each in families if each.tiles[1:] for tile in each.tiles
        },
        chart_data={
            "scores": run.separation and run.separation.score_histogram,
            "timeline": timeline and _timeline_data(timeline, topics, lines, colours),
        },
    )
    return page.encode(errors="replace").decode()  # half a surrogate pair could not be saved


def _hotspots_by_topic(run: RunRecord) -> dict[int, list[tuple[str, Hotspot]]]:
    found = defaultdict(list)
    for grouping in run.groupings:
        for each in grouping.hotspots:
            found[each.cluster_id].append((grouping.column, each))
    return dict(found)


def _timeline_data(
    timeline: Timeline, topics: list[RankedTopic], lines: list[RankedTopic], colours: dict[int, int]
) -> dict[str, object]:
    return {
        "labels": timeline.labels,
        "partial": timeline.partial,
        "totals": timeline.totals,
        "counts": {topic.cluster_id: topic.timeline for topic in topics},
        "lines": [
            {"id": topic.cluster_id, "name": topic.name, "family": colours.get(topic.cluster_id, 0)}
            for topic in lines
        ],
    }


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(
        circumstances=circumstances,
        change_word=change_word,
        counted=counted,
        highlight=highlight,
        left_out=left_out,
        long_date=long_date,
        quoted=shlex.quote,
        number="{:,}".format,
        percent=percent,
        plain=plain,
        setting=_setting,
        tally=tally,
    )
    static = files(__package__) / "static"
    chart_js = files("chartkick") / "django/static/chartkick/Chart.bundle.js"
    ours = (static / f"{name}.js" for name in ("page", "search", "table", "grids", "panel"))
    scripts = [path.read_text("utf-8") for path in (*ours, chart_js, static / "charts.js")]
    environment.globals.update(
        ratio=ratio,
        csv_header=csv_header,
        csv_line=csv_line,
        edit_states=EDIT_STATES,
        status_meanings=STATUS_MEANINGS,
        styles=Markup((static / "report.css").read_text("utf-8")),
        scripts=[Markup(script) for script in scripts],
        policy=_content_security_policy(scripts),
    )
    return environment.get_template("report.html")


def _content_security_policy(scripts: list[str]) -> str:
    """No request of any kind, and no script but these."""
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


def _setting(value: object) -> str:
    return plain(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str))
