"""Results in, HTML out: the contents of `clusters.json` and `run.json` become one offline page."""

from html import escape


def render_report(clusters: list[dict], run: dict) -> str:
    """The whole of report.html."""
    from mftsc_spark.report.page import render_page  # the command line starts without loading Jinja

    return render_page(clusters, run)


def notebook_html(clusters: list[dict], run: dict) -> str:
    """The report in a sandboxed frame, so that it and the notebook cannot touch each other."""
    return (
        '<iframe title="Topic report" sandbox="allow-scripts allow-downloads" '
        f'style="width:100%;height:760px;border:0" srcdoc="{escape(render_report(clusters, run))}"></iframe>'
    )
