"""The table of topics that ends a run."""

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from mftsc_spark.report.rows import Topic, topics_of
from mftsc_spark.report.trends import timeline_of
from mftsc_spark.report.trust import needs_refit
from mftsc_spark.report.wording import counted, percent, plain, tally

__all__ = ["plain", "print_clusters"]

MOST_ROWS = 30
MOST_TERMS = 6
WIDTH_FOR_TERMS = 100
PIPE_WIDTH = 120  # a log has no width of its own


def print_clusters(clusters: list[dict], run: dict, console: Console | None = None) -> None:
    """Print the largest topics and what became of every row, to standard output unless told otherwise."""
    console = console or Console()
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    topics = topics_of(clusters, timeline_of(clusters, run))
    console.print(Padding(_table(topics[:MOST_ROWS], wide=console.width >= WIDTH_FOR_TERMS), (1, 0)))
    console.print(Text("\n".join(_summary(topics, run))))


def _table(topics: list[Topic], *, wide: bool) -> Table:
    has_trends = any(topic.direction in ("rising", "falling") for topic in topics)
    table = Table(
        Column("Id", justify="right", style="dim", no_wrap=True),
        Column("Topic", style="bold", max_width=48, overflow="fold"),
        Column("Documents", justify="right", no_wrap=True),
        Column("Share", justify="right", no_wrap=True),
        *([Column("Trend", no_wrap=True)] if has_trends else []),
        *([Column("Terms", style="dim", no_wrap=True, ratio=1)] if wide else []),
        box=box.SIMPLE_HEAD,
        expand=wide,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for topic in topics:
        trend = [topic.direction.replace("steady", "")] if has_trends else []
        terms = [plain(", ".join(topic.cluster["terms"][:MOST_TERMS]))] if wide else []
        cells = [str(topic.id), topic.name, f"{topic.size:,}", percent(topic.share), *trend, *terms]
        table.add_row(*map(Text, cells))  # as Text, brackets and colons are not rich's markup
    return table


def _summary(topics: list[Topic], run: dict) -> list[str]:
    lines = []
    if hidden := topics[MOST_ROWS:]:
        lines.append(f"The report also lists {counted(len(hidden), 'smaller topic')}.")
    line = f"{counted(sum(topic.size for topic in topics), 'document')} in {counted(len(topics), 'topic')}"
    statuses = run.get("counts_by_status") or {}
    if others := [
        f"{count:,} {status}" for status, count in statuses.items() if count and status != "assigned"
    ]:
        line += f"; without a topic: {', '.join(others)}"
    lines.append(f"{line}.")
    if changes := run.get("changes"):
        lines.append(f"Since the last run: {tally(changes) or 'no change'}.")
    if scores := run.get("evaluation"):
        lines.append(
            f"Against {plain(scores['label'])}: F-measure {scores['f_measure']:.3f}, "
            f"NMI {scores['nmi']:.3f}, ARI {scores['ari']:.3f}, purity {scores['purity']:.3f}."
        )
    if needs_refit(run):
        lines.append(
            f"{percent(run['separation']['poor_fit_share'])} of the documents fit no topic well, where "
            f"{percent(run['separation']['expected_poor_fit_share'])} was expected. "
            "It is time to cluster again."
        )
    return lines
