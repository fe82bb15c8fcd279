"""The table of topics, the alerts and the closing lines that end a run."""

from collections.abc import Mapping

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from mftsc_spark.report.ranking import RankedTopic, ranked
from mftsc_spark.report.record import RunRecord
from mftsc_spark.report.scales import Scale
from mftsc_spark.report.trends import timeline_of
from mftsc_spark.report.wording import EDIT_STATES, circumstances, counted, left_out, percent, plain, tally
from mftsc_spark.topics.detail import Detail
from mftsc_spark.topics.topic import Topic

MOST_ROWS = 30
MOST_TERMS = 6
MOST_ALERTS = 10
MOST_FINDINGS = 3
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
    _print_alerts(console, run)
    console.print(Text("\n".join(_summary(found, topics, run))))


def print_edit(before: list[Topic], after: list[Topic]) -> None:
    had, has = ({topic.cluster_id: plain(topic.name) for topic in each} for each in (before, after))
    lines = [f"- {key} {name}" for key, name in had.items() if has.get(key) != name]
    lines += [f"+ {key} {name}" for key, name in has.items() if had.get(key) != name]
    lines.append(f"Saved in topics.toml: {counted(len(has), 'topic')} for `assign` and for the next run.")
    Console(highlight=False).out("\n".join(lines))


def print_encodings(words: Mapping[str, str]) -> None:
    """Code pages cannot be told apart for sure, but a reader can tell at a glance."""
    for encoding, word in words.items():
        if not encoding.startswith("utf"):
            Console(highlight=False).out(
                f'Read as {encoding}, which gives "{plain(word)}". If that is misspelt, pass --encoding.'
            )


def _print_alerts(console: Console, run: RunRecord) -> None:
    for alert in run.alerts[:MOST_ALERTS]:
        rows = f": {counted(alert.rows, 'row')}{circumstances(alert)}"
        console.print(
            Text.assemble((f"Alert, {alert.kind}: ", "bold red"), (plain(alert.name), "bold"), rows)
        )
        details = [f"Terms: {', '.join(alert.terms[:MOST_TERMS])}"]
        details += [f'"{each.text}"' for each in alert.examples[:2] if run.settings.get("quotes", True)]
        for line in details:
            console.print(Text(f"  {plain(line)}", "dim"), no_wrap=True, overflow="ellipsis")
    if hidden := run.alerts[MOST_ALERTS:]:
        console.out(f"The report has {counted(len(hidden), 'more alert')}.")
    if run.alerts:
        console.line()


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
    if whole := run.whole:
        lines.append(f"This update added {counted(run.rows, 'row')}{_without_topic(run.counts_by_status)}.")
        line = f"In all {whole.runs:,} runs, {line}"
    lines.append(f"{line}{_without_topic((whole or run).counts_by_status)}.")
    lines += _other_levels(found, run)
    for state, why in EDIT_STATES.items():
        if edits := [f"{each.id} ({', '.join(each.says)})" for each in run.edits if each.state == state]:
            lines.append(f"Edits {state}, since {why}: {'; '.join(edits)}.")
    if run.changes:
        lines.append(f"Since the last run: {tally(run.changes) or 'no change'}.")
    lines += _findings(topics, run)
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


def _findings(topics: list[RankedTopic], run: RunRecord) -> list[str]:
    """What moves each measure most, and the most surprising segments."""
    names, lines = {topic.cluster_id: topic.name for topic in topics}, []
    for scale in map(Scale, run.measures):
        column, mean, drivers = plain(scale.measure.column), scale.measure.mean, scale.measure.drivers
        if mean is None:
            lines.append(f"No document has a number in {column}.")
            continue
        lines.append(
            f"Mean {column} is {scale.figure(mean)}{':' if drivers else ', and no topic stands out.'}"
        )
        for each in drivers[:MOST_FINDINGS]:
            own, effect = scale.figure(each.mean), scale.change(each.effect)
            lines.append(f"  {own} in {names[each.cluster_id]}, which moves it by {effect}")
    for grouping in run.groupings:
        lines.append(f"By {plain(grouping.column)}{':' if grouping.hotspots else ', no topic stands out.'}")
        for spot in grouping.hotspots[:MOST_FINDINGS]:
            value, times = plain(spot.value or "(blank)"), spot.rows / spot.expected
            lines.append(f"  {value} has {times:.1f} times the usual share of {names[spot.cluster_id]}")
        lines += [left_out(grouping)] * bool(grouping.rows_left_out)
    return lines


def _without_topic(statuses: Mapping[str, int]) -> str:
    others = [f"{count:,} {status}" for status, count in statuses.items() if count and status != "assigned"]
    return f"; without a topic: {', '.join(others)}" if others else ""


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
