"""The topic table as CSV that a spreadsheet opens as text, never as formulas."""

import csv
import io
import re

from mftsc_spark.report.ranking import RankedTopic
from mftsc_spark.report.wording import plain

# Where the decimal mark is a comma, a spreadsheet starts a new cell at each semicolon, quoted or not.
_FORMULA_START = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[=+\-@＝＋－＠])""")


def topics_csv(topics: list[RankedTopic]) -> bytes:
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["cluster_id", "name", "size", "share", "mean_score", "trend", "terms", "subtopics"])
    for topic in topics:
        writer.writerow(
            [
                topic.cluster_id,
                _as_text(topic.name),
                topic.size,
                f"{topic.share:.6f}",
                f"{topic.mean_score:.3f}",
                topic.direction,
                _as_text(", ".join(topic.terms)),
                _as_text(" | ".join(subtopic.name for subtopic in topic.subtopics)),
            ]
        )
    return table.getvalue().encode("utf-8-sig")  # without the mark, Excel guesses another encoding


def _as_text(cell: str) -> str:
    return _FORMULA_START.sub("'", plain(cell))
