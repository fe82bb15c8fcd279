"""The topic table as lines of CSV that a spreadsheet opens as text, never as formulas."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from mftsc_spark.report.ranking import RankedTopic
from mftsc_spark.report.scales import Scale
from mftsc_spark.report.wording import plain

# Where the decimal mark is a comma, a spreadsheet starts a new cell at each semicolon, quoted or not.
_FORMULA_START = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[=+\-@＝＋－＠])""")
_COLUMNS = ["cluster_id", "name", "size", "share", "mean_score", "trend", "terms", "subtopics"]


def csv_header(scales: Sequence[Scale]) -> str:
    return _line([*_COLUMNS, *(_as_text(f"mean_{each.measure.column}") for each in scales)])


def csv_line(topic: RankedTopic, scales: Sequence[Scale]) -> str:
    means = (each.by_topic.get(topic.cluster_id) for each in scales)
    return _line(
        [
            topic.cluster_id,
            _as_text(topic.name),
            topic.size,
            f"{topic.share:.6f}",
            f"{topic.mean_score:.3f}",
            topic.direction,
            _as_text(", ".join(topic.terms)),
            _as_text(" | ".join(subtopic.name for subtopic in topic.subtopics)),
            *(each and each.mean for each in means),
        ]
    )


def _line(cells: Iterable[object]) -> str:
    csv.writer(line := io.StringIO(), lineterminator="").writerow(cells)
    return line.getvalue()


def _as_text(cell: str) -> str:
    return _FORMULA_START.sub("'", plain(cell))
