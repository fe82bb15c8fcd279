"""Topics and a run record in, one offline page out."""

from html import escape
from typing import Any

from mftsc_spark.report.page import render_page
from mftsc_spark.report.record import RunRecord
from mftsc_spark.topics.topic import Topic


def render_report(clusters: list[dict[str, Any]], run: dict[str, Any]) -> str:
    """The whole of report.html, from the contents of clusters.json and run.json."""
    return render_page([Topic(**cluster) for cluster in clusters], RunRecord(**run))


def notebook_html(topics: list[Topic], run: RunRecord) -> str:
    """The report in a sandboxed frame, so that it and the notebook cannot touch each other."""
    return (
        '<iframe title="Topic report" sandbox="allow-scripts allow-downloads" '
        f'style="width:100%;height:760px;border:0" srcdoc="{escape(render_page(topics, run))}"></iframe>'
    )
