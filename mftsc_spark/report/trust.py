"""Readings of run.json that say how far to rely on the topics."""

from mftsc_spark.report.wording import ratio

LEAST_POOR_FITS = 10  # fewer documents than this prove nothing about the model


def needs_refit(run: dict) -> bool:
    """Whether `assign` met poor fits well above the model's own rate: twice as many, and 5 points more."""
    if run.get("command") != "assign":
        return False
    separation = run["separation"]
    seen, expected = separation["poor_fit_share"], separation["expected_poor_fit_share"]
    return seen >= max(2 * expected, expected + 0.05) and separation["poor_fit_rows"] >= LEAST_POOR_FITS


def leaning_share(run: dict) -> float | None:
    """The share of the documents with a topic that scored 0.5 or more."""
    histogram = (run.get("separation") or {}).get("score_histogram") or []
    return ratio(sum(histogram[len(histogram) // 2 :]), sum(histogram)) if any(histogram) else None
