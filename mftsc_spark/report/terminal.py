"""The table of topics that ends a run."""

from collections.abc import Mapping

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from mftsc_spark.report.ranking import RankedTopic, ranked
from mftsc_spark.report.record import RunRecord
from mftsc_spark.report.trends import timeline_of
from mftsc_spark.report.wording import counted, percent, plain, tally
from mftsc_spark.topics.detail import Detail
from mftsc_spark.topics.topic import Topic

MOST_ROWS = 30
MOST_TERMS = 6
WIDTH_FOR_TERMS = 100
PIPE_WIDTH = 120  # a log has no width of its own


def print_run(found: list[Topic], run: RunRecord) -> None:
    """The largest topics and what became of every row; or what was mined."""
    console = Console(highlight=False)
    if mining := run.mining:
        console.out(
            f"{counted(mining.term_sets, 'maximal set')} at a support of {counted(mining.threshold, 'row')}."
        )
        return
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    topics = ranked(found, timeline_of(found, run))
    console.print(Padding(_table(topics[:MOST_ROWS], wide=console.width >= WIDTH_FOR_TERMS), (1, 0)))
    console.print(Text("\n".join(_summary(found, topics, run))))


def print_encodings(words: Mapping[str, str]) -> None:
    """Code pages cannot be told apart for sure, but a reader can tell at a glance."""
    for encoding, word in words.items():
        if not encoding.startswith("utf"):
            Console(highlight=False).out(
                f'Read as {encoding}, which gives "{plain(word)}". If that is misspelt, pass --encoding.'
            )


def _table(topics: list[RankedTopic], *, wide: bool) -> Table:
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
        terms = [plain(", ".join(topic.terms[:MOST_TERMS]))] if wide else []
        cells = [str(topic.cluster_id), topic.name, f"{topic.size:,}", percent(topic.share), *trend, *terms]
        table.add_row(*map(Text, cells))  # as Text, brackets and colons are not rich's markup
    return table


def _summary(found: list[Topic], topics: list[RankedTopic], run: RunRecord) -> list[str]:
    lines = []
    if hidden := topics[MOST_ROWS:]:
        lines.append(f"The report also lists {counted(len(hidden), 'smaller topic')}.")
    line = f"{counted(sum(topic.size for topic in topics), 'document')} in {counted(len(topics), 'topic')}"
    statuses = run.counts_by_status.items()
    if others := [f"{count:,} {status}" for status, count in statuses if count and status != "assigned"]:
        line += f"; without a topic: {', '.join(others)}"
    lines.append(f"{line}.")
    lines += _other_levels(found, run)
    if run.changes:
        lines.append(f"Since the last run: {tally(run.changes) or 'no change'}.")
    if scores := run.evaluation:
        lines.append(
            f"Against {plain(scores.label)}: F-measure {scores.f_measure:.3f}, "
            f"NMI {scores.nmi:.3f}, ARI {scores.ari:.3f}, purity {scores.purity:.3f}."
        )
    if run.needs_refit and (fits := run.separation):
        lines.append(
            f"{percent(fits.poor_fit_share or 0)} of the documents fit no topic well, where "
            f"{percent(fits.expected_poor_fit_share)} was expected. It is time to cluster again."
        )
    return lines


def _other_levels(topics: list[Topic], run: RunRecord) -> list[str]:
    """What the levels of detail on either side would give, when the number of topics was ours to choose."""
    if run.command != "cluster" or not run.fit or run.settings.get("k") or not run.settings.get("refine"):
        return []
    place = Detail[run.fit.detail.upper()]
    counts = {
        place - 1: len({topic.theme_id for topic in topics}),
        place + 1: sum(len(topic.subtopics) for topic in topics),
    }
    others = [
        f"--detail {each.name.lower()} would give {counted(counts[each], 'topic')}"
        for each in Detail
        if each in counts
    ]
    return [f"{', and '.join(others)}."]
