"""Readings of run.json that say how far to rely on the topics."""

from mftsc_spark.report.wording import ratio

LEAST_POOR_FITS = 10  # fewer documents than this prove nothing about the model


def needs_refit(run: dict) -> bool:
    """Whether poor fits are well above the model's own rate: twice as common, and 5 points more."""
    separation = run.get("separation") or {}
    seen, expected = separation.get("poor_fit_share"), separation.get("expected_poor_fit_share")
    if seen is None or expected is None:
        return False
    return seen >= max(2 * expected, expected + 0.05) and separation["poor_fit_rows"] >= LEAST_POOR_FITS


def clear_share(run: dict) -> float | None:
    """The share of the documents with a topic that scored 0.5 or more."""
    histogram = (run.get("separation") or {}).get("score_histogram") or []
    return ratio(sum(histogram[len(histogram) // 2 :]), sum(histogram)) if any(histogram) else None
