"""The confusion matrix of topics against known labels, ordered so that agreement lies on the diagonal."""

from dataclasses import dataclass

from mftsc_spark.report.record import Evaluation

MOST_LABELS = 80
MOST_TOPICS = 100


@dataclass(frozen=True)
class Row:
    cluster_id: int | None  # None: the documents without a topic
    counts: list[int]  # for each label shown


@dataclass(frozen=True)
class Confusion:
    labels: list[str]
    rows: list[Row]
    complete: bool  # False when only the largest labels or topics are shown


def confusion_of(evaluation: Evaluation | None) -> Confusion | None:
    if not evaluation or not evaluation.confusion:
        return None
    counts, cluster_ids = evaluation.confusion, evaluation.cluster_ids  # counts[label][topic]
    sizes = [sum(column) for column in zip(*counts, strict=True)]
    filled = [topic for topic, size in enumerate(sizes) if size]
    labels = sorted(range(len(counts)), key=lambda label: -sum(counts[label]))[:MOST_LABELS]
    topics = sorted(filled, key=lambda topic: -sizes[topic])[:MOST_TOPICS]
    # Topics follow their main label, then labels their main topic, so whichever are more form runs.
    topics.sort(key=lambda topic: (cluster_ids[topic] is None, _peak([counts[at][topic] for at in labels])))
    labels.sort(key=lambda label: _peak([counts[label][at] for at in topics]))
    return Confusion(
        labels=[evaluation.classes[label] for label in labels],
        rows=[Row(cluster_ids[topic], [counts[label][topic] for label in labels]) for topic in topics],
        complete=len(labels) == len(counts) and len(topics) == len(filled),
    )


def _peak(counts: list[int]) -> int:
    return counts.index(max(counts))


def main_labels(evaluation: Evaluation | None, most: int = 3) -> dict[int | None, list[tuple[str, float]]]:
    """For each cluster, its commonest labels with their shares of its labelled documents."""
    if not evaluation or not evaluation.confusion:
        return {}
    found = {}
    by_cluster = zip(*evaluation.confusion, strict=True)
    for cluster_id, counts in zip(evaluation.cluster_ids, by_cluster, strict=True):
        held = [(label, count) for label, count in zip(evaluation.classes, counts, strict=True) if count]
        held.sort(key=lambda pair: -pair[1])
        found[cluster_id] = [(label, count / sum(counts)) for label, count in held[:most]]
    return found
