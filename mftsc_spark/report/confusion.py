"""The confusion matrix of topics against known labels, ordered so that agreement lies on the diagonal."""

from dataclasses import dataclass

MOST_LABELS = 80
MOST_TOPICS = 100


@dataclass(frozen=True)
class Row:
    cluster_id: int | None  # None: the documents without a topic
    size: int
    counts: list[int]  # for each label shown


@dataclass(frozen=True)
class Confusion:
    labels: list[str]
    rows: list[Row]
    complete: bool  # False when only the largest labels or topics are shown


def confusion_of(evaluation: dict | None) -> Confusion | None:
    if not evaluation or not evaluation.get("confusion"):
        return None
    by_label = evaluation["confusion"]
    labels = sorted(range(len(by_label)), key=lambda label: -sum(by_label[label]))[:MOST_LABELS]
    rows = [
        Row(cluster_id, sum(counts), [counts[label] for label in labels])
        for cluster_id, counts in zip(evaluation["cluster_ids"], zip(*by_label, strict=True), strict=True)
        if any(counts)
    ]
    largest = sorted(rows, key=lambda row: -row.size)[:MOST_TOPICS]
    largest.sort(key=lambda row: (row.cluster_id is None, row.counts.index(max(row.counts))))
    return Confusion(
        labels=[evaluation["classes"][label] for label in labels],
        rows=largest,
        complete=len(labels) == len(by_label) and len(largest) == len(rows),
    )


def main_labels(evaluation: dict | None, most: int = 3) -> dict[int, list[tuple[str, float]]]:
    """For each cluster, its commonest labels with their shares of its labelled documents."""
    if not evaluation or not evaluation.get("confusion"):
        return {}
    found = {}
    by_cluster = zip(*evaluation["confusion"], strict=True)
    for cluster_id, counts in zip(evaluation["cluster_ids"], by_cluster, strict=True):
        held = [(label, count) for label, count in zip(evaluation["classes"], counts, strict=True) if count]
        held.sort(key=lambda pair: -pair[1])
        found[cluster_id] = [(label, count / sum(counts)) for label, count in held[:most]]
    return found
