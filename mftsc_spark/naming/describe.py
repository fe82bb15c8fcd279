"""The entries of clusters.json, with sizes estimated from the sample."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mftsc_spark.features.encode import Training
from mftsc_spark.features.matrices import Labels, document_frequencies, groups_of, scale_columns, with_values
from mftsc_spark.naming.examples import Examples
from mftsc_spark.naming.names import Group, Namer, name_key
from mftsc_spark.naming.phrases import Wording
from mftsc_spark.topics.classifier import Choice
from mftsc_spark.topics.predictor import Assigner

TERMS, SUBTOPIC_TERMS, NEAREST = 15, 6, 3
NAME_PHRASES, SUBTOPIC_PHRASES = 3, 2


@dataclass(frozen=True)
class Placed:
    """Where the model puts its own training documents."""

    choice: Choice
    subtopic: Labels
    scores: NDArray[np.float64]


def describe_clusters(
    training: Training,
    assigner: Assigner,
    placed: Placed,
    affinities: NDArray[np.float64],
    *,
    kept_names: dict[int, str],
    quotes: bool,
) -> list[dict[str, Any]]:
    """In the model's order. `kept_names`, by cluster id, are not made anew."""
    vocabulary, ids = training.vocabulary, assigner.cluster_ids.tolist()
    wording = Wording(vocabulary.tokenizer, training.texts)
    namer, examples = (
        Namer(vocabulary, wording),
        Examples(training, assigner, wording, placed.choice, placed.scores),
    )
    held = scale_columns(with_values(training.counts, np.ones(training.counts.nnz)), vocabulary.idf > 0)
    cluster = placed.choice.cluster
    weighed = groups_of(cluster[training.repeats], len(ids))
    everywhere = document_frequencies(held[training.repeats])
    taken = {name_key(name) for name in kept_names.values()}

    def forms(group: Group, count: int) -> list[str]:
        """Without the words that are there only as parts of a compound."""
        sizes = dict(
            zip((vocabulary.forms[term] for term in group.terms), group.holds.sum(axis=0), strict=True)
        )
        parts = {
            p for form in sizes if "-" in form for p in form.split("-") if sizes.get(p, 0) < 1.5 * sizes[form]
        }
        return [form for form in sizes if form not in parts][:count]

    def subtopics(rows: Labels, name: str) -> list[dict[str, Any]]:
        around, siblings, found = document_frequencies(held[rows]), set[str](), []
        numbers = np.unique(placed.subtopic[rows])
        for number in numbers.tolist():
            own = rows[placed.subtopic[rows] == number]
            group = Group(held, own, around, len(rows))
            title = namer.name(group, siblings, SUBTOPIC_PHRASES) if len(numbers) > 1 else name
            size = round(training.rows[np.unique(own)].sum())
            found.append(
                {"subtopic_id": number, "name": title, "size": size, "terms": forms(group, SUBTOPIC_TERMS)}
            )
        return found

    clusters: dict[int, dict[str, Any]] = {}
    for number in np.argsort(-np.bincount(cluster, training.rows, len(ids)), kind="stable").tolist():
        repeated = training.repeats[weighed[number]]
        rows, group = np.unique(repeated), Group(held, repeated, everywhere, len(training.repeats))
        name = kept_names.get(ids[number]) or namer.name(group, taken, NAME_PHRASES)
        others = [
            other
            for other in np.argsort(-affinities[number], kind="stable")[: NEAREST + 1]
            if other != number
        ]
        size = training.rows[rows].sum()
        clusters[number] = {
            "cluster_id": ids[number],
            "name": name,
            "size": round(size),
            "mean_score": round(float(training.rows[rows] @ placed.scores[rows] / max(size, 1)), 3),
            "terms": forms(group, TERMS),
            "term_sets": [],
            "examples": examples.typical(rows) if quotes else [],
            "borderline": examples.borderline(rows) if quotes else [],
            "subtopics": subtopics(repeated, name),
            "nearest": [
                {"cluster_id": ids[other], "similarity": round(float(affinities[number, other]), 3)}
                for other in others[:NEAREST]
            ],
        }
    return [clusters[number] for number in range(len(ids))]
