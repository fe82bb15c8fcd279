"""Results in, HTML out: the contents of `clusters.json` and `run.json` become one offline page."""

from mftsc_spark.report.page import notebook_html, render_report

__all__ = ["notebook_html", "render_report"]
