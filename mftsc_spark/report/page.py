"""Assembles the page: one file that holds its styles, scripts and data, and may load nothing else."""

import base64
import hashlib
import json
import shlex
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, Template
from markupsafe import Markup

from mftsc_spark.report.confusion import confusion_of, main_labels
from mftsc_spark.report.export import topics_csv
from mftsc_spark.report.highlight import highlight
from mftsc_spark.report.ranking import RankedTopic, moving, ranked
from mftsc_spark.report.record import RunRecord
from mftsc_spark.report.treemap import lay_out
from mftsc_spark.report.trends import Timeline, timeline_of
from mftsc_spark.report.wording import (
    EDIT_STATES,
    STATUS_MEANINGS,
    change_word,
    circumstances,
    counted,
    percent,
    plain,
    ratio,
    tally,
)
from mftsc_spark.topics.topic import Topic

MOST_LINES = 6  # in the chart of topics over time


def render_page(found: list[Topic], run: RunRecord) -> str:
    timeline = timeline_of(found, run)
    topics = ranked(found, timeline)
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
        csv=base64.b64encode(topics_csv(topics)).decode(),
        chart_data={
            "scores": run.separation and run.separation.score_histogram,
            "timeline": timeline and _timeline_data(timeline, topics, lines, colours),
        },
    )
    return page.encode(errors="replace").decode()  # half a surrogate pair could not be saved


def _timeline_data(
    timeline: Timeline, topics: list[RankedTopic], lines: list[RankedTopic], colours: dict[int, int]
) -> dict[str, object]:
    return {
        "labels": timeline.labels,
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
        quoted=shlex.quote,
        number="{:,}".format,
        percent=percent,
        plain=plain,
        setting=_setting,
        tally=tally,
    )
    static = files(__package__) / "static"
    chart_js = files("chartkick") / "django/static/chartkick/Chart.bundle.js"
    scripts = [path.read_text("utf-8") for path in (static / "page.js", chart_js, static / "charts.js")]
    environment.globals.update(
        ratio=ratio,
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
